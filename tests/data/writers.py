"""Writes small data sets with other projects' libraries, and reads ours back with them."""

import base64
import json
import pickle
from dataclasses import dataclass
from typing import Any

import gymnasium
import h5py
import lz4.frame
import minari
import msgpack
import msgpack_numpy
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from demonstrations import swing_up
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_storage import MinariStorage
from program import result
from tree import map_structure


@dataclass
class Episode:
    observations: Any  # One more than there are steps; an array, or Dicts and Tuples of them.
    actions: Any
    rewards: np.ndarray
    terminated: bool


def stack(values):
    return map_structure(lambda *parts: np.stack(parts), *values)


def at(values, index):
    return map_structure(lambda part: part[index], values)


def random_episodes(observation_space, action_space, lengths=(5, 3, 4)):
    observation_space.seed(0)
    action_space.seed(1)
    rng = np.random.default_rng(0)
    return [
        Episode(
            stack([observation_space.sample() for _ in range(steps + 1)]),
            stack([action_space.sample() for _ in range(steps)]),
            rng.normal(size=steps),
            terminated=i % 2 == 0,
        )
        for i, steps in enumerate(lengths)
    ]


def steps_of(episodes):
    """Under RLlib's names."""
    return [
        {
            "eps_id": 100 + i,
            "obs": at(episode.observations, t),
            "actions": at(episode.actions, t),
            "rewards": reward,
            "new_obs": at(episode.observations, t + 1),
            "terminateds": t + 1 == len(episode.rewards) and episode.terminated,
            "truncateds": t + 1 == len(episode.rewards) and not episode.terminated,
        }
        for i, episode in enumerate(episodes)
        for t, reward in enumerate(episode.rewards)
    ]


def plain(value):
    return map_structure(lambda part: np.asarray(part).tolist(), value)


def pack(value, protocol=5):
    return base64.b64encode(lz4.frame.compress(pickle.dumps(value, protocol))).decode()


def write_rows(path, rows, **options):
    pq.write_table(pa.Table.from_pylist(rows), path, **options)
    return path


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def write_flat(path, **columns):
    with h5py.File(path, "w") as file:
        for name, values in columns.items():
            file[name] = values
    return path


def write_minari(path, episodes, spaces, data_format, **options):
    path.mkdir()
    storage = MinariStorage.new(path / "data", *spaces, data_format=data_format, **options)
    for i, episode in enumerate(episodes):
        end = np.arange(len(episode.rewards)) == len(episode.rewards) - 1
        flags = {
            "terminations": end & episode.terminated,
            "truncations": end & (not episode.terminated),
        }
        values = {"observations": episode.observations, "actions": episode.actions}
        storage.update_episodes([EpisodeBuffer(i, rewards=episode.rewards, **values, **flags)])
    storage.update_metadata({"dataset_id": "test-v0", "minari_version": minari.__version__})
    return path


def write_states(path, states):
    cells = [msgpack.packb(state, default=msgpack_numpy.encode) for state in states]
    return write_rows(path, [{"item": cell} for cell in cells])


def write_rllibs_example(path):
    """Has the oddities of Ray's pendulum-v1_large: standardised observations, unclipped torques,
    `dones` at time limits, and the next episode's reset for 20 of its 30 final observations."""
    scale, offset = np.array([0.60157, 0.37370, 2.12381]), np.array([0.70540, 0.03046, -0.06332])
    env, rng, rows = gymnasium.make("Pendulum-v1"), np.random.default_rng(0), []
    for episode in range(30):
        seen = env.reset(seed=episode)[0]
        if episode % 3:
            rows[-1]["new_obs"] = (seen - offset) / scale
        for _ in range(200):
            torque = swing_up(seen) + rng.normal(0, 0.3, 1)
            torque *= 1000 if abs(torque[0]) > 2 else 1
            row = {"eps_id": episode, "unroll_id": 0, "obs": (seen - offset) / scale}
            seen, reward, _, done, _ = env.step(torque)
            row |= {"actions": torque, "rewards": reward, "new_obs": (seen - offset) / scale}
            rows.append(row | {"dones": done})
    return write_rows(path, rows)


def read_minari(path):
    return [
        Episode(e.observations, e.actions, e.rewards, bool(e.terminations[-1]))
        for e in minari.MinariDataset(path / "data")
    ]


def read(path, *words):
    """What we read from `path`, by way of `data convert` and Minari's own reader."""
    out = path.parent / f"read-{len(list(path.parent.iterdir()))}"
    result("data", "convert", path, out, *words)
    return read_minari(out)


def assert_same(found, expected):
    assert [e.terminated for e in found] == [e.terminated for e in expected]
    for ours, theirs in zip(found, expected, strict=True):
        for name in ("observations", "actions", "rewards"):
            map_structure(np.testing.assert_array_equal, getattr(ours, name), getattr(theirs, name))
