"""Hindsight goals, through the program and the Python package."""

from pathlib import Path

import numpy as np
import pytest
from goals import Bits
from program import metrics, refusal, result, run, weights

import reverie

pytestmark = pytest.mark.slow

GOALS = Path(__file__).with_name("goals.py")
SHORT = {"threads": 1, "evaluation_interval": 0, "prefill_steps": 100, "stop.env_steps": 200}


def train(out, name, *words):
    """What it printed."""
    short = [f"{key}={value}" for key, value in SHORT.items()]
    done = run("train", f"{GOALS}:{name}", "--preset", "quick", *short, *words, "--out", out)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def are_same(a, b):
    first, second = weights(a), weights(b)
    return all(np.array_equal(first[name], second[name]) for name in first)


def test_quick_learns_a_goal_that_chance_seldom_meets(tmp_path):
    settings = {"threads": 1, "evaluation_interval": 0, "stop.env_steps": 8000}
    with reverie.Trainer(Bits, settings, preset="quick", out=tmp_path, verbose=False) as trainer:
        trainer.fit()
        # The best mean is -3. Without hindsight, it stays near the -8 of a failure.
        assert trainer.evaluate(episodes=100).mean() > -4


@pytest.mark.parametrize(
    ("name", "words", "cause"),
    [
        ("OneAtATime", [], "it gave shape () for 2 goals"),
        ("NeedsInfo", [], "KeyError('cost')"),
        ("PaysForProgress", [], "more than its arguments"),
        ("scaled", [], "TransformReward changes the rewards"),
        ("Bits", ["action_repeat=2"], "Repeat changes the rewards"),
        ("Bits", ["sampling_parallel_to_training=true"], "keeps the environment busy"),
        ("Bits", ["obs_keys.achieved_goal=ignore"], "not both read as vectors"),
    ],
)
def test_goals_that_cannot_be_scored_are_learned_as_they_are(tmp_path, name, words, cause):
    assert cause in train(tmp_path / "quick", name, *words)
    assert "hindsight " not in train(tmp_path / "off", name, *words, "hindsight_share=0")
    assert are_same(tmp_path / "quick", tmp_path / "off")


def test_a_run_with_hindsight_repeats(tmp_path):
    assert "50% of replayed data" in train(tmp_path / "a", "Bits")
    train(tmp_path / "b", "Bits")
    train(tmp_path / "off", "Bits", "hindsight_share=0")
    assert are_same(tmp_path / "a", tmp_path / "b")
    assert not are_same(tmp_path / "a", tmp_path / "off")


@pytest.mark.parametrize("learners", [0, 2])
def test_a_run_whose_scoring_fails_can_go_on_without_it(tmp_path, learners):
    words = ["--preset", "quick", "threads=1", f"num_learners={learners}", "--out", tmp_path]
    done = run("train", f"{GOALS}:FailsLater", *words)
    assert done.returncode == 1
    assert "AssertionError('too many'); hindsight_share=0" in done.stderr
    assert result("resume", tmp_path, "hindsight_share=0", "stop.updates=3")["updates"] == 3


def test_a_crash_while_scoring_restarts_the_environment(tmp_path):
    out = tmp_path / "run"
    assert "restart 1 of 3" in train(out, "CrashesOnce", f"env_config.note={tmp_path / 'note'}")
    assert metrics(out)[-1]["env_steps"] == 200


def test_recipe_2025_refuses_the_setting(tmp_path):
    words = ["recipe=2025", "hindsight_share=0.5", "--out", tmp_path]
    assert "recipe=2023" in refusal("train", f"{GOALS}:Bits", *words)
