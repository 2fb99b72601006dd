"""Times one learner against several, with one thread per learner and the same total batch."""

import argparse
import statistics

from command import print_head, print_row, run_json
from speed import WORKLOADS


def seconds(name: str, learners: int, updates: int) -> float:
    work = WORKLOADS[name]
    spaces = ["--obs", work.observation, "--actions", work.actions, "--updates", str(updates)]
    settings = [f"model_size={work.size}", f"num_learners={learners}", f"threads={learners}"]
    timing = run_json("reverie", "bench", *spaces, *settings, "device=cpu", "--json")
    return float(timing["seconds_per_update"])


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench learners", description=__doc__)
    parser.add_argument("--learners", type=int, default=2)
    parser.add_argument("--turns", type=int, default=3, help="runs per variant")
    parser.add_argument("--updates", type=int, default=5, help="timed updates per run")
    args = parser.parse_args()

    print_head("actions", "one learner", f"{args.learners} learners", "speed-up")
    for name in ("discrete", "continuous"):
        turns = [
            [seconds(name, n, args.updates) for n in (1, args.learners)] for _ in range(args.turns)
        ]
        one, several = (statistics.median(side) for side in zip(*turns, strict=True))
        print_row(name, f"{one:.3f} s", f"{several:.3f} s", f"{one / several:.2f}x")


if __name__ == "__main__":
    main()
