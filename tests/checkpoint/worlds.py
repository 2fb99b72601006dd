"""Small tasks whose returns say exactly which one was played."""

import os
from pathlib import Path

import gymnasium as gym
import numpy as np

if witness := os.environ.get("WORLDS_WITNESS"):
    Path(witness).touch()  # This file has been run.


class Pay(gym.Env):
    """Pays `pay` at each of `length` steps."""

    observation_space = gym.spaces.Box(-100, 100, (2,))
    action_space = gym.spaces.Discrete(2)

    def __init__(self, pay=1, length=5, seed=None):
        self.pay, self.length, self.seed = pay, length, seed

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return np.float32([self.pay, 0]), {}

    def step(self, action):
        if self.steps == int(os.environ.get("WORLDS_BREAK_AT", -1)):
            raise OSError("the robot is off")
        self.steps += 1
        return np.float32([self.pay, 1]), self.pay, False, self.steps == self.length, {}


class Effort(Pay):
    """Pays for large actions, which sampling gives and an untrained mean does not."""

    action_space = gym.spaces.Box(-1, 1, (1,))

    def step(self, action):
        observation, _, *rest = super().step(action)
        return observation, abs(float(action[0])), *rest


def marathon():
    return gym.wrappers.TimeLimit(Pay(length=-1), 30_010)
