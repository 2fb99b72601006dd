"""Batched simulators, as a user meets them. collector_test.cpp follows their steps exactly."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from program import SMALL, TINY, metrics, refusal, result, run, train

import reverie

BATCHES = Path(__file__).with_name("batches.py")
MODES = ["NextStep", "SameStep", "Disabled"]
ISAAC = (f"{BATCHES}:LikeIsaac", "num_envs=4", "autoreset_mode=same_step")


def assert_no_jumps(batch):
    seen, goes_on = batch["observation"], ~batch["is_first"][1:]
    assert goes_on.any()
    assert (np.diff(seen, axis=0)[goes_on] == [0, 0, 1]).all()


@pytest.mark.parametrize("mode", MODES)
def test_scores_and_masks_are_those_of_single_environments(mode, tmp_path):
    settings = ("num_envs=4", "env_config.masks=true", "stop.updates=2", "evaluation_duration=4")
    train(tmp_path / "run", f"{BATCHES}:synchronous", f"env_config.mode={mode}", *settings)
    played = result("eval", tmp_path / "run", "--episodes", 4)
    assert played["lengths"] == [1, 2, 3, 4]
    assert played["returns"] == [sum((c + t) % 3 + t + 1 for t in range(c + 1)) for c in range(4)]
    assert played["success_rate"] == 0.5
    assert played["info"]["info/height"] == np.mean([1, 1.5, 2, 2.5])
    recorded = result("data", "record", tmp_path / "run", "--out", tmp_path / "data")
    assert recorded["episodes"] == 10


def test_a_simulator_may_have_its_own_number_of_copies(tmp_path):
    env, out = f"{BATCHES}:fixed", tmp_path / "run"
    result("train", env, "--preset", "quick", "stop.env_steps=1100", "--out", out)
    assert reverie.load(out).config["num_envs"] == 6
    assert result("resume", out, "stop.env_steps=1200")["env_steps"] >= 1200
    assert len(result("eval", out, "--episodes", 8)["returns"]) == 8
    assert "gives 6 copies" in refusal("train", env, "num_envs=4", "--out", tmp_path / "other")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (ISAAC[:2], "does not say when it resets"),
        ((*ISAAC, "max_episode_steps=3"), "its own time limit"),
        ((*ISAAC, "action_repeat=2"), "its own time limit"),
        ((*ISAAC, "num_env_runners=2"), "cannot be spread"),
        ((f"{BATCHES}:fixed", "autoreset_mode=same_step"), "declares next_step"),
        ((f"{BATCHES}:normalized",), "NormalizeObservation keeps running statistics"),
        ((f"{BATCHES}:normalized_elsewhere",), "obs_rms keeps running statistics"),
        ((*ISAAC, "evaluation_num_env_runners=2"), "cannot be spread"),
        ((f"{BATCHES}:Single", "autoreset_mode=same_step"), "is not batched"),
    ],
)
def test_what_cannot_be_known_or_done_is_refused(words, cause, tmp_path):
    assert cause in refusal("train", *words, "--out", tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("autoreset_mode=next_step",), "does not reset on the next step"),
        (("autoreset_mode=next_step", "env_config.final=null"), "does not reset on the next step"),
        (("autoreset_mode=disabled",), "changed copies that its reset_mask leaves out"),
        (("env_config.fault=nan",), "holds NaN"),
    ],
)
def test_a_wrong_mode_or_value_stops_the_run(words, cause, tmp_path):
    done = run("train", *ISAAC, *TINY, *words, "stop.updates=1", "--out", tmp_path / "run")
    assert done.returncode == 1
    assert cause in done.stderr


@pytest.mark.parametrize("fault", ["crash", "death"])
def test_a_crashed_simulator_is_restarted_without_a_jump(fault, tmp_path):
    words = (f"env_config.fault={fault}", "prefill_steps=500", "stop.updates=1")
    done = run("train", *ISAAC, *TINY, *words, "--out", "run", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "restart 1 of 3" in done.stderr
    assert_no_jumps(reverie.load(tmp_path / "run").sample(8, 500))


@pytest.mark.parametrize("memory", ["null", 0.001])
def test_many_copies_share_their_files_and_resume_whole(memory, tmp_path):
    out = tmp_path / "run"
    words = ("num_envs=300", "training_ratio=0.1", f"replay_buffer_config.memory_mb={memory}")
    train(out, *ISAAC, *words, "stop.env_steps=6000", "checkpoint_every_steps=1500")
    result("resume", out, "stop.env_steps=9000")
    assert metrics(out)[-1]["replay_size_timesteps"] == 9000
    assert len([file for file in (out / "replay").rglob("*") if file.is_file()]) == 1
    batch = reverie.load(out, "latest").sample(8, 4000)
    assert_no_jumps(batch)
    assert len(np.unique(batch["observation"][..., 0])) == 300


def test_the_states_of_recipe_2025_share_their_files_too(tmp_path):
    out = tmp_path / "run"
    train(out, *ISAAC, "num_envs=50", "recipe=2025", "checkpoints_kept=1", "stop.updates=2")
    assert "replay context" not in run("resume", out, "stop.updates=60").stderr
    assert metrics(out)[-1]["updates"] == 60
    assert len([file for file in (out / "replay").rglob("*") if file.is_file()]) == 2


def test_the_shared_files_do_not_outgrow_the_replay(tmp_path):
    out = tmp_path / "run"
    words = ("num_envs=64", "prefill_steps=1e7", "replay_buffer_config.capacity=20000")
    saving = ("checkpoint_every_steps=100000", "checkpoints_kept=1", "evaluation_interval=0")
    big = ("log_every_steps=1e6", "evaluation_duration=10", "stop.env_steps=1.5e6")
    train(out, *ISAAC, *words, *saving, *big)  # It writes over 50 MB.
    assert sum(file.stat().st_size for file in (out / "replay").rglob("*.bin")) < 35e6
    assert_no_jumps(reverie.load(out, "latest").sample(8, 1000))


@pytest.mark.slow
def test_each_learner_has_a_simulator(tmp_path):
    out = tmp_path / "run"
    words = ("env_config.mode=NextStep", "num_envs=6", "sampling_parallel_to_training=true")
    train(out, f"{BATCHES}:synchronous", *words, "num_learners=2", "stop.updates=8")
    last = metrics(out)[-1]
    assert last["env_steps"] == last["replay_size_timesteps"]
    assert_no_jumps(reverie.load(out, "latest").sample(8, 100))
    assert "cannot be split" in run("resume", out, "num_learners=4", "stop.updates=9").stderr
    assert result("resume", out, "num_learners=1", "stop.updates=12")["updates"] == 12


def cart_poles(num_envs):
    return gym.make_vec("CartPole-v1", num_envs)


@pytest.mark.slow
def test_quick_solves_a_vector_of_cart_poles(tmp_path):
    trainer = reverie.Trainer(cart_poles, {"num_envs": 16}, preset="quick", out=tmp_path / "run")
    trainer.fit()
    assert trainer.stopped_by == "eval_return"
    assert trainer.evaluate(20).mean() > 400


@pytest.mark.parametrize("recipe", [2023, 2025])
def test_nested_spaces_in_this_process(recipe, tmp_path):
    class Nested(gym.Env):
        observation_space = gym.spaces.Dict(
            image=gym.spaces.Box(0, 255, (8, 8, 3), np.uint8), place=gym.spaces.Discrete(5, start=2)
        )
        action_space = gym.spaces.Tuple([gym.spaces.Box(2, 3, (2,)), gym.spaces.MultiBinary(2)])

        def reset(self, *, seed=None, options=None):
            self.t = 2
            return self.seen(), {}

        def seen(self):
            return {"image": np.full((8, 8, 3), self.t, np.uint8), "place": self.t}

        def step(self, action):
            assert action in self.action_space
            self.t += 1
            return self.seen(), 1.0, False, self.t == 6, {}

    def make(num_envs):
        return gym.vector.SyncVectorEnv([Nested] * num_envs, autoreset_mode="SameStep")

    config = SMALL | {"num_envs": 3, "stop.updates": 2, "recipe": recipe}
    trainer = reverie.Trainer(make, config, out=tmp_path / "run")
    trainer.fit()
    assert list(trainer.evaluate(4)) == [4] * 4
    batch = trainer.sample(5, 50)
    assert (batch["observation/image"][..., 0, 0, 0] == batch["observation/place"] + 2).all()
    assert batch["observation/place"].max() == 4
