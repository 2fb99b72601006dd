"""Measures how the time to read a table grows with its size, and compares CSV with pyarrow."""

import argparse
import resource
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv
from command import print_head, print_row, run_json

Writer = Callable[[pd.DataFrame, Path], object]

WRITERS: dict[str, Writer] = {
    "CSV": lambda table, path: pyarrow.csv.write_csv(pyarrow.Table.from_pandas(table), path),
    "Parquet": lambda table, path: table.to_parquet(path),
    "JSON lines": lambda table, path: table.to_json(path, orient="records", lines=True),
}
# (files, rows per file, observation columns). The second size of each pair is ten times the first.
SIZES = {
    "rows": [(1, 50_000, 20), (1, 500_000, 20)],
    "files": [(200, 200, 20), (2000, 200, 20)],
    "columns": [(1, 1000, 1000), (1, 1000, 10_000)],
}


def steps(rows: int, columns: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    seen = pd.DataFrame(rng.normal(size=(rows, columns)).astype(np.float32)).add_prefix("obs_")
    rest = {"action": rng.integers(3, size=rows), "reward": rng.normal(size=rows)}
    return pd.concat(
        [seen, pd.DataFrame(rest | {"truncated": np.arange(rows) % 200 == 199})], axis=1
    )


def cpu_seconds(*words: str | Path) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    run_json("reverie", *words, "--json")
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def ours(path: Path, turns: int) -> float:
    """Returns the CPU seconds that Reverie takes to read `path`, excluding start-up."""
    idle = min(cpu_seconds("presets") for _ in range(turns))
    return min(cpu_seconds("data", "inspect", path, "threads=1") for _ in range(turns)) - idle


def pyarrows(path: Path) -> float:
    start = time.process_time()
    pyarrow.csv.read_csv(path, pyarrow.csv.ReadOptions(use_threads=False))
    return time.process_time() - start


def growth(write: Writer, sizes: list[tuple[int, int, int]], turns: int) -> float:
    times = []
    for files, rows, columns in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            write(steps(rows, columns), first := Path(scratch, "0"))
            for copy in range(1, files):
                Path(scratch, str(copy)).write_bytes(first.read_bytes())
            times.append(ours(Path(scratch), turns))
    return times[1] / times[0]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench reading", description=__doc__)
    parser.add_argument("--turns", type=int, default=3, help="runs per case; the fastest is used")
    turns = parser.parse_args().turns
    print_head("time ratio with ten times the", *SIZES)
    for name, write in WRITERS.items():
        print_row(name, *(f"{growth(write, sizes, turns):.1f}" for sizes in SIZES.values()))
    with tempfile.TemporaryDirectory() as scratch:
        WRITERS["CSV"](steps(*SIZES["rows"][1][1:]), path := Path(scratch, "steps.csv"))
        own, peer = ours(path, turns), min(pyarrows(path) for _ in range(turns))
    print(f"\nCSV: Reverie {own:.2f} s, pyarrow {peer:.2f} s: {own / peer:.1f} times as long.")


if __name__ == "__main__":
    main()
