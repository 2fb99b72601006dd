"""Learns Pendulum on a GPU, and times the benchmark's workloads there."""

import sys
import tempfile

from command import run_json
from speed import WORKLOADS

MODES = ("cuda_graphs=false", "cuda_graphs=true", "precision=bfloat16", "precision=float16")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        settings = ("device=cuda", "stop.eval_return=-200", "stop.env_steps=20000")
        run = run_json(
            "reverie",
            "train",
            "Pendulum-v1",
            "--preset",
            "quick",
            *settings,
            "--out",
            folder,
            "--json",
        )
    print(f"Pendulum: {run['eval_return']:.0f} after {run['env_steps']:,} steps.\n")
    if run["stopped_by"] != "eval_return":
        sys.exit("It should have reached -200.")

    print(f"| workload | {' | '.join(MODES)} |\n" + "|---" * (1 + len(MODES)) + "|", flush=True)
    for name, (size, observation, actions) in WORKLOADS.items():
        words = ("--obs", observation, "--actions", actions, f"model_size={size}", "device=cuda")
        timings = [run_json("reverie", "bench", *words, mode, "--json") for mode in MODES]
        cells = [f"{1e3 * timing['seconds_per_update']:.1f} ms" for timing in timings]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
