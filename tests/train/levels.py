"""A task that pays by its level. Each episode's length and success follow from its seed."""

import gymnasium as gym
from gymnasium import spaces


class Levels(gym.Env):
    action_space = spaces.Discrete(2)

    def __init__(self, pay=1, width=1, bonus=0):
        self.pay, self.observation_space = pay + bonus, spaces.Box(0, 1, (width,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.left = self.length = int(self.np_random.integers(1, 7))
        return self.observation_space.low, {}

    def step(self, action):
        self.left -= 1
        info = {"success": self.length > 4, "height": 3}
        return self.observation_space.low, self.pay, self.left == 0, False, info
