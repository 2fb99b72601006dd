"""Computes rewards for relabelled goals, in environments with Gymnasium-Robotics' goal API."""

from __future__ import annotations

import itertools
import math
from typing import Any

import gymnasium as gym
import numpy as np

from .arrays import Array
from .identity import Env, wrappers_of
from .loading import Repeat

KEYS = ("achieved_goal", "desired_goal")


def goal_spaces(env: Env) -> list[Any]:
    """Returns the spaces of the achieved and the desired goal, or [] unless both exist."""
    parts = env.observation_space
    has_goals = isinstance(parts, gym.spaces.Dict) and set(KEYS) <= parts.spaces.keys()
    return [parts[key] for key in KEYS] if has_goals else []


def goal_rewards(env: Env, pairs: Array) -> Array:
    """Returns each pair's reward. `pairs` holds all achieved goals, then all desired goals."""
    achieved, desired = (
        numbers.reshape(-1, *space.shape).astype(space.dtype)
        for numbers, space in zip(pairs.reshape(2, -1), goal_spaces(env), strict=True)
    )
    infos = np.array([{} for _ in achieved])
    rewards = np.asarray(env.get_wrapper_attr("compute_reward")(achieved, desired, infos))
    if rewards.shape != (len(achieved),):
        raise ValueError(f"it gave shape {rewards.shape} for {len(achieved)} goals")
    return rewards.astype(np.float32)


def goal_fault(env: Env) -> str:
    """Returns why rewards cannot be computed for other goals, or an empty string if they can."""
    shape, desired_shape = (space.shape for space in goal_spaces(env))
    if shape is None or shape != desired_shape:
        return "the two goals are not arrays of one shape"
    if not env.has_wrapper_attr("compute_reward"):
        return "the environment has no compute_reward"
    for wrapper in wrappers_of(env):
        if isinstance(wrapper, gym.RewardWrapper | Repeat):
            return f"{type(wrapper).__name__} changes the rewards that compute_reward gives"
    # Use a batch size that no axis of a goal has, so that a sum over the wrong axis is detected.
    count = next(n for n in itertools.count(2) if n not in shape)
    met = np.ones((2, count, math.prod(shape)))
    missed = met.cumsum(axis=0) - 1
    try:
        rewards = [goal_rewards(env, pairs) for pairs in (missed, missed, met, missed)]
    except Exception as error:
        return f"compute_reward fails on a batch of goals with empty infos: {error!r}"
    if not np.array_equal(rewards[1], rewards[3], equal_nan=True):
        return "compute_reward depends on more than its arguments"
    return ""
