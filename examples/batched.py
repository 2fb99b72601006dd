"""Two batched simulators. If a function has a `num_envs` parameter, Reverie passes it in.

reverie train examples/batched.py:cart_pole --preset quick num_envs=16
reverie train examples/batched.py:pong --preset quick num_envs=8 evaluation_interval=0
"""

from typing import Any

import gymnasium as gym


def cart_pole(num_envs: int) -> gym.vector.VectorEnv[Any, Any, Any]:
    return gym.make_vec("CartPole-v1", num_envs)


def pong(num_envs: int) -> gym.vector.VectorEnv[Any, Any, Any]:
    """Makes Pong with Dreamer's preprocessing: one 64x64 colour frame, and unclipped rewards."""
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
