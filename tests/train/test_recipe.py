"""The product's features under recipe=2025. The other suites have resuming, export and learning."""

import shutil

import demonstrations
import numpy as np
import pytest
from program import TINY, metrics, refusal, result, run, train, weights

import reverie

pytestmark = pytest.mark.slow

RECIPE = ("recipe=2025", "warmup_updates=2")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipe")
    reports = ("report_images_and_videos=true", "report_dream_data=true")
    saves = ("checkpoint_every_steps=5", "checkpoints_kept=2", "evaluation_interval=0")
    train(folder, "Pendulum-v1", *RECIPE, *reports, *saves, "stop.updates=20")
    return folder


def test_updates_begin_with_a_batchs_worth_of_windows(trained):
    last = metrics(trained)[-1]
    assert (last["env_steps"], last["updates"]) == (4 * 16 + 16 + 19, 20)
    assert last["CRITIC_L_replay"] > 0


def test_the_commands_that_look_at_a_run_work(trained, tmp_path):
    shapes = result("dream", trained, "--burn-in", 0, "--horizon", 7)["shapes"]
    assert shapes["observations_dreamed_t0_to_H_BxT"] == [8, 1, 3]
    result("report", trained, "--out", tmp_path / "report.html")
    assert "Action entropy" in (tmp_path / "report.html").read_text()
    assert reverie.load(trained).sample(5, 2)["observation"].shape == (5, 2, 3)


def test_evaluations_sample_unless_told_not_to(tmp_path):
    def returns(name, *settings):
        train(tmp_path / name, "Pendulum-v1", *RECIPE, *settings, "stop.updates=0")
        return result("eval", tmp_path / name, "--episodes", 2)["returns"]

    assert not np.allclose(returns("sampled"), returns("likeliest", "evaluation_explore=false"))


@pytest.mark.parametrize(
    "setting",
    [
        "replay_value_scale=0",
        "adaptive_grad_clip=null",
        "warmup_updates=5",
        "actor_unimix=false",
        "use_curiosity=true",
    ],
)
def test_each_setting_changes_what_the_actor_learns(tmp_path, setting):
    def actor(name, *settings):
        words = ("evaluation_interval=0", "stop.updates=5")
        train(tmp_path / name, "CartPole-v1", *RECIPE, *words, *settings)
        return weights(tmp_path / name)["actor.main.out.weight"]

    assert actor("usual") != actor("changed", setting)


def test_only_the_kept_checkpoints_states_stay_on_disk(trained, tmp_path):
    assert len(list((trained / "replay/0/context").iterdir())) == 2
    copy = shutil.copytree(trained, tmp_path / "run", symlinks=True)
    shutil.rmtree(copy / "replay/0/context")
    assert (
        "older steps start from the initial state" in run("resume", copy, "stop.updates=21").stderr
    )
    assert metrics(copy)[-1]["replay_size_timesteps"] == 100
    shutil.rmtree(copy / "replay")
    assert "no saved replay" in run("resume", copy, "stop.updates=22").stderr
    assert metrics(copy)[-1]["updates"] == 22


def test_a_run_keeps_its_recipe(trained):
    assert "was written for recipe=2025" in refusal("resume", trained, "recipe=2023")


def test_two_learners_resume_exactly_and_then_as_one(tmp_path):
    words = ("Pendulum-v1", *RECIPE, "num_learners=2", "num_envs=3", "evaluation_interval=0")
    train(tmp_path / "whole", *words, "stop.updates=20")
    train(tmp_path / "parts", *words, "stop.updates=10")
    result("resume", tmp_path / "parts", "stop.updates=20")
    assert weights(tmp_path / "parts") == weights(tmp_path / "whole")
    alone = ("num_learners=1", "batch_length_T=8", "stop.updates=25")
    assert result("resume", tmp_path / "parts", *alone)["updates"] == 25


def test_it_learns_from_data_alone_and_beside_an_environment(tmp_path):
    demonstrations.record_pendulum(tmp_path / "a.csv", good=1, poor=1)
    data = ("--data", tmp_path / "a.csv", *RECIPE, "world_model_lr=0.01", "log_every_steps=1")
    small = [word for word in TINY if not word.startswith(("training_", "evaluation_"))]
    result("train", *data, *small, "stop.updates=40", "--out", tmp_path / "offline")
    losses = [row["WORLD_MODEL_L_reward"] for row in metrics(tmp_path / "offline")]
    assert losses[-1] < 0.8 * losses[0]

    words = ("evaluation_interval=0", "stop.updates=3")
    train(tmp_path / "shown", "Pendulum-v1", *data, *words)
    train(tmp_path / "alone", "Pendulum-v1", *data[2:], *words)
    assert weights(tmp_path / "shown") != weights(tmp_path / "alone")
