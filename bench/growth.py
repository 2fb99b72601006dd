"""Doubles B, T and H in turn, and tells how much an update's time and memory grow."""

import argparse
import statistics

from command import processor, run_json
from speed import WORKLOADS

DOUBLED = ("batch_size_B=32", "batch_length_T=128", "horizon_H=30")


def compare(name: str, count: int) -> str:
    """A row of the table. Each ratio is the median over the turns."""
    size, observation, actions = WORKLOADS[name]
    words = ("reverie", "bench", "--obs", observation, "--actions", actions, f"model_size={size}")
    turns = [
        {change: run_json(*words, change, "--json") for change in ("seed=0", *DOUBLED)}
        for _ in range(count)
    ]

    def growth(change: str, key: str) -> str:
        return f"{statistics.median(turn[change][key] / turn['seed=0'][key] for turn in turns):.2f}"

    cells = (f"{growth(c, 'seconds_per_update')}, {growth(c, 'peak_rss_mb')}" for c in DOUBLED)
    return f"| {name} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench growth", description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--turns", type=int, default=3, help="runs of each setting")
    args = parser.parse_args()

    print(f"On {processor()}. The factors of time and memory.\n")
    print(f"| workload | {' | '.join(DOUBLED)} |\n" + "|---" * 4 + "|", flush=True)
    for name in args.workloads:
        print(compare(name, args.turns), flush=True)


if __name__ == "__main__":
    main()
