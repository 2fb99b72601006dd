"""Trains, saves and resumes `adroit-xl` on two CPU learners, and reports the peak memory."""

import argparse
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from command import metrics, print_head, print_row, run_json


def resident_gigabytes(root: str) -> float:
    """Returns the resident memory of all processes with `root` in their command line.

    Their direct children are included.
    """
    processes = {}
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            lines = (folder / "status").read_text().splitlines()
            status = {line.split(":")[0]: line.split()[1:] for line in lines}
            processes[folder.name] = (root.encode() in (folder / "cmdline").read_bytes(), status)
        except OSError:
            continue
    named = {pid for pid, (is_named, _) in processes.items() if is_named}
    ours = [s for pid, (_, s) in processes.items() if {pid, s["PPid"][0]} & named]
    return sum(int(status.get("VmRSS", ["0"])[0]) for status in ours) * 1024 / 1e9


def watch(folder: str, *words: str) -> tuple[dict[str, Any], float]:
    peak = 0.0
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(run_json, "reverie", *words, "--json")
        while not run.done():
            peak = max(peak, resident_gigabytes(folder))
            time.sleep(0.2)
    return run.result(), peak


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench adroit", description=__doc__)
    parser.add_argument(
        "--rows", type=int, default=2, help="sequences per batch, over both learners"
    )
    parser.add_argument(
        "--updates", type=int, default=2, help="updates before, and again after, resuming"
    )
    args = parser.parse_args()

    print_head("command", "updates", "world model loss", "peak memory")
    with tempfile.TemporaryDirectory() as folder:
        settings = ["num_learners=2", f"batch_size_B={args.rows}", "evaluation_interval=0"]
        train = ["train", "--preset", "adroit-xl", *settings, "device=cpu", "--out", folder]
        for turn, words in enumerate((train, ["resume", folder]), start=1):
            run, peak = watch(folder, *words, f"stop.updates={turn * args.updates}")
            last = metrics(folder)[-1]
            loss = last["WORLD_MODEL_L_total"]
            print_row(words[0], run["updates"], f"{loss:.2f}", f"{peak:.1f} GB")


if __name__ == "__main__":
    main()
