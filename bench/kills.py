"""Kills runs at random system calls, resumes them, and compares them with an uninterrupted run."""

import argparse
import random
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from command import metrics, run_json

TRAIN = [
    *("train", "CartPole-v1", "recipe=2025", "model_size=nano", "threads=1", "num_envs=2"),
    *("batch_size_B=4", "batch_length_T=8", "horizon_H=3", "training_ratio=16", "actor_lr=0.01"),
    *("prefill_steps=20", "replay_buffer_config.capacity=40", "log_every_steps=4"),
    *("evaluation_interval=5", "evaluation_duration=2", "evaluation_parallel_to_training=true"),
    *("checkpoint_every_steps=16", "checkpoints_kept=2", "stop.env_steps=80"),
]
Call = tuple[str, int]  # A system call's name, and its occurrence number from 1.


def calls_of(folder: Path) -> list[Call]:
    """Trains in `folder`, and returns the file system calls from the folder's creation onward."""
    trace = folder.with_suffix(".trace")
    strace = ["strace", "-o", str(trace), "-e", "trace=%file,%desc", "-e", "signal=none"]
    run_json(*strace, "reverie", *TRAIN, "--out", folder, "--json")
    seen: Counter[str] = Counter()
    calls: list[Call] = []
    for line in trace.read_text(errors="replace").splitlines()[:-1]:
        name = line.split("(")[0]
        seen[name] += 1
        if calls or (name.startswith("mkdir") and folder.name in line):
            calls.append((name, seen[name]))
    return calls


def choose(calls: list[Call], count: int, dice: random.Random) -> list[Call]:
    """Samples `count` calls, with about equally many of each kind.

    A uniform sample would consist almost entirely of writes of weights.
    """
    totals = Counter(name for name, _ in calls)
    return sorted(calls, key=lambda call: dice.random() * totals[call[0]])[:count]


def outcome(folder: Path) -> list[object]:
    weights = [
        folder / "checkpoints" / which / "weights.safetensors" for which in ("latest", "best")
    ]
    rows = [{k: v for k, v in row.items() if "seconds" not in k} for row in metrics(folder)]
    return [*(file.read_bytes() for file in weights), rows]


def kill_and_finish(folder: Path, call: Call) -> list[object] | None:
    """Kills a run at `call`, finishes it and returns its outcome, or None if it was not killed.

    Like a cluster's job script, this tries `resume` first and falls back to `train`.
    """
    name, number = call
    strace = ["strace", "-o", "/dev/null", "-e", f"inject={name}:signal=KILL:when={number}"]
    train = ["reverie", *TRAIN, "--out", str(folder)]
    killed = subprocess.run([*strace, *train], capture_output=True, check=False)
    if killed.returncode not in (-signal.SIGKILL, 128 + signal.SIGKILL):
        return None
    if subprocess.run(["reverie", "resume", folder], capture_output=True, check=False).returncode:
        run_json(*train, "--json")
    return outcome(folder)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench kills", description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if not shutil.which("strace"):
        sys.exit("this benchmark needs strace on the PATH")

    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(2) as pool:
        top = Path(name)
        calls = calls_of(top / "unbroken")
        expected = outcome(top / "unbroken")
        chosen = choose(calls, options.kills, random.Random(options.seed))
        folders = [top / f"killed-{i}" for i in range(options.kills)]
        found = dict(zip(chosen, pool.map(kill_and_finish, folders, chosen), strict=True))

    killed = {call: ending for call, ending in found.items() if ending is not None}
    wrong = [call for call, ending in killed.items() if ending != expected]
    print(f"{len(killed)} kills, among {len(calls)} calls:", dict(Counter(n for n, _ in killed)))
    print(f"{len(killed) - len(wrong)} matched the uninterrupted run's checkpoints and metrics")
    if wrong or len(killed) < options.kills:
        sys.exit(f"mismatch after {wrong}; never reached: {sorted(set(chosen) - set(killed))}")


if __name__ == "__main__":
    main()
