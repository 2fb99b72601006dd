"""Trains the runs that the troubleshooting guide shows, and draws their curves."""

import json
import re
import tempfile
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium as gym
import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from style import DOCS, save

import reverie

SETTINGS = {"stop.env_steps": 8000, "evaluation_duration": 10, "log_every_steps": 100, "threads": 1}

Env = gym.Env[Any, Any]
Metrics = list[dict[str, float]]


class LateRewards(gym.Wrapper[Any, Any, Any, Any]):
    """Delays each reward by 60 steps. The last step gives those that are still due."""

    def reset(self, **arguments: Any) -> tuple[Any, dict[str, Any]]:
        self.due = deque([0.0] * 60)
        return self.env.reset(**arguments)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self.due.append(float(reward))
        given = sum(self.due) if truncated else self.due.popleft()
        return observation, given, terminated, truncated, info


def pendulum() -> Env:
    return gym.make("Pendulum-v1")


def dock() -> Env:
    """Returns the tutorial's environment, whose only reward is for docking."""
    tutorial = (DOCS / "tutorials/your-environment.md").read_text()
    names: dict[str, Any] = {}
    exec(re.findall(r'title="dock.py"\n(.*?)```', tutorial, re.S)[0], names)
    return gym.wrappers.TimeLimit(names["Dock"](), 100)


def train(make_env: Callable[[], Env], **settings: float) -> Metrics:
    with tempfile.TemporaryDirectory() as out:
        reverie.Trainer(make_env, SETTINGS | settings, preset="quick", out=out, verbose=False).fit()
        return [json.loads(line) for line in Path(out, "metrics.jsonl").read_text().splitlines()]


def plot(axes: Axes, metrics: Metrics, key: str, **style: Any) -> None:
    points = [(row["env_steps"], row[key]) for row in metrics if key in row]
    axes.plot(*zip(*points, strict=True), **style)


def draw(name: str, metrics: Metrics, healthy: Metrics | None = None) -> None:
    figure, (returns, losses) = plt.subplots(1, 2, figsize=(8, 2.9), layout="constrained")
    if healthy:
        plot(returns, healthy, "eval_return", color="silver", label="healthy evaluation")
        plot(losses, healthy, "WORLD_MODEL_L_reward", color="silver")
    plot(returns, metrics, "eval_return", color="C0", marker=".", label="evaluation")
    plot(returns, metrics, "episode_return_mean", color="C1", label="training")
    plot(losses, metrics, "WORLD_MODEL_L_reward", color="C0")
    returns.set(title="Return", xlabel="environment steps")
    losses.set(title="Reward loss", xlabel="environment steps", ylim=(0, None))
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    save(figure, name)


if __name__ == "__main__":
    healthy = train(pendulum)
    draw("healthy", healthy)
    draw("no-reward", train(dock))
    draw("late-reward", train(lambda: LateRewards(pendulum())), healthy)
    draw("short-horizon", train(pendulum, gamma=0.5), healthy)
