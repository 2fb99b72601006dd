"""Trains a preset on several seeds, and judges each best checkpoint on 100 fresh episodes."""

import argparse
import os
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cue
from command import print_head, print_row, run_json


@dataclass(frozen=True)
class Task:
    arguments: tuple[str, ...]
    steps: int
    target: float
    goal: str = "solved"  # What an evaluation must reach to end the run early.


TASKS = {
    "pendulum": Task(("Pendulum-v1",), 20_000, -200),
    "cartpole": Task(("CartPole-v1",), 20_000, 475, goal="495"),
    "frozenlake": Task(("FrozenLake-v1", "env_config.is_slippery=false"), 40_000, 0.95),
}
CLASSIC = list(TASKS)

CUE = f"{Path(__file__).resolve().parent}/cue.py:Cue"
# Its rewards come at once, so few updates and short dreams do.
CUE_SETTINGS = (
    *("training_ratio=32", "horizon_H=5", "replay_value_scale=0", "evaluation_interval=250"),
    *("world_model_lr=3e-3", "actor_lr=1e-3", "critic_lr=1e-3"),
)
TASKS |= {
    f"cue-{variant}": Task(
        (CUE, f"env_config.variant='{variant}'", *CUE_SETTINGS), 8000, 9, goal="9.5"
    )
    for variant in cue.VARIANTS
}
GROUPS = {"classic": CLASSIC, "cue": [name for name in TASKS if name not in CLASSIC]}


def trial(name: str, preset: str, seed: int, settings: list[str]) -> Sequence[object]:
    """A row of the table."""
    task = TASKS[name]
    stop = [f"stop.env_steps={task.steps}", f"stop.eval_return={task.goal}"]
    arguments = [*task.arguments, "--preset", preset, f"seed={seed}", "threads=1", *stop]
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "run"
        run = run_json("reverie", "train", *arguments, *settings, "--out", out, "--json")
        best = run_json("reverie", "eval", out, "--checkpoint=best", "--episodes=100", "--json")
    score = best["mean_return"]
    reached = "yes" if score >= task.target else "no"
    return name, seed, f"{run['env_steps']:,}", f"{run['seconds']:.0f}", f"{score:.4g}", reached


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench learning", description=__doc__)
    parser.add_argument("--tasks", nargs="+", choices=[*GROUPS, *TASKS], default=["classic"])
    parser.add_argument("--preset", default="quick")
    parser.add_argument("--seeds", nargs="+", type=int, default=range(5))
    parser.add_argument("--set", nargs="+", default=[], metavar="KEY=VALUE", help="more settings")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    args = parser.parse_args()

    names = [name for word in args.tasks for name in GROUPS.get(word, [word])]

    print_head(
        "task",
        "seed",
        "steps",
        "seconds",
        "return",
        "reached",
        note=f", {args.jobs} runs at a time, each on one thread",
    )
    with ThreadPoolExecutor(args.jobs) as pool:
        rows = [
            pool.submit(trial, name, args.preset, seed, args.set)
            for name in names
            for seed in args.seeds
        ]
        for row in rows:
            print_row(*row.result())


if __name__ == "__main__":
    main()
