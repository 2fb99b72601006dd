import os
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium import spaces


class Constant(gymnasium.Env):
    """Nothing ever happens."""

    observation_space = spaces.Box(-np.inf, np.inf, (3,))
    action_space = spaces.Box(-1, 1, (1,))
    steps = 0

    def observe(self):
        return np.ones(3, np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.observe(), {}

    def step(self, action):
        self.steps += 1
        return self.observe(), 0.0, False, self.steps % 100 == 0, {}


class Explodes(Constant):
    """After 100 steps its numbers are too large to square."""

    def observe(self):
        return np.full(3, 1e30 if self.steps > 100 else 1, np.float32)


class Noise(Constant):
    observation_space = spaces.Box(0, 255, (64, 64, 3), np.uint8)

    def observe(self):
        return self.np_random.integers(256, size=(64, 64, 3), dtype=np.uint8)


class Drawn(Constant):
    def __init__(self, render_mode=None):
        self.render_mode = render_mode

    def render(self):
        return np.full((6, 9, 3), self.steps, np.uint8)


class Lottery(Constant):
    """Pays by its seed alone."""

    def step(self, action):
        return self.observe(), self.np_random.random(), False, False, {}


class Breaks(Constant):
    """The second learner's copy raises."""

    def step(self, action):
        assert not any(name.startswith("PMI_") for name in os.environ)
        if (
            self.steps == 40
            and b"\0PMI_RANK=1\0" in Path(f"/proc/{os.getppid()}/environ").read_bytes()
        ):
            raise RuntimeError("the arm fell off")
        return super().step(action)


class Logged(Constant):
    """Pays 1 for each of 300 steps, and writes a line when an episode ends."""

    def __init__(self, log):
        self.log = log

    def step(self, action):
        self.steps += 1
        if has_ended := self.steps % 300 == 0:
            with Path(self.log).open("a") as file:
                print("end", file=file)
        return self.observe(), 1.0, False, has_ended, {}


def without_speeds():
    positions = spaces.Box(-np.inf, np.inf, (2,))
    env = gymnasium.make("CartPole-v1")
    return gymnasium.wrappers.TransformObservation(env, lambda seen: seen[::2], positions)
