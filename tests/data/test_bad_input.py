"""A fault gives exit status 2 and one line that names the file, the column and the row."""

import base64
import os
import pickle
import struct
import zipfile

import h5py
import lz4.frame
import numpy as np
import pytest
from gymnasium import spaces
from program import refusal, result
from writers import (
    pack,
    random_episodes,
    write_flat,
    write_lines,
    write_minari,
    write_rows,
)

GOOD = {"obs": [0.5, 0.5, 1.0], "actions": [0.5], "rewards": 1.0, "dones": False}


def fault(path, *words):
    message = refusal("data", "inspect", path, *words)
    assert str(path) in message
    return message


def write_csv(path, rows):
    lines = [list(rows[0]), *([f'"{value}"' for value in row.values()] for row in rows)]
    path.write_text("".join(",".join(line) + "\n" for line in lines).replace("nan]", "NaN]"))
    return path


@pytest.mark.parametrize(
    ("write", "place"), [(write_rows, "row 2"), (write_lines, "line 3"), (write_csv, "row 4")]
)
@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        ("obs", [0.5, 0.5, float("nan")], "NaN"),
        ("obs", [0.5, 0.5], "ragged"),
        ("rewards", float("inf"), "infinity"),
        ("rewards", None, ""),
    ],
)
def test_a_bad_cell_is_named(tmp_path, write, place, column, value, cause):
    message = fault(write(tmp_path / "data", [GOOD, GOOD, GOOD | {column: value}, GOOD]))
    assert f"{place}, column '{column}'" in message
    assert cause in message


def test_rows_are_counted_through_a_long_file(tmp_path):
    observations = np.zeros((200_000, 3))
    observations[170_001, 2] = np.nan
    path = write_flat(tmp_path / "flat.h5", observations=observations, actions=np.zeros(200_000))
    assert "row 170001, column 'observations'" in fault(path)
    rows = [{"obs": row, "actions": 0} for row in observations.tolist()]
    assert "row 170001, column 'obs'" in fault(
        write_rows(tmp_path / "a", rows, row_group_size=90_000)
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("obs,action\n", "no rows"),
        ("obs,reward\n1,2\n", "no column 'actions'"),
        ("obs,Obs,action\n1,2,3\n", "two columns"),
        ("obs,action\n1,2\n1,2,3\n", "row 3: ragged"),
        ("obs,action\n1,2\n1", "row 3: ragged"),
        ('obs,action,note\n1,2,"\n3,4,"\n', "row 2: a quote is never closed"),
        ('[{"obs": 1, "actions": 1}]', "one JSON list"),
        ('obs,action\n"1,500",2\n', "thousands"),
        ("obs,action,done\n1,2,0.5\n", "row 2, column 'done'"),
        ('obs,action\n1,"2\n', "never closed"),
        ('{"obs": 1, "actions": 1}\n{"obs": 1, "act', "line 2: the JSON is malformed or truncated"),
        ('{"obs": 1, "actions": 1}\n{"obs": 1}', "line 2, column 'actions': it is missing"),
        (
            '{"type": "SampleBatch", "obs": [1, 2], "actions": [1]}',
            "line 1, row 1, column 'actions'",
        ),
        ('{"obs": ' + "[" * 100_000, "nests more than 32"),
        ("\x80\x05\0\0", "not Parquet"),
    ],
    ids=lambda text: text[:30].replace("\0", ""),
)
def test_bad_text_is_refused(tmp_path, text, cause):
    (tmp_path / "data.csv").write_text(text)
    assert cause in fault(tmp_path / "data.csv")


def test_cut_off_files_are_refused(tmp_path):
    paths = [
        write_rows(tmp_path / "a.parquet", [GOOD] * 50),
        write_flat(tmp_path / "a.h5", observations=np.ones((500, 3)), actions=np.ones(500)),
        tmp_path / "a.zip",
    ]
    with zipfile.ZipFile(paths[2], "w") as archive:
        archive.write(write_lines(tmp_path / "a.json", [GOOD] * 50))
    for path in paths:
        os.truncate(path, path.stat().st_size // 2)
        assert "truncated" in fault(path)


def test_a_minari_data_set_must_be_whole(tmp_path):
    both = spaces.Box(0, 1, (2,)), spaces.Discrete(2)
    path = write_minari(tmp_path / "set", random_episodes(*both), both, "hdf5")
    assert "is for tables" in fault(path, "data.columns.obs=x")
    parts = write_minari(tmp_path / "parts", random_episodes(*both), both, "parquet")
    assert "one part of a Minari" in fault(parts / "data/0/part-0.parquet")
    with h5py.File(path / "data/main_data.hdf5", "a") as file:
        file["episode_1/actions"][2] = 7
    assert "episode_1, row 2, column 'actions': it is 7" in fault(path)
    with h5py.File(path / "data/main_data.hdf5", "a") as file:
        del file["episode_1"]
    assert "counts 3 episodes, but there are 2" in fault(path)


def test_data_must_fit_the_environment(tmp_path):
    path = write_rows(tmp_path / "a.parquet", [{"obs": [0.0] * 4, "actions": a} for a in (0, 2)])
    assert "row 0, column 'obs': it has shape [4]" in fault(path, "--env", "Pendulum-v1")
    assert "row 1, column 'actions': it is 2" in fault(path, "--env", "CartPole-v1")
    assert "data.obs_scale has 2 numbers" in fault(path, "data.obs_scale=[1,2]")
    words = ("train", "CartPole-v1", "--data", path, "algorithm=bc", "--out", tmp_path / "run")
    assert "row 1, column 'actions'" in refusal(*words)
    assert not (tmp_path / "run").exists()


def test_files_must_agree_with_each_other(tmp_path):
    write_rows(tmp_path / "a.parquet", [GOOD])
    write_rows(tmp_path / "b.parquet", [GOOD | {"obs": [1.0]}])
    assert "b.parquet: row 0, column 'obs': ragged" in fault(tmp_path)
    write_rows(
        tmp_path / "b.parquet", [GOOD | {"new_obs": GOOD["obs"], "eps_id": 1, "unroll_id": 0}]
    )
    assert "different units" in fault(tmp_path)


def test_whole_numbers_in_two_units_mix_only_if_they_are_discrete(tmp_path):
    def write(row):
        write_rows(tmp_path / "a.parquet", [row])
        write_rows(
            tmp_path / "b.parquet", [row | {"new_obs": row["obs"], "eps_id": 1, "unroll_id": 0}]
        )

    write(GOOD | {"actions": [1.0]})  # A torque of 1 in the first file, and of 2 in RLlib's.
    assert "different units" in fault(tmp_path, "--env", "Pendulum-v1")
    assert "b.parquet: this file and those before it" in fault(tmp_path)
    (tmp_path / "a.parquet").rename(tmp_path / "c.parquet")
    assert "c.parquet: this file and those before it" in fault(tmp_path)
    (tmp_path / "c.parquet").unlink()
    write(GOOD | {"actions": 1})
    assert "different units" in fault(tmp_path, "action_bounds=[-2,2]")
    assert result("data", "inspect", tmp_path)["sum_actions"] == 2


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_a_pickle_is_never_executed(tmp_path):
    trap = Touch(tmp_path / "executed")
    for value in (trap, np.array([trap]), [1.0], np.array(["text"]), np.zeros(2, "f4,f4")):
        path = write_rows(tmp_path / "a.parquet", [{"obs": pack(value), "actions": 0}])
        assert "row 0, column 'obs'" in fault(path)
    assert not trap.path.exists()


def test_declared_sizes_are_refused_before_they_are_allocated(tmp_path):
    honest = pickle.dumps(np.zeros(70_000, np.uint8), 5)
    lying = honest.replace(b"J" + struct.pack("<i", 70_000), b"J\xff\xff\xff\x7f")
    cell = base64.b64encode(lz4.frame.compress(lying)).decode()
    assert "over the limit" in fault(write_rows(tmp_path / "a", [{"obs": cell, "actions": 0}]))
    header = lz4.frame.LZ4FrameCompressor().begin(source_size=2**40)
    cell = base64.b64encode(header).decode()
    assert "over the limit" in fault(write_rows(tmp_path / "a", [{"obs": cell, "actions": 0}]))
    assert "truncated" in fault(write_rows(tmp_path / "a", [{"item": b"\xdd\xff\xff\xff\xff"}]))
    assert "nests" in fault(write_rows(tmp_path / "a", [{"item": b"\x91" * 100_000}]))
    for shape, cause in ((10**12, 3), "not all were written"), ((2, 10**11), "over the limit"):
        with h5py.File(tmp_path / "a", "w") as file:
            file.create_dataset("observations", shape, "f4", chunks=(1, 3))
            file.create_dataset("actions", shape[:1], "f4", chunks=(1,))
        assert cause in fault(tmp_path / "a")


def test_hdf5_links_do_not_lead_to_other_files(tmp_path):
    other = write_flat(tmp_path / "other.h5", secret=np.ones(3))
    link = h5py.ExternalLink(str(other), "secret")
    assert "link" in fault(write_flat(tmp_path / "a.h5", observations=link, actions=np.ones(3)))


def test_missing_data_is_named(tmp_path):
    assert "holds no data files" in fault(tmp_path)
    assert "there is no data" in fault(tmp_path / "*.parquet")
    assert "download" in refusal("data", "inspect", "s3://bucket/set")


def test_nothing_is_overwritten_or_left_half_written(tmp_path):
    source = write_rows(tmp_path / "a.parquet", [GOOD])
    before = source.read_bytes()
    assert "exists already" in refusal("data", "convert", source, source)
    assert ".parquet" in refusal("data", "convert", source, tmp_path / "b.csv")
    assert "no data" in refusal("data", "convert", tmp_path / "none", tmp_path / "b")
    assert (list(tmp_path.iterdir()), source.read_bytes()) == ([source], before)
