"""Wraps a gymnax task, so that JAX steps all copies at once. It needs `pip install gymnax`.

reverie train examples/jax_simulator.py:Gymnax --preset quick num_envs=16 stop.eval_return=475
"""

from typing import Any

import gymnasium as gym
import gymnax
import jax
import numpy as np


class Gymnax(gym.vector.VectorEnv[Any, Any, Any]):
    def __init__(self, num_envs: int, task: str = "CartPole-v1") -> None:
        env, params = gymnax.make(task)
        self.num_envs, self.metadata = num_envs, {"autoreset_mode": "SameStep"}
        shape = env.observation_space(params).shape
        self.single_observation_space = gym.spaces.Box(-np.inf, np.inf, shape)
        self.single_action_space = gym.spaces.Discrete(env.num_actions)

        def step(key: Any, states: Any, actions: Any) -> tuple[Any, Any]:
            keys = jax.random.split(key, num_envs + 1)
            return keys[0], jax.vmap(env.step, (0, 0, 0, None))(keys[1:], states, actions, params)

        self.step_all = jax.jit(step)
        self.reset_all = jax.jit(jax.vmap(lambda key: env.reset(key, params)))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, Any]:
        keys = jax.random.split(jax.random.key(seed or 0), self.num_envs + 1)
        self.key, (observations, self.states) = keys[0], self.reset_all(keys[1:])
        return observations, {}

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Any]:
        self.key, result = self.step_all(self.key, self.states, actions)
        observations, self.states, rewards, terminated, truncated, info = result
        return observations, rewards, terminated, truncated, info
