"""Times whole runs of `quick`: one core against all, and Reverie against the author's code."""

import argparse
import json
import os
import statistics
import tempfile
import time

from command import metrics, print_head, print_row, run_json, settings
from speed import AUTHOR, TUNED_MALLOC

ENVS = ("CartPole-v1", "Pendulum-v1")
# Imagination is on, because the author's code always trains on imagined rollouts.
QUICK = ("--preset", "quick", "horizon_H=10", "evaluation_duration=100")


def train(*words: str, before: tuple[str, ...] = ()) -> tuple[float, float]:
    """Trains, and returns the process's wall-clock seconds and the fraction spent on updates."""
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
    """Returns a run's seconds on one core and on all cores, each the median of three runs."""
    words = (env, "--preset", "quick", f"stop.env_steps={steps}", "stop.eval_return=null")
    one_core = ("taskset", "--cpu-list", str(min(os.sched_getaffinity(0))))
    turns = [(train(*words, before=one_core)[0], train(*words)[0]) for _ in range(3)]
    one, every = map(statistics.median, zip(*turns, strict=True))
    return one, every


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench runs", description=__doc__)
    parser.add_argument("--updates", type=int, default=2000, help="updates per run of quick")
    parser.add_argument(
        "--long-updates", type=int, default=100, help="updates per run with the default settings"
    )
    parser.add_argument(
        "--steps", type=int, default=12_000, help="environment steps per run, when comparing cores"
    )
    args = parser.parse_args()

    print_head("`quick`", "on one core", f"on {len(os.sched_getaffinity(0))}", "speed-up")
    for env in ENVS:
        one, every = compare_cores(env, args.steps)
        print_row(env, f"{one:.1f} s", f"{every:.1f} s", f"{one / every:.2f}x")
    print()

    run_json(*AUTHOR[:-1], "-c", "print({})")  # Installs the author's code before the timing.
    print_head("run", "Reverie", "time in updates", "the author's code", "speed-up")
    for env in ENVS:
        words = (env, *QUICK, f"stop.updates={args.updates}", "stop.eval_return=null")
        # Reverie's runs are so short that a brief load on the machine can distort one. So take the
        # median of three: one before the run of the author's code, and two after.
        turns = [train(*words)]
        peer = train_peer(env, args.updates)
        turns += [train(*words), train(*words)]
        ours, share = statistics.median_low(turns)
        spread = f"{min(turns)[0]:.1f} to {max(turns)[0]:.1f}"
        theirs = f"{peer:.0f} s", f"{peer / ours:.1f}x"
        print_row(
            f"{env}, `quick` with imagination", f"{ours:.1f} s ({spread})", f"{share:.0%}", *theirs
        )
        ours, share = train(env, f"stop.updates={args.long_updates}")
        print_row(f"{env}, the defaults", f"{ours:.1f} s", f"{share:.1%}", "", "")


if __name__ == "__main__":
    main()
