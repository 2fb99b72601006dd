"""Times updates at each recipe's model sizes, on vector observations and images, on all cores."""

import argparse

from command import print_head, print_row, run_json

WORKLOADS = {
    "vector of 24, 6 continuous actions": ("--obs=24", "--actions=box:6"),
    "64x64x3, 6 discrete actions": ("--obs=64x64x3", "--actions=discrete:6"),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench sizes", description=__doc__)
    parser.add_argument("--sizes", nargs="+", default=["XS", "S", "M", "1m", "12m", "25m"])
    parser.add_argument("--updates", type=int, default=3, help="timed updates per run")
    args = parser.parse_args()

    print_head("recipe", "size", *WORKLOADS)
    for size in args.sizes:
        recipe = 2025 if size[0].isdigit() else 2023
        words = (f"recipe={recipe}", f"model_size={size}", f"--updates={args.updates}", "--json")
        runs = (run_json("reverie", "bench", *spaces, *words) for spaces in WORKLOADS.values())
        cells = (f"{run['seconds_per_update']:.2f} s, {run['peak_rss_mb']:,.0f} MB" for run in runs)
        print_row(recipe, size, *cells)


if __name__ == "__main__":
    main()
