"""A task whose goal is seldom met by chance."""

import os
from pathlib import Path

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Dict, Discrete, MultiBinary


class Bits(gym.Env):
    """Flip bits until they match the goal's, as in the paper on hindsight experience replay."""

    def __init__(self, count=8):
        goal = MultiBinary(count)
        self.observation_space = Dict(achieved_goal=goal, desired_goal=goal)
        self.action_space = Discrete(count)
        self.count = count

    def compute_reward(self, achieved_goal, desired_goal, info):
        return -np.any(achieved_goal ^ desired_goal, axis=-1).astype(float)

    def seen(self):
        return {"achieved_goal": self.bits.copy(), "desired_goal": self.goal.copy()}

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.bits, self.goal = self.np_random.integers(2, size=(2, self.count), dtype=np.int8)
        self.steps = 0
        return self.seen(), {}

    def step(self, action):
        self.bits[action] ^= 1
        self.steps += 1
        done = bool((self.bits == self.goal).all())
        return self.seen(), done - 1.0, done, self.steps == self.count, {"is_success": done}


class OneAtATime(Bits):
    def compute_reward(self, achieved_goal, desired_goal, info):
        return -float((achieved_goal != desired_goal).any())


class NeedsInfo(Bits):
    def compute_reward(self, achieved_goal, desired_goal, info):
        return np.array([step["cost"] for step in info])


class PaysForProgress(Bits):
    before = 0

    def compute_reward(self, achieved_goal, desired_goal, info):
        before, self.before = self.before, (achieved_goal != desired_goal).sum(axis=-1)
        return before - self.before


class FailsLater(Bits):
    def compute_reward(self, achieved_goal, desired_goal, info):
        assert len(info) < 10, "too many"
        return super().compute_reward(achieved_goal, desired_goal, info)


def scaled():
    return gym.wrappers.TransformReward(Bits(), lambda reward: 10 * reward)


class CrashesOnce(Bits):
    def __init__(self, note):
        super().__init__()
        self.note = Path(note)

    def compute_reward(self, achieved_goal, desired_goal, info):
        if getattr(self, "steps", 0) > 0 and not self.note.exists():
            self.note.touch()
            os._exit(1)
        return super().compute_reward(achieved_goal, desired_goal, info)
