"""Times one step of an XS policy in RLlib and in Reverie, alternating between the two.

The observation is a vector of size 4, and each policy uses one thread.
"""

import argparse
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from command import print_head, print_row, run_json

import reverie

BENCH = Path(__file__).resolve().parent
WARM_UPS = 100


def timed(act: Callable[[Any], object], calls: int) -> list[float]:
    seconds = []
    for observation in np.random.default_rng(0).uniform(-1, 1, (calls, 4)).astype(np.float32):
        start = time.perf_counter()
        act(observation)
        seconds.append(time.perf_counter() - start)
    return seconds


def onnx_policy(file: Path) -> Callable[[Any], None]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(file, options)
    width = session.get_inputs()[1].shape[1]
    inputs = {"state": np.zeros((1, width), np.float32), "is_first": np.array([True])}

    def act(observation: Any) -> None:
        _, state = session.run(None, inputs | {"observation": observation[None]})
        inputs.update(state=state, is_first=np.array([False]))

    return act


def measure(folder: Path, turns: int, calls: int) -> dict[str, list[float]]:
    ours, onnx = folder / "policy.safetensors", folder / "policy.onnx"
    with reverie.Trainer("CartPole-v1", out=folder / "run", verbose=False) as trainer:
        trainer.export(ours)
        trainer.export(onnx)
    peer: list[str | Path] = [
        BENCH.parent / "dev",
        "rllib",
        "python",
        BENCH / "peers/acting_peer.py",
    ]
    sides: dict[str, Callable[[], list[float]]] = {
        "RLlib's `forward_inference`": lambda: run_json(*peer, str(calls))["seconds"],
        "`Policy::act`": lambda: run_json("acting_bench", ours, str(calls))["seconds"],
        "`Policy.act` in Python": lambda: timed(reverie.Policy(ours).act, calls),
        "onnxruntime in Python": lambda: timed(onnx_policy(onnx), calls),
    }
    seconds: dict[str, list[float]] = defaultdict(list)
    for _ in range(turns):
        for name, side in sides.items():
            seconds[name] += side()[WARM_UPS:]
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench acting", description=__doc__)
    parser.add_argument("--turns", type=int, default=3, help="runs per implementation")
    parser.add_argument("--calls", type=int, default=3000, help="timed calls per run")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        seconds = measure(Path(folder), args.turns, WARM_UPS + args.calls)
    print_head("", "median", "speed-up", "99th percentile", "speed-up")
    figures = {name: 1e6 * np.percentile(values, [50, 99]) for name, values in seconds.items()}
    peer = next(iter(figures.values()))
    for name, own in figures.items():
        cells = (f"{own[i]:,.0f} us | {peer[i] / own[i]:.1f}x" for i in range(2))
        print_row(name, *cells)


if __name__ == "__main__":
    main()
