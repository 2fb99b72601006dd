"""Short runs that must learn. `./dev bench learning` has the full tasks and several seeds."""

import pytest
from learning import TASKS
from program import result

pytestmark = pytest.mark.slow


def learn(folder, *words, preset="quick"):
    """How `quick` ended, and its best checkpoint's return on fresh episodes."""
    run = result("train", *words, "--preset", preset, "threads=1", "--out", folder)
    fresh = result("eval", folder, "--checkpoint", "best", "--episodes", 100)
    return run["stopped_by"], fresh["mean_return"]


def test_quick_solves_a_small_lake_and_ends_by_itself(tmp_path):
    lake = "env_config={desc: [SFF, FHF, HFG], is_slippery: false}"
    stopped_by, score = learn(tmp_path, "FrozenLake-v1", lake)
    assert stopped_by == "eval_return"
    assert score >= 0.9


def test_quick_swings_the_pendulum_up(tmp_path):
    # Random actions score about -1200.
    _, score = learn(tmp_path, "Pendulum-v1", "stop.eval_return=-500", "stop.env_steps=12000")
    assert score > -650


def test_the_pixel_task_is_solved_from_memory(tmp_path):
    small = ["env_config.size=16", "batch_length_T=8", "horizon_H=5"]
    _, score = learn(
        tmp_path, "Recall-v0", *small, "stop.eval_return=solved", "stop.env_steps=9000"
    )
    assert score >= 0.9


@pytest.mark.parametrize("variant", ["7x7x3", "tuple", "masked"])
def test_the_cue_task_is_learned(tmp_path, variant):
    words = TASKS[f"cue-{variant}"].arguments
    _, score = learn(tmp_path, *words, "stop.eval_return=9.5", "stop.env_steps=8000")
    assert score >= 9


def test_the_2025_recipe_swings_the_pendulum_up(tmp_path):
    stop = ("stop.eval_return=-500", "stop.env_steps=12000")
    _, score = learn(tmp_path, "Pendulum-v1", *stop, preset="quick-2025")
    assert score > -650
