"""The suite's tasks, and the procedure that times and evaluates every agent on them."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import gymnasium as gym
import numpy as np

from reverie._worker.loading import make

Env = gym.Env[Any, Any]
# Starts an episode, and returns the function that maps its observations to actions.
Player = Callable[[], Callable[[Any], Any]]

EVALUATIONS = 20  # Within a task's step budget.
FIRST_EPISODES = 5
CONFIRMING_EPISODES = 30


@dataclass(frozen=True)
class Task:
    env: str
    threshold: float  # The mean score at which the task is solved.
    steps: int  # The budget of environment steps.
    counts_success: bool = False  # The score is the success rate instead of the return.

    def make(self) -> Env:
        env: gym.Env[Any, Any] = make(self.env, {}, None, None)
        if self.env.startswith("minigrid:"):
            from minigrid.wrappers import ImgObsWrapper

            env = ImgObsWrapper(env)
        return env


TASKS = {
    "cartpole": Task("CartPole-v1", 475, 10_000),
    "pendulum": Task("Pendulum-v1", -200, 6_000),
    "acrobot": Task("Acrobot-v1", -100, 10_000),
    "inverted-pendulum": Task("InvertedPendulum-v5", 950, 10_000),
    "mountain-car": Task("MountainCarContinuous-v0", 90, 30_000),
    "lunar-lander": Task("LunarLander-v3", 200, 60_000),
    "door-key": Task("minigrid:MiniGrid-DoorKey-5x5-v0", 0.9, 30_000),
    "fetch-reach": Task("FetchReach-v4", 0.9, 40_000, counts_success=True),
    "swingup": Task("DMC/cartpole/swingup", 800, 50_000),
    "walker": Task("DMC/walker/walk", 800, 50_000),
    "hopper": Task("Hopper-v5", 2000, 100_000),
}
SUITE = list(TASKS)
# No setting was tuned on the following tasks.
TASKS |= {
    "double-pendulum": Task("InvertedDoublePendulum-v5", 9100, 30_000),
    "reacher": Task("Reacher-v5", -5, 30_000),
    "empty-room": Task("minigrid:MiniGrid-Empty-Random-6x6-v0", 0.9, 30_000),
    "hammer": Task("AdroitHandHammer-v1", 10_000, 400_000),
}


@dataclass
class Record:
    curve: list[tuple[int, float, float]] = field(default_factory=list)  # Steps, seconds, score.
    reached: tuple[int, float] | None = None  # Steps and seconds to first reach the threshold.


class Trial:
    """Evaluates one agent during training. Time is the process's CPU time, excluding evaluation."""

    def __init__(self, task: Task, most_steps: float, most_seconds: float, continues: bool) -> None:
        self.task, self.record = task, Record()
        self.most_steps, self.most_seconds, self.continues = most_steps, most_seconds, continues
        self.env = task.make()
        self.episodes = 0
        self.next_evaluation = task.steps // EVALUATIONS
        self.start = time.process_time()

    def is_over(self, steps: int, make_player: Callable[[], Player]) -> bool:
        """Evaluates if an evaluation is due, and returns whether to stop. Call it regularly."""
        seconds = time.process_time() - self.start
        is_spent = steps >= self.most_steps or seconds >= self.most_seconds
        if steps < self.next_evaluation and not is_spent:
            return False
        # Beyond the task's step budget, the interval grows in proportion to the steps so far.
        self.next_evaluation += max(self.task.steps, steps) // EVALUATIONS
        player = make_player()
        score = self.play(player, FIRST_EPISODES)
        if score >= self.task.threshold or is_spent:
            score = self.play(player, CONFIRMING_EPISODES)
            if score >= self.task.threshold and self.record.reached is None:
                self.record.reached = steps, seconds
        self.record.curve.append((steps, seconds, score))
        self.start = time.process_time() - seconds
        return is_spent or (self.record.reached is not None and not self.continues)

    def play(self, player: Player, episodes: int) -> float:
        """Returns the mean score over episodes whose seeds no earlier evaluation has used."""
        scores = []
        for _ in range(episodes):
            self.episodes += 1
            observation, info = self.env.reset(seed=10**6 + self.episodes)
            act, total, has_ended = player(), 0.0, False
            while not has_ended:
                observation, reward, terminated, truncated, info = self.env.step(act(observation))
                total, has_ended = total + float(reward), terminated or truncated
            scores.append(info["is_success"] if self.task.counts_success else total)
        return float(np.mean(scores))
