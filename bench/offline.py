"""Trains on recorded data with several seeds, and prints each final policy's mean return."""

import argparse
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import demonstrations
from command import print_head, print_row, run_json

CORRIDOR = f"{demonstrations.__file__}:Corridor"
CORRIDOR_RUN = (
    *("--preset", "quick", "stop.env_steps=4000", "evaluation_interval=0", "symlog_obs=false"),
    *("actor_lr=1e-3", "world_model_lr=3e-3", "critic_lr=1e-3"),
    *("horizon_H=8", "replay_value_scale=0"),
)
# The network, batch size and learning rate of RLlib's Pendulum cloning example, without the
# settings that are specific to its data set.
EXAMPLE: tuple[str, ...] = (
    "algorithm=bc",
    "train_batch_size_per_learner=1024",
    "lr=8e-4",
    "stop.updates=2000",
)
EXAMPLE += ("evaluation_explore=false",)


@dataclass
class Task:
    env: str
    data: Path | None
    settings: tuple[str, ...]
    episodes: int = 1000  # Evaluation episodes. With 0, report why and when training stopped.


def own_tasks(folder: Path) -> dict[str, Task]:
    walks = folder / "walks.csv"
    demonstrations.record_corridor(walks)
    return {
        "corridor-alone": Task(CORRIDOR, None, CORRIDOR_RUN, 100),
        "corridor-shown": Task(CORRIDOR, walks, CORRIDOR_RUN, 100),
    }


def sample_tasks(samples: Path) -> dict[str, Task]:
    rllib, preset = samples / "rllib-parquet-rows", ("--preset", "pendulum-bc")
    return {
        "example": Task("Pendulum-v1", rllib / "pendulum-v1_large", preset, 0),
        "example-350": Task(
            "Pendulum-v1", rllib / "pendulum-v1_large", (*preset, "stop.updates=350")
        ),
        "enormous": Task("Pendulum-v1", rllib / "pendulum-v1_enormous", EXAMPLE),
        "minari": Task("Pendulum-v1", samples / "minari/pendulum/expert-hdf5-v0", EXAMPLE),
        "cartpole": Task("CartPole-v1", rllib / "cartpole-v1_large", EXAMPLE),
    }


def train(task: Task, seed: int, out: Path) -> str:
    data = ["--data", str(task.data)] if task.data else []
    settings = [*task.settings, f"seed={seed}", "threads=1"]
    run = run_json("reverie", "train", task.env, *data, *settings, "--out", out, "--json")
    if task.episodes == 0:
        return f"{run['stopped_by']} at {run['updates']}"
    played = run_json(
        "reverie", "eval", out, "--checkpoint=latest", f"--episodes={task.episodes}", "--json"
    )
    return f"{played['mean_return']:.4g}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench offline", description=__doc__)
    parser.add_argument("--samples", type=Path, help="a folder of public data sets; see the docs")
    parser.add_argument("--tasks", nargs="+", help="the tasks to run (default: all)")
    parser.add_argument("--seeds", nargs="+", type=int, default=range(5))
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(args.jobs) as pool:
        tasks = own_tasks(Path(scratch)) | (sample_tasks(args.samples) if args.samples else {})
        print_head("task", *(f"seed {seed}" for seed in args.seeds))
        for name in args.tasks or tasks:
            runs = [
                pool.submit(train, tasks[name], seed, Path(scratch, f"{name}-{seed}"))
                for seed in args.seeds
            ]
            print_row(name, *(run.result() for run in runs))


if __name__ == "__main__":
    main()
