"""Times whole runs of `quick`: beside the author's code, and on all cores beside one."""

import argparse
import json
import os
import statistics
import tempfile
import time

from command import metrics, print_head, print_row, run_json, settings
from speed import AUTHOR, TUNED_MALLOC

ENVS = ("CartPole-v1", "Pendulum-v1")
QUICK = ("--preset", "quick", "horizon_H=10", "evaluation_duration=100")  # The peer dreams.


def train(*words: str, before: tuple[str, ...] = ()) -> tuple[float, float]:
    """The seconds of the whole process, and the share of them in updates."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        run_json(*before, "reverie", "train", *words, "--out", folder, "--json")
        seconds = time.perf_counter() - start
        last = metrics(folder)[-1]
    return seconds, last["seconds_learning"] / seconds


def train_peer(env: str, updates: int) -> float:
    words = ("--env", env, f"--updates={updates}", "--settings", json.dumps(settings(*QUICK)))
    start = time.perf_counter()
    run_json(*AUTHOR, *words, env=os.environ | TUNED_MALLOC)
    return time.perf_counter() - start


def compare_cores(env: str, steps: int) -> tuple[float, float]:
    """The seconds on one core and on all, as medians of three turns."""
    words = (env, "--preset", "quick", f"stop.env_steps={steps}", "stop.eval_return=null")
    one_core = ("taskset", "--cpu-list", str(min(os.sched_getaffinity(0))))
    turns = [(train(*words, before=one_core)[0], train(*words)[0]) for _ in range(3)]
    one, every = map(statistics.median, zip(*turns, strict=True))
    return one, every


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench runs", description=__doc__)
    parser.add_argument("--updates", type=int, default=2000, help="with quick")
    parser.add_argument("--long-updates", type=int, default=100, help="with the defaults")
    parser.add_argument("--steps", type=int, default=12_000, help="to compare the cores")
    args = parser.parse_args()

    print_head("`quick`", "on one core", f"on {len(os.sched_getaffinity(0))}", "speed-up")
    for env in ENVS:
        one, every = compare_cores(env, args.steps)
        print_row(env, f"{one:.1f} s", f"{every:.1f} s", f"{one / every:.2f}x")
    print()

    run_json(*AUTHOR[:-1], "-c", "print({})")  # Installs it.
    print_head("run", "Reverie", "in updates", "the author's", "speed-up")
    for env in ENVS:
        words = (env, *QUICK, f"stop.updates={args.updates}", "stop.eval_return=null")
        # Our runs are short enough for a busy moment to spoil one, so three surround the peer's.
        turns = [train(*words)]
        peer = train_peer(env, args.updates)
        turns += [train(*words), train(*words)]
        ours, share = statistics.median_low(turns)
        spread = f"{min(turns)[0]:.1f} to {max(turns)[0]:.1f}"
        theirs = f"{peer:.0f} s", f"{peer / ours:.1f}x"
        print_row(
            f"{env}, `quick` with dreams", f"{ours:.1f} s ({spread})", f"{share:.0%}", *theirs
        )
        ours, share = train(env, f"stop.updates={args.long_updates}")
        print_row(f"{env}, the defaults", f"{ours:.1f} s", f"{share:.1%}", "", "")


if __name__ == "__main__":
    main()
