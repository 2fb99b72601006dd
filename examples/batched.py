"""Batched simulators. Reverie passes `num_envs` to a function that takes it.

reverie train examples/batched.py:cart_pole --preset quick num_envs=16
reverie train examples/batched.py:pong --preset quick num_envs=8 evaluation_interval=0
"""

from typing import Any

import gymnasium as gym


def cart_pole(num_envs: int) -> gym.vector.VectorEnv[Any, Any, Any]:
    return gym.make_vec("CartPole-v1", num_envs)


def pong(num_envs: int) -> gym.vector.VectorEnv[Any, Any, Any]:
    """As Dreamer plays Atari: one colour frame of 64 by 64, and the game's own rewards."""
    return gym.make_vec(
        "ale_py:ALE/Pong-v5",
        num_envs,
        stack_num=1,
        grayscale=False,
        img_height=64,
        img_width=64,
        reward_clipping=False,
        use_fire_reset=False,
    )
