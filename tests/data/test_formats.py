"""Every value that another library writes comes back, and what we write opens in theirs."""

import json
import zipfile
from dataclasses import replace
from types import SimpleNamespace

import h5py
import minari
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from gymnasium import spaces
from program import result, run
from ray.data.extensions import ArrowTensorArray
from ray.rllib.env.single_agent_episode import SingleAgentEpisode
from ray.rllib.offline.json_writer import JsonWriter
from ray.rllib.offline.offline_env_runner import OfflineSingleAgentEnvRunner
from ray.rllib.offline.offline_prelearner import OfflinePreLearner
from ray.rllib.policy.sample_batch import SampleBatch
from ray.rllib.utils import compression
from tree import map_structure
from writers import (
    assert_same,
    at,
    pack,
    plain,
    random_episodes,
    read,
    read_minari,
    steps_of,
    write_flat,
    write_lines,
    write_minari,
    write_rows,
    write_states,
)

VECTORS = spaces.Box(-5, 5, (3,)), spaces.Box(-1, 1, (2,))
CHOICES = VECTORS[0], spaces.Discrete(3)
CARDS = spaces.Tuple([spaces.Discrete(32), spaces.Discrete(11)]), spaces.Discrete(2)
PICTURE = spaces.Box(0, 255, (32, 40, 3), np.uint8)
NESTED = (
    spaces.Dict(
        camera=PICTURE,
        arm=spaces.Tuple([spaces.Discrete(4, start=-1), spaces.Box(-np.inf, np.inf, (2,))]),
    ),
    spaces.Dict(
        gears=spaces.MultiDiscrete([3, 5]),
        lights=spaces.MultiBinary(2),
        push=spaces.Box(0, 2, (1,)),
    ),
)
EPISODES = random_episodes(*VECTORS)
STEPS = steps_of(EPISODES)


def interleaved(steps):
    """As several environments write them."""
    return sorted(
        steps, key=lambda s: [t is s for t in steps if t["eps_id"] == s["eps_id"]].index(True)
    )


def test_inspects_figures_are_numpys(tmp_path):
    found = result("data", "inspect", write_lines(tmp_path / "a.json", map(plain, STEPS)))
    seen, actions, rewards = (
        np.array([step[name] for step in STEPS], float) for name in ("obs", "actions", "rewards")
    )
    expected = {"steps": 12, "episodes": 3, "terminations": 2, "truncations": 1}
    expected |= {"mean_return": rewards.sum() / 3, "action_range": [actions.min(), actions.max()]}
    expected |= {"sum_observations": seen.sum(), "sum_actions": actions.sum()}
    for name, value in expected.items():
        assert found[name] == pytest.approx(value, rel=1e-10), name
    first = {"observation": list(seen[0]), "action": list(actions[0]), "reward": rewards[0]}
    assert found["first_step"] == first


def test_steps_are_grouped_by_id_across_files(tmp_path):
    rows = [plain(step) for step in interleaved(STEPS)]
    (tmp_path / "set/deep").mkdir(parents=True)
    for i in range(0, len(rows), 2):  # Numbers past 9 must not sort as text.
        write_rows(tmp_path / f"set/deep/part-{i}.parquet", rows[i : i + 2])
    (tmp_path / "set/_SUCCESS").touch()
    assert_same(read(tmp_path / "set"), EPISODES)
    assert_same(read(write_lines(tmp_path / "steps.txt", rows)), EPISODES)


@pytest.mark.parametrize("protocol", [3, 4, 5])
def test_packed_cells_of_any_layout_and_type(tmp_path, protocol):
    cube = np.arange(24).reshape(2, 3, 4)
    cells = {
        "fortran": np.asfortranarray(cube, np.float32),
        "strided": cube[:, ::2],
        "big_endian": cube.astype(">i2"),
        "half": (cube / 7 - 1).astype(np.float16),
        "long": np.arange(40_000.0),
    }
    row = {"obs": {key: pack(value, protocol) for key, value in cells.items()}, "actions": 1}
    (episode,) = read(write_rows(tmp_path / "packed.parquet", [row]))
    map_structure(np.testing.assert_array_equal, at(episode.observations, 0), cells)


@pytest.mark.parametrize("dtype", ["float32", "int64", "uint8", "bool"])
def test_cells_that_rllib_packs_keep_their_shape_and_type(tmp_path, dtype):
    table = (np.arange(24).reshape(4, 6) % 5).astype(dtype)
    read_only = np.frombuffer(table.tobytes(), dtype).reshape(4, 6)
    for cell in table, read_only, table[0, 1], np.array(table[0, 1]):
        path = write_lines(tmp_path / "a.json", [{"obs": compression.pack(cell), "actions": 0}])
        found = result("data", "inspect", path)
        assert found["first_step"]["observation"] == cell.ravel().tolist()
        assert f"{list(cell.shape)} {dtype}" in run("data", "inspect", path).stdout


def as_rllibs(episode):
    steps = len(episode.rewards)
    return SingleAgentEpisode(
        observations=list(episode.observations),
        actions=list(episode.actions),
        rewards=list(episode.rewards),
        terminated=episode.terminated,
        truncated=not episode.terminated,
        extra_model_outputs={"action_dist_inputs": [np.zeros(2)] * steps},
        len_lookback_buffer=0,
    )


def record_as_rllib(path, episodes, form):
    """The runner's own rows. Ray Data's table builder would start a cluster, so it is not used."""
    samples = [as_rllibs(episode) for episode in episodes]
    if form == "episodes":
        return write_states(path, [sample.get_state() for sample in samples])
    runner = SimpleNamespace(output_compress_columns=["obs"] * (form == "packed"), _samples=[])
    OfflineSingleAgentEnvRunner._map_episodes_to_data(runner, samples)
    columns = {name: [row[name] for row in runner._samples] for name in runner._samples[0]}
    for name, cells in columns.items():
        if isinstance(cells[0], np.ndarray):
            columns[name] = ArrowTensorArray.from_numpy(np.stack(cells))
    pq.write_table(pa.table(columns), path)
    return path


@pytest.mark.parametrize("form", ["plain", "packed", "episodes"])
def test_rllibs_recordings_and_their_normalised_actions(tmp_path, form):
    chosen = random_episodes(*CHOICES)
    assert_same(read(record_as_rllib(tmp_path / "a.parquet", chosen, form)), chosen)

    drawn = random_episodes(spaces.Box(-1, 1, (3,)), spaces.Box(-3, 3, (1,)))  # Never clipped.
    path = record_as_rllib(tmp_path / "b.parquet", drawn, form)
    assert result("data", "inspect", path, "--env", "Pendulum-v1")["warnings"] == []
    torques = [replace(e, actions=np.clip(2 * e.actions, -2, 2)) for e in drawn]
    assert_same(read(path, "--env", "Pendulum-v1"), torques)


@pytest.mark.parametrize("multi_agent", [False, True])
def test_rllibs_json_writer(tmp_path, multi_agent):
    episodes = random_episodes(*CHOICES)
    writer = JsonWriter(str(tmp_path / "set"), compress_columns=["obs", "new_obs"])
    steps = steps_of(episodes)
    for rows in steps[:5], steps[5:]:
        batch = SampleBatch({name: np.stack([row[name] for row in rows]) for name in rows[0]})
        writer.write(batch.as_multi_agent() if multi_agent else batch)
    writer.cur_file.close()
    assert_same(read(tmp_path / "set"), episodes)


def test_rays_tensors_keep_their_shape(tmp_path):
    episodes = random_episodes(PICTURE, spaces.Discrete(3))
    steps = steps_of(episodes)
    columns = {name: np.stack([step[name] for step in steps]) for name in steps[0]}
    tensors = {name: ArrowTensorArray.from_numpy(columns[name]) for name in ("obs", "new_obs")}
    pq.write_table(pa.table(columns | tensors), tmp_path / "pictures.parquet")
    assert_same(read(tmp_path / "pictures.parquet"), episodes)


def test_sample_batches_may_cut_episodes_anywhere(tmp_path):
    batches = []
    for rows in (STEPS[:1], STEPS[1:7], STEPS[7:]):
        columns = {name: np.stack([row[name] for row in rows]) for name in rows[0]}
        packed = {name: pack(columns[name]) for name in ("obs", "new_obs")}
        batches.append(plain(columns) | packed | {"type": "SampleBatch"})
    assert_same(read(write_rows(tmp_path / "batches.parquet", batches)), EPISODES)

    batches[0]["infos"] = [{"ignored": float("nan")}]
    batches[1] = {"type": "MultiAgentBatch", "count": 6, "policy_batches": {"p": batches[1]}}
    with zipfile.ZipFile(tmp_path / "batches.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(write_lines(tmp_path / "b.json", batches), "folder/b.json")
        archive.writestr("__MACOSX/folder/._b.json", b"\0\5")
    assert_same(read(tmp_path / "batches.zip"), EPISODES)


@pytest.mark.parametrize("finalized", [False, True])
def test_rllibs_episodes_are_joined_from_chunks_in_any_order(tmp_path, finalized):
    episodes, states = random_episodes(*NESTED), []
    for episode in episodes:
        chunk = SingleAgentEpisode(observation_space=NESTED[0], action_space=NESTED[1])
        chunk.add_env_reset(at(episode.observations, 0))
        for t, step in enumerate(steps_of([episode])):
            if t == 2:
                chunk, first = chunk.cut(len_lookback_buffer=1), chunk
            flags = {"terminated": step["terminateds"], "truncated": step["truncateds"]}
            chunk.add_env_step(step["new_obs"], step["actions"], step["rewards"], **flags)
        states += [(part.to_numpy() if finalized else part).get_state() for part in (chunk, first)]
    path = write_states(tmp_path / "episodes.parquet", states)
    assert_same(read(path, "data.action_units=env"), episodes)


@pytest.mark.parametrize("data_format", ["hdf5", "arrow", "parquet"])
@pytest.mark.parametrize("jpeg", [False, True])
def test_minaris_nested_spaces_and_pictures(tmp_path, data_format, jpeg):
    path = tmp_path / "set-v0"
    write_minari(path, random_episodes(*NESTED), NESTED, data_format, jpeg_encoding=jpeg)
    assert_same(read(path), read_minari(path))
    ours = minari.MinariDataset(tmp_path / "read-1/data")
    assert (ours.observation_space, ours.action_space) == NESTED


@pytest.mark.parametrize("data_format", ["hdf5", "arrow", "parquet"])
@pytest.mark.parametrize("kinds", [CHOICES, CARDS], ids=["vector", "tuple"])
def test_minaris_choices(tmp_path, data_format, kinds):
    episodes = random_episodes(*kinds)
    assert_same(read(write_minari(tmp_path / "set-v0", episodes, kinds, data_format)), episodes)


def test_minaris_actions_are_the_environments(tmp_path):
    swings = spaces.Box(-1, 1, (3,)), spaces.Box(-2, 2, (1,))
    episodes = random_episodes(*swings)
    path = write_minari(tmp_path / "set-v0", episodes, swings, "hdf5")
    assert result("data", "inspect", path, "--env", "Pendulum-v1")["warnings"] == []
    assert_same(read(path, "--env", "Pendulum-v1"), episodes)


def test_minaris_old_layout_and_its_ids(tmp_path, monkeypatch):
    path = write_minari(tmp_path / "old-v0", EPISODES, VECTORS, "hdf5")
    metadata = json.loads((path / "data/metadata.json").read_text())
    (path / "data/metadata.json").unlink()
    with h5py.File(path / "data/main_data.hdf5", "a") as file:
        file.attrs.update({key: metadata[key] for key in ("observation_space", "action_space")})
        for episode in file.values():
            episode["rewards"] = episode.pop("rewards")[:][:, None]
    assert_same(read(path), EPISODES)
    assert minari.MinariDataset(tmp_path / "read-1/data").observation_space == VECTORS[0]
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    assert result("data", "inspect", "old-v0")["steps"] == 12


@pytest.mark.parametrize("tool", ["d4rl", "d3rlpy 1"])
def test_flat_files_have_notes_beside_their_columns(tmp_path, tool):
    columns = {name: np.stack([step[name] for step in STEPS]) for name in STEPS[0]}
    ended, cut_off = columns["terminateds"], columns["truncateds"]
    if tool == "d4rl":
        more = {"timeouts": cut_off, "metadata/algorithm": np.bytes_("SAC")}
    else:  # Its flag is set at both kinds of end.
        more = {"episode_terminals": 1.0 * (ended | cut_off), "discrete_action": False}
        more["version"] = "1.0"
    path = write_flat(
        tmp_path / "flat.hdf5",
        observations=columns["obs"],
        next_observations=columns["new_obs"],
        actions=columns["actions"],
        rewards=columns["rewards"],
        terminals=ended,
        **more,
    )
    assert_same(read(path), EPISODES)


def test_flat_files_end_episodes_at_the_time_limit(tmp_path):
    rows = 150_000  # Several blocks.
    ended = np.arange(rows)[:, None] == 49
    path = write_flat(
        tmp_path / "flat",
        observations=np.zeros((rows, 3)),
        actions=np.full((rows, 1), 0.5),
        rewards=np.ones((rows, 1)),
        terminals=ended.astype(float),
    )
    assert "max_episode_steps" in result("data", "inspect", path)["warnings"][0]
    for words in (["--env", "Pendulum-v1"], ["max_episode_steps=200"]):
        found = result("data", "inspect", path, *words)
        assert [found[key] for key in ("episodes", "terminations", "truncations")] == [751, 1, 749]


def test_a_table_of_ones_own_is_read_through_a_column_map(tmp_path):
    rows = [
        {f"joint {i * 5}": float(x) for i, x in reversed(list(enumerate(step["obs"])))}
        | {"Left": step["actions"][0], "right": step["actions"][1], "score": step["rewards"]}
        | {"trial": f"t{step['eps_id']}", "crashed": step["terminateds"], "note": None}
        for step in STEPS
    ]
    columns = "{obs: {arm: joint*}, actions: [left, right], rewards: score, eps_id: trial}"
    words = (f"data.columns={columns}", "data.columns.terminateds=crashed")
    repeated = [np.concatenate([e.observations[:-1], e.observations[-2:-1]]) for e in EPISODES]
    expected = [
        replace(e, observations={"arm": o}) for e, o in zip(EPISODES, repeated, strict=True)
    ]
    assert_same(read(write_rows(tmp_path / "own.parquet", rows), *words), expected)


def test_each_file_of_ones_own_numbers_its_episodes_afresh(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text("episode,obs,action\n0,1,1\n0,2,1\n1,3,0\n")
    (tmp_path / "c.csv").write_text("episode,obs,action\n1,4,1\n")
    (tmp_path / "notes.md").write_text("Recorded on Tuesday.")
    found = result("data", "inspect", tmp_path)
    assert (found["steps"], found["episodes"]) == (7, 4)
    assert "notes.md is a note" in found["warnings"][-1]
    assert result("data", "inspect", f"local://{tmp_path}/[ab].csv")["steps"] == 6
    assert result("data", "inspect", "a.csv", "c.csv", cwd=tmp_path)["steps"] == 4


CLEAN = "obs_0,obs_1,action,reward,done\n0.5,-1.25,1,1000.5,false\n1e-3,2,0,0,true\n3,4,1,2,false\n"
SAVED = {
    "BOM and CRLF": ("\ufeff" + CLEAN.replace("\n", "\r\n")).encode(),
    "CR": CLEAN.replace("\n", "\r").encode(),
    "semicolons": CLEAN.replace(",", ";").replace(".", ",").replace("1000", "1.000").encode(),
    "UTF-16 tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "title": ('sep=,\n"Run 3, ""good""\nside",,,,\n,,,,\n' + CLEAN).encode(),
    "empty rows": CLEAN.replace("\n", ",\n\n,,,,,\n").encode(),
    "upper case": CLEAN.upper().replace(",", " , ").rstrip().encode(),
    "quoted": ('"' + CLEAN.strip().replace(",", '","').replace("\n", '"\n"') + '"')
    .replace(".", ",")
    .encode(),
    "lists": b'obs,action,reward,done\n"[0.5, -1.25]",1,1000.5,0\n[1e-3  2.],0,0,1\n[3 4],1,2,0\n',
}


@pytest.mark.parametrize("variant", SAVED)
def test_a_spreadsheets_csv_reads_as_a_clean_one(tmp_path, variant):
    (tmp_path / "saved.csv").write_bytes(SAVED[variant])
    first, second = read(tmp_path / "saved.csv")
    assert first.observations[:2].tolist() == [[0.5, -1.25], [1e-3, 2]]
    assert (first.actions.tolist(), first.rewards.tolist()) == ([1, 0], [1000.5, 0])
    assert (first.terminated, second.terminated, second.rewards.tolist()) == (True, False, [2])


@pytest.mark.parametrize(
    ("text", "total"),
    [
        ("obs;action;reward\n0,5;1;1.200\n1;1;1,500\n", 1201.5),
        ("obs\taction\treward\n0.5\t1\t1,200\n", 1200),
    ],
)
def test_a_files_other_numbers_say_what_a_thousands_mark_is(tmp_path, text, total):
    (tmp_path / "a.csv").write_text(text)
    assert result("data", "inspect", tmp_path / "a.csv")["mean_return"] == total


def test_files_of_one_episode_each_stay_apart_and_keep_their_lack_of_rewards(tmp_path):
    for name in ("a", "_b"):
        write_rows(tmp_path / f"{name}.parquet", [{"episode": 0, "obs": 0.5, "actions": 0.5}])
    found = result("data", "convert", tmp_path, tmp_path / "out")
    assert (found["episodes"], found["mean_return"], found["action_units"]) == (2, None, "env")


def test_rllib_decodes_what_we_write(tmp_path):
    episodes = random_episodes(PICTURE, VECTORS[1])
    source = write_minari(
        tmp_path / "in", episodes, (PICTURE, VECTORS[1]), "hdf5", jpeg_encoding=False
    )
    result("data", "convert", source, tmp_path / "out.parquet")
    table = pq.read_table(tmp_path / "out.parquet")
    batch = {
        name: table[name].combine_chunks().to_numpy(zero_copy_only=False)
        for name in table.column_names
    }
    decoded = OfflinePreLearner._map_to_episodes(False, batch)["episodes"]
    assert len({episode.id_ for episode in decoded}) == 3
    for ours, step in zip(decoded, steps_of(episodes), strict=True):
        np.testing.assert_array_equal(ours.get_observations(), [step["obs"], step["new_obs"]])
        np.testing.assert_array_equal(ours.get_actions(0), step["actions"])
        assert ours.get_rewards(0) == step["rewards"]
        assert (ours.is_terminated, ours.is_truncated) == (step["terminateds"], step["truncateds"])


def test_our_parquet_keeps_spaces_and_units(tmp_path):
    episodes = random_episodes(*NESTED)
    source = write_minari(tmp_path / "in", episodes, NESTED, "hdf5", jpeg_encoding=False)
    assert result("data", "convert", source, tmp_path / "out.parquet")["action_units"] == "env"
    assert_same(read(tmp_path / "out.parquet"), episodes)
    assert minari.MinariDataset(tmp_path / "read-2/data").action_space == NESTED[1]


def test_converting_for_an_environment_applies_the_mapping(tmp_path):
    rows = [
        {"obs": [1, 2, 3], "new_obs": [1, 2, 3], "eps_id": 7, "actions": [a]} for a in (0.25, -3.0)
    ]
    path = write_lines(tmp_path / "steps.json", rows)
    words = ("data.action_units=normalized", "data.obs_scale=0.25", "data.obs_offset=[0,0,1]")
    (episode,) = read(path, "--env", "Pendulum-v1", *words)
    assert episode.actions.tolist() == [[0.5], [-2]]
    assert episode.observations[0].tolist() == [0.25, 0.5, 1.75]
