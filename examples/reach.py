"""A custom environment. It is plain Gymnasium, and imports nothing from Reverie.

reverie check-env examples/reach.py:Reach
reverie train examples/reach.py:Reach --preset quick stop.env_steps=6000
"""

from typing import Any

import gymnasium as gym
import numpy as np


class Reach(gym.Env[dict[str, Any], Any]):
    """Steer a point to a goal in the plane."""

    def __init__(self, speed: float = 0.2) -> None:  # Set with env_config.speed=...
        plane = gym.spaces.Box(-1, 1, (2,), np.float64)
        self.observation_space = gym.spaces.Dict(position=plane, goal=plane)
        self.action_space = gym.spaces.Box(-speed, speed, (2,), np.float64)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.position, self.goal = self.np_random.uniform(-0.8, 0.8, (2, 2))
        self.steps = 0
        return {"position": self.position, "goal": self.goal}, {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self.position = np.clip(self.position + action, -1, 1)
        self.steps += 1
        distance = float(np.linalg.norm(self.position - self.goal))
        # Reverie logs these as the metrics info/distance and success_rate.
        info = {"distance": distance, "is_success": distance < 0.25}
        observation = {"position": self.position, "goal": self.goal}
        return observation, -distance, False, self.steps == 20, info
