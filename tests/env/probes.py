"""Environments that report what is done to them, or go wrong on purpose."""

import itertools
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Text, Tuple

SPACES = {
    "vector": Box(-np.inf, np.inf, (2,)),
    "two": Discrete(2),
    "float image": Box(-1, 1, (64, 64, 3)),
    "image": Box(0, 255, (64, 64, 3), np.uint8),
    "text": Dict(state=Box(0, 1, (2,)), mission=Text(5)),
    "unbounded": Box(np.float32([-np.inf, 0]), np.float32([np.inf, np.inf])),
    "observations": Dict(
        cams=Dict(
            colour=Box(0, 255, (3, 20, 30), np.uint8),
            depth=Box(0, 10, (17, 17), np.float64),
            stack=Box(0, 255, (2, 8, 8, 3), np.uint8),
        ),
        parts=Tuple([Discrete(3, start=-1), MultiDiscrete([2, 4], start=[5, 0]), MultiBinary(3)]),
        height=Box(0, 1, (), np.float64),
        table=Box(-9, 9, (2, 3), np.int16),
    ),
    "actions": Dict(
        [
            ("z", Discrete(3, start=-1)),
            ("arm", Tuple([Box(0.1, 0.7, (2, 2), np.float64), MultiBinary(11)])),
            ("gears", MultiDiscrete([[2, 3]], start=[[4, 0]])),
            ("count", Box(2, 5, (1,), np.int32)),
        ]
    ),
    "masked": Dict(state=Box(0, 1, (2,)), action_mask=MultiBinary(5)),
    "split mask": Dict(action_mask=Tuple([MultiBinary(2), MultiBinary(3)])),
    "limitless": Box(np.finfo(float).min, np.finfo(float).max, (1,), np.float64),
    "two parts": Dict([("z", Discrete(2)), ("a", Discrete(3))]),
}


class Probe(gym.Env):
    """Appends each event to the file `log`, and commits `fault` at step `at` of its life."""

    def __init__(self, observation="vector", action="two", log=None, fault=None, at=7, length=5):
        self.observation_space, self.action_space = SPACES[observation], SPACES[action]
        self.log, self.fault, self.at, self.length = log, fault, at, length
        self.total = 0
        self.note("open")

    def note(self, event, value=None):
        if self.log:
            with Path(self.log).open("a") as file:
                line = {"event": event, "value": value, "pid": os.getpid(), "env": id(self)}
                file.write(json.dumps(line, default=lambda array: array.tolist()) + "\n")

    def observe(self):
        self.seen = self.observation_space.sample()
        if self.observation_space is SPACES["masked"]:
            self.seen["action_mask"][[0, 2 + self.np_random.integers(3)]] = 1
        if self.observation_space is SPACES["split mask"]:
            self.seen = {"action_mask": (np.int8([0, 1]), np.int8([0, 0, 1]))}
        return self.seen

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        if seed is not None:
            self.observation_space.seed(seed)
        self.note("reset", seed)
        self.steps = 0
        return self.observe(), {}

    def step(self, action):
        assert action in self.action_space, action
        if self.observation_space is SPACES["masked"]:
            assert self.seen["action_mask"][[action["z"], 2 + action["a"]]].all()
        self.note("step", action)
        self.steps += 1
        self.total += 1
        info = {"step": self.steps, "success": np.bool_(self.steps == 5), "list": [1], "word": "a"}
        observation, reward = self.observe(), 1
        match self.fault if self.total == self.at else None:
            case "print":
                print("noise " * 50_000)
                os.write(sys.stdout.fileno(), b"\0\1\2")
            case "raise":
                raise KeyError("the gripper")
            case "crash":
                os.kill(os.getpid(), signal.SIGKILL)
            case "hang":
                self.note("hang", subprocess.Popen(["sleep", "600"]).pid)
                time.sleep(600)
            case "nan":
                observation["state"][1] = np.nan
            case "shape":
                observation["state"] = np.zeros(3)
            case "missing":
                del observation["state"]
            case "reward":
                reward = float("inf")
        return observation, reward, False, self.steps == self.length, info

    def close(self):
        self.note("close")


class Counter(gym.Env):
    """Observes its own number, the episode and the step. Even episodes terminate, after 3 steps."""

    observation_space = Box(0, np.inf, (3,))
    action_space = Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.state = np.float32(
            [seed % 10**6, 0, 0] if seed is not None else self.state * [1, 1, 0] + [0, 1, 0]
        )
        return self.state, {}

    def step(self, action):
        self.state[2] += 1  # In place, as many simulators do.
        over = self.state[2] == 3
        return self.state, action, over and self.state[1] % 2 == 0, over and self.state[1] % 2, {}


class Lucky(Probe):
    """Mentions success only when it comes, in every fourth episode."""

    def step(self, action):
        *outcome, _ = super().step(action)
        return *outcome, {"is_success": np.array(True)} if self.total % 20 == 0 else {}


class Hammered(gym.Wrapper):
    """The sparse hammer task, with the nail already driven in in every fourth episode."""

    def __init__(self):
        super().__init__(gym.make("gymnasium_robotics:AdroitHandHammerSparse-v1"))
        self.episodes = 0

    def reset(self, **arguments):
        start = super().reset(**arguments)
        self.episodes += 1
        if self.episodes % 4 == 0:
            self.unwrapped.data.joint("nail_dir").qpos = 0.09
        return start


def from_config(config):
    return Probe(length=config["steps"])


def uneven(limits=itertools.count(3)):  # noqa: B008
    return gym.wrappers.TimeLimit(Probe(), next(limits))
