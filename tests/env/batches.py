"""One counting task, as single environments and as batched simulators of every kind.

Copy c observes (c, episode, step). Its episodes have unequal lengths; the even ones terminate, and
the odd ones are cut off. It pays the action plus the step.
"""

import os
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.vector.utils import batch_space

OBSERVED, ACTED = spaces.Box(0, 1e6, (3,)), spaces.Discrete(3)


def length_of(copy, episode):
    return 1 + (copy + episode) % 4


class Boxed:
    """A vector environment gathers these in an array of objects."""

    def __init__(self, value):
        self.value = value

    def __array__(self, dtype=None, copy=None):
        return np.array(self.value)


class Single(gym.Env):
    """Its mask allows only the action that `legal` names, and it insists on that."""

    observation_space, action_space = OBSERVED, ACTED

    def __init__(self, config):
        self.copy = config.worker_index - 1 if hasattr(config, "worker_index") else config["copy"]
        self.masks, self.replaces = config.get("masks"), config.get("replaces")

    def legal(self):
        return (self.copy + self.episode + self.t) % 3

    def answer(self, info):
        mask = {"action_mask": np.eye(3, dtype=np.int8)[self.legal()]} if self.masks else {}
        return np.array([self.copy, self.episode, self.t], np.float32), info | mask

    def reset(self, *, seed=None, options=None):
        self.episode, self.t = 0 if seed is not None else self.episode + 1, 0
        return self.answer({"height": 100.0})

    def step(self, action):
        assert not self.masks or action == self.legal()
        self.t += 1
        ends = self.t == length_of(self.copy, self.episode)
        info = {"height": float(self.t)} | ({"success": self.copy % 2 == 0} if ends else {})
        if self.replaces and (self.copy + self.t) % 2:
            action = (action + 1) % 3
            info["executed_action"] = action if self.replaces is True else Boxed(action)
        observation, info = self.answer(info)
        is_even = self.episode % 2 == 0
        return observation, float(action + self.t), ends and is_even, ends and not is_even, info


def synchronous(mode, num_envs, copy=True, **arguments):
    makers = [lambda i=i: Single(arguments | {"copy": i}) for i in range(num_envs)]
    return SyncVectorEnv(makers, copy=copy, autoreset_mode=AutoresetMode(mode))


def fixed():
    return synchronous("NextStep", 6)


def normalized():
    return gym.wrappers.vector.NormalizeObservation(fixed())


def normalized_elsewhere():
    return gym.make_vec("CartPole-v1", 2, "async", wrappers=[gym.wrappers.NormalizeObservation])


class OnlyDlpack:
    def __init__(self, array):
        self.shape, self.array = array.shape, array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class LikeIsaac(gym.Env):
    """It resets on the same step, declares nothing, and overwrites what it has returned."""

    single_observation_space, single_action_space = OBSERVED, ACTED
    spec = "As in EnvPool, this is not Gymnasium's."

    def __init__(self, num_envs, arrays="numpy", final="final_obs", fault=None):
        self.num_envs, self.final, self.fault = num_envs, final, fault
        self.observation_space = batch_space(OBSERVED, num_envs)
        self.action_space = batch_space(ACTED, num_envs)
        self.wrap, self.kind = OnlyDlpack if arrays == "dlpack" else np.asarray, np.ndarray
        if arrays == "torch":
            import torch

            self.wrap, self.kind = torch.from_numpy, torch.Tensor

    def reset(self, *, seed=None, options=None):
        self.seen = np.zeros((self.num_envs, 3), np.float32)
        self.seen[:, 0] = np.arange(self.num_envs)
        return self.wrap(self.seen), {}

    def step(self, actions):
        assert isinstance(actions, self.kind)
        copy, episode, t = self.seen.T
        t += 1
        rewards, ends = np.asarray(actions) + t, t == length_of(copy, episode)
        terminated = ends & (episode % 2 == 0)
        finals = np.where(ends[:, None], self.seen, np.nan)
        info = {self.final: self.wrap(finals)} if self.final else {}
        episode += ends
        t[ends] = 0
        if self.fault == "nan" and episode.max() > 2:
            self.seen[-1, 0] = np.nan
        if self.fault == "crash" and episode.max() > 20 and not Path("crashed").exists():
            Path("crashed").touch()
            os._exit(3)
        if self.fault == "death" and ends[1] and not ends[0] and not Path("crashed").exists():
            Path("crashed").touch()  # It dies in the request that follows, which is for a reset.
            np.frombuffer = lambda *_: os._exit(3)
        time.sleep(0.001 * (self.fault == "slow"))
        values = self.seen, rewards, terminated, ends & ~terminated
        return *map(self.wrap, values), info
