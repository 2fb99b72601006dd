"""Short runs that must learn. `./dev bench suite` has the full tasks and several seeds."""

from pathlib import Path

import pytest
from learning import arguments_for
from program import result

pytestmark = pytest.mark.slow
with_and_without_dreams = pytest.mark.parametrize("horizon", ["horizon_H=0", "horizon_H=10"])


def learn(folder, *words):
    """How `quick` ended, and its best checkpoint's return on fresh episodes."""
    run = result("train", *words, "--preset", "quick", "threads=1", "--out", folder)
    fresh = result("eval", folder, "--checkpoint", "best", "--episodes", 100)
    return run["stopped_by"], fresh["mean_return"]


@with_and_without_dreams
def test_quick_solves_a_small_lake_and_ends_by_itself(tmp_path, horizon):
    lake = "env_config={desc: [SFF, FHF, HFG], is_slippery: false}"
    stopped_by, score = learn(tmp_path, "FrozenLake-v1", lake, horizon)
    assert stopped_by == "eval_return"
    assert score >= 0.9


@with_and_without_dreams
def test_quick_swings_the_pendulum_up(tmp_path, horizon):
    # Random actions score about -1200.
    _, score = learn(
        tmp_path, "Pendulum-v1", horizon, "stop.eval_return=-500", "stop.env_steps=12000"
    )
    assert score > -650


@pytest.mark.parametrize(
    "agent", ["", "horizon_H=0", "horizon_H=5", "horizon_H=0 decode_images=false"]
)
def test_the_pixel_task_is_solved_from_memory(tmp_path, agent):
    small = ["env_config.size=16", *agent.split()]
    _, score = learn(
        tmp_path, "Recall-v0", *small, "stop.eval_return=solved", "stop.env_steps=9000"
    )
    assert score >= 0.9


@pytest.mark.parametrize("variant", ["7x7x3", "tuple", "masked"])
def test_the_cue_task_is_learned(tmp_path, variant):
    _, score = learn(tmp_path, *arguments_for(variant))
    assert score >= 9


def test_a_pole_is_balanced_without_seeing_speeds(tmp_path):
    # A policy without memory lasts about 50 steps.
    task = f"{Path(__file__).with_name('oddities.py')}:without_speeds"
    _, score = learn(tmp_path, task, "stop.eval_return=250", "stop.env_steps=20000")
    assert score > 200


def test_the_2025_recipe_swings_the_pendulum_up(tmp_path):
    stop = ("stop.eval_return=-500", "stop.env_steps=12000")
    model = "model={recurrent_units: 128, layers: 2, categoricals: 8, classes: 8}"
    small = ("recipe=2025", "model_size=1m", model, "batch_length_T=16", "horizon_H=15")
    rates = ("world_model_lr=1e-3", "critic_lr=1e-3", "warmup_updates=100", "entropy_scale=0.003")
    _, score = learn(tmp_path, "Pendulum-v1", *stop, *small, *rates, "evaluation_explore=false")
    assert score > -650
