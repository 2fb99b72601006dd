"""Times 8 environments with random actions, through our workers and through AsyncVectorEnv."""

import argparse
import functools
import statistics
import time

import gymnasium as gym
from command import processor, run_json

from reverie._worker.loading import make

ENVS = 8
STEPS = {"gymnasium:CartPole-v1": 40_000, "ale_py:ALE/MsPacman-v5": 8_000}


def peer_speed(name: str, steps: int) -> float:
    """The very same environments and preprocessing, with the actions drawn beforehand."""
    envs = gym.vector.AsyncVectorEnv([functools.partial(make, name, {}, None, None)] * ENVS)
    envs.reset(seed=0)
    actions = [envs.action_space.sample() for _ in range(steps // ENVS)]
    start = time.perf_counter()
    for action in actions:
        envs.step(action)
    seconds = time.perf_counter() - start
    envs.close()
    return steps / seconds


def our_speed(name: str, steps: int) -> float:
    words = [name, f"num_envs={ENVS}", f"--steps={steps}", "--json"]
    return float(run_json("reverie", "check-env", *words)["steps_per_second"])


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench bridge", description=__doc__)
    parser.add_argument("--turns", type=int, default=5, help="runs of each side")
    turns = parser.parse_args().turns

    print(f"On {processor()}. Steps a second, as the median of {turns} turns.\n")
    print("| environment | AsyncVectorEnv | Reverie | ratio |\n|---|---|---|---|", flush=True)
    for name, steps in STEPS.items():
        speeds = [(peer_speed(name, steps), our_speed(name, steps)) for _ in range(turns)]
        theirs, ours = map(statistics.median, zip(*speeds, strict=True))
        print(f"| {name} | {theirs:,.0f} | {ours:,.0f} | {ours / theirs:.2f}x |", flush=True)


if __name__ == "__main__":
    main()
