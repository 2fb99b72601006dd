"""Trains the simulated robot at 50 Hz under load: constant updates, evaluations and checkpoints.

The robot times the actions independently of Reverie. An action counts as late if it is delayed by
more than a quarter of the control period.
"""

import argparse
import os
import runpy
import tempfile
import time
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from command import metrics, print_head, print_row, run_json

RATE = 50
SETTINGS = ("training_ratio=4096", "evaluation_interval=125", "checkpoint_every_seconds=10")


class Timed(gym.Wrapper[Any, Any, Any, Any]):
    """Wraps the robot, and saves the time between consecutive actions within each episode."""

    def __init__(self, folder: str) -> None:
        super().__init__(
            runpy.run_path(f"{Path(__file__).parents[1]}/examples/robot.py")["Robot"]()
        )
        self.file = Path(folder, f"{os.getpid()}.npy")
        self.episodes: list[list[float]] = []

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, Any]:
        self.episodes.append([])
        return super().reset(seed=seed)

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        self.episodes[-1].append(time.monotonic())
        return super().step(action)

    def close(self) -> None:
        np.save(self.file, np.concatenate([np.diff(times) for times in self.episodes]))


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench control", description=__doc__)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("settings", nargs="*")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        words = [f"{__file__}:Timed", f"env_config.folder={folder}", "--preset", "quick", *SETTINGS]
        words += [f"control_rate={RATE}", f"stop.seconds={args.seconds}", *args.settings]
        run_json("reverie", "train", *words, "--out", f"{folder}/run", "--json")
        rows = metrics(f"{folder}/run")
        gaps = max((np.load(file) for file in Path(folder).glob("*.npy")), key=len)

    last, late = rows[-1], int((gaps > 1.25 / RATE).sum())
    scores = [(row["seconds"], row["eval_return"]) for row in rows if "eval_return" in row]
    print_head("", "")
    print_row("actions", f"{last['env_steps']:,}")
    print_row("late actions, as timed by the robot", f"{late}, or {late / len(gaps):.3%}")
    print_row("late actions, as timed by Reverie", last["late_steps"])
    print_row("longest gap between actions", f"{1000 * gaps.max():.1f} ms")
    for name in "median", "p99", "max":
        print_row(f"worst latency_ms_{name}", f"{max(r[f'latency_ms_{name}'] for r in rows):.2f}")
    print_row(
        "updates", f"{last['updates']:,}, a training ratio of {last['actual_training_ratio']:.0f}"
    )
    for phase in "learning", "evaluating", "saving":
        print_row(phase, f"{last[f'seconds_{phase}']:.1f} s")
    print_row("evaluations", "; ".join(f"{score:.0f} at {at:.0f} s" for at, score in scores))


if __name__ == "__main__":
    main()
