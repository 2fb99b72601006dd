"""A task for testing observation and action spaces.

Each observation shows one of three targets. The reward is the fraction of the action's components
that match the target. An episode has ten steps, so the best return is 10.
"""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Space, Tuple

STEPS = 10
VECTOR = Box(0, 1, (9,))


def image(*shape: int) -> Box:
    return Box(0, 255, shape, np.uint8)


MIXED = Dict(cam=image(64, 64, 3), state=VECTOR, mode=Discrete(3))

# Each variant's observation and action space. With MIXED, the variant's name is also the
# observation key that shows the target.
VARIANTS: dict[str, tuple[Space[Any], Space[Any]]] = {
    "cam": (MIXED, Discrete(3)),
    "state": (MIXED, Discrete(3)),
    "mode": (MIXED, Discrete(3)),
    "84x84x3": (image(84, 84, 3), Discrete(3)),
    "72x128x3": (image(72, 128, 3), Discrete(3)),
    "7x7x3": (image(7, 7, 3), Discrete(3)),
    "3x64x64": (image(3, 64, 64), Discrete(3)),
    "64x64": (image(64, 64), Discrete(3)),
    "multi-discrete": (VECTOR, MultiDiscrete([3, 5, 2])),
    "multi-binary": (VECTOR, MultiBinary(8)),
    "tuple": (VECTOR, Tuple([Discrete(3), Box(-1, 1, (2,))])),
    "dict": (VECTOR, Dict(left=Discrete(3), right=Discrete(4))),
    "masked": (Dict(state=VECTOR, action_mask=MultiBinary(6)), Discrete(6)),
}


def show(space: Space[Any], target: int | None) -> Any:
    """Returns an observation that shows the target, or zeros if the target is None.

    In a Box, the target selects a third of the longest axis, which is set to the upper bound.
    """
    if not isinstance(space, Box):
        return target or 0
    value = np.zeros(space.shape, space.dtype)
    if target is not None:
        np.array_split(value, 3, axis=int(np.argmax(space.shape)))[target][...] = space.high.max()
    return value


def matches(space: Space[Any], action: Any, target: int) -> list[bool]:
    if isinstance(space, Dict):
        return [m for key in space.spaces for m in matches(space[key], action[key], target)]
    if isinstance(space, Tuple):
        return [m for i, part in enumerate(space) for m in matches(part, action[i], target)]
    wanted = target + np.arange(np.size(action))
    if isinstance(space, Box):
        return list(np.abs(action - 0.6 * (wanted % 3 - 1)) <= 0.25)
    if isinstance(space, MultiBinary):
        return list(action == (wanted % 3 == 0))
    return list(action == wanted % (space.nvec if isinstance(space, MultiDiscrete) else 3))


class Cue(gym.Env[Any, Any]):
    def __init__(self, variant: str) -> None:
        self.variant = variant
        self.observation_space, self.action_space = VARIANTS[variant]
        self.mask = np.ones(6, np.int8)

    def observe(self) -> Any:
        self.target = int(self.np_random.integers(3))
        if self.variant == "masked":
            self.mask = self.np_random.integers(2, size=6, dtype=np.int8)
            self.mask[self.target] = 1
            return {"state": show(VECTOR, self.target), "action_mask": self.mask}
        if self.observation_space is MIXED:
            cues = {key: self.target if key == self.variant else None for key in MIXED.spaces}
            return {key: show(MIXED[key], cue) for key, cue in cues.items()}
        return show(self.observation_space, self.target)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.steps = 0
        return self.observe(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if action not in self.action_space or (self.variant == "masked" and not self.mask[action]):
            raise ValueError(f"illegal action {action}")
        reward = float(np.mean(matches(self.action_space, action, self.target)))
        self.steps += 1
        return self.observe(), reward, False, self.steps == STEPS, {}
