"""Environments with goals, as Gymnasium-Robotics has them, which can score any other goal."""

from __future__ import annotations

import math
from typing import Any

import gymnasium as gym
import numpy as np

from .spaces import Array

KEYS = ("achieved_goal", "desired_goal")


def has_goals(env: gym.Env[Any, Any]) -> bool:
    space = env.observation_space
    return isinstance(space, gym.spaces.Dict) and set(KEYS) <= space.spaces.keys()


def goal_rewards(env: gym.Env[Any, Any], pairs: Array) -> Array:
    """`pairs` holds the achieved goals' numbers, and then as many desired ones."""
    space = env.observation_space[KEYS[0]]  # type: ignore[index]
    achieved, desired = pairs.reshape(2, -1, *space.shape).astype(space.dtype)
    infos = np.array([{} for _ in achieved])
    rewards = np.asarray(env.get_wrapper_attr("compute_reward")(achieved, desired, infos))
    if rewards.shape != (len(achieved),):
        raise ValueError(f"it gave shape {rewards.shape} for {len(achieved)} goals")
    return rewards.astype(np.float32)


def goal_fault(env: gym.Env[Any, Any]) -> str:
    """Why other goals cannot be scored, or nothing if they can."""
    achieved, desired = (env.observation_space[key] for key in KEYS)  # type: ignore[index]
    if achieved.shape is None or achieved.shape != desired.shape:
        return "the two goals are not arrays of one shape"
    if not env.has_wrapper_attr("compute_reward"):
        return "the environment has no compute_reward"
    width = math.prod(achieved.shape)
    try:
        # More goals than a goal has numbers, so that a sum over the wrong axis shows.
        goal_rewards(env, np.ones(2 * (width + 1) * width))
    except Exception as error:
        return f"compute_reward fails on a batch of goals with empty infos: {error!r}"
    return ""
