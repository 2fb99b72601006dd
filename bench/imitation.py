"""Trains on recorded episodes, exports the policy, and evaluates the export on new episodes.

Each table cell shows the score and the CPU seconds of the whole training command.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import demonstrations
import numpy as np
from command import print_head, print_row, run_json

import reverie
from reverie._worker.loading import make

FIRST_SEED = 1000
CLONE = ("--preset", "clone")
FLOW = (*CLONE, "action_chunk=8")
QUICK = ("--preset", "quick", "stop.eval_return=null")
OFFLINE = ("--preset", "quick", "offline=true", "stop.updates=4000", "evaluation_interval=0")
HAND = ("gamma=0.99", "actor_lr=0.0005", "critic_lr=0.001", "evaluation_duration=20")
DOOR = (*QUICK, *HAND, "evaluation_interval=5000", "stop.env_steps=200000")
SHOWN = (
    *("data.replay_share=0.5", "training_ratio=144"),
    "actor_lr=[[0,0.0005],[70000,0.0005],[200000,0.00002]]",
    "critic_lr=[[0,0.001],[70000,0.001],[200000,0.0001]]",
    *("evaluation_interval=2500", "evaluation_duration=30"),
)

# Computes an episode's scores from its rewards and infos.
Measure = Callable[[list[float], list[dict[str, Any]]], list[float]]


def total(rewards: list[float], _: list[dict[str, Any]]) -> list[float]:
    return [sum(rewards)]


def highest(rewards: list[float], _: list[dict[str, Any]]) -> list[float]:
    return [max(rewards)]


def door_open(_: list[float], infos: list[dict[str, Any]]) -> list[float]:
    """Returns whether the door is open at the last step, and whether it was for over 25 steps."""
    return [float(infos[-1]["success"]), float(sum(info["success"] for info in infos) > 25)]


@dataclass(frozen=True)
class Task:
    env: str
    data: Path | None
    settings: tuple[str, ...] = CLONE
    measure: Measure = total
    arguments: dict[str, str] = field(default_factory=dict)

    def given(self, *settings: str) -> "Task":
        return replace(self, settings=settings)


def own_tasks(folder: Path) -> dict[str, Task]:
    def swings(good: int, poor: int) -> Task:
        demonstrations.record_pendulum(folder / f"{good}-{poor}.csv", good, poor)
        return Task("Pendulum-v1", folder / f"{good}-{poor}.csv")

    few, good, mixed = swings(5, 0), swings(30, 0), swings(30, 70)
    return {
        "few-clone": few,
        "good-dreamer": good.given(*OFFLINE),
        "good-dreamer-unbound": good.given(*OFFLINE, "imitation_scale=1e-9"),
        "mixed-clone": mixed,
        "mixed-marwil": mixed.given(*CLONE, "algorithm=marwil"),
        "mixed-iql": mixed.given(*CLONE, "algorithm=iql", "stop.updates=4000"),
        "mixed-dreamer": mixed.given(*OFFLINE),
        "mixed-dreaming": mixed.given(*OFFLINE, "horizon_H=10"),
    }


def pusht_tasks(data: Path) -> dict[str, Task]:
    columns = "data.columns.obs={agent_pos: agent_pos, environment_state: environment_state}"
    arguments = {"obs_type": "environment_state_agent_pos"}
    task = Task("gym_pusht:gym_pusht/PushT-v0", data, CLONE, highest, arguments)
    return {
        "pusht-clone": task.given(*CLONE, columns),
        "pusht-flow": task.given(*FLOW, columns, "stop.updates=60000", "evaluation_interval=600"),
    }


def door_tasks(data: Path) -> dict[str, Task]:
    task = Task("AdroitHandDoor-v1", data, CLONE, door_open)
    return {
        "door-clone": task,
        "door-dreamer": task.given(*DOOR, *SHOWN),
        "door-dreamer-alone": replace(task.given(*DOOR), data=None),
    }


def train(task: Task, settings: list[str], out: Path) -> float:
    """Trains, and returns the CPU seconds used, including by the environments' processes."""
    words = ["reverie", "train", task.env, *task.settings, *settings, "--out", str(out), "--json"]
    words += [f"env_config.{name}={value}" for name, value in task.arguments.items()]
    words += ["--data", str(task.data)] if task.data else []
    before = os.times()
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stderr)
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def play(task: Task, file: Path, episodes: int) -> list[float]:
    env, policy, scores = make(task.env, task.arguments, None, None), reverie.Policy(file), []
    for seed in range(FIRST_SEED, FIRST_SEED + episodes):
        observation, _ = env.reset(seed=seed)
        policy.reset(seed=seed)
        rewards, infos, done = [], [], False
        while not done:
            observation, reward, terminated, truncated, info = env.step(policy.act(observation))
            rewards.append(float(reward))
            infos.append(info)
            done = terminated or truncated
        scores.append(task.measure(rewards, infos))
    return list(np.mean(scores, 0))


def trial(task: Task, settings: list[str], episodes: int, out: Path) -> list[float]:
    """Trains, exports and evaluates. Returns the scores, followed by the training's CPU seconds."""
    seconds = train(task, ["threads=1", *settings], out)
    run_json("reverie", "export", out, "--out", out / "policy.safetensors", "--json")
    return [*play(task, out / "policy.safetensors", episodes), seconds]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench imitation", description=__doc__)
    parser.add_argument("--pusht", type=Path, help="the PushT demonstrations; see the docs")
    parser.add_argument("--door", type=Path, help="Minari's D4RL/door/human-v2")
    parser.add_argument("--tasks", nargs="+", help="the tasks to run (default: all)")
    parser.add_argument("--seeds", nargs="+", type=int, default=[33, 34, 35])
    parser.add_argument("--episodes", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(args.jobs) as pool:
        tasks = own_tasks(Path(scratch))
        tasks |= pusht_tasks(args.pusht) if args.pusht else {}
        tasks |= door_tasks(args.door) if args.door else {}
        runs = {
            name: [
                pool.submit(
                    trial,
                    tasks[name],
                    [f"seed={seed}"],
                    args.episodes,
                    Path(scratch, f"{name}{seed}"),
                )
                for seed in args.seeds
            ]
            for name in args.tasks or tasks
        }
        print_head("task", *(f"seed {seed}" for seed in args.seeds), "mean")
        for name, trials in runs.items():
            cells = [run.result() for run in trials]
            cells.append(list(np.mean(cells, 0)))
            texts = [(" and ".join(f"{x:.4g}" for x in cell[:-1]), cell[-1]) for cell in cells]
            print_row(name, *(f"{scores} in {seconds:.0f} s" for scores, seconds in texts))


if __name__ == "__main__":
    main()
