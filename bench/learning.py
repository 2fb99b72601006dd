"""Trains a preset on each kind of space, and evaluates the best checkpoint on 100 new episodes."""

import argparse
import os
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cue
from command import print_head, print_row, run_json

CUE = f"{Path(__file__).resolve().parent}/cue.py:Cue"
STOP = ("stop.env_steps=8000", "stop.eval_return=9.5")
TARGET = 9


def arguments_for(variant: str) -> tuple[str, ...]:
    return CUE, f"env_config.variant='{variant}'", *STOP


def trial(name: str, preset: str, seed: int, settings: list[str]) -> Sequence[object]:
    """Trains and evaluates one run, and returns its table row."""
    arguments = [*arguments_for(name), "--preset", preset, f"seed={seed}", "threads=1"]
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "run"
        run = run_json("reverie", "train", *arguments, *settings, "--out", out, "--json")
        best = run_json("reverie", "eval", out, "--checkpoint=best", "--episodes=100", "--json")
    score = best["mean_return"]
    reached = "yes" if score >= TARGET else "no"
    return name, seed, f"{run['env_steps']:,}", f"{run['seconds']:.0f}", f"{score:.4g}", reached


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench learning", description=__doc__)
    parser.add_argument("--tasks", nargs="+", choices=cue.VARIANTS, default=list(cue.VARIANTS))
    parser.add_argument("--preset", default="quick")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--set", nargs="+", default=[], metavar="KEY=VALUE", help="extra settings")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    args = parser.parse_args()

    print_head(
        "task",
        "seed",
        "steps",
        "seconds",
        "return",
        "target reached",
        note=f", {args.jobs} runs at a time, each on one thread",
    )
    with ThreadPoolExecutor(args.jobs) as pool:
        rows = [
            pool.submit(trial, name, args.preset, seed, args.set)
            for name in args.tasks
            for seed in args.seeds
        ]
        for row in rows:
            print_row(*row.result())


if __name__ == "__main__":
    main()
