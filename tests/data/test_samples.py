"""Published files, against the figures that RLlib's, Minari's and h5py's own readers gave."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from program import refusal, result, run
from samples import sample
from writers import write_rllibs_example

import reverie

FIGURES = yaml.safe_load(Path(__file__).with_name("published.yaml").read_text())


@pytest.mark.parametrize(
    ("is_promised", "outcome"), [(False, pytest.skip.Exception), (True, pytest.fail.Exception)]
)
def test_a_missing_sample_says_where_to_get_it(tmp_path, monkeypatch, is_promised, outcome):
    monkeypatch.setattr("samples.__file__", str(tmp_path / "checkout/tests/samples.py"))
    monkeypatch.setenv("REVERIE_SAMPLES", str(tmp_path / "shared/data") if is_promised else "")
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception)) as raised:
        sample("d4rl-flat/pendulum_v1.1.0.h5")
    assert raised.type is outcome
    raised.match(r"data/pendulum/pendulum_v1\.1\.0\.h5 from github\.com/AgileRL/AgileRL at \w{40}")
    assert f"to {tmp_path}/shared/data/d4rl-flat/pendulum_v1.1.0.h5" in str(raised.value)


def assert_figures(found, expected):
    for key, value in expected.items():
        if isinstance(value, dict):
            assert_figures(found[key], value)
        else:
            np.testing.assert_allclose(np.ravel(found[key]), np.ravel(value), 1e-10, err_msg=key)


@pytest.mark.parametrize("name", FIGURES)
def test_every_figure_is_reproduced(name):
    assert_figures(result("data", "inspect", sample(name)), FIGURES[name])


def warnings(path, *settings):
    return result("data", "inspect", path, "--env", "Pendulum-v1", *settings)["warnings"]


@pytest.fixture(scope="module", params=["generated", "published"])
def example(request, tmp_path_factory):
    if request.param == "generated":
        return write_rllibs_example(tmp_path_factory.mktemp("data") / "steps.parquet")
    return sample("rllib-parquet-rows/pendulum-v1_large")


def test_rllibs_example_data_is_found_not_to_fit(example):
    observations, actions = warnings(example)
    assert "data.obs_scale and data.obs_offset" in observations
    assert "data.action_units=env" in actions
    assert warnings(example, "--preset", "pendulum-bc") == []


def test_training_on_it_is_refused_unless_it_is_mapped(tmp_path, example):
    words = ("train", "Pendulum-v1", "--data", example, "stop.updates=1")
    assert "data.obs_scale" in refusal(*words, "--preset", "clone", "--out", tmp_path / "a")
    mapped = run(*words, "--preset", "pendulum-bc", "--out", tmp_path / "b")
    assert (mapped.returncode, "warning" in mapped.stderr) == (0, False), mapped.stderr


def test_its_time_limits_and_its_resets_are_told_apart(example):
    settings = {"data.action_units": "env", "max_episode_steps": 200}
    episodes = reverie.DataSet(example, settings)
    assert [(e.terminated, e.truncated) for e in episodes] == [(False, True)] * 30
    assert sum(not episode.has_final_observation for episode in episodes) == 20


@pytest.mark.parametrize(
    ("name", "episodes", "actions", "rewards"),
    [
        ("imitation-npz/pendulum.npz", 56, -1643.758894, -10606.429351),
        ("stable-baselines-npz/expert_pendulum.npz", 100, -2762.196389, -14987.280141),
    ],
)
def test_other_tools_own_files(name, episodes, actions, rewards):
    path = sample(f"other-tools/{name}")
    found = result("data", "inspect", path)
    assert (found["episodes"], found["steps"]) == (episodes, 200 * episodes)
    assert found["sum_actions"] == pytest.approx(actions, abs=1e-6)
    assert found["mean_return"] * episodes == pytest.approx(rewards, abs=1e-6)
    episode = reverie.DataSet(path)[0]
    assert (episode.observations.shape, episode.actions.shape) == ((201, 3), (200, 1))
    found = result("data", "inspect", path, "--env", "Pendulum-v1")
    assert (found["terminations"], found["truncations"]) == (0, episodes)


def test_a_real_robots_data_of_which_one_video_is_there(tmp_path):
    path = sample("other-tools/lerobot-v2")
    assert "episode_000030.mp4 is missing" in refusal("data", "inspect", path)
    found = result("data", "inspect", path, "data.columns.obs=observation.state")
    assert (found["episodes"], found["steps"], found["mean_return"]) == (3, 765, None)
    assert found["sum_actions"] == pytest.approx(6595.86629, abs=1e-6)
    others = shutil.ignore_patterns("episode_00003*")
    (episode,) = reverie.DataSet(shutil.copytree(path, tmp_path / "a", ignore=others))
    assert episode.observations["images"]["cam_high"].shape == (222, 480, 640, 3)


def test_the_door_demonstrations_outlast_their_task():
    path = sample("minari/D4RL/door/human-v2")
    found = result("data", "inspect", path, "--env", "AdroitHandDoor-v1")
    assert round(found["mean_return"]) == 803
    assert any("200 steps, within which the mean return is 174" in w for w in found["warnings"])


@pytest.mark.parametrize(
    ("name", "settings", "advice"),
    [
        ("rllib-parquet-rows/pendulum-v1_enormous", (), None),
        ("d4rl-flat/pendulum_v1.1.0.h5", (), None),
        (
            "rllib-samplebatch-json/pendulum_replay_first400.json",
            ("data.columns.terminateds=dones",),
            "units=env",
        ),
    ],
)
def test_action_units_are_told_apart(name, settings, advice):
    found = warnings(sample(name), *settings)
    assert [advice in text for text in found] == ([True] if advice else []), found
