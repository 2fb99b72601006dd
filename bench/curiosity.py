"""Trains in a sparse-reward corridor, with and without curiosity, until the goal is reached."""

import argparse
import json
import multiprocessing
import os
import tempfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from command import print_head, print_row
from demonstrations import Corridor

import reverie

BUDGET = 12_000
SHARED = {"evaluation_interval": 0, "threads": 1}
AGENTS: dict[str, dict[str, Any]] = {"curious": {"use_curiosity": True}, "plain": {}}


def trial(agent: str, seed: int, settings: dict[str, Any]) -> Sequence[object]:
    """Trains one agent and returns its table row. The environment records the farthest cell."""
    farthest = 0

    class Watched(Corridor):
        def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
            nonlocal farthest
            outcome = super().step(action)
            farthest = max(farthest, self.cell)
            return outcome

    goal = len(Corridor.FORWARD)
    config = SHARED | AGENTS[agent] | {"seed": seed, "stop.env_steps": BUDGET} | settings
    with tempfile.TemporaryDirectory() as folder:
        trainer = reverie.Trainer(Watched, config, preset="quick", out=folder, verbose=False)
        last = trainer.fit(lambda _: farthest == goal)
    steps, seconds = last["env_steps"], last["seconds"]
    return agent, seed, f"{steps:,.0f}", f"{seconds:.0f}", f"{farthest} of {goal}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench curiosity", description=__doc__)
    parser.add_argument("--agents", nargs="+", choices=AGENTS, default=list(AGENTS))
    parser.add_argument("--seeds", nargs="+", type=int, default=range(5))
    parser.add_argument("--set", nargs="+", default=[], metavar="KEY=JSON", help="extra settings")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    args = parser.parse_args()
    settings = {key: json.loads(value) for key, value in (w.split("=", 1) for w in args.set)}

    print_head("agent", "seed", "steps", "seconds", "farthest cell")
    with ProcessPoolExecutor(args.jobs, multiprocessing.get_context("spawn")) as pool:
        rows = [pool.submit(trial, a, seed, settings) for a in args.agents for seed in args.seeds]
        for row in rows:
            print_row(*row.result())


if __name__ == "__main__":
    main()
