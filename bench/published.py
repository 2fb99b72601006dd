"""Trains a CPU preset on published tasks, and draws its curves beside the published ones."""

import argparse
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import matplotlib.pyplot as plt
from command import metrics, print_head, print_row, run_json
from matplotlib.axes import Axes

EPISODES = 20


@dataclass(frozen=True)
class Task:
    env: str
    preset: str
    seeds: int
    frames_a_step: int
    # Thousands of frames: the mean, lowest and highest return of five runs at size S. They are from
    # the score files of danijar/dreamerv3 at 8fa35f8.
    published: dict[int, tuple[float, float, float]]


# fmt: off
TASKS = {
    "boxing": Task("ALE/Boxing-v5", "atari-cpu", 1, 4,
                   {50: (12.6, -2.3, 27), 100: (48.2, 22.8, 61.7), 200: (63.4, 56.8, 73.7),
                    300: (74.5, 61.2, 81.3), 400: (74.6, 55.7, 85.7)}),
}
# fmt: on


def scored_rows(run: Path) -> list[dict[str, float]]:
    return [row for row in metrics(run) if "episode_return_mean" in row]


def trial(task: Task, seed: int, run: Path) -> Sequence[object]:
    """A row of the table. The mark is the weakest published run's return at 100,000 frames."""
    if run.exists():
        run_json("reverie", "resume", run, "--json")
    else:
        words = (task.env, "--preset", task.preset, f"seed={seed}", "threads=1")
        run_json("reverie", "train", *words, "--out", run, "--json")
    rows = scored_rows(run)
    mark = task.published[100][1]
    passing = (row["env_steps"] for row in rows if row["episode_return_mean"] >= mark)
    passed = next(passing, None)
    played = (
        run_json(
            "reverie", "eval", run, f"--checkpoint={which}", f"--episodes={EPISODES}", "--json"
        )
        for which in ("latest", "best")
    )
    cells = (
        task.env,
        f"{seed}",
        f"{rows[-1]['env_steps'] * task.frames_a_step:,}",
        f"{rows[-1]['seconds'] / 60:.0f}",
        f"{mark:.0f}",
        "never" if passed is None else f"{passed * task.frames_a_step:,}",
        f"{rows[-1]['episode_return_mean']:.0f}",
        *(f"{result['mean_return']:.0f}" for result in played),
    )
    return cells


def random_return(task: Task) -> float:
    words = (task.env, "--steps=20000", "metrics_num_episodes_for_smoothing=100")
    scores = run_json("reverie", "check-env", *words, "--json")["scores"]
    return float(scores["episode_return_mean"])


def draw(axes: Axes, task: Task, runs: list[Path]) -> None:
    mean, lowest, highest = zip(*task.published.values(), strict=True)
    axes.plot(list(task.published), mean, "o-", color="grey", markersize=3, label="published")
    axes.fill_between(list(task.published), lowest, highest, color="grey", alpha=0.2, linewidth=0)
    for seed, run in enumerate(runs):
        rows = scored_rows(run)
        frames = [row["env_steps"] * task.frames_a_step / 1000 for row in rows]
        axes.plot(frames, [row["episode_return_mean"] for row in rows], label=f"seed {seed}")
    axes.axhline(random_return(task), color="black", linestyle=":", label="random play")
    axes.set(title=task.env, xlabel="thousands of frames", ylabel="return")
    axes.legend(frameon=False)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench published", description=__doc__)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument(
        "--out", type=Path, default=Path("runs/published"), help="runs that it holds are resumed"
    )
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    args = parser.parse_args()
    runs = {
        name: [args.out / f"{name}-{seed}" for seed in range(TASKS[name].seeds)]
        for name in args.tasks
    }

    names = "task", "seed", "frames", "minutes", "mark", "passed at", "at the end", "latest", "best"
    print_head(*names, note=f", {args.jobs} runs at a time, each on one thread")
    with ThreadPoolExecutor(args.jobs) as pool:
        rows = [
            pool.submit(trial, TASKS[name], seed, run)
            for name in runs
            for seed, run in enumerate(runs[name])
        ]
        for row in rows:
            print_row(*row.result())

    plt.rcParams["svg.fonttype"] = "none"
    figure = plt.figure(figsize=(4.5, 3 * len(runs)), layout="constrained")
    for place, name in enumerate(runs, 1):
        draw(figure.add_subplot(len(runs), 1, place), TASKS[name], runs[name])
    figure.savefig(args.out / "published.svg", metadata={"Date": None, "Creator": None})
    print(f"\nThe curves are in {args.out / 'published.svg'}.")


if __name__ == "__main__":
    main()
