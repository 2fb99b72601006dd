"""Times whole updates of RLlib and of Reverie in turn: float32, B 16, T 64, H 15."""

import argparse
import os
import statistics
from pathlib import Path
from typing import Any

from command import processor, run_json

BENCH = Path(__file__).resolve().parent

# Keeps glibc from returning large blocks to the system, which speeds RLlib up by a third or more.
TUNED_MALLOC = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": "20000000000"}

# Size, observation and actions.
WORKLOADS = {
    "discrete": ("XS", "4", "discrete:2"),
    "continuous": ("XS", "3", "box:1"),
    "pixels": ("S", "64x64x3", "discrete:6"),
}


def compare(name: str, turns: int, updates: int) -> str:
    """A row of the table. Each side's figure is the median over its turns."""
    size, observation, actions = WORKLOADS[name]
    shared = ["--obs", observation, "--actions", actions, "--updates", str(updates)]
    peer: list[str | Path] = [BENCH.parent / "dev", "rllib", "python", BENCH / "rllib_peer.py"]
    ours, theirs = [], []
    for _ in range(turns):
        ours.append(run_json("reverie", "bench", *shared, f"model_size={size}", "--json"))
        threads = str(ours[-1]["threads"])
        options = [*shared, "--size", size, "--threads", threads]
        theirs.append(run_json(*peer, *options, env=os.environ | TUNED_MALLOC))

    def medians(key: str) -> list[Any]:
        return [statistics.median(turn[key] for turn in side) for side in (theirs, ours)]

    their_seconds, our_seconds = medians("seconds_per_update")
    their_memory, our_memory = medians("peak_rss_mb")
    return (
        f"| {size}, {observation}, {actions} | {threads} "
        f"| {their_seconds:.2f} s | {our_seconds:.3f} s | {their_seconds / our_seconds:.1f}x "
        f"| {their_memory:.0f} MB | {our_memory:.0f} MB | {our_memory / their_memory:.0%} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "--workloads", nargs="+", choices=WORKLOADS, default=["discrete", "continuous"]
    )
    parser.add_argument("--turns", type=int, default=3, help="runs of each side")
    parser.add_argument("--updates", type=int, default=5, help="timed updates in a run")
    args = parser.parse_args()

    print(f"On {processor()}. The first run also installs RLlib.\n")
    print("| workload | threads | RLlib | Reverie | speed-up | RLlib peak | Reverie peak | share |")
    print("|---" * 8 + "|", flush=True)
    for name in args.workloads:
        print(compare(name, args.turns, args.updates), flush=True)


if __name__ == "__main__":
    main()
