"""Times updates in Reverie, RLlib and the author's code, alternately: float32, B=16, T=64, H=15."""

import argparse
import json
import os
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from command import print_head, print_row, run_json, settings

BENCH = Path(__file__).resolve().parent

# Keeps glibc from returning large blocks to the system, which speeds RLlib up by a third or more.
TUNED_MALLOC = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": "20000000000"}
PEERS = ("RLlib", "author")


@dataclass(frozen=True)
class Workload:
    size: str
    observation: str
    actions: str
    gflop: float  # Per update, if the latents' zeros are skipped and nothing is computed twice.
    batch_size: int = 16
    peers: tuple[str, ...] = PEERS


WORKLOADS = {
    "discrete": Workload("XS", "4", "discrete:2", 59),
    "continuous": Workload("XS", "3", "box:1", 118),
    # On a CPU, the author's convolutions make an update take over four times as long as RLlib's.
    "pixels": Workload("S", "64x64x3", "discrete:6", 617, peers=("RLlib",)),
    "adroit": Workload("S", "46", "box:26", 461),
}
# Only Reverie runs these workloads. The other implementations need too much time or memory.
ALONE = {
    "adroit-m": Workload("M", "46", "box:26", 1146, peers=()),
    "adroit-l": Workload("L", "46", "box:26", 1413, batch_size=8, peers=()),
    "adroit-xl": Workload("XL", "46", "box:26", 4106, batch_size=8, peers=()),
}

RLLIB = (BENCH.parent / "dev", "rllib", "python", BENCH / "peers/rllib_peer.py")
AUTHOR = (BENCH.parent / "dev", "author", "python", BENCH / "peers/author_2023_peer.py")

Turn = dict[str, dict[str, float]]


def time_side(side: str, work: Workload, updates: int, earlier: Turn) -> dict[str, float]:
    shared = ("--obs", work.observation, "--actions", work.actions, "--updates", str(updates))
    model = f"model_size={work.size}", f"batch_size_B={work.batch_size}"
    tuned = os.environ | TUNED_MALLOC
    if side == "RLlib":
        threads = f"--threads={earlier['Reverie']['threads']}"
        return run_json(*RLLIB, *shared, f"--size={work.size}", threads, env=tuned)
    if side == "author":
        return run_json(*AUTHOR, *shared, "--settings", json.dumps(settings(*model)), env=tuned)
    precision = "precision=bfloat16" if side == "bfloat16" else "precision=float32"
    return run_json("reverie", "bench", *shared, *model, precision, "device=cpu", "--json")


def take_turns(work: Workload, args: argparse.Namespace) -> list[Turn]:
    ours = ["Reverie", "bfloat16"] if args.bfloat16 else ["Reverie"]
    turns = []
    for _ in range(args.turns):
        turn: Turn = {}
        for side in (*ours, *work.peers):
            turn[side] = time_side(side, work, args.updates, turn)
        turns.append(turn)
    return turns


def compare(work: Workload, turns: list[Turn]) -> Sequence[object]:
    """Returns a workload's table row. Each figure is the median over the repeated runs."""

    def median(side: str, key: str = "seconds_per_update") -> float:
        return statistics.median(turn[side][key] for turn in turns)

    def cell(side: str) -> str:
        if side not in turns[0]:
            return ""
        return f"{median(side):.3g} s, {median(side, 'peak_rss_mb'):,.0f} MB"

    peers = [median(side) for side in work.peers]
    # The peak rate of large matrix multiplications: Reverie's or JAX's, whichever is higher.
    rate = max(median(side, "product_gflops") for side in ("Reverie", "author") if side in turns[0])
    return [
        f"{work.size}, {work.observation}, {work.actions}, B {work.batch_size}",
        *map(cell, ("Reverie", "bfloat16", *PEERS)),
        f"{min(peers) / median('Reverie'):.1f}x" if peers else "",
        f"{work.gflop / median('Reverie') / rate:.0%} of {rate:.0f} GFLOP/s",
        f"{median('Reverie', 'serial_share'):.0%}",
    ]


def main() -> None:
    known = WORKLOADS | ALONE
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=known, default=list(WORKLOADS))
    parser.add_argument("--turns", type=int, default=3, help="runs per implementation")
    parser.add_argument("--updates", type=int, default=5, help="timed updates per run")
    parser.add_argument("--bfloat16", action="store_true", help="also time Reverie in bfloat16")
    args = parser.parse_args()

    sides = "Reverie", "in bfloat16", "RLlib", "the author's code"
    ratios = "speed-up over the faster of the two", "share of peak matmul rate", "serial share"
    note = ". The first run also installs RLlib and the author's code"
    print_head("workload", *sides, *ratios, note=note)
    for name in args.workloads:
        print_row(*compare(known[name], take_turns(known[name], args)))


if __name__ == "__main__":
    main()
