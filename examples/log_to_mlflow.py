"""Logs a run's settings, metrics and policy to MLflow. It needs `pip install mlflow`.

python examples/log_to_mlflow.py Pendulum-v1 --steps 10000
"""

import argparse

import mlflow

import reverie


def log(metrics: dict[str, float]) -> None:
    """Logs only the iterations that had an evaluation, since iterations are very short."""
    if "eval_return" in metrics:
        mlflow.log_metrics(metrics, step=int(metrics["env_steps"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("env")
    parser.add_argument("--steps", type=int, default=10_000)
    args = parser.parse_args()

    trainer = reverie.Trainer(args.env, {"stop.env_steps": args.steps}, preset="quick")
    with trainer, mlflow.start_run(run_name=trainer.run_dir.name):
        mlflow.log_params(trainer.config)
        trainer.fit(log)
        trainer.export(trainer.run_dir / "policy.safetensors")
        mlflow.log_artifact(str(trainer.run_dir / "policy.safetensors"))


if __name__ == "__main__":
    main()
