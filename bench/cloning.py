"""Times RLlib's Pendulum behavior cloning example in Reverie and as a plain PyTorch script."""

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

from command import processor, run_json

PEER = Path(__file__).resolve().parent / "peers/cloning_peer.py"


def seconds(*words: str | Path, env: Mapping[str, str] | None = None) -> float:
    """Runs a command and returns its wall-clock time, including start-up."""
    start = time.perf_counter()
    run_json(*words, env=env)
    return time.perf_counter() - start


def compare(data: Path, scratch: Path, turns: int) -> None:
    ours: list[float] = []
    theirs: dict[int, list[float]] = {1: [], len(os.sched_getaffinity(0)): []}
    for turn in range(turns):
        settings = ("--preset", "pendulum-bc", "stop.updates=350", "--json")
        ours.append(
            seconds("reverie", "train", "--data", data, *settings, "--out", scratch / f"{turn}")
        )
        for threads, times in theirs.items():
            env = os.environ | {"OMP_NUM_THREADS": str(threads)}
            times.append(seconds(sys.executable, PEER, data, env=env))
    our_time, their_time = statistics.median(ours), min(map(statistics.median, theirs.values()))
    print(f"Script {their_time:.1f} s, Reverie {our_time:.2f} s: {their_time / our_time:.1f}x.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench cloning", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder pendulum-v1_large, from Ray's sources")
    parser.add_argument("--turns", type=int, default=3, help="runs per implementation")
    args = parser.parse_args()
    print(f"On {processor()}.", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        compare(args.data, Path(scratch), args.turns)


if __name__ == "__main__":
    main()
