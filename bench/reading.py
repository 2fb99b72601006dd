"""Measures how the time to read a table grows with its size, and compares CSV with pyarrow."""

import argparse
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv
from command import print_head, print_row

import reverie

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


def cpu_seconds(read: Callable[[], object], turns: int) -> float:
    """Times in this process, since a program's start-up varies by more than a small read takes."""
    return min(timeit.repeat(read, timer=time.process_time, repeat=turns, number=1))


def ours(path: Path, turns: int) -> float:
    return cpu_seconds(lambda: reverie.DataSet(path, {"threads": 1}), turns)


def pyarrows(path: Path, turns: int) -> float:
    options = pyarrow.csv.ReadOptions(use_threads=False)
    return cpu_seconds(lambda: pyarrow.csv.read_csv(path, options), turns)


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
        own, peer = ours(path, turns), pyarrows(path, turns)
    print(f"\nCSV: Reverie {own:.2f} s, pyarrow {peer:.2f} s: {own / peer:.1f} times as long.")


if __name__ == "__main__":
    main()
