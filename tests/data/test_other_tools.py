"""The files of robomimic, `imitation`, Stable Baselines and Dreamer, and NumPy's own."""

import json
import zipfile

import h5py
import numpy as np
import pyarrow as pa
import pytest
from gymnasium import spaces
from program import refusal, result
from writers import at, random_episodes, write_minari

import reverie

VECTORS = spaces.Box(-1, 1, (3,)), spaces.Box(-2, 2, (1,))
EPISODES = random_episodes(*VECTORS)
TERMINATED = [episode.terminated for episode in EPISODES]


def joined(part):
    return np.concatenate([part(episode) for episode in EPISODES])


def assert_read(path, *, final=True, terminated=TERMINATED, key=None, settings=None):
    data = reverie.DataSet(path, settings)
    assert [episode.terminated for episode in data] == terminated
    for found, expected in zip(data, EPISODES, strict=True):
        seen = found.observations[key] if key else found.observations
        rows = slice(None if final else -1)
        assert (found.has_final_observation, found.truncated) == (final, not found.terminated)
        np.testing.assert_array_equal(seen[rows], expected.observations[rows])
        np.testing.assert_array_equal(found.actions, expected.actions)
        np.testing.assert_array_equal(found.rewards, expected.rewards)


def imitations_arrays():
    return {
        "obs": joined(lambda episode: episode.observations),
        "acts": joined(lambda episode: episode.actions),
        "rews": joined(lambda episode: episode.rewards),
        "terminal": TERMINATED,
        "indices": [5, 8],
    }


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_imitations_npz_whose_pickles_are_left_alone(tmp_path, save):
    traps = np.array([Trap(tmp_path / "sprung")] * 12)
    save(tmp_path / "a.npz", **imitations_arrays(), infos=traps)
    assert_read(tmp_path / "a.npz")
    save(tmp_path / "b.npz", **imitations_arrays() | {"acts": traps})
    assert "column 'acts': it holds pickled" in refusal("data", "inspect", tmp_path / "b.npz")
    assert not (tmp_path / "sprung").exists()


def test_imitations_arrow(tmp_path):
    rows = [
        {"obs": e.observations.tolist(), "acts": e.actions.tolist(), "rews": e.rewards.tolist()}
        | {"infos": ["{}"] * len(e.rewards), "terminal": e.terminated}
        for e in EPISODES
    ]
    table = pa.Table.from_pylist(rows)
    with pa.ipc.new_stream(tmp_path / "data-00000-of-00001.arrow", table.schema) as stream:
        stream.write_table(table, max_chunksize=2)
    state = {"_data_files": [{"filename": "data-00000-of-00001.arrow"}], "_split": None}
    for name, notes in ("state", state), ("dataset_info", {"citation": "", "features": {}}):
        (tmp_path / f"{name}.json").write_text(json.dumps(notes, indent=2))
    assert_read(tmp_path)


def test_stable_baselines_and_what_its_dones_mean(tmp_path):
    np.savez(
        file := tmp_path / "expert.npz",
        obs=joined(lambda episode: episode.observations[:-1]),
        actions=joined(lambda episode: episode.actions),
        rewards=joined(lambda episode: episode.rewards),
        episode_starts=np.isin(range(12), [0, 5, 8]),
        episode_returns=[episode.rewards.sum() for episode in EPISODES],
    )
    for settings, terminated in (
        ({}, [True] * 3),
        ({"max_episode_steps": 5}, [False, True, True]),
        ({"max_episode_steps": 5, "data.columns.terminateds": "dones"}, [True] * 3),
        ({"data.columns.truncateds": "dones"}, [False] * 3),
    ):
        assert_read(file, final=False, terminated=terminated, settings=settings)


def write_dreamers(path, episode, actions, flags):
    rows = np.arange(len(actions) + 1)
    ends = (rows == rows[-1]) & episode.terminated
    all_flags = {"is_first": rows == 0, "is_terminal": ends, "discount": 1.0 - ends}
    np.savez_compressed(
        path,
        state=episode.observations,
        action=np.concatenate([0 * actions[:1], actions]),
        reward=np.append(0, episode.rewards),
        logprob=np.zeros(len(rows)),
        **{name: all_flags[name] for name in flags},
    )


@pytest.mark.parametrize("flags", [("discount",), ("is_first", "is_terminal", "discount")])
def test_dreamers_actions_lead_to_their_rows(tmp_path, flags):
    for i, episode in enumerate(EPISODES):
        write_dreamers(tmp_path / f"{i}.npz", episode, episode.actions / 2, flags)
    data = reverie.DataSet(tmp_path, env="Pendulum-v1")
    assert [episode.terminated for episode in data] == TERMINATED
    for found, expected in zip(data, EPISODES, strict=True):
        np.testing.assert_array_equal(found.observations, expected.observations)
        np.testing.assert_allclose(found.actions, expected.actions, atol=1e-6)
        np.testing.assert_array_equal(found.rewards, expected.rewards)


def test_dreamers_one_hot_actions_are_classes(tmp_path):
    classes = [2, 0, 1, 1, 2]
    write_dreamers(tmp_path / "a.npz", EPISODES[0], np.eye(3, dtype="f")[classes], ["discount"])
    assert reverie.DataSet(tmp_path)[0].actions.tolist() == classes


@pytest.mark.parametrize(
    "changes",
    [{"is_first": [1, 1, 0]}, {"stepid": [1] * 3}, {"action": [0.5] * 3}, {"discount": [1, 0, 1]}],
)
def test_other_files_with_dreamers_names_are_not_shifted(tmp_path, changes):
    columns = {
        "state": [1.5] * 3,
        "action": [0, 0.2, 0.3],
        "reward": [0, 1, 2],
        "discount": [1] * 3,
    }
    np.savez(tmp_path / "a.npz", **columns | changes)
    assert "is not one episode that starts with a reset" in refusal("data", "inspect", tmp_path)
    settings = ("data.columns.actions=action", "data.columns.is_first=null")
    assert result("data", "inspect", tmp_path, *settings)["steps"] == 3
    np.savez(tmp_path / "a.npz", **columns, next_state=[1.5] * 3)
    assert result("data", "inspect", tmp_path)["steps"] == 3


def test_an_npz_with_one_more_observation_is_one_episode(tmp_path):
    for i, episode in enumerate(EPISODES):
        columns = {"obs": episode.observations, "action": episode.actions, "rew": episode.rewards}
        last = np.arange(len(episode.rewards)) == len(episode.rewards) - 1
        np.savez(tmp_path / f"{i}.npz", **columns, done=last, term=last & episode.terminated)
    assert_read(tmp_path)
    np.savez(tmp_path / "2.npz", **columns, done=[0, 1, 0, 1])
    assert "row 1, column 'done': an episode ends here" in refusal("data", "inspect", tmp_path)


def test_one_wrong_bit_in_an_npz_is_noticed(tmp_path):
    np.savez(file := tmp_path / "a.npz", **imitations_arrays())
    contents = bytearray(file.read_bytes())
    contents[contents.index(EPISODES[1].observations.tobytes())] ^= 1
    file.write_bytes(contents)
    assert "column 'obs': it is damaged" in refusal("data", "inspect", file)


@pytest.mark.parametrize("order", "CF")
def test_an_npz_is_a_table_too_and_is_read_in_blocks(tmp_path, order):
    rng = np.random.default_rng(0)
    arm = np.asarray(rng.normal(size=(3000, 200)), ">f4", order=order)
    actions = rng.integers(0, 3, 3000, np.int8)
    columns = {"obs/arm": arm, "obs/grip": arm[:, 0], "action": actions, "note": ["a"] * 3000}
    np.savez_compressed(tmp_path / "a.npz", **columns, terminated=np.arange(3000) % 1500 == 1499)
    data = reverie.DataSet(tmp_path)
    assert len(data) == 2
    np.testing.assert_array_equal(np.concatenate([e.observations["arm"][:-1] for e in data]), arm)
    np.testing.assert_array_equal(np.concatenate([e.actions for e in data]), actions)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"indices": [8, 5]}, "'indices' do not fit"),
        ({"indices": [5, 5]}, "episode 1, row 0, column 'obs'"),
        ({"rews": np.zeros(13)}, "column 'rews': ragged: it has 13 rows, not 12"),
        ({"rews": np.zeros(11)}, "column 'rews': ragged"),
        ({"rews": np.full(12, np.nan)}, "episode 0, row 0, column 'rews': it holds NaN"),
        ({"obs": np.array(["a.png"] * 15)}, "only plain numbers"),
        ({"acts": 1.0}, "not a list of steps"),
    ],
)
def test_faults_of_an_npz_are_named(tmp_path, changes, cause):
    np.savez(tmp_path / "a.npz", **imitations_arrays() | changes)
    assert cause in refusal("data", "inspect", tmp_path)


def test_an_array_that_is_shorter_than_its_header_says(tmp_path):
    np.savez(tmp_path / "a.npz", **imitations_arrays())
    with (
        zipfile.ZipFile(tmp_path / "a.npz") as whole,
        zipfile.ZipFile(tmp_path / "b.npz", "w") as cut,
    ):
        for name in whole.namelist():
            cut.writestr(name, whole.read(name)[: -8 if name == "obs.npy" else None])
    assert "column 'obs': it is truncated" in refusal("data", "inspect", tmp_path / "b.npz")


def write_robomimic(path, next_obs=True):
    with h5py.File(path, "w") as file:
        for i, episode in zip((1, 2, 10), EPISODES, strict=True):
            demo = file.create_group(f"data/demo_{i}")
            demo["obs/flat"] = at(episode.observations, slice(-1))
            if next_obs:
                demo["next_obs/flat"] = at(episode.observations, slice(1, None))
            demo["actions"], demo["rewards"] = episode.actions, episode.rewards
            # The task stands solved for the last steps.
            demo["dones"] = (np.arange(len(episode.rewards)) > 1) * int(episode.terminated)
        file["data"].attrs["env_args"] = json.dumps({"env_name": "Lift"})
        file["mask/train"] = [b"demo_1"]
    return path


@pytest.mark.parametrize("next_obs", [True, False])
def test_robomimic(tmp_path, next_obs):
    assert_read(write_robomimic(tmp_path / "a.hdf5", next_obs), final=next_obs, key="flat")


def test_robomimics_raw_recordings_are_refused_with_the_remedy(tmp_path):
    with h5py.File(write_robomimic(tmp_path / "a.hdf5"), "a") as file:
        file.move("data/demo_2/obs/flat", "data/demo_2/states")
        del file["data/demo_2/obs"]
    assert "demo_2: it has no observations" in refusal("data", "inspect", tmp_path)


def test_the_data_is_compared_with_the_environment(tmp_path):
    words = ("data", "inspect", write_robomimic(tmp_path / "a.hdf5"), "--env", "Pendulum-v1")
    assert result(*words)["warnings"] == ["The data was recorded in Lift, not in Pendulum-v1."]
    found = result(*words, "max_episode_steps=3")
    within = np.mean([episode.rewards[:3].sum() for episode in EPISODES])
    assert found["length_range"] == [3, 5]
    assert found["warnings"][1].startswith(
        "2 of the 3 episodes are longer than the time limit of 3"
    )
    assert f"mean return is {within:.4g}." in found["warnings"][1]


@pytest.mark.parametrize("storage", ["hdf5", "arrow"])
def test_resizing_changes_a_declared_space_too(tmp_path, storage):
    pictures = spaces.Box(0, 255, (32, 40, 3), np.uint8), VECTORS[1]
    episodes = random_episodes(*pictures)
    folder = write_minari(tmp_path / "set", episodes, pictures, storage, jpeg_encoding=False)
    result("data", "convert", folder, tmp_path / "small", "data.image_size=[16,20]")
    expected = episodes[0].observations.reshape(6, 16, 2, 20, 2, 3).mean((2, 4))
    np.testing.assert_allclose(
        reverie.DataSet(tmp_path / "small")[0].observations, expected, atol=0.5
    )


def test_resizing_takes_the_parts_that_are_read_as_images():
    rng = np.random.default_rng(0)
    first, depth, codes = rng.random((2, 3, 8, 8)), rng.random((2, 16, 16)), rng.random((2, 2, 5))
    episode = reverie.Episode({"first": first, "depth": depth, "codes": codes}, [0])
    seen = reverie.DataSet(episode, {"data.image_size": 4})[0].observations
    np.testing.assert_allclose(seen["first"], first.reshape(2, 3, 4, 2, 4, 2).mean((3, 5)), 1e-6)
    np.testing.assert_allclose(seen["depth"], depth.reshape(2, 4, 4, 4, 4).mean((2, 4)), 1e-6)
    np.testing.assert_array_equal(seen["codes"], codes)


def test_resizing_needs_images(tmp_path):
    words = ("data", "inspect", write_robomimic(tmp_path / "a.hdf5"), "data.image_size=8")
    assert "data.image_size is for images" in refusal(*words)


def test_zarr_is_sent_to_python(tmp_path):
    (tmp_path / "a.zarr").mkdir()
    (tmp_path / "a.zarr/.zgroup").write_text("{}")
    assert "reverie.DataSet" in refusal("data", "inspect", tmp_path)
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as archive:
        for name in (".zattrs", ".zgroup", "data/.zgroup", "data/action/.zarray"):
            archive.writestr(name, "{}")
    assert "reverie.DataSet" in refusal("data", "inspect", tmp_path / "b.zip")
