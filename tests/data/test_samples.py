"""Real files, against the figures that RLlib's, Minari's and h5py's own readers gave."""

import json
import shutil

import numpy as np
import pytest
from program import refusal, result, run
from samples import SAMPLES, TRUTH, needs_samples
from tree import flatten

import reverie

pytestmark = needs_samples

TOOLS = SAMPLES / "other-tools"
LARGE = SAMPLES / "rllib-parquet-rows/pendulum-v1_large"


@pytest.mark.parametrize("name", TRUTH or ["none"])
def test_every_figure_is_reproduced(name):
    truth, found = TRUTH[name], result("data", "inspect", SAMPLES / name)
    ours = {
        "steps": found["steps"],
        "episodes": found["episodes"],
        "mean_return": found["mean_return"],
        "terminal_flags": found["terminations"],
        "truncation_flags": found["truncations"],
        "first_obs": found["first_step"]["observation"],
        "first_action": found["first_step"]["action"],
        "first_reward": found["first_step"]["reward"],
        "sum_actions": found["sum_actions"],
        "sum_obs": found["sum_observations"],
        "sum_rewards": found["mean_return"] * found["episodes"],
        "action_min": found["action_range"][0],
        "action_max": found["action_range"][1],
    }
    assert ours.keys() == truth.keys()
    for key, value in ours.items():
        np.testing.assert_allclose(np.ravel(value), np.ravel(truth[key]), 1e-10, err_msg=key)


def test_every_packed_cell_is_reproduced(tmp_path):
    lines = (SAMPLES / "rllib-packed-cells/cells.jsonl").read_text().splitlines()
    assert len(lines) == 11
    for cell in map(json.loads, lines):
        step = tmp_path / "step.json"
        step.write_text(json.dumps({"obs": cell["packed"], "actions": 0}))
        found = result("data", "inspect", step)
        assert found["sum_observations"] == cell["sum"], cell["name"]
        assert found["first_step"]["observation"][:8] == cell["first_values_c_order"]
        dtype = np.dtype(cell["dtype"]).name
        assert f"{cell['shape']} {dtype}" in run("data", "inspect", step).stdout


def warnings(name, *settings):
    return result("data", "inspect", SAMPLES / name, "--env", "Pendulum-v1", *settings)["warnings"]


def test_rllibs_example_data_is_found_not_to_fit():
    observations, actions = warnings(LARGE)
    assert "data.obs_scale and data.obs_offset" in observations
    assert "data.action_units=env" in actions
    assert warnings(LARGE, "--preset", "pendulum-bc") == []


def test_training_on_it_is_refused_unless_it_is_mapped(tmp_path):
    words = ("train", "Pendulum-v1", "--data", LARGE, "stop.updates=1")
    assert "data.obs_scale" in refusal(*words, "--preset", "clone", "--out", tmp_path / "a")
    assert "warning" not in run(*words, "--preset", "pendulum-bc", "--out", tmp_path / "b").stderr


def test_its_time_limits_and_its_resets_are_told_apart():
    settings = {"data.action_units": "env", "max_episode_steps": 200}
    episodes = reverie.DataSet(LARGE, settings)
    assert [(e.terminated, e.truncated) for e in episodes] == [(False, True)] * 30
    assert sum(not episode.has_final_observation for episode in episodes) == 20


def assert_true_figures(path, name, *settings):
    truth = json.loads((TOOLS / "truth.json").read_text())[name]
    found = result("data", "inspect", path, *settings)
    if found["mean_return"] is not None:
        found["sum_rewards"] = found["mean_return"] * found["episodes"]
    for key in ("episodes", "steps", "sum_actions", "sum_rewards"):
        assert found.get(key) == pytest.approx(truth.get(key), abs=1e-6), key
    return truth


@pytest.mark.parametrize(
    "name",
    [
        "d3rlpy-2/pendulum.h5",
        "dreamer-npz",
        "imitation-arrow",
        "imitation-npz/pendulum.npz",
        "lerobot-v3",
        "robomimic/pendulum.hdf5",
        "stable-baselines-npz/expert_pendulum.npz",
    ],
)
def test_other_tools_own_files(name):
    truth = assert_true_figures(TOOLS / name, name)
    episode = reverie.DataSet(TOOLS / name)[0]
    shapes = sorted(list(part.shape[1:]) for part in flatten(episode.observations))
    assert shapes == sorted(truth["observation_shapes"].values())
    assert list(episode.actions.shape[1:]) == truth["action_shape"]
    found = result("data", "inspect", TOOLS / name, "--env", "Pendulum-v1")
    assert (found["terminations"], found["truncations"]) == (0, truth["episodes"])


def test_a_real_robots_data_of_which_one_video_is_there(tmp_path):
    assert "episode_000030.mp4 is missing" in refusal("data", "inspect", TOOLS / "lerobot-v2")
    assert_true_figures(TOOLS / "lerobot-v2", "lerobot-v2", "data.columns.obs=observation.state")
    others = shutil.ignore_patterns("episode_00003*")
    (episode,) = reverie.DataSet(
        shutil.copytree(TOOLS / "lerobot-v2", tmp_path / "a", ignore=others)
    )
    assert episode.observations["images"]["cam_high"].shape == (222, 480, 640, 3)


def test_a_zipped_zarr_store_is_sent_to_python():
    assert "reverie.DataSet" in refusal("data", "inspect", TOOLS / "diffusion-policy-zarr")


def test_the_door_demonstrations_outlast_their_task():
    words = ("data", "inspect", SAMPLES / "minari/D4RL/door/human-v2", "--env", "AdroitHandDoor-v1")
    found = result(*words)
    assert round(found["mean_return"]) == 803
    assert any("200 steps, within which the mean return is 174" in w for w in found["warnings"])


@pytest.mark.parametrize(
    ("name", "settings", "advice"),
    [
        ("rllib-parquet-rows/pendulum-v1_enormous", (), None),
        ("minari/pendulum/expert-hdf5-v0", (), None),
        ("d4rl-flat/pendulum_v1.1.0.h5", (), None),
        ("rllib-2.54-episodes/pendulum", (), None),
        (
            "rllib-samplebatch-json/pendulum_replay_first400.json",
            ("data.columns.terminateds=dones",),
            "units=env",
        ),
    ],
)
def test_action_units_are_told_apart(name, settings, advice):
    found = warnings(name, *settings)
    assert [advice in text for text in found] == ([True] if advice else []), found
