"""Environments that note when they were stepped, or that execute other actions than they get."""

import time

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class Clocked(gym.Env):
    observation_space, action_space = spaces.Box(-1, 1, (1,)), spaces.Box(-1, 1, (1,))

    def __init__(self, log, stall_at=None, fail_at=None):
        self.log, self.stall_at, self.fail_at, self.steps = log, stall_at, fail_at, 0

    def reset(self, *, seed=None, options=None):
        return np.zeros(1), {}

    def step(self, action):
        with open(self.log, "a") as log:  # noqa: PTH123
            print(time.monotonic(), file=log)
        self.steps += 1
        if self.steps == self.stall_at:
            time.sleep(0.5)
        if self.steps == self.fail_at:
            raise OSError("the arm is stuck")
        return np.zeros(1), 0.0, False, False, {}


class Guarded(gym.Env):
    """Every other step it executes a torque of 7.5 and gear 3, and it always shows what it did."""

    observation_space = spaces.Box(-10, 10, (2,))
    action_space = spaces.Dict(gear=spaces.Discrete(3, start=1), torque=spaces.Box(0, 10, (1,)))

    def __init__(self, key="executed_action", torque=(7.5,)):
        self.key, self.torque = key, torque

    def reset(self, *, seed=None, options=None):
        self.t = 0
        return np.zeros(2, np.float32), {}

    def step(self, action):
        self.t += 1
        info = {self.key: {"gear": 3, "torque": np.array(self.torque)}} if self.t % 2 else {}
        action = info.get(self.key, action)
        seen = np.array([action["gear"], action["torque"][0]], np.float32)
        return seen, float(seen[1]), False, self.t == 8, info
