"""Builds and tests Reverie on a GPU, and times it against TorchRL.

This takes under ten minutes on 16 cores.
"""

import argparse
import json
import os
import re
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

from stages import Report, Stage, StageError

BENCH = Path(__file__).resolve().parent
TOTAL_SECONDS = 570
GPU_TESTS = "*Gpu*-Gpu/Launches.*"  # Launches are counted only on the simulated GPU.

PIXELS = ("--obs=64x64x3", "--actions=box:6", "recipe=2025")
WORKLOADS = {
    "1m": ("--obs=24", "--actions=box:6", "recipe=2025", "model_size=1m"),
    "XS": ("--obs=4", "--actions=discrete:2", "model_size=XS"),
    "12m on pixels": (*PIXELS, "model_size=12m"),
    "200m on pixels": (*PIXELS, "model_size=200m"),
    "XL on Adroit": ("--obs=46", "--actions=box:26", "model_size=XL"),
}
AUTHORS_WORKLOADS = ("1m", "12m on pixels", "200m on pixels")
BFLOAT16 = ("precision=bfloat16 kernels=cuda", "precision=bfloat16 kernels=fused")
OTHER_MODES = (
    "precision=float32 kernels=fused",
    "precision=float32 kernels=cuda",
    "precision=tf32 kernels=cuda",
    "precision=float32 kernels=plain",
)


class Check:
    """Creates the stages, and collects the seconds per update that each stage measures."""

    def __init__(self, device: str, scratch: Path) -> None:
        self.device, self.scratch = device, scratch
        self.seconds: dict[str, float] = {}

    def settings(self, mode: str) -> list[str]:
        if self.device == "cpu":  # Use the closest mode that a CPU supports.
            mode = mode.replace("kernels=cuda", "kernels=fused").replace("tf32", "float32")
        return [*mode.split(), f"device={self.device}", "--json"]

    def describe_timing(self, name: str, output: str) -> str:
        timing = json.loads(output.splitlines()[-1])
        self.seconds[name] = timing["seconds_per_update"]
        parts = [f"{1e3 * self.seconds[name]:.2f} ms per update"]
        if "seconds_per_act" in timing:
            parts.append(f"{1e3 * timing['seconds_per_act']:.3f} ms to act")
        if "graph_nodes" in timing:
            parts.append(f"{timing['graph_nodes']:,} graph nodes")
        if "peak_gpu_mb" in timing:
            parts.append(f"{timing['peak_gpu_mb']:,.0f} MB on the GPU")
        return ", ".join(parts)

    def timing(self, workload: str, mode: str) -> Stage:
        name = f"{workload}, {mode}"
        size = ["--updates=20"]
        if self.device == "cpu" and workload not in ("1m", "XS"):
            size = ["--updates=1", "batch_size_B=1", "batch_length_T=4"]
        words = ("reverie", "bench", *WORKLOADS[workload], *size, *self.settings(mode))
        return Stage(name, 45, words, partial(self.describe_timing, name))

    def peer(self, form: str, seconds: int, *options: str) -> Stage:
        name = f"TorchRL, {form}"
        words = (
            sys.executable,
            f"{BENCH}/peers/torchrl_peer.py",
            f"--device={self.device}",
            *options,
        )
        env = {"PYTHONPATH": os.environ.get("REVERIE_PEER_PATH", "")}
        return Stage(name, seconds, words, partial(self.describe_timing, name), env)

    def author(self, workload: str, checkout: Path) -> Stage:
        name = f"author, {workload}"
        options = [f"--size={workload.split()[0]}", *(["--pixels"] if "pixels" in workload else [])]
        script = f"{BENCH}/peers/author_2025_peer.py"
        words = (sys.executable, script, f"--device={self.device}", "--updates=20", *options)
        env = {"PYTHONPATH": str(checkout)}
        return Stage(name, 240, words, partial(self.describe_timing, name), env)

    def pendulum(self, mode: str) -> Stage:
        goal = ("stop.eval_return=-200", "stop.env_steps=20000", f"--out={self.scratch / mode}")
        words = ("reverie", "train", "Pendulum-v1", "--preset=quick", *goal, *self.settings(mode))
        return Stage(f"Pendulum, {mode}", 75, words, describe_learning)

    def stages(self, build: Path) -> list[Stage]:
        """Returns the default stages, the most important first in case time runs out."""
        tests = ("ctest", "--test-dir", build, "-R", "torch_tests", "-j", "6", "--verbose")
        chosen = {"GTEST_FILTER": GPU_TESTS, "OMP_NUM_THREADS": "1"}
        describe = ("reverie", "describe", "Pendulum-v1", f"device={self.device}")
        large = [name for name in WORKLOADS if name != "1m"]
        return [
            Stage("build", 240, (BENCH.parent / "dev", "build", "-k0", "reverie", "torch_tests")),
            Stage("device", 30, describe, describe_device),
            Stage("tests", 90, tests, partial(describe_tests, self.device), chosen),
            *(self.timing("1m", mode) for mode in BFLOAT16),
            self.peer("graph", 60),
            self.pendulum("kernels=fused"),
            *(self.timing(name, BFLOAT16[0]) for name in large),
            self.peer("compiled scan and graph", 240, "--compile"),
            self.pendulum("kernels=cuda"),
            *(self.timing("1m", mode) for mode in OTHER_MODES),
            *(self.timing(name, BFLOAT16[1]) for name in large),
        ]

    def comparison(self) -> str:
        ours = self.seconds.get(f"1m, {BFLOAT16[0]}")
        peers = [(time, name) for name, time in self.seconds.items() if name.startswith("TorchRL")]
        if ours is None or not peers:
            return ""
        time, name = min(peers)
        return f"At 1m in bfloat16, Reverie is {time / ours:.2f} times as fast as {name}. "


def describe_device(output: str) -> str:
    return str(re.findall(r"^device\s+(.*)", output, re.M)[0])


def describe_tests(device: str, output: str) -> str:
    """Summarizes the tests' output. Raises StageError if they should have used a GPU and did not.

    Without a real GPU, the tests use a simulated one and print "pretend GPU".
    """
    if device != "cpu" and "pretend GPU" in output:
        raise StageError("the tests found no GPU")
    passed, skipped = (
        sum(map(int, re.findall(rf"\[ +{word} +\] (\d+) test", output)))
        for word in ("PASSED", "SKIPPED")
    )
    result = f"{passed} passed, {skipped} skipped"
    if passed == 0 or (skipped > 0 and device != "cpu"):
        raise StageError(result)
    return result


def describe_learning(output: str) -> str:
    run = json.loads(output)
    result = f"{run['eval_return']:.0f} after {run['env_steps']:,} steps"
    if run["stopped_by"] != "eval_return":
        raise StageError(f"only {result}")
    return result


def sanitizer_stages(device: str) -> list[Stage]:
    """Returns stages that check only Reverie's own kernels with compute-sanitizer."""
    tests = ("torch_tests", "--gtest_filter=Gpu/*Fused.*:*GpuOptimizer.*:*Gpu.Losses*_cuda")
    options = ("--error-exitcode=1", "--kernel-name", "kns=reverie")
    return [
        Stage(
            f"sanitizer, {tool}",
            180,
            ("compute-sanitizer", f"--tool={tool}", *options, *tests),
            partial(describe_tests, device),
            # With caching, an overrun could stay inside an allocated block and go unnoticed.
            {"PYTORCH_NO_CUDA_MEMORY_CACHING": "1"},
        )
        for tool in ("memcheck", "racecheck", "synccheck")
    ]


def main() -> None:
    build = Path(os.environ["REVERIE_BUILD"])
    parser = argparse.ArgumentParser(prog="./dev check-gpu", description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        help="run only the stages whose names have these prefixes, such as build, tests, 1m, "
        "TorchRL or Pendulum; the sanitizer and author stages run only when named",
    )
    parser.add_argument(
        "--author",
        type=Path,
        metavar="CHECKOUT",
        help="a checkout of danijar/dreamerv3, whose requirements must be installed",
    )
    parser.add_argument("--device", default="cuda", help="use cpu to try the stages without a GPU")
    parser.add_argument("--slack", type=float, default=1, help="multiplies the time limits")
    parser.add_argument("--out", type=Path, default=build, help="folder for results.md and log.txt")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        check = Check(args.device, Path(scratch))
        stages = check.stages(build)
        if args.names:
            stages += sanitizer_stages(args.device)
            if args.author:
                stages += [check.author(name, args.author) for name in AUTHORS_WORKLOADS]
            stages = [stage for stage in stages if stage.name.startswith((*args.names,))]
        if args.author and not any(stage.name.startswith("author") for stage in stages):
            parser.error(
                "with --author, also name the author stage: ./dev check-gpu build 1m author"
            )
        for name in args.names:
            if not any(stage.name.startswith(name) for stage in stages):
                parser.error(f"no stage's name starts with '{name}'")
        report = Report(args.out)
        report.run(
            [replace(stage, seconds=args.slack * stage.seconds) for stage in stages],
            args.slack * TOTAL_SECONDS,
        )
    report.write(f"\n{check.comparison()}{len(report.failed)} of {len(stages)} stages failed.")
    sys.exit(f"See {report.log}." if report.failed else 0)


if __name__ == "__main__":
    main()
