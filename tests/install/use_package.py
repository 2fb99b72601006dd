"""Uses every optional part of an installed package; check.sh runs it."""

import subprocess

import gymnasium as gym
import torch

import reverie

stop = {"stop": {"eval_return": 150, "env_steps": 40_000}, "evaluation_duration": 20}
trainer = reverie.Trainer(lambda: gym.make("CartPole-v1"), stop, preset="quick", out="run")
last = trainer.fit()
assert trainer.stopped_by == "eval_return"
assert trainer.policy().act(torch.zeros(4)) in (0, 1)
print(
    f"{reverie.__path__[0]}: return {last['eval_return']:.0f} after {last['env_steps']:.0f} steps"
)

for data in ("demos", "demos.parquet"):  # HDF5, and Arrow.
    record = ["data", "record", "run", "--env", "gymnasium:CartPole-v1", "--out", data]
    subprocess.run(["reverie", *record], check=True, stdout=subprocess.DEVNULL)
    assert len(reverie.DataSet(data)) == 10

two = {"num_learners": 2, "stop.updates": 50}
assert reverie.Trainer("CartPole-v1", two, preset="clone", data="demos").fit()["updates"] == 50
