"""Times updates of Reverie, RLlib and the author's code in turn: float32, B 16, T 64, H 15."""

import argparse
import json
import os
import statistics
from collections.abc import Sequence
from pathlib import Path

from command import print_head, print_row, run_json, settings

BENCH = Path(__file__).resolve().parent

# Keeps glibc from returning large blocks to the system, which speeds RLlib up by a third or more.
TUNED_MALLOC = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": "20000000000"}

# Size, observation and actions.
WORKLOADS = {
    "discrete": ("XS", "4", "discrete:2"),
    "continuous": ("XS", "3", "box:1"),
    "pixels": ("S", "64x64x3", "discrete:6"),
}


# What an update needs when the latents' zeros are skipped and nothing is computed twice.
GFLOP = {"discrete": 59, "continuous": 118, "pixels": 617}

RLLIB = (BENCH.parent / "dev", "rllib", "python", BENCH / "peers/rllib_peer.py")
AUTHOR = (BENCH.parent / "dev", "author", "python", BENCH / "peers/author_2023_peer.py")


def take_turn(name: str, updates: int) -> dict[str, dict[str, float]]:
    size, observation, actions = WORKLOADS[name]
    shared = ("--obs", observation, "--actions", actions, "--updates", str(updates))
    model = f"model_size={size}"
    ours = run_json("reverie", "bench", *shared, model, "--json")
    tuned = os.environ | TUNED_MALLOC
    return {
        "Reverie": ours,
        "bfloat16": run_json("reverie", "bench", *shared, model, "precision=bfloat16", "--json"),
        "RLlib": run_json(
            *RLLIB, *shared, f"--size={size}", f"--threads={ours['threads']}", env=tuned
        ),
        "author": run_json(*AUTHOR, *shared, "--settings", json.dumps(settings(model)), env=tuned),
    }


def compare(name: str, count: int, updates: int) -> Sequence[object]:
    """A row of the table. Each side's figure is the median over its turns."""
    turns = [take_turn(name, updates) for _ in range(count)]
    seconds, memory = (
        {side: statistics.median(turn[side][key] for turn in turns) for side in turns[0]}
        for key in ("seconds_per_update", "peak_rss_mb")
    )
    best_rate = max(
        side.get("product_gflops", 0)
        for turn in turns
        for label, side in turn.items()
        if label != "bfloat16"
    )
    cells = [
        ", ".join(WORKLOADS[name]),
        *(f"{seconds[side]:.3g} s, {memory[side]:,.0f} MB" for side in seconds),
        f"{min(seconds['RLlib'], seconds['author']) / seconds['Reverie']:.1f}x",
        f"{GFLOP[name] / seconds['Reverie'] / best_rate:.0%} of {best_rate:.0f} GFLOP/s",
    ]
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--turns", type=int, default=3, help="runs of each side")
    parser.add_argument("--updates", type=int, default=5, help="timed updates in a run")
    args = parser.parse_args()

    sides = "Reverie", "in bfloat16", "RLlib", "the author's"
    note = ". The first run also installs the peers"
    print_head("workload", *sides, "over the faster", "of the best products", note=note)
    for name in args.workloads:
        print_row(*compare(name, args.turns, args.updates))


if __name__ == "__main__":
    main()
