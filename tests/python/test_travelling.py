"""What goes to other processes: policies, and environments that a function makes."""

import functools
import os
import pickle
import subprocess
import threading
import venv

import gymnasium as gym
import numpy as np
import onnxruntime
import pytest
from program import SMALL, metrics, refusal, result, train, weights

import reverie

OBSERVATIONS = np.random.default_rng(0).normal(size=(6, 3, 4)).astype(np.float32)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("travelling") / "run"
    train(out, "CartPole-v1", "stop.updates=30", "actor_lr=0.01")
    return out


def test_a_pickled_policy_goes_on_from_the_same_state(run):
    policy = reverie.load(run).policy("deterministic")
    policy.act(OBSERVATIONS[0, 0])
    twin = pickle.loads(pickle.dumps(policy))
    for observation in OBSERVATIONS[:, 1]:
        assert twin.act(observation) == policy.act(observation)
        assert np.array_equal(twin.state, policy.state)


def test_a_batch_acts_as_its_rows_would_alone(run):
    agent = reverie.load(run)
    batched, *alone = (agent.policy("deterministic") for _ in range(4))
    states, own = None, batched.state
    for t, observations in enumerate(OBSERVATIONS):
        is_first = [False, t == 2, t == 4]
        actions, states = batched.act_on_batch(observations, states, is_first)
        for row, policy in enumerate(alone):
            if is_first[row]:
                policy.reset()
            assert actions[row] == policy.act(observations[row])
            assert np.array_equal(states[row], policy.state)
    for arguments, cause in [
        ((OBSERVATIONS[0], states[:2]), "the states have shape"),
        ((OBSERVATIONS[0], states, [True]), "is_first has shape"),
        ((OBSERVATIONS[0] * [[1], [np.nan], [1]],), "row 1: 'observation' holds"),
        ((OBSERVATIONS[0, 0],), r"has shape \[\]"),
    ]:
        with pytest.raises(reverie.BadInput, match=cause):
            batched.act_on_batch(*arguments)
    assert np.array_equal(batched.state, own)


def test_probabilities_are_the_frequencies_of_sampled_actions(run):
    policy = reverie.load(run).policy("explore")
    with pytest.raises(reverie.BadInput, match="not acted yet"):
        _ = policy.probabilities
    policy.reset(seed=0)
    draws = [(policy.act(OBSERVATIONS[0, 0]), *policy.probabilities) for _ in range(20_000)]
    action, first, second = np.transpose(draws)
    assert first + second == pytest.approx(1, abs=1e-5)
    low, high = second < np.median(second), second >= np.median(second)  # By the sampled latent.
    assert second[high].mean() - second[low].mean() > 0.06
    for half in low, high:
        assert action[half].mean() == pytest.approx(second[half].mean(), abs=0.015)


def test_a_seed_makes_onnx_sessions_repeat(run, tmp_path):
    def draws(seed):
        result("export", run, "--explore", "--seed", seed, "--out", tmp_path / "p.onnx")
        session = onnxruntime.InferenceSession(tmp_path / "p.onnx")
        inputs = {
            "observation": np.zeros((50, 4), np.float32),
            "state": np.zeros((50, session.get_inputs()[1].shape[1]), np.float32),
            "is_first": np.ones(50, bool),
        }
        return [session.run(None, inputs)[1].tobytes() for _ in range(2)]

    first, second = draws(1)
    assert [first, second] == draws(1) != draws(2)
    assert first != second
    assert "only to an .onnx" in refusal(
        "export", run, "--seed", 1, "--out", tmp_path / "p.safetensors"
    )


def test_a_policy_plays_where_there_is_only_numpy(run, tmp_path):
    venv.create(tmp_path / "venv")
    packages = next(tmp_path.glob("venv/lib/*/site-packages"))
    for package in np, reverie:
        (packages / package.__name__).symlink_to(package.__path__[0])
    policy = reverie.load(run).policy("deterministic")
    script = """if True:
        import importlib.util, pickle, sys
        policy, observations = pickle.load(sys.stdin.buffer)
        print([policy.act(observation) for observation in observations])
        assert not importlib.util.find_spec("torch")
        assert "libtorch" not in open("/proc/self/maps").read()
    """
    sent = pickle.dumps((policy, OBSERVATIONS[:, 0]))
    said = subprocess.check_output([tmp_path / "venv/bin/python", "-I", "-c", script], input=sent)
    assert said.decode().strip() == str([policy.act(seen) for seen in OBSERVATIONS[:, 0]])


def telling_its_process(scale):
    """Nothing can import what this gives."""

    class Telling(gym.Wrapper):
        def step(self, action):
            observation, reward, *flags, _ = self.env.step(action)
            return observation, scale * reward, *flags, {"is_elsewhere": os.getpid() != here}

    here = os.getpid()
    return lambda: Telling(gym.make("CartPole-v1"))


def test_workers_play_a_function_as_this_process_does(tmp_path):
    config = SMALL | {"num_envs": 2, "stop.updates": 8}
    for name, workers in ("here", 0), ("there", 2):
        settings = config | {"num_env_runners": workers}
        last = reverie.Trainer(telling_its_process(3), settings, out=tmp_path / name).fit()
        assert last["info/is_elsewhere"] == bool(workers)
    assert weights(tmp_path / "here") == weights(tmp_path / "there")


def test_what_cannot_be_pickled_is_named(tmp_path):
    make = functools.partial(lambda _: gym.make("CartPole-v1"), threading.Lock())
    with pytest.raises(reverie.BadInput, match=r"cannot be pickled.*lock"):
        reverie.Trainer(make, SMALL | {"num_env_runners": 1}, out=tmp_path / "run")


@pytest.mark.slow
def test_learners_play_a_function_and_report_to_a_callback(tmp_path):
    config = SMALL | {"num_learners": 2, "log_every_steps": 10, "evaluation_interval": 5}
    trainer, rows = reverie.Trainer(telling_its_process(3), config, out=tmp_path / "run"), []

    def watch(row):
        rows.append(row)
        return row["updates"] >= 30 and len(trainer.evaluate(1)) == 1

    trainer.fit(watch)
    assert trainer.stopped_by == "callback"
    steps = sorted({row["env_steps"] for row in rows})
    assert steps == [row["env_steps"] for row in metrics(tmp_path / "run")][: len(steps)]
    assert rows[-1]["episode_return_mean"] == 3 * rows[-1]["episode_len_mean"]
    with pytest.raises(ZeroDivisionError):
        trainer.fit(lambda row: 1 / 0)
    assert metrics(tmp_path / "run")[-1]["updates"] > rows[-1]["updates"]


def test_errors_name_pythons_arguments(run, tmp_path):
    for call, words in [
        (lambda: reverie.Trainer("CartPole-v1", out=run), "another out=, or use `Trainer.resume`"),
        (lambda: reverie.Trainer("CartPole-v1", preset="clone", out=tmp_path), "give data=PATH"),
        (lambda: reverie.load(run, "nowhere"), "^checkpoint: got"),
        (lambda: reverie.Trainer.resume(run, {"max_episode_steps": 9}), "with same_task=True$"),
    ]:
        with pytest.raises(reverie.BadInput, match=words):
            call()
