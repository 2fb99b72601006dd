"""A simulated robot: a pendulum that keeps moving in real time while it waits for an action.

reverie train examples/robot.py:Robot --preset quick control_rate=50 stop.seconds=300
"""

import math
import time
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]

SPEED_UP = 2.5  # Makes a step at 50 Hz as long as a step of Pendulum-v1.
FASTEST, SAFE = 8.0, 7.5  # Radians a second.


class Robot(gym.Env[Vector, Vector]):
    """A pendulum whose safety layer cuts any torque that would push it past a safe speed."""

    observation_space = gym.spaces.Box(-FASTEST, FASTEST, (3,))
    action_space = gym.spaces.Box(-2, 2, (1,))

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Vector, Any]:
        super().reset(seed=seed)
        self.angle, self.speed = self.np_random.uniform([-math.pi, -1], [math.pi, 1])
        self.torque, self.steps, self.moved_at = 0.0, 0, time.monotonic()
        return self.sense(), {}

    def step(self, action: Vector) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        self.move()  # The previous torque has been acting while this action was on its way.
        self.torque, info = float(action[0]), {}
        if abs(self.speed) > SAFE and self.torque * self.speed > 0:
            self.torque, info["executed_action"] = 0.0, np.zeros(1)
        time.sleep(0.015)  # The motor acts, and then the sensors are read.
        self.move()
        self.steps += 1
        cost = math.remainder(self.angle, math.tau) ** 2 + 0.1 * self.speed**2
        return self.sense(), -cost - 0.001 * self.torque**2, False, self.steps == 200, info

    def move(self) -> None:
        now = time.monotonic()
        left, self.moved_at = SPEED_UP * (now - self.moved_at), now
        while (tick := min(left, 0.01)) > 0:
            self.speed += (15 * math.sin(self.angle) + 3 * self.torque) * tick
            self.speed = max(-FASTEST, min(FASTEST, self.speed))
            self.angle += self.speed * tick
            left -= tick

    def sense(self) -> Vector:
        return np.array([math.cos(self.angle), math.sin(self.angle), self.speed], np.float32)
