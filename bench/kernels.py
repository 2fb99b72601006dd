"""Shows where the time of one update on a GPU goes, kernel by kernel.

Runs `reverie bench` under PyTorch's profiler. Use the PyTorch that Reverie was built against.
"""

import argparse
import ctypes
import json
import re
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import torch
from command import print_row

Event = dict[str, Any]


class Engine(ctypes.Structure):
    """Mirrors the first members of the struct in src/loader/engine.h."""

    _fields_ = (
        ("loaded_libtorch", ctypes.c_void_p),
        ("run_command_line", ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.c_void_p)),
    )


def run_in_this_process(*words: str) -> None:
    installed = Path(shutil.which("reverie") or "reverie").parents[1]
    module = ctypes.CDLL(installed / "lib/reverie/libreverie_engine.so", ctypes.RTLD_GLOBAL)
    arguments = (ctypes.c_char_p * len(words))(*map(str.encode, words))
    if status := Engine.in_dll(module, "reverie_engine").run_command_line(len(words), arguments):
        raise SystemExit(status)


def last_update(trace: Path) -> list[Event]:
    """Returns the GPU events of the last update in the trace.

    All nodes of one CUDA graph launch share a correlation ID. The update is the largest graph.
    """
    launches = defaultdict(list)
    for event in json.loads(trace.read_text())["traceEvents"]:
        if event.get("cat") in ("kernel", "gpu_memcpy", "gpu_memset"):
            launches[event["args"]["correlation"]].append(event)
    return max(reversed(launches.values()), key=len)


def short_name(kernel: str) -> str:
    return re.sub(r"void |\(anonymous namespace\)::|\w+::|[(<]bool[>)]", "", kernel)[:100]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench kernels", description=__doc__)
    parser.add_argument("--trace", type=Path, help="also save the trace here, to view in Perfetto")
    args, words = parser.parse_known_args()

    with tempfile.TemporaryDirectory() as scratch:
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
            run_in_this_process("reverie", "bench", "--updates=2", *words)
        trace = args.trace or Path(scratch, "trace.json")
        profile.export_chrome_trace(str(trace))
        nodes = last_update(trace)

    times = defaultdict(list)
    for node in nodes:
        times[short_name(node["name"])].append(node["dur"] / 1e3)
    print("| kernel | launches | ms |\n|---|---|---|")
    for name, each in sorted(times.items(), key=lambda entry: -sum(entry[1]))[:25]:
        print_row(f"`{name}`", len(each), f"{sum(each):.2f}")
    span = max(n["ts"] + n["dur"] for n in nodes) - min(n["ts"] for n in nodes)
    busy = sum(map(sum, times.values()))
    print(f"{len(nodes):,} launches take {busy:.2f} ms, within {span / 1e3:.2f} ms")


if __name__ == "__main__":
    main()
