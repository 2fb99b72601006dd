"""Environments in the forms that people write them."""

from pathlib import Path

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete


class Keyword(gym.Env):
    observation_space, action_space = Box(0, 1, (2,)), Discrete(3)

    def __init__(self, length=5):
        self.length = length

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.t, self.legal = 0, 0
        return np.zeros(2), self.info()

    def step(self, action):
        reward = self.reward(action)
        self.t, self.legal = self.t + 1, self.np_random.integers(3)
        return np.zeros(2), reward, False, self.t == self.length, self.info()

    def reward(self, action):
        return 1

    def info(self):
        return {}


class WithKeywords(Keyword):
    def __init__(self, config=None, **unused):
        super().__init__((config or {}).get("length", 5))


class WithRenderMode(Keyword):
    def __init__(self, env_config=None, render_mode=None):
        super().__init__((env_config or {}).get("length", 5))


class Forwarding(WithKeywords):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)


class ReadingKeywords(Keyword):
    def __init__(self, config=None, **keywords):
        super().__init__(**keywords)


class WithDefault(Keyword):
    def __init__(self, config={"length": 3}, render_mode=None):  # noqa: B006
        super().__init__(config["length"])


class Wrapping(gym.Wrapper):
    def __init__(self, *args, **kwargs):
        super().__init__(Keyword(*args, **kwargs))


def by_settings(settings=None):
    return Keyword(**settings or {})


by_lambda = lambda c: Keyword(c["length"])  # noqa: E731


class Indexed(Keyword):
    def __init__(self, config):
        super().__init__(config.pop("length"))
        self.index = config.worker_index + config.vector_index

    def reward(self, action):
        return self.index


def noting(config):
    Path("given.txt").write_text(repr(sorted(config.items())))
    return Keyword()


def lasting_later():
    """Only the first copy's episodes end."""
    is_first = not Path("made").exists()
    Path("made").touch()
    return Keyword(5 if is_first else 0)


class Strict(Keyword):
    def reward(self, action):
        return action == self.legal


class ByMethod(Strict):
    def action_masks(self):
        return np.arange(3) == self.legal


class ByInfo(Strict):
    def info(self):
        return {"action_mask": np.int8(np.arange(3) == self.legal)}


class Returning(Keyword):
    def __init__(self, **changes):
        super().__init__()
        self.changes = changes

    def step(self, action):
        names = ("observation", "reward", "terminated", "truncated", "info")
        return tuple((dict(zip(names, super().step(action), strict=True)) | self.changes).values())

    def info(self):
        return {"reward": {"pose": 0.25, "arm": {"tip": np.ones(1)}}, "space": self.action_space}


class Pushed(Keyword):
    def __init__(self, bound):
        super().__init__()
        self.action_space = Box(-bound, bound, (1,))

    def reward(self, action):
        return action


def normalized(wrapper, running=True):
    env = getattr(gym.wrappers, wrapper)(Keyword())
    env.update_running_mean = running
    return env
