"""Tunes two settings with Optuna, which ends poor trials early. It needs `pip install optuna`.

python examples/sweep.py Pendulum-v1 --trials 20 --steps 10000
"""

import argparse
import tempfile
from pathlib import Path

import optuna

import reverie


def score(trial: optuna.Trial, env: str, steps: int, folder: Path) -> float:
    config = {
        "actor_lr": trial.suggest_float("actor_lr", 1e-5, 1e-2, log=True),
        "training_ratio": trial.suggest_int("training_ratio", 16, 256, log=True),
        "seed": trial.number,
        "evaluation_duration": 10,
        "stop.env_steps": steps,
    }

    def is_poor(metrics: dict[str, float]) -> bool:
        if "eval_return" not in metrics:
            return False
        trial.report(metrics["eval_return"], int(metrics["iterations"]))
        return bool(trial.should_prune())

    out = folder / f"trial-{trial.number}"
    with reverie.Trainer(env, config, preset="quick", out=out, verbose=False) as trainer:
        trainer.fit(is_poor)
        if trainer.stopped_by == "callback":
            raise optuna.TrialPruned
        # Scores new episodes, since the best of many evaluations overestimates a run.
        return float(trainer.evaluate(episodes=30).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("env")
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--steps", type=int, default=10_000)
    args = parser.parse_args()

    Path("runs").mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="sweep-", dir="runs"))
    study = optuna.create_study(
        direction="maximize",
        sampler=optuna.samplers.TPESampler(seed=0),
        pruner=optuna.pruners.MedianPruner(n_startup_trials=2, n_warmup_steps=250),
    )
    study.optimize(lambda trial: score(trial, args.env, args.steps, folder), args.trials)
    pruned = study.get_trials(states=[optuna.trial.TrialState.PRUNED])
    print(f"{len(pruned)} of {args.trials} trials were pruned.")
    print(f"The best got {study.best_value:.4g} with {study.best_params}.")
    print(f"`reverie report {folder}` compares them all.")


if __name__ == "__main__":
    main()
