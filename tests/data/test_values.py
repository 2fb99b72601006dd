"""Numbers, columns and units mean what their owner meant, or the cause is named."""

import json

import gymnasium as gym
import h5py
import minari
import numpy as np
import pandas as pd
import pytest
from program import refusal, result, run
from writers import write_flat, write_lines, write_rows

import reverie


def observed(path, text=None, **settings):
    if text is not None:
        path.write_text(text)
    return reverie.DataSet(path, settings)[0].observations


@pytest.mark.parametrize(
    "value",
    [
        [True, False],
        np.array([True, False]),
        (1.5, -2),
        [np.float32(0.5), np.int64(2), np.True_],
        np.arange(60.0).reshape(2, 3, 10) / 4,
        np.array([1e-9, 1e9]),
        10**20,
        [np.array([0.5, 1], np.float32), np.array([2.0, 3.0])],
    ],
    ids=str,
)
@pytest.mark.parametrize("form", [str, repr])
def test_a_cell_is_read_as_python_prints_it(tmp_path, value, form):
    table = pd.DataFrame({"obs": [form(value)], "action": [1]})
    table.to_csv(tmp_path / "a.csv")
    table.to_parquet(tmp_path / "a.parquet")
    for name in ("a.csv", "a.parquet"):
        np.testing.assert_array_equal(observed(tmp_path / name)[0], np.array(value, float))


def test_a_printed_dict_is_a_dict(tmp_path):
    pd.DataFrame({"obs": [{"arm": np.ones(2), "tip": 0.5}], "action": [1]}).to_csv(tmp_path / "a")
    found = observed(tmp_path / "a")
    assert (found["arm"][0].tolist(), found["tip"][0]) == ([1, 1], 0.5)


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        (str(np.zeros(2000)), "NumPy has left values out"),
        ("1,0.5", "decimal mark"),
        ("[0,5 1,5]", "not a number"),
        ("(1.5)", "not a number"),
        ("12%", "not a number"),
        ("1.5.2026", "decimal mark|not a number"),
        ("#DIV/0!", "not a number"),
    ],
)
def test_what_only_resembles_a_number_is_refused(tmp_path, cell, cause):
    with pytest.raises(reverie.BadInput, match=f"row 2, column 'obs'.*({cause})"):
        observed(tmp_path / "a.csv", f'obs,action\n"{cell}",1\n')


def test_one_late_number_decides_the_mark_of_a_whole_file(tmp_path):
    path, rows = tmp_path / "a.csv", "obs;action;note\n" + "1.200;1;0.5\n" * 60_000
    assert set(observed(path, rows + "0,5;1;\n")) == {1200, 0.5}
    assert set(observed(path, rows + "0.5;1;\n")) == {1.2, 0.5}
    with pytest.raises(reverie.BadInput, match=r"row 60003.*decimal mark is ','"):
        observed(path, rows + "0,5;1;\n0.5;1;\n")
    with pytest.raises(reverie.BadInput, match=r"'1\.200'.*data\.decimal"):
        observed(path, rows)
    assert set(observed(path, **{"data.decimal": "comma"})) == {1200}


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
def test_any_character_lasts_through_utf16(tmp_path, encoding):
    name, mark = "\U0001d703", "\ufeff" * (encoding != "utf-16")
    text = f"{mark}{name}\taction\tnote\n" + f"0.5\t1\t{name * 3}a\n" * 20_000
    (tmp_path / "a.csv").write_text(text, encoding)
    assert observed(tmp_path / "a.csv", **{"data.columns.obs": name}).sum() == 0.5 * 20_001


@pytest.mark.parametrize(
    "names",
    [
        "obs,obs.1",
        "obs_0,obs_1 (m)",
        "obs_0,obs_speed",
        "obs_0,osb_1",
        "obs0,observation1",
        "obs_0,obs_distance",
        "state,obs_x",
    ],
)
def test_a_column_that_nearly_matches_is_not_dropped(tmp_path, names):
    text, odd = f"{names},action\n0.5,1.5,1\n", names.split(",")[1]
    with pytest.raises(reverie.BadInput) as error:
        observed(tmp_path / "a.csv", text)
    assert f"'{odd}' may belong" in str(error.value)
    chosen = {"data.columns.obs": names.split(",")}
    assert observed(tmp_path / "a.csv", **chosen)[0].tolist() == [0.5, 1.5]


@pytest.mark.parametrize("shape", [(3, 100), (7, 7, 3)])
def test_a_matrix_or_a_small_grid_can_be_joined_with_other_columns(tmp_path, shape):
    grid = np.arange(np.prod(shape)).reshape(shape)
    row = json.dumps({"speed": -1, "grid": grid.tolist(), "actions": 0})
    joined = observed(tmp_path / "a.jsonl", row, **{"data.columns.obs": ["speed", "grid"]})
    assert joined[0].tolist() == [-1, *range(grid.size)]


def test_other_columns_are_listed(tmp_path):
    (tmp_path / "a.csv").write_text("obs,action,action_logp,speed\n0.5,1,0,2\n")
    assert result("data", "inspect", tmp_path)["unused_columns"] == ["action_logp", "speed"]
    done = run("train", "--data", "a.csv", "algorithm=bc", "stop.updates=0", cwd=tmp_path)
    assert "not used: action_logp, speed" in done.stderr


def write_group(path, rows):
    with h5py.File(path, "w") as file:
        file["obs/x"], file["obs/gear"], file["action"] = [0.5], ["low"], [1]
    return path


@pytest.mark.parametrize("write", [write_lines, write_rows, write_group])
def test_text_in_a_dict_is_left_out_only_when_asked(tmp_path, write):
    path = write(tmp_path / "a", [{"obs": {"x": 0.5, "gear": "low"}, "action": 1}])
    assert "obs_keys.gear=ignore" in refusal("data", "inspect", path)
    assert list(observed(path, obs_keys={"gear": "ignore"})) == ["x"]


def test_every_file_in_a_folder_is_read_or_named(tmp_path):
    (tmp_path / "_more").mkdir()
    for name in ("a.csv", "b.txt", "_more/c.csv.bak"):
        (tmp_path / name).write_text("obs,action\n0.5,1\n")
    (tmp_path / "README.txt").write_text("Recorded on Tuesday.")
    assert result("data", "inspect", tmp_path)["steps"] == 3
    np.save(tmp_path / "d.npy", np.zeros(3))
    assert "d.npy" in refusal("data", "inspect", tmp_path)


def test_a_missing_filter_is_named(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("observations", data=np.zeros((99, 3)), compression="lzf")
        file["actions"] = np.zeros(99)
    assert "'lzf'" in refusal("data", "inspect", tmp_path / "a.h5")


def test_a_cut_off_gzip_file_is_refused(tmp_path):
    pd.DataFrame({"obs": np.arange(9999), "action": 1}).to_csv(tmp_path / "a.csv.gz")
    (tmp_path / "a.csv.gz").write_bytes((tmp_path / "a.csv.gz").read_bytes()[:-4])
    assert "truncated" in refusal("data", "inspect", tmp_path / "a.csv.gz")


def test_an_oversized_step_is_refused_before_it_is_parsed(tmp_path):
    (tmp_path / "a").write_text('{"obs":[' + "1," * 9_000_000 + "malformed")
    assert "over the limit" in refusal("data", "inspect", tmp_path / "a")


def swings(path, torques, rllibs=False, scale=1, **more):
    rows = [
        {"obs": [np.cos(t) * scale, np.sin(t) * scale, 0.0], "actions": [float(torque)], **more}
        for t, torque in enumerate(torques)
    ]
    if rllibs:
        rows = [row | {"eps_id": 0, "new_obs": row["obs"]} for row in rows]
    return write_lines(path / "steps.jsonl", rows)


def torques(path, **settings):
    data = reverie.DataSet(path, settings, env="Pendulum-v1")
    return np.concatenate([episode.actions[:, 0] for episode in data]).tolist()


@pytest.mark.parametrize(
    ("stored", "options", "meant"),
    [
        ([0.5, -1.5], {}, [0.5, -1.5]),
        ([0.5, -1.5], {"rllibs": True}, [0.5, -1.5]),
        ([0.25, -0.5], {}, [0.25, -0.5]),
        ([0.25, -0.5], {"rllibs": True, "unroll_id": 0}, [0.5, -1]),
        ([0.25, -3], {"rllibs": True, "unroll_id": 0}, [0.5, -2]),
        ([0.25, -0.5], {"rllibs": True}, None),  # RLlib's names are not enough.
        ([0.25, -1.75], {"rllibs": True, "unroll_id": 0}, None),
        ([0.5, -1], {}, None),
        ([0.5, -3], {}, None),
    ],
)
def test_actions_get_their_units_or_are_refused(tmp_path, stored, options, meant):
    path = swings(tmp_path, stored, **options)
    if meant:
        assert torques(path) == meant
    else:
        with pytest.raises(reverie.BadInput, match=r"data\.action_units=env"):
            torques(path)
    for units, scale in ("env", 1), ("normalized", 2):
        expected = np.clip(np.multiply(stored, scale), -2, 2).tolist()
        assert torques(path, **{"data.action_units": units}) == expected


def test_actions_in_other_units_altogether_are_refused(tmp_path):
    with pytest.raises(reverie.BadInput, match="far outside"):
        torques(swings(tmp_path, [90, -45.5, 0]), **{"data.action_units": "env"})


def test_narrower_bounds_do_not_rescale_normalized_actions(tmp_path):
    with pytest.raises(reverie.BadInput, match="declared bounds or for action_bounds"):
        torques(
            swings(tmp_path, [0.25]), action_bounds=[-1, 1], **{"data.action_units": "normalized"}
        )


def test_observations_outside_the_space_need_their_scale(tmp_path):
    path = swings(tmp_path, [1.5] * 9, scale=4)
    words = ("train", "Pendulum-v1", "--data", path, "algorithm=bc", "stop.updates=0")
    for wrong in (), ("data.obs_scale=0.5",):
        assert "outside the environment's space" in refusal(*words, *wrong, cwd=tmp_path)
    assert not (tmp_path / "runs").exists()
    for scale in (0.25, 1):
        data = reverie.DataSet(path, {"data.obs_scale": scale}, env="Pendulum-v1")
        assert data[0].observations[0, 0] == 4 * scale


def test_standardised_observations_are_noticed_without_bounds(tmp_path):
    def make():
        env = gym.make("CartPole-v1")
        env.observation_space = gym.spaces.Box(-np.inf, np.inf, (4,))
        return env

    seen = np.random.default_rng(0).normal(size=(500, 4))
    path = write_flat(tmp_path / "a.h5", observations=seen, actions=np.zeros(500))
    assert len(reverie.DataSet(path, env=make)) == 1
    write_flat(path, observations=(seen - seen.mean(0)) / seen.std(0), actions=np.zeros(500))
    with pytest.raises(reverie.BadInput, match="standardised"):
        reverie.DataSet(path, env=make)


@pytest.mark.parametrize(
    ("actions", "words", "field"),
    [
        ([-1, 0, 1], (), {"classes": 3}),
        ([[0.0], [2.0]], (), {"classes": 3}),
        ([[100.0, 3.0], [400.0, 7.0]], (), {"low": [100, 3]}),
        ([-1, 0, 1], ("action_bounds=[-1,1]",), {"low": [-1]}),
        ([-300, 250], (), None),
    ],
)
def test_whole_actions_are_choices_or_are_refused(tmp_path, actions, words, field):
    path = write_lines(tmp_path / "a", [{"obs": 0.5, "action": action} for action in actions])
    words = ("describe", "--data", path, "algorithm=bc", *words)
    if field is None:
        assert "discrete or continuous" in refusal(*words)
    else:
        (found,) = result(*words)["spaces"]["action"].values()
        assert field.items() <= found.items()


def test_convert_does_not_write_guesses_down(tmp_path):
    words = ("data", "convert", swings(tmp_path, [0.5, -1]), tmp_path / "out")
    assert "max_episode_steps" in refusal(*words)  # That it is one episode would be a guess too.
    result(*words, "max_episode_steps=200")
    assert not minari.MinariDataset(tmp_path / "out/data").action_space.is_bounded()
    assert json.loads((tmp_path / "out/data/metadata.json").read_text())[
        "reverie_spaces_are_inferred"
    ]
    with pytest.raises(reverie.BadInput, match=r"data\.action_units=env"):
        torques(tmp_path / "out")
