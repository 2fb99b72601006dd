"""The built-in environments, step by step beside Gymnasium's, from the same seed."""

import contextlib
import json
import subprocess

import gymnasium as gym
import numpy as np
import pytest


class BuiltIn:
    """One of our environments, through the play_env program."""

    def __init__(self, process):
        self.process = process

    def reset(self):
        return json.loads(self.process.stdout.readline())

    def step(self, action):
        print(json.dumps(np.asarray(action).tolist()), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())


@contextlib.contextmanager
def built_in(env_id, seed, arguments):
    words = [word for name, value in arguments.items() for word in (name, json.dumps(value))]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["play_env", env_id, str(seed), *words], **pipes) as process:
        yield BuiltIn(process)


def assert_same(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-5)


def at_random(env, _observation, rng):
    return rng.integers(env.action_space.n)


def balance(_env, observation, _rng):
    return int(observation @ [0.1, 0.3, 4, 1] > 0)


def drift(_env, observation, _rng):
    """Keeps the pole up while the cart leaves the track."""
    return int(observation @ [0, 0.3, 4, 1] > 0.3)


def swing(_env, observation, rng):
    """Goes past the limits of both torque and speed."""
    return np.float32([np.sign(observation[2]) + 2 * rng.standard_normal()])


def upwards(_env, _observation, _rng):
    return 3


@pytest.mark.parametrize("seed", [0, 2**40 + 5])
@pytest.mark.parametrize(
    ("env_id", "arguments", "policy", "ending"),
    [
        ("CartPole-v1", {}, at_random, "terminated"),
        ("CartPole-v1", {}, drift, "terminated"),
        ("CartPole-v1", {}, balance, "truncated"),
        ("CartPole-v1", {"max_episode_steps": 12}, at_random, "truncated"),
        ("Pendulum-v1", {}, swing, "truncated"),
        ("Pendulum-v1", {"g": 3.7}, swing, "truncated"),
        ("FrozenLake-v1", {}, at_random, "terminated"),
        ("FrozenLake-v1", {}, upwards, "truncated"),
        ("FrozenLake-v1", {"is_slippery": False}, at_random, "terminated"),
        ("FrozenLake-v1", {"success_rate": 0.7}, at_random, "terminated"),
        ("FrozenLake-v1", {"map_name": "8x8"}, at_random, "terminated"),
        ("FrozenLake-v1", {"desc": ["SF", "HG"], "is_slippery": False}, at_random, "terminated"),
        ("FrozenLake-v1", {"desc": ["SFFS", "FHFG", "SFFF"]}, at_random, "terminated"),
        ("FrozenLake8x8-v1", {}, upwards, "truncated"),
    ],
)
def test_steps_as_gymnasium_does(env_id, arguments, policy, ending, seed):
    theirs = gym.make(env_id, **arguments)
    rng = np.random.default_rng(0)
    endings = set()
    with built_in(env_id, seed, arguments) as ours:
        observation, _ = theirs.reset(seed=seed)
        assert_same(ours.reset(), observation)
        for _ in range(2000):
            action = policy(theirs, observation, rng)
            observation, reward, terminated, truncated, _ = theirs.step(action)
            step = ours.step(action)
            assert_same(step[0], observation)
            assert_same(step[1:], [reward, terminated, truncated])
            if env_id == "CartPole-v1":
                # A balanced pole would magnify a difference in the last bit without limit.
                theirs.unwrapped.state = np.array(step[0])
            if terminated or truncated:
                endings.add("terminated" if terminated else "truncated")
                observation, _ = theirs.reset()
                assert_same(ours.reset(), observation)
    assert ending in endings


def test_recall_pays_for_a_side_that_is_hidden_when_it_is_chosen():
    frames, rewards = set(), []
    with built_in("Recall-v0", 0, {"size": 16, "delay": 2}) as env:
        for _ in range(100):
            red = np.reshape(env.reset(), (16, 16, 3))[..., 0]
            rewards.append(1 if red[:, 8:].sum() > red[:, :8].sum() else -1)
            steps = [env.step(1) for _ in range(3)]
            outcomes = [step[1:] for step in steps]
            assert outcomes == [[0, False, False], [0, False, False], [rewards[-1], True, False]]
            frames.add((*steps[0][0], *steps[1][0]))
    assert len(frames) == 1
    assert 30 < rewards.count(1) < 70
