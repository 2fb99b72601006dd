"""Times IQL updates on Pendulum against d3rlpy, with the paper's network and batch sizes."""

import argparse
import os
import statistics
import sys
import tempfile
from pathlib import Path

import demonstrations
from command import metrics, print_head, print_row, run_json

PEER = Path(__file__).resolve().parent / "peers/iql_peer.py"
IQL = ("--preset", "clone", "algorithm=iql", "fcnet_hiddens=[256,256]", "evaluation_interval=0")


def ours(data: Path, threads: int, updates: int) -> float:
    with tempfile.TemporaryDirectory() as out:
        words = (*IQL, f"threads={threads}", f"stop.updates={updates}", "--out", out, "--json")
        run_json("reverie", "train", "Pendulum-v1", "--data", data, *words)
        return metrics(out)[-1]["seconds_learning"] / updates


def theirs(data: Path, threads: int, updates: int) -> float:
    env = os.environ | {"OMP_NUM_THREADS": str(threads)}
    return float(run_json(sys.executable, PEER, data, str(updates), env=env)["seconds_per_update"])


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench iql", description=__doc__)
    parser.add_argument("--updates", type=int, default=300)
    parser.add_argument("--turns", type=int, default=3, help="runs per implementation")
    args = parser.parse_args()

    print_head("threads", "d3rlpy", "Reverie", "speed-up")
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "mixed.csv")
        demonstrations.record_pendulum(data, good=30, poor=70)
        for threads in sorted({1, len(os.sched_getaffinity(0))}):
            turns = [
                [side(data, threads, args.updates) for side in (theirs, ours)]
                for _ in range(args.turns)
            ]
            peer, own = (1000 * statistics.median(side) for side in zip(*turns, strict=True))
            print_row(threads, f"{peer:.1f} ms", f"{own:.1f} ms", f"{peer / own:.1f}x")


if __name__ == "__main__":
    main()
