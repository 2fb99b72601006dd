"""Times Gymnasium's vector CartPole alone, and with Reverie collecting and storing its steps."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
from command import metrics, print_head, print_row, run_json

TASK = f"{Path(__file__).parents[1]}/examples/batched.py:cart_pole"


def bare_rate(copies: int, steps: int) -> float:
    env, rng = gym.make_vec("CartPole-v1", copies), np.random.default_rng(0)
    env.reset(seed=0)
    start = time.perf_counter()
    for _ in range(steps // copies):
        env.step(rng.integers(2, size=copies))
    return steps / (time.perf_counter() - start)


def our_rate(copies: int, steps: int, prefill: int) -> float:
    """Returns the training loop's steps per second, at a training ratio too low for any update."""
    settings = [f"num_envs={copies}", f"stop.env_steps={steps}", f"prefill_steps={prefill}"]
    settings += ["training_ratio=1e-6", "evaluation_interval=0", "log_every_steps=100000"]
    with tempfile.TemporaryDirectory() as out:
        run_json("reverie", "train", TASK, "--preset", "quick", *settings, "--out", out, "--json")
        last = metrics(out)[-1]
    return last["env_steps"] / last["seconds"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench simulators", description=__doc__)
    parser.add_argument("--copies", type=int, default=1024)
    parser.add_argument("--steps", type=int, default=3_000_000)
    parser.add_argument("--turns", type=int, default=3)
    args = parser.parse_args()

    size = args.copies, args.steps
    turns = [
        (bare_rate(*size), our_rate(*size, prefill=2 * args.steps), our_rate(*size, prefill=1))
        for _ in range(args.turns)
    ]
    rates = [statistics.median(side) for side in zip(*turns, strict=True)]
    names = ("the simulator alone", "stored, with random actions", "stored, with `quick`'s policy")
    print_head("", "steps per second", "relative to the simulator alone")
    for name, rate in zip(names, rates, strict=True):
        print_row(name, f"{rate:,.0f}", f"{rate / rates[0]:.0%}")


if __name__ == "__main__":
    main()
