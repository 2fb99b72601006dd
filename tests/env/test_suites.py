"""The benchmark suites' preprocessing, against the suites' own environments."""

from pathlib import Path

import ale_py
import crafter
import gymnasium as gym
import numpy as np
import pytest
from PIL import Image
from program import refusal, result

from reverie._worker.loading import make

pytestmark = pytest.mark.slow

gym.register_envs(ale_py)


def area_resize(frame):
    """Blows the frame up until 64 divides its sides, and averages blocks."""
    large = frame.repeat(32, 0).repeat(2, 1)
    return large.reshape(64, 105, 64, 5, 3).mean((1, 3))


def test_atari_repeats_pools_and_plays_whole_games():
    ours = make("ALE/Breakout-v5", {}, None, None)
    raw = gym.make("ALE/Breakout-v5", frameskip=1, repeat_action_probability=0.0)
    _, info = ours.reset(seed=1)
    raw.reset(seed=1)
    for _ in range(info["episode_frame_number"]):
        raw.step(0)

    rng, terminated = np.random.default_rng(0), False
    while not terminated:
        action = rng.integers(4)
        observation, reward, terminated, truncated, info = ours.step(action)
        frames = [raw.step(action) for _ in range(4)]
        assert reward == sum(frame[1] for frame in frames)
        assert (terminated, truncated) == (frames[-1][2], False)
        if not terminated and rng.random() < 0.1:
            expected = area_resize(np.maximum(frames[2][0], frames[3][0]))
            assert np.abs(observation - expected).max() <= 0.501
    assert info["lives"] == 0


def test_ataris_idle_frames_do_not_count_towards_a_limit():
    check = result("check-env", "ALE/Pong-v5", "max_episode_steps=10", "--steps", 50)
    assert check["scores"]["episode_len_mean"] == 10


def test_atari_starts_after_up_to_29_idle_frames():
    env = make("ALE/Pong-v5", {}, None, None)
    env.reset(seed=0)
    waits = {env.reset()[1]["episode_frame_number"] for _ in range(300)}
    assert waits == set(range(30))


def test_control_repeats_twice_and_ends_in_a_truncation(monkeypatch):
    monkeypatch.setenv("MUJOCO_GL", "off")  # And not for the programs that later tests start.
    monkeypatch.setenv("__EGL_VENDOR_LIBRARY_DIRS", "")
    ours = make("DMC/walker/stand", {}, None, None)
    from dm_control import suite  # Only now, since it picks its renderer at import.

    raw = suite.load("walker", "stand", task_kwargs={"random": 3})
    ours.reset(seed=3)
    raw.reset()
    for step in range(1, 501):
        action = ours.action_space.sample()
        observation, reward, terminated, truncated, _ = ours.step(action)
        first, second = raw.step(action), raw.step(action)
        parts = [second.observation[key] for key in ("orientations", "height", "velocity")]
        assert (observation == np.hstack(parts)).all()
        assert (reward, terminated, truncated) == (first.reward + second.reward, False, step == 500)


def test_the_kitchen_takes_its_tasks():
    tasks = "env_config.tasks_to_complete=[microwave]"
    check = result("check-env", "FrankaKitchen-v1", tasks, "--steps", 3)
    keys = {"observation", "achieved_goal/microwave", "desired_goal/microwave"}
    assert set(check["spaces"]["observation"]) == keys


def test_the_sparse_hammer_reports_success():
    check = result("check-env", "AdroitHandHammerSparse-v1", "--steps", 200)
    assert check["scores"]["success_rate"] == 0
    assert check["scores"]["episode_return_mean"] == pytest.approx(-20)

    probes = Path(__file__).parent / "probes.py"
    check = result("check-env", f"{probes}:Hammered", "max_episode_steps=5", "--steps", 40)
    assert check["scores"]["success_rate"] == 0.25
    assert check["scores"]["episode_return_mean"] == pytest.approx(5 * (0.25 * 10 - 0.75 * 0.1))


def test_the_atari_preset_has_the_papers_model():
    counts = result("describe", "--preset", "atari-100k")["parameters"]
    assert counts == {"world_model": 15687811, "actor": 1053702, "critic": 1181439}


def test_the_2025_atari_preset_resizes_as_pillow_does():
    arguments = result("config", "--preset", "atari-2025")["env_config"]["value"]
    ours = make("ALE/MsPacman-v5", arguments, None, None)
    observation, _ = ours.reset(seed=0)
    frame = Image.fromarray(ours.unwrapped.ale.getScreenGrayscale().astype(np.float32))
    expected = np.array(frame.resize((96, 96), Image.Resampling.BILINEAR))
    assert np.abs(observation[..., 0] - expected).max() <= 0.501
    assert ours.action_space.n == 18
    assert "1 to 1024" in refusal("check-env", "ALE/Pong-v5", "env_config.side=0")


def test_crafter_is_played_to_a_death():
    ours, raw = make("CrafterReward-v1", {}, None, None), crafter.Env(seed=4)
    assert (ours.reset(seed=4)[0] == raw.reset()).all()
    terminated = False
    while not terminated:
        _, _, terminated, truncated, info = ours.step(0)
        assert not truncated
    assert ours.env._player.health == 0
    assert len(info) == 22


def test_the_crafter_preset_has_the_authors_model():
    assert sum(result("describe", "--preset", "crafter-2025")["parameters"].values()) == 165965075
