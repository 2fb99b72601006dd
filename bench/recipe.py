"""Times updates of the 2025 recipe in Reverie and in other implementations, on all cores.

The implementations run alternately. The model size is 1m, with vector observations of size 24,
6 continuous actions, B=16, T=64 and H=15, in float32.
"""

import argparse
import os
import statistics
from pathlib import Path

from command import print_head, print_row, run_json
from speed import TUNED_MALLOC

BENCH = Path(__file__).resolve().parent
OURS = ("reverie", "bench", "--obs=24", "--actions=box:6", "recipe=2025", "model_size=1m", "--json")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench recipe", description=__doc__)
    parser.add_argument(
        "--author",
        nargs=2,
        metavar=("PYTHON", "CHECKOUT"),
        help="an interpreter with the requirements of danijar/dreamerv3, and a checkout of it",
    )
    parser.add_argument(
        "--torchrl", metavar="PYTHON", help="an interpreter with torchrl, hydra-core and gymnasium"
    )
    parser.add_argument("--turns", type=int, default=3, help="runs per implementation")
    parser.add_argument("--updates", type=int, default=10, help="timed updates per run")
    args = parser.parse_args()

    sides: dict[str, tuple[str | Path, ...]] = {
        "Reverie": OURS,
        "Reverie, `kernels=plain`": (*OURS, "kernels=plain"),
    }
    environment = os.environ | TUNED_MALLOC
    if args.author:
        sides["the author's JAX"] = (args.author[0], BENCH / "peers/author_2025_peer.py")
        environment["PYTHONPATH"] = args.author[1]
    if args.torchrl:
        sides["TorchRL"] = (args.torchrl, BENCH / "peers/torchrl_peer.py")

    def run(name: str) -> dict[str, float]:
        env = None if name.startswith("Reverie") else environment
        return run_json(*sides[name], f"--updates={args.updates}", env=env)

    turns = [{name: run(name) for name in sides} for _ in range(args.turns)]

    def median(name: str, key: str = "seconds_per_update") -> float:
        return statistics.median(turn[name][key] for turn in turns)

    print_head("", "time per update", "relative to Reverie", "peak memory")
    for name in sides:
        ratio, memory = median(name) / median("Reverie"), median(name, "peak_rss_mb")
        print_row(name, f"{median(name):.3f} s", f"{ratio:.1f}x", f"{memory:.0f} MB")


if __name__ == "__main__":
    main()
