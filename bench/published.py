"""Trains `quick` and Stable-Baselines3's PPO on Atari games for the same wall-clock time.

Plots their learning curves with DreamerV3's published curves. Finished runs in the output folder
are reused, and shorter Reverie runs are resumed.
"""

import argparse
import itertools
import json
import os
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

import matplotlib.pyplot as plt
from command import metrics, print_head, print_row, run_json
from matplotlib.axes import Axes

# Evaluation is off, because PPO does not pause to evaluate either.
QUICK = ("--preset=quick", "decode_images=false", "evaluation_interval=0")
EPISODES = 20
FRAMES_A_STEP = 4
SMOOTHING = 10  # Episodes in the moving average, as in `quick`.

# Maps thousands of frames to the mean, lowest and highest return of five runs at size S. The values
# come from the score files of danijar/dreamerv3 at commit 8fa35f8.
# fmt: off
PUBLISHED: dict[str, dict[int, tuple[float, float, float]]] = {
    "Boxing": {50: (12.6, -2.3, 27), 100: (48.2, 22.8, 61.7), 200: (63.4, 56.8, 73.7),
               300: (74.5, 61.2, 81.3), 400: (74.6, 55.7, 85.7)},
    "MsPacman": {50: (577, 367, 731), 100: (633, 539, 753), 200: (822, 506, 1032),
                 300: (1134, 832, 1383), 400: (1347, 976, 1774)},
}
# fmt: on


@dataclass
class Record:
    curve: list[tuple[float, float, float]]  # Steps, seconds, and the recent mean return.
    steps: float
    score: float  # The mean return of new episodes after training.


def train_ours(env: str, seed: int, args: argparse.Namespace, run: Path) -> Record:
    budget = f"stop.seconds={60 * args.minutes}"
    if run.exists():
        if metrics(run)[-1]["seconds"] > 60 * (args.minutes + 1):
            sys.exit(f"{run} has already trained for longer than --minutes; use another --out")
        run_json("reverie", "resume", run, budget, "--json")
    else:
        words = (f"seed={seed}", f"threads={args.threads}", f"env_config.side={args.side}", budget)
        run_json("reverie", "train", env, *QUICK, *words, "--out", run, "--json")
    rows = [row for row in metrics(run) if "episode_return_mean" in row]
    curve = [(row["env_steps"], row["seconds"], row["episode_return_mean"]) for row in rows]
    played = run_json(
        "reverie", "eval", run, "--checkpoint=latest", f"--episodes={EPISODES}", "--json"
    )
    return Record(curve, curve[-1][0], played["mean_return"])


def train_peer(env: str, seed: int, args: argparse.Namespace) -> Record:
    words = (f"--seed={seed}", f"--threads={args.threads}", f"--seconds={60 * args.minutes}")
    script = Path(__file__).parent / "peers/atari_peer.py"
    result = run_json(sys.executable, script, env, *words, f"--episodes={EPISODES}")
    returns = [game[2] for game in result["games"]]
    curve = [
        (steps, seconds, statistics.mean(returns[max(0, count - SMOOTHING) : count]))
        for count, (steps, seconds, _) in enumerate(result["games"], 1)
    ]
    return Record(curve, result["steps"], result["score"])


def record_of(game: str, agent: str, seed: int, args: argparse.Namespace) -> Record:
    run = args.out / f"{game}-{agent}-{seed}-{args.threads}threads-{args.side}px"
    file = run.with_name(f"{run.name}-{args.minutes}min.json")
    if not file.exists():
        env = f"ALE/{game}-v5"
        record = train_peer(env, seed, args) if agent == "PPO" else train_ours(env, seed, args, run)
        file.write_text(json.dumps(asdict(record)))
    return Record(**json.loads(file.read_text()))


def draw(game: str, records: dict[str, list[Record]], by_frames: Axes, by_time: Axes) -> None:
    published = PUBLISHED[game]
    mean, lowest, highest = zip(*published.values(), strict=True)
    by_frames.plot(list(published), mean, "o-", color="grey", markersize=3, label="published")
    by_frames.fill_between(list(published), lowest, highest, color="grey", alpha=0.2, linewidth=0)
    for colour, (agent, seeds) in enumerate(records.items()):
        for record in seeds:
            steps, seconds, returns = zip(*record.curve, strict=True)
            frames = [count * FRAMES_A_STEP / 1000 for count in steps]
            label = agent if record is seeds[0] else None
            by_frames.plot(frames, returns, f"C{colour}", linewidth=1, label=label)
            by_time.plot([time / 60 for time in seconds], returns, f"C{colour}", linewidth=1)
    by_frames.set(title=game, xlabel="thousands of frames", ylabel="return")
    by_time.set(title=game, xlabel="minutes")
    by_frames.legend(frameon=False)


def main() -> None:
    cores = len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(prog="./dev bench published", description=__doc__)
    parser.add_argument("--games", nargs="+", choices=PUBLISHED, default=list(PUBLISHED))
    parser.add_argument("--seeds", nargs="+", type=int, default=range(2))
    parser.add_argument("--minutes", type=int, default=30)
    parser.add_argument("--threads", type=int, default=min(cores, 2), help="threads per run")
    parser.add_argument("--side", type=int, default=32, help="Reverie's frame size, in pixels")
    parser.add_argument("--alone", nargs="+", default=[], metavar="GAME", help="skip PPO on these")
    parser.add_argument("--out", type=Path, default=Path("runs/published"))
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    jobs = max(1, cores // args.threads)

    note = f", {jobs} runs at a time, each for {args.minutes} minutes on {args.threads} threads"
    print_head("game", "agent", "frames", f"mean return of {EPISODES} new episodes", note=note)
    results: dict[str, dict[str, list[Record]]] = {game: {} for game in args.games}
    with ThreadPoolExecutor(jobs) as pool:
        runs = {
            (game, agent): [pool.submit(record_of, game, agent, seed, args) for seed in args.seeds]
            for game, agent in itertools.product(args.games, ("Reverie", "PPO"))
            if agent == "Reverie" or game not in args.alone
        }
        for (game, agent), seeds in runs.items():
            results[game][agent] = records = [run.result() for run in seeds]
            frames = "; ".join(f"{record.steps * FRAMES_A_STEP:,.0f}" for record in records)
            print_row(game, agent, frames, "; ".join(f"{record.score:,.0f}" for record in records))

    plt.rcParams["svg.fonttype"] = "none"
    size = (9, 3 * len(results))
    figure, rows = plt.subplots(len(results), 2, figsize=size, sharey="row", squeeze=False)
    for (game, agents), row in zip(results.items(), rows, strict=True):
        draw(game, agents, *row)
    figure.tight_layout()
    figure.savefig(args.out / "published.svg", metadata={"Date": None, "Creator": None})
    print(f"\nThe curves are in {args.out / 'published.svg'}.")


if __name__ == "__main__":
    main()
