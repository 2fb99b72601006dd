"""Trains `quick` on several seeds, and judges each best checkpoint on 100 fresh episodes."""

import argparse
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from command import processor, run_json


@dataclass(frozen=True)
class Task:
    arguments: tuple[str, ...]
    steps: int
    target: float


TASKS = {
    "pendulum": Task(("Pendulum-v1",), 20_000, -200),
    "cartpole": Task(("CartPole-v1",), 40_000, 450),
    "frozenlake": Task(("FrozenLake-v1", "env_config.is_slippery=false"), 40_000, 0.95),
}


def trial(name: str, seed: int, settings: list[str]) -> str:
    """A row of the table."""
    task = TASKS[name]
    stop = [f"stop.env_steps={task.steps}", "stop.eval_return=solved"]
    arguments = [*task.arguments, "--preset", "quick", f"seed={seed}", "threads=1", *stop]
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "run"
        run = run_json("reverie", "train", *arguments, *settings, "--out", out, "--json")
        best = run_json("reverie", "eval", out, "--checkpoint=best", "--episodes=100", "--json")
    score = best["mean_return"]
    return (
        f"| {task.arguments[0]} | {seed} | {run['env_steps']:,} | {run['seconds']:.0f} "
        f"| {score:.4g} | {'yes' if score >= task.target else 'no'} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench learning", description=__doc__)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--seeds", nargs="+", type=int, default=range(5))
    parser.add_argument("--set", nargs="+", default=[], metavar="KEY=VALUE", help="more settings")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    args = parser.parse_args()

    print(f"On {processor()}, {args.jobs} runs at a time, each on one thread.\n")
    print("| task | seed | steps | seconds | return | reached |")
    print("|---" * 6 + "|", flush=True)
    with ThreadPoolExecutor(args.jobs) as pool:
        rows = [
            pool.submit(trial, name, seed, args.set) for name in args.tasks for seed in args.seeds
        ]
        for row in rows:
            print(row.result(), flush=True)


if __name__ == "__main__":
    main()
