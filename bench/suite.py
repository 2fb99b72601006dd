"""Trains a preset and Stable-Baselines3 on the same tasks, each on one thread, and reports the
steps and CPU seconds to each task's threshold. Runs that the folder has are not repeated."""

import argparse
import dataclasses
import json
import math
import multiprocessing
import os
import statistics
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import sb3_peer
import yaml
from command import print_head, print_row
from trials import SUITE, TASKS, Player, Record, Trial

import reverie

OURS = "Reverie"
PEERS_SECONDS = 3  # Times ours.


def train_ours(name: str, seed: int, args: argparse.Namespace, trial: Trial) -> None:
    settings = {key: yaml.safe_load(text) for key, text in (w.split("=", 1) for w in args.set)}
    settings |= {"seed": seed, "threads": 1, "evaluation_interval": 0, "stop.env_steps": 10**9}
    with (
        tempfile.TemporaryDirectory() as out,
        reverie.Trainer(
            TASKS[name].make, settings, preset=args.preset, out=out, verbose=False
        ) as trainer,
    ):

        def make_player() -> Player:
            policy = trainer.policy()

            def start_episode() -> Callable[[Any], Any]:
                policy.reset()
                return policy.act

            return start_episode

        trainer.fit(lambda metrics: trial.is_over(int(metrics["env_steps"]), make_player))


def train(name: str, agent: str, seed: int, seconds: float, args: argparse.Namespace) -> Record:
    steps = math.inf
    if agent == OURS and not args.seconds:
        steps = TASKS[name].steps * (2 if args.twice else 1)
    continues = bool(args.seconds) or (agent == OURS and args.twice)
    trial = Trial(TASKS[name], steps, seconds, continues)
    if agent == OURS:
        train_ours(name, seed, args, trial)
    else:
        sb3_peer.train(name, agent, seed, trial)
    return trial.record


def record_of(name: str, agent: str, seed: int, seconds: float, args: argparse.Namespace) -> Record:
    """From the folder, or from a process of its own."""
    label = " ".join([args.preset, *args.set, *["twice"] * args.twice]) if agent == OURS else agent
    if args.seconds:
        label += f" for {args.seconds} s"
    file = args.out / f"{name} {label.replace('/', '-')} {seed}.json"
    if file.exists():
        record = Record(**json.loads(file.read_text()))
        if agent == OURS or record.reached or record.curve[-1][1] >= seconds:
            return record
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        record = process.submit(train, name, agent, seed, seconds, args).result()
    partial = file.with_suffix(".partial")
    partial.write_text(json.dumps(dataclasses.asdict(record)))
    partial.replace(file)
    return record


def compare(name: str, seed: int, args: argparse.Namespace) -> dict[str, Record]:
    records = {OURS: (ours := record_of(name, OURS, seed, args.seconds or math.inf, args))}
    seconds = args.seconds or PEERS_SECONDS * (ours.reached or ours.curve[-1])[1]
    for agent in () if args.alone else sb3_peer.SETTINGS.get(name, ()):
        records[agent] = record_of(name, agent, seed, seconds, args)
    return records


def cells(records: list[Record]) -> list[str]:
    """Each seed's steps and seconds, with their medians; and its last score."""
    columns = []
    for axis in (0, 1):
        values = [record.reached[axis] if record.reached else math.inf for record in records]
        texts = [
            f"{record.reached[axis]:,.0f}" if record.reached else f"> {record.curve[-1][axis]:,.0f}"
            for record in records
        ]
        median = statistics.median(values)
        columns += ["; ".join(texts), f"{median:,.0f}" if math.isfinite(median) else "not met"]
    return [*columns, "; ".join(f"{record.curve[-1][2]:.4g}" for record in records)]


def draw(results: dict[str, list[dict[str, Record]]], file: Path) -> None:
    figure, rows = plt.subplots(len(results), 2, figsize=(10, 3 * len(results)), squeeze=False)
    for (name, seeds), row in zip(results.items(), rows, strict=True):
        for axis, (plot, label) in enumerate(zip(row, ("steps", "CPU seconds"), strict=True)):
            plot.set(title=name, xlabel=label, xscale="log")
            plot.axhline(TASKS[name].threshold, color="grey", linestyle=":")
            for records in seeds:
                for colour, (agent, record) in enumerate(records.items()):
                    x, y = ([point[i] for point in record.curve] for i in (axis, 2))
                    plot.plot(x, y, f".-C{colour}", label=agent if records is seeds[0] else None)
        row[0].legend()
    figure.tight_layout()
    figure.savefig(file)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench suite", description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/suite"), help="for runs and curves")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=SUITE)
    parser.add_argument("--seeds", nargs="+", type=int, default=range(3))
    parser.add_argument("--preset", default="quick")
    parser.add_argument("--set", nargs="+", default=[], metavar="KEY=VALUE", help="more settings")
    parser.add_argument("--alone", action="store_true", help="without the peer")
    length = parser.add_mutually_exclusive_group()
    length.add_argument("--twice", action="store_true", help="train on, to twice a task's steps")
    length.add_argument("--seconds", type=int, help="train every agent for this many CPU seconds")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    os.environ["OMP_NUM_THREADS"] = "1"

    print_head("task", "agent", "steps", "median", "CPU seconds", "median", "last score")
    results = {}
    with ThreadPoolExecutor(args.jobs) as pool:
        runs = {
            name: [pool.submit(compare, name, seed, args) for seed in args.seeds]
            for name in args.tasks
        }
        try:
            for name, seeds in runs.items():
                results[name] = [run.result() for run in seeds]
                for agent in results[name][0]:
                    print_row(name, agent, *cells([records[agent] for records in results[name]]))
                draw(results, args.out / "curves.svg")
        finally:
            pool.shutdown(cancel_futures=True)


if __name__ == "__main__":
    main()
