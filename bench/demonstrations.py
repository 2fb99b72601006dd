"""Tasks for learning from data, and scripted policies whose episodes are recorded as CSV."""

import csv
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

Player = Callable[[Any], Any]


class Corridor(gymnasium.Env[int, int]):
    """A corridor that gives a reward only at its far end.

    In each cell, one of the four actions moves forward and the others move back. A random policy
    reaches the end in fewer than one episode in a thousand.
    """

    FORWARD = (2, 0, 3, 1, 1, 3, 0, 2, 3, 0, 1, 2)
    STEPS = 30

    def __init__(self) -> None:
        self.observation_space = gymnasium.spaces.Discrete(len(self.FORWARD) + 1)
        self.action_space = gymnasium.spaces.Discrete(4)
        self.cell = self.steps = 0

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict[str, Any]]:
        self.cell = self.steps = 0
        return self.cell, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        self.steps += 1
        self.cell = self.cell + 1 if action == self.FORWARD[self.cell] else max(self.cell - 1, 0)
        arrived = self.cell == len(self.FORWARD)
        return self.cell, float(arrived), arrived, self.steps == self.STEPS, {}


class Ledge(gymnasium.Env[Any, Any]):
    """A task whose reward equals the action below `edge`, and is -1 otherwise.

    The default edge is just above the largest action that `record_ledge` records.
    """

    STEPS = 10

    def __init__(self, edge: float = 0.32) -> None:
        self.observation_space = self.action_space = gymnasium.spaces.Box(-1, 1, (1,))
        self.edge = edge
        self.steps = 0

    def observe(self) -> Any:
        return self.np_random.uniform(-1, 1, 1).astype(np.float32)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.steps = 0
        return self.observe(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self.steps += 1
        reward = float(action[0]) if action[0] < self.edge else -1.0
        return self.observe(), reward, False, self.steps == self.STEPS, {}


def swing_up(observation: Any) -> float:
    """Pumps energy into a pendulum, and balances it near the top."""
    cos, sin, spin = observation
    if cos > 0.9:
        return float(-10 * np.arctan2(sin, cos) - 2 * spin)
    missing_energy = 15 * (1 - cos) - spin**2 / 2
    return float(np.clip(missing_energy, -2, 2) * np.sign(spin))


def record(path: Path, env: gymnasium.Env[Any, Any], players: Iterable[Player]) -> float:
    """Writes one episode for each player, and returns their mean return."""
    rows, returns = [], []
    for episode, player in enumerate(players):
        observation, done, total = env.reset(seed=episode)[0], False, 0.0
        while not done:
            action = player(observation)
            following, reward, terminated, truncated, _ = env.step(action)
            row = {"reward": reward, "terminated": terminated, "truncated": truncated}
            for name, value in ("obs", observation), ("action", action), ("next_obs", following):
                row |= {f"{name}_{i}": number for i, number in enumerate(np.ravel(value))}
            rows.append(row)
            observation, done, total = following, terminated or truncated, total + float(reward)
        returns.append(total)
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return float(np.mean(returns))


def record_corridor(path: Path) -> float:
    """Records ten Corridor episodes of an expert that takes 10% of its actions at random."""
    rng = np.random.default_rng(0)

    def walk(cell: int) -> int:
        return int(rng.integers(4)) if rng.random() < 0.1 else Corridor.FORWARD[cell]

    return record(path, Corridor(), [walk] * 10)


def record_ledge(path: Path) -> float:
    """Records Ledge episodes with uniform actions in [-0.3, 0.3], whose expected reward is 0."""
    rng = np.random.default_rng(0)
    return record(path, Ledge(), [lambda _: rng.uniform(-0.3, 0.3, 1)] * 200)


def record_pendulum(path: Path, good: int, poor: int) -> float:
    """Records `good` episodes of a slightly noisy `swing_up`, then `poor` random episodes."""
    rng = np.random.default_rng(0)

    def skilled(observation: Any) -> Any:
        return np.clip(swing_up(observation) + rng.normal(0, 0.3, 1), -2, 2)

    players = [skilled] * good + [lambda _: rng.uniform(-2, 2, 1)] * poor
    return record(path, gymnasium.make("Pendulum-v1"), players)
