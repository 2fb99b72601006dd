"""Environments that step while the learner learns."""

import signal
import threading
import time
from pathlib import Path

import gymnasium as gym
import pytest
from program import TINY, manifest, metrics, result, run, start, train, weights

import reverie

pytestmark = pytest.mark.slow

PARALLEL = "sampling_parallel_to_training=true"
PROBE = f"{Path(__file__).parents[1] / 'env/probes.py'}:Probe"
WORDS = ("num_envs=2", "rollout_fragment_length=3", "max_episode_steps=25", "standardize_obs=true")
COUNTS = ("env_steps", "updates", "iterations", "episodes", "replay_size_timesteps")


def counts(folder):
    return [[row[key] for key in COUNTS] for row in metrics(folder)]


@pytest.mark.parametrize("more", ["recipe=2023", "recipe=2025", "num_learners=2"])
def test_it_counts_as_usual_and_resumes_exactly(tmp_path, more):
    words = ("Pendulum-v1", *WORDS, "log_every_steps=1", more)
    train(tmp_path / "usual", *words, "stop.env_steps=150")
    train(tmp_path / "whole", *words, PARALLEL, "stop.env_steps=150")
    assert counts(tmp_path / "whole") == counts(tmp_path / "usual")
    assert weights(tmp_path / "whole") != weights(tmp_path / "usual")

    train(tmp_path / "parts", *words, PARALLEL, "stop.env_steps=120")
    result("resume", tmp_path / "parts", "stop.env_steps=150", "checkpoint_every_seconds=1e-6")
    assert weights(tmp_path / "parts") == weights(tmp_path / "whole")


def steps_of(folder, **settings):
    """Each step's action, and whether it was taken on the main thread, for two iterations."""
    steps = []

    class Watched(gym.Wrapper):
        def step(self, action):
            steps.append((action.item(), threading.current_thread() is threading.main_thread()))
            return super().step(action)

    config = {"model_size": "nano", "batch_size_B": 4, "batch_length_T": 16, "training_ratio": 64}
    config |= {"num_envs": 8, "evaluation_interval": 0, "threads": 1} | settings
    with reverie.Trainer(lambda: Watched(gym.make("Pendulum-v1")), config, out=folder) as trainer:
        trainer.train()
        trainer.train()
    return zip(*steps, strict=True)


def test_another_thread_plays_with_the_weights_of_the_iteration_before(tmp_path):
    """The usual run has those too. The two part only once an update has missed some steps."""
    actions, on_main_thread = steps_of(tmp_path / "a", sampling_parallel_to_training=True)
    assert on_main_thread == 64 * (True,) + 8 * (False,)
    assert actions == next(steps_of(tmp_path / "b"))
    assert actions != next(steps_of(tmp_path / "c", world_model_lr=0, actor_lr=0))


def test_a_fault_keeps_the_steps_before_it(tmp_path):
    words = (PROBE, "env_config={fault: raise, at: 75}", "rollout_fragment_length=8", PARALLEL)
    done = run("train", *words, *TINY, "--out", tmp_path)
    assert done.returncode == 1
    assert "the environment raised KeyError" in done.stderr
    assert metrics(tmp_path)[-1]["replay_size_timesteps"] == 74


def test_an_iterations_updates_do_not_wait_for_a_step_that_hangs(tmp_path):
    log = tmp_path / "log"
    words = (PROBE, f"env_config={{fault: hang, at: 65, log: {log}}}", "env_timeout_seconds=3")
    done = run("train", *words, *TINY, PARALLEL, "max_env_restarts=0", "--out", tmp_path / "run")
    assert "max_env_restarts=0 is used up" in done.stderr
    assert (manifest(tmp_path / "run")["updates"], counts(tmp_path / "run")[-1][0]) == (2, 64)


def test_a_signal_ends_a_long_iteration(tmp_path):
    log = tmp_path / "log"
    words = (PROBE, f"env_config={{fault: hang, at: 70, log: {log}}}", "rollout_fragment_length=64")
    with start("train", *words, *TINY, PARALLEL, "--out", tmp_path / "run") as process:
        while not (log.exists() and '"hang"' in log.read_text()):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert process.returncode == 130
    assert metrics(tmp_path / "run")[-1]["replay_size_timesteps"] == 69
