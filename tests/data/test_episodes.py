"""Random episodes, written in every format and marked in every usual way, read back the same."""

import json
import os
from dataclasses import dataclass

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from gymnasium import spaces
from program import refusal, result
from ray.rllib.env.single_agent_episode import SingleAgentEpisode
from writers import Episode, write_minari, write_states

import reverie

LIMIT = 12
SEEDS = range(int(os.environ.get("REVERIE_DATA_SEEDS", "2")))


def random_walks(seed, count=40):
    """Each starts somewhere new, and ends early or is cut off at the limit."""
    rng = np.random.default_rng(seed)
    episodes = []
    for _ in range(count):
        steps = min(LIMIT, rng.integers(1, 2 * LIMIT))
        moves = np.vstack([rng.normal(0, 30, (1, 3)), rng.normal(size=(steps, 3))])
        actions, rewards = rng.uniform(-1, 1, (steps, 2)), rng.uniform(1, 2, steps)
        episodes.append(Episode(moves.cumsum(0), actions, rewards, steps < LIMIT))
    return episodes


def rows_of(episodes, envs=1):
    """With every mark there is. Several environments take turns."""
    rows, clocks = [], [0] * envs
    for number, episode in enumerate(episodes):
        env, steps = np.argmin(clocks), len(episode.rewards)
        for t in range(steps):
            row = {"obs": episode.observations[t], "next_obs": episode.observations[t + 1]}
            row |= {"action": episode.actions[t], "reward": episode.rewards[t], "step": t}
            row |= {"episode": number, "env_id": env, "clock": clocks[env] + t}
            row |= {"done": t + 1 == steps, "episode_start": t == 0}
            row["terminated"] = row["done"] and episode.terminated
            rows.append(row | {"truncated": row["done"] and not episode.terminated})
        clocks[env] += steps
    return pd.DataFrame(rows).sort_values(["clock", "env_id"], ignore_index=True)


def reset_in_place_of_final(rows):
    """As Stable-Baselines3's vector environments give them."""
    following = rows.groupby("env_id")["obs"].shift(-1)
    return rows.assign(next_obs=following.where(following.notna(), rows["next_obs"]))


def reset_as_a_step(rows):
    """As Gymnasium's give them."""
    following = rows.groupby("env_id")["obs"].shift(-1)
    extra = rows[rows["done"] & following.notna()]
    extra = extra.assign(obs=extra["next_obs"], next_obs=following[extra.index], reward=0.0)
    extra = extra.assign(done=False, terminated=False, truncated=False)
    return pd.concat([rows, extra]).sort_index(kind="stable")


@dataclass
class Marks:
    columns: str
    envs: int = 1
    trace: object = None
    needs_limit: bool = False
    spans_files: bool = False  # An episode may go on into the next file.


MARKS = {
    "flags": Marks("terminated truncated"),
    "done and terminated": Marks("done terminated"),
    "done and truncated": Marks("done truncated"),
    "done": Marks("done", needs_limit=True),
    "only terminated": Marks("terminated", needs_limit=True),
    "ids": Marks("episode terminated"),
    "a count": Marks("step terminated", spans_files=True),
    "starts": Marks("episode_start terminated"),
    "next_obs": Marks("next_obs terminated", spans_files=True),
    "turns by id": Marks("episode terminated truncated", envs=3),
    "turns by env": Marks("env_id next_obs done", envs=4, needs_limit=True, spans_files=True),
    "reset for final": Marks("env_id next_obs terminated truncated", 3, reset_in_place_of_final),
    "reset as step": Marks("env_id next_obs terminated truncated", 3, reset_as_a_step),
    "reset as step, no next_obs": Marks("env_id terminated truncated", 3, reset_as_a_step),
}


def spread(rows):
    parts = [
        pd.DataFrame(rows[name].tolist()).add_prefix(f"{name}_")
        if isinstance(rows[name].iloc[0], np.ndarray)
        else rows[[name]].reset_index(drop=True)
        for name in rows
    ]
    return pd.concat(parts, axis=1)


def listed(rows, form=np.ndarray.tolist):
    return rows.map(lambda cell: form(cell) if isinstance(cell, np.ndarray) else cell)


def write_arrow(writer):
    def write(rows, path):
        table = pa.Table.from_pandas(rows, preserve_index=False)
        with writer(path, table.schema) as file:
            file.write_table(table, max_chunksize=7)

    return write


def write_dictionaries(rows, path):
    table = pa.Table.from_pandas(spread(rows))
    coded = {name: table[name].dictionary_encode() for name in table.column_names}
    with pa.ipc.new_file(path, pa.table(coded).schema) as file:
        file.write_table(pa.table(coded))


def write_hdf5(rows, path):
    with h5py.File(path, "w") as file:
        for name in rows:
            file.create_dataset(name, data=np.stack(rows[name]), compression="gzip", chunks=True)


def write_german(rows, path):
    spread(rows).to_csv(path, sep=";", decimal=",", index=False, encoding="utf-8-sig")


def write_reprs(rows, path):
    with np.printoptions(precision=40, linewidth=30):
        listed(rows, repr).to_csv(path, index=False)


def write_json(rows, path):
    records = listed(rows).to_dict("records")
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


TABLES = {
    "csv": lambda rows, path: spread(rows).to_csv(path),
    "csv.gz": lambda rows, path: listed(rows, tuple).to_csv(path, index=False),
    "german.csv": write_german,
    "tsv": lambda rows, path: spread(rows).to_csv(path, sep="\t", encoding="utf-16"),
    "reprs.csv": write_reprs,
    "jsonl": write_json,
    "parquet": lambda rows, path: rows.to_parquet(path, row_group_size=5),
    "arrow": write_arrow(pa.ipc.new_file),
    "arrows": write_arrow(pa.ipc.new_stream),
    "dictionaries.arrow": write_dictionaries,
    "h5": write_hdf5,
}


def assert_reads_as(data, episodes, lacking=None):
    """`lacking` episodes have no final observation: by default, none."""
    by_start = {tuple(episode.observations[0]): episode for episode in data}
    assert len(data) == len(by_start) == len(episodes)
    for written in episodes:
        read = by_start[tuple(written.observations[0])]
        known = len(written.rewards) + read.has_final_observation
        np.testing.assert_array_equal(read.observations[:known], written.observations[:known])
        np.testing.assert_array_equal(read.actions, written.actions)
        np.testing.assert_array_equal(read.rewards, written.rewards)
        assert read.terminated == written.terminated
    assert sum(not episode.has_final_observation for episode in data) == (lacking or 0)


@pytest.mark.parametrize("form", TABLES)
@pytest.mark.parametrize("name", MARKS)
def test_a_table_gives_its_episodes_back(tmp_path, form, name):
    marks = MARKS[name]
    for seed in SEEDS:
        episodes, folder = random_walks(seed), tmp_path / str(seed)
        rows = (marks.trace or pd.DataFrame.copy)(rows_of(episodes, marks.envs))
        rows = rows[["obs", "action", "reward", *marks.columns.split()]]
        folder.mkdir()
        size = np.random.default_rng(seed).integers(20, 90) if marks.spans_files else len(rows)
        for first in range(0, len(rows), size):
            TABLES[form](rows[first : first + size], folder / f"part-{first}.{form}")
        data = reverie.DataSet(folder, {"max_episode_steps": LIMIT} if marks.needs_limit else {})
        lacking = len(episodes) * ("next_obs" not in rows)
        if marks.trace is reset_in_place_of_final:
            lacking = len(episodes) - marks.envs
        assert_reads_as(data, episodes, lacking)
        if marks.needs_limit or "truncated" in rows:
            assert all(episode.truncated != episode.terminated for episode in data)


def write_d3rlpy(path, episodes):
    with h5py.File(path, "w") as file:
        file["num_episodes"], file["version"] = len(episodes), "2.1"
        file["columns"] = ["observations", "actions", "rewards", "terminated"]
        for i, episode in enumerate(episodes):
            file[f"observations_{i}"], file[f"actions_{i}"] = (
                episode.observations[:-1],
                episode.actions,
            )
            file[f"rewards_{i}"], file[f"terminated_{i}"] = (
                episode.rewards[:, None],
                episode.terminated,
            )


def write_rllibs_episodes(path, episodes):
    states = [
        SingleAgentEpisode(
            observations=list(episode.observations),
            actions=list(episode.actions),
            rewards=list(episode.rewards),
            terminated=bool(episode.terminated),
            truncated=not episode.terminated,
            len_lookback_buffer=0,
        ).get_state()
        for episode in episodes
    ]
    write_states(path, states)


BOXES = spaces.Box(-np.inf, np.inf, (3,), np.float64), spaces.Box(-1, 1, (2,), np.float64)
WHOLE = {
    "d3rlpy": write_d3rlpy,
    "rllib": write_rllibs_episodes,
    **{
        form: lambda path, episodes, form=form: write_minari(path, episodes, BOXES, form)
        for form in ("hdf5", "arrow", "parquet")
    },
}


@pytest.mark.parametrize("form", WHOLE)
@pytest.mark.parametrize("out", ["out", "out.parquet"])
def test_whole_episodes_come_back_and_convert_invents_nothing(tmp_path, form, out):
    for seed in SEEDS:
        episodes, path = random_walks(seed), tmp_path / f"{seed}-v0"
        WHOLE[form](path, episodes)
        result("data", "convert", path, tmp_path / f"{seed}{out}")
        for source in (path, tmp_path / f"{seed}{out}"):
            assert_reads_as(reverie.DataSet(source), episodes, len(episodes) * (form == "d3rlpy"))


def test_long_tables_are_cut_at_the_limit_across_blocks(tmp_path):
    episodes = random_walks(0, count=3000)
    rows = rows_of(episodes)[["obs", "action", "reward", "terminated"]]
    TABLES["csv"](rows, tmp_path / "a.csv")
    data = reverie.DataSet(tmp_path / "a.csv", {"max_episode_steps": LIMIT})
    assert_reads_as(data, episodes, len(episodes))


def test_the_limit_counts_actions(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("obs_0,obs_1,obs_2,action,reward\n" + "1,0,0,1.5,1\n" * 400)
    assert (
        result("data", "inspect", path, "--env", "Pendulum-v1", "action_repeat=4")["episodes"] == 8
    )


@pytest.mark.parametrize("order", ["shuffled", "reversed", "interleaved"])
def test_rows_out_of_order_keep_their_successors_and_only_clone(tmp_path, order):
    episodes = random_walks(0)
    rows = rows_of(episodes, envs=4 if order == "interleaved" else 1)
    rows = {"shuffled": rows.sample(frac=1, random_state=0), "reversed": rows[::-1]}.get(
        order, rows
    )
    rows[["obs", "action", "reward", "next_obs", "terminated"]].to_parquet(tmp_path / "a.parquet")
    found = {
        (tuple(before), tuple(after))
        for episode in reverie.DataSet(tmp_path / "a.parquet")
        for before, after in zip(episode.observations, episode.observations[1:], strict=False)
    }
    assert found == {(tuple(row.obs), tuple(row.next_obs)) for row in rows.itertuples()}
    words = ("train", "--data", tmp_path / "a.parquet", "stop.updates=1", "--out", tmp_path / "run")
    assert "out of order" in refusal(*words)
    assert "out of order" in refusal(*words, "algorithm=marwil")
    assert result(*words, "algorithm=bc")["updates"] == 1


def lengths(tmp_path, text, **settings):
    (tmp_path / "a.csv").write_text(text)
    return [len(episode.rewards) for episode in reverie.DataSet(tmp_path / "a.csv", settings)]


def table(head, rows):
    return f"obs,action,{head}\n" + "".join(f"0.5,1,{row}\n" for row in rows)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (table("step", [0, 1, 2, 4, 5, 6]), [3, 3]),  # A lost row.
        (table("t", [0, 5, 10, 0, 5]), [3, 2]),
        (table("t", [0.5, 0.25, 1]), [3]),
        (table("timestep", [20, 20, 20]), [3]),
        (table("Episode #", [1, 1, 2]), [2, 1]),
        (table("episode_index,next.done", ["0,0", "0,1", "0,0", "1,0"]), [2, 1, 1]),
        (table("done,next.done", ["0,0", "0,1", "0,0"]), [2, 1]),
        (table("is_done", [1, 0, 0]), [1, 2]),
        (table("TimeLimit.truncated", [0, 1, 0]), [2, 1]),
        (table("episode_return", [1, 2, 3]), [3]),
        (table("episode", [0, 0]) + table("episode", [0, 0, 0]), [2, 3]),  # Appended.
    ],
)
def test_what_loggers_write(tmp_path, text, expected):
    assert lengths(tmp_path, text) == expected


def test_a_count_that_was_named_must_be_one(tmp_path):
    with pytest.raises(reverie.BadInput, match="row 3, column 'clock'"):
        lengths(tmp_path, table("clock", [0, 0.5]), **{"data.columns.t": "clock"})


def test_ids_that_come_back_must_be_explained(tmp_path):
    text = table("episode", ([0] * 5 + [1] * 5) * 2)
    with pytest.raises(reverie.BadInput, match="the id '0' comes back"):
        lengths(tmp_path, text)
    assert lengths(tmp_path, text, **{"data.columns.env_id": "episode"}) == [10, 10]


def test_is_last_needs_to_be_told_which_row_acts(tmp_path):
    text = table("is_first,is_last", ["1,0", "0,1", "1,1"])
    with pytest.raises(reverie.BadInput, match="dones=is_last"):
        lengths(tmp_path, text)
    assert lengths(tmp_path, text, **{"data.columns.dones": "is_last"}) == [2, 1]


@pytest.mark.parametrize("label", ["Total", "Grand Total", "Gesamtergebnis", "Average"])
def test_a_row_of_totals_is_refused(tmp_path, label):
    with pytest.raises(reverie.BadInput, match=f"row 4: '{label}' sums up"):
        lengths(tmp_path, f"date,obs,action\n2026-01-01,1,1\n2026-01-02,2,1\n{label},3,2\n")


@pytest.mark.parametrize(
    ("setting", "ends"),
    [
        ("max_episode_steps=3", (1, 3)),
        ("data.columns.terminateds=dones", (4, 0)),
        ("data.columns.truncateds=dones", (0, 4)),
    ],
)
def test_dones_that_pile_up_at_one_length_must_be_explained(tmp_path, setting, ends):
    path = tmp_path / "a.csv"
    path.write_text(table("reward,done", ["1,0", "1,0", "1,1"] * 3 + ["1,1"]))
    assert "set max_episode_steps=3" in refusal("train", "--data", path, cwd=tmp_path)
    assert "set max_episode_steps=3" in refusal("data", "convert", path, tmp_path / "out")
    found = result("data", "convert", path, tmp_path / "out", setting)
    assert (found["terminations"], found["truncations"], found["warnings"]) == (*ends, [])


def test_dones_at_a_longer_limit_than_the_known_one_are_doubted(tmp_path):
    (tmp_path / "a.csv").write_text(table("reward,terminal", (["1,0"] * 4 + ["1,1"]) * 3))
    message = refusal("train", "--data", "a.csv", "max_episode_steps=2", cwd=tmp_path)
    assert "set max_episode_steps=5" in message


def test_files_that_cut_an_episode_in_two_give_no_termination(tmp_path):
    rows = (["0"] * 4 + ["1"]) * 4
    for first in (0, 7, 14):
        (tmp_path / f"{first}.csv").write_text(table("done", rows[first : first + 7]))
    found = result("data", "inspect", tmp_path, "max_episode_steps=5")
    assert (found["episodes"], found["truncations"]) == (4, 4)


@pytest.mark.parametrize("envs", [1, 2])
def test_a_count_gives_away_rows_out_of_order(tmp_path, envs):
    rows = rows_of(random_walks(0), envs)
    rows = (
        rows.sample(frac=1, random_state=0)
        if envs == 1
        else rows.assign(episode=0, step=rows["clock"])
    )
    rows[["obs", "action", "reward", "episode", "step"]].to_parquet(tmp_path / "a.parquet")
    assert "out of order" in refusal("data", "convert", tmp_path / "a.parquet", tmp_path / "out")


def test_a_table_with_no_marks_at_all_needs_a_limit(tmp_path):
    (tmp_path / "a.csv").write_text(table("reward", [1] * 9))
    assert "max_episode_steps" in refusal("train", "--data", "a.csv", cwd=tmp_path)


@pytest.mark.parametrize("setting", ["memory_units=8", "action_chunk=2"])
def test_cloning_that_needs_the_order_checks_it_without_rewards_too(tmp_path, setting):
    steps = np.arange(40)
    rows = pd.DataFrame({"obs": steps / 40, "action": steps / 80, "episode": 0, "step": steps})
    rows.sample(frac=1, random_state=0).to_parquet(tmp_path / "shuffled.parquet")
    rows[["obs", "action"]].to_parquet(tmp_path / "bare.parquet")
    for name, cause in ("shuffled", "out of order"), ("bare", "max_episode_steps"):
        words = ("train", "--data", f"{name}.parquet", "algorithm=bc", "stop.updates=1")
        assert cause in refusal(*words, setting, cwd=tmp_path)
        assert result(*words, "--out", name, cwd=tmp_path)["updates"] == 1


def test_an_empty_part_does_not_fail_its_folder(tmp_path):
    rows = rows_of(random_walks(0))[["obs", "action", "reward", "done"]]
    rows.to_parquet(tmp_path / "0.parquet")
    rows[:0].to_parquet(tmp_path / "1.parquet")
    pq.write_table(pa.table({}), tmp_path / "2.parquet")
    rows[:0].to_csv(tmp_path / "3.csv.gz")
    (tmp_path / "4.json").write_text("\n")
    assert result("data", "inspect", tmp_path)["steps"] == len(rows)
