"""Preprocessing for the benchmark suites. Atari and Control apply action repeat themselves."""

from __future__ import annotations

import os
import sys
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from .outcomes import Step
from .spaces import InputError

Array = NDArray[Any]

SIDE = 64
MOST_NOOPS = 29


def area_weights(pixels: int, side: int) -> Array:
    """Returns [side, pixels] weights: the fraction of each new pixel that each old pixel covers."""
    edges = np.linspace(0, pixels, side + 1)[:, None]
    covered = np.clip(edges - np.arange(pixels), 0, 1)
    weights: Array = np.diff(covered, axis=0) * side / pixels
    return weights.astype(np.float32)


def bilinear_weights(pixels: int, side: int) -> Array:
    """Returns [side, pixels] weights of a triangle filter, scaled to the larger pixel size."""
    distances = (np.arange(side)[:, None] + 0.5) * pixels / side - (np.arange(pixels) + 0.5)
    heights = np.clip(1 - np.abs(distances) / max(1, pixels / side), 0, 1)
    weights: Array = heights / heights.sum(1, keepdims=True)
    return weights.astype(np.float32)


RESIZINGS = {"area": area_weights, "bilinear": bilinear_weights}


def take_atari_options(arguments: dict[str, Any]) -> dict[str, Any]:
    """Removes the Atari wrapper's options from the emulator's `arguments`, and returns them."""
    allowed: dict[str, Any] = {
        "side": range(1, 1025),
        "resize": list(RESIZINGS),
        "most_noops": range(10_001),
    }
    options = {key: arguments.pop(key) for key in allowed if key in arguments}
    for key, value in options.items():
        first, last = allowed[key][0], allowed[key][-1]
        if type(value) is not type(first) or value not in allowed[key]:
            expected = f"{first} or {last}" if key == "resize" else f"{first} to {last}"
            raise InputError(f"env_config.{key}: got {value!r}; expected {expected}")
    return options


class Atari(gym.Wrapper[Any, Any, Any, Any]):
    """Atari as DreamerV3's author runs it: losing a life ends no episode, and FIRE is not
    forced."""

    def __init__(
        self,
        env: gym.Env[Any, Any],
        repeat: int,
        side: int = SIDE,
        resize: str = "area",
        most_noops: int = MOST_NOOPS,
    ) -> None:
        super().__init__(env)
        self.repeat, self.side, self.most_noops = repeat, side, most_noops
        self.metadata = env.metadata | {"render_fps": 60 / repeat}
        height, width, *channels = env.observation_space.shape or ()
        self.rows, self.columns = (RESIZINGS[resize](n, side) for n in (height, width))
        self.observation_space = gym.spaces.Box(0, 255, (side, side, *(channels or [1])), np.uint8)

    def shrink(self, frame: Array) -> Array:
        short = self.rows @ frame.reshape(len(frame), -1).astype(np.float32)
        # tensordot does one matmul, which is several times faster than one for each row.
        small = np.tensordot(self.columns, short.reshape(self.side, frame.shape[1], -1), (1, 1))
        return small.swapaxes(0, 1).round().astype(np.uint8, order="C")

    def reset(self, **options: Any) -> tuple[Any, dict[str, Any]]:
        self.frame, info = self.env.reset(**options)
        for _ in range(self.np_random.integers(self.most_noops + 1)):
            self.frame, _, terminated, truncated, info = self.env.step(0)
            if terminated or truncated:
                self.frame, info = self.env.reset()
        return self.shrink(self.frame), info

    def step(self, action: Any) -> Step:
        total = 0.0
        for _ in range(self.repeat):
            before = self.frame
            self.frame, reward, terminated, truncated, info = self.env.step(action)
            total += float(reward)
            if terminated or truncated:
                break
        # Some games draw a sprite only in every other frame.
        return self.shrink(np.maximum(before, self.frame)), total, terminated, truncated, info


def choose_renderer(pixels: bool) -> None:
    """Selects EGL, which needs no display. Without a GPU driver, uses the Python environment's
    Mesa."""
    os.environ.setdefault("MUJOCO_GL", "egl" if pixels else "off")
    vendors = Path("share/glvnd/egl_vendor.d")
    has_driver = Path("/dev/dri").exists() or any(("/usr" / vendors).glob("*nvidia*"))
    if (sys.prefix / vendors).is_dir() and not has_driver:
        os.environ.setdefault("__EGL_VENDOR_LIBRARY_DIRS", str(sys.prefix / vendors))


class Control(gym.Env[Any, Any]):
    """A task of the DeepMind Control Suite, from its state or from a camera."""

    def __init__(
        self,
        name: str,
        repeat: int,
        from_pixels: bool = False,
        camera: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        self.render_mode = render_mode
        choose_renderer(from_pixels or render_mode is not None)
        from dm_control import suite

        task = tuple(name.split("/")[1:])
        if task not in suite.ALL_TASKS:
            near = [f"DMC/{d}/{t}" for d, t in suite.ALL_TASKS if d == task[0]]
            domains = [f"DMC/{domain}/..." for domain in suite.TASKS_BY_DOMAIN]
            raise InputError(f"unknown task '{name}'; choose from {', '.join(near or domains)}")
        self.env = suite.load(*task)
        self.repeat, self.from_pixels = repeat, from_pixels
        self.camera = camera if camera is not None else 2 if task[0] == "quadruped" else 0

        actions = self.env.action_spec()
        self.action_space = gym.spaces.Box(actions.minimum, actions.maximum, dtype=np.float64)
        length = sum(int(np.prod(part.shape)) for part in self.env.observation_spec().values())
        self.observation_space = (
            gym.spaces.Box(0, 255, (SIDE, SIDE, 3), np.uint8)
            if from_pixels
            else gym.spaces.Box(-np.inf, np.inf, (length,), np.float64)
        )

    def observe(self, moment: Any) -> Any:
        if self.from_pixels:
            return self.env.physics.render(SIDE, SIDE, camera_id=self.camera)
        return np.concatenate([np.ravel(part) for part in moment.observation.values()])

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        if seed is not None:
            self.env.task.random.seed(seed)
        return self.observe(self.env.reset()), {}

    def step(self, action: Any) -> Step:
        total = 0.0
        for _ in range(self.repeat):
            moment = self.env.step(action)
            total += moment.reward
            if moment.last():
                break
        terminated = moment.last() and moment.discount == 0
        return self.observe(moment), total, terminated, moment.last() and not terminated, {}

    def render(self) -> Any:
        return self.env.physics.render(240, 320, camera_id=self.camera)

    def close(self) -> None:
        self.env.physics.free()


class Crafter(gym.Env[Any, Any]):
    """Adapts Crafter, whose package has the old Gym interface."""

    def __init__(self, pays: bool, render_mode: str | None = None) -> None:
        import crafter

        self.render_mode = render_mode
        self.make_world = partial(crafter.Env, reward=pays)
        self.env = self.make_world()
        self.observation_space = gym.spaces.Box(0, 255, (SIDE, SIDE, 3), np.uint8)
        self.action_space = gym.spaces.Discrete(self.env.action_space.n)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        if seed is not None:
            self.env = self.make_world(seed=seed)
        return self.env.reset(), {}

    def step(self, action: Any) -> Step:
        image, reward, ended, info = self.env.step(action)
        died = info["discount"] == 0
        unlocked = {f"achieved_{name}": count > 0 for name, count in info["achievements"].items()}
        return image, reward, died, bool(ended) and not died, unlocked if ended else {}

    def render(self) -> Any:
        return self.env.render((4 * SIDE, 4 * SIDE))
