"""LeRobot's folders, as version 2 and version 3 lay them out."""

import io
import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image
from program import peak_megabytes, refusal, result

import reverie

FPS = 30
LENGTHS = (7, 40, 12)
STEPS = sum(LENGTHS)
STARTS = np.cumsum((0, *LENGTHS))
RNG = np.random.default_rng(0)
STATES = RNG.uniform(-1, 1, (STEPS, 3)).astype("f")
ACTIONS = RNG.uniform(-2, 2, (STEPS, 1)).astype("f")
REWARDS = RNG.normal(size=STEPS).astype("f")
NOISE = RNG.integers(0, 256, (STEPS, 12, 18, 3), np.uint8)
CAMERA = "observation.images.top"
VIDEO_PATHS = {
    2: "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4",
    3: "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4",
}


def png(picture, mode=None):
    file, image = io.BytesIO(), Image.fromarray(picture)
    (image.convert(mode) if mode else image).save(file, "PNG")
    return {"bytes": file.getvalue(), "path": "frame.png"}


def greys(height, width):
    """Step i has the shade 4·i + 8, which a lossy codec keeps to within 2."""
    shades = (4 * np.arange(STEPS) + 8).astype(np.uint8)
    return np.broadcast_to(shades[:, None, None, None], (STEPS, height, width, 3))


def write_video(path, frames, fps=FPS):
    path.parent.mkdir(parents=True, exist_ok=True)
    given = f"-f rawvideo -pix_fmt rgb24 -s {frames.shape[2]}x{frames.shape[1]} -r {fps} -i -"
    made = "-c:v libx264 -crf 5 -g 9 -pix_fmt yuv420p"
    words = ["ffmpeg", "-v", "error", *given.split(), *made.split(), path]
    subprocess.run(words, input=frames.tobytes(), check=True)


def write_table(path, table):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table, path, row_group_size=16)


def write_lerobot(folder, version, frames=NOISE, kind="image", **more):
    columns = {
        "observation.state": list(STATES),
        "action": ACTIONS[:, 0],
        "next.reward": REWARDS,
        "episode_index": np.repeat(range(3), LENGTHS),
        "frame_index": np.concatenate([range(length) for length in LENGTHS]),
    } | more
    features = {name: {"dtype": "float32", "shape": [1]} for name in columns}
    features["observation.state"]["shape"] = [3]
    features[CAMERA] = {"dtype": kind, "shape": frames.shape[1:]}
    if kind == "image":
        columns.setdefault(CAMERA, [png(frame) for frame in frames])
    table = pa.table(columns)

    def video(first, end, **names):
        if kind == "video":
            path = VIDEO_PATHS[version].format(video_key=CAMERA, **names)
            write_video(folder / path, frames[STARTS[first] : STARTS[end]])

    if version == 2:
        for i, length in enumerate(LENGTHS):
            path = folder / f"data/chunk-{i // 2:03d}/episode_{i:06d}.parquet"
            write_table(path, table.slice(STARTS[i], length))
            video(i, i + 1, episode_chunk=i // 2, episode_index=i)
    else:
        write_table(folder / "data/chunk-000/file-000.parquet", table)
        video(0, 1, chunk_index=0, file_index=0)
        video(1, 3, chunk_index=0, file_index=1)
        places = {"chunk_index": [0, 0, 0], "file_index": [0, 1, 1]}
        places["from_timestamp"] = [0, 0, LENGTHS[1] / FPS]
        episodes = {f"videos/{CAMERA}/{name}": values for name, values in places.items()}
        path = folder / "meta/episodes/chunk-000/file-000.parquet"
        write_table(path, pa.table({"episode_index": range(3), **episodes}))
    (folder / "meta").mkdir(exist_ok=True)
    info = {"codebase_version": f"v{version}.0", "fps": FPS, "total_episodes": 3, "chunks_size": 2}
    info |= {"video_path": VIDEO_PATHS[version], "features": features}
    (folder / "meta/info.json").write_text(json.dumps(info))
    return folder


def change_info(folder, **changes):
    file = folder / "meta/info.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def frames_in(data):
    return np.concatenate([episode.observations["images"]["top"][:-1] for episode in data])


@pytest.mark.parametrize("version", [2, 3])
def test_every_value_comes_back(tmp_path, version):
    data = reverie.DataSet(write_lerobot(tmp_path, version))
    assert (tuple(len(episode.actions) for episode in data), data.warnings) == (LENGTHS, [])
    assert all(e.truncated and not e.terminated and not e.has_final_observation for e in data)
    np.testing.assert_array_equal(frames_in(data), NOISE)
    for found, expected in (
        ([episode.observations["state"][:-1] for episode in data], STATES),
        ([episode.actions for episode in data], ACTIONS),
        ([episode.rewards for episode in data], REWARDS),
    ):
        np.testing.assert_array_equal(np.concatenate(found), expected, strict=False)


def test_what_else_lerobots_writer_leaves_changes_nothing(tmp_path):
    more = {"index": range(STEPS), "task_index": [0] * STEPS, "timestamp": np.arange(STEPS) / FPS}
    more["observation.state"] = pa.FixedSizeListArray.from_arrays(STATES.ravel(), 3)
    change_info(write_lerobot(tmp_path, 3, **more), video_path=None)
    write_table(tmp_path / "meta/tasks.parquet", pa.table({"task_index": [0], "task": ["Swing."]}))
    (tmp_path / "meta/stats.json").write_text("{}")
    data = reverie.DataSet(tmp_path)
    assert (data.warnings, set(data[0].observations)) == ([], {"images", "state"})
    np.testing.assert_array_equal(frames_in(data), NOISE)
    states = np.concatenate([episode.observations["state"][:-1] for episode in data])
    np.testing.assert_array_equal(states, STATES)


@pytest.mark.parametrize("version", [2, 3])
def test_each_step_gets_its_own_frame_of_a_video(tmp_path, version):
    frames = greys(480, 640)  # So large that an episode comes in several pieces.
    data = reverie.DataSet(write_lerobot(tmp_path, version, frames, "video"))
    assert tuple(len(episode.actions) for episode in data) == LENGTHS
    assert frames_in(data).shape == frames.shape
    np.testing.assert_allclose(frames_in(data)[:, 9, 9], frames[:, 9, 9].astype(int), atol=1.9)


def test_a_faster_video_is_read_by_its_times(tmp_path):
    frames = greys(32, 32)
    folder = write_lerobot(tmp_path, 2, frames, "video")
    (video := folder / f"videos/chunk-000/{CAMERA}/episode_000000.mp4").unlink()
    write_video(video, frames[: LENGTHS[0]].repeat(2, 0), 2 * FPS)
    np.testing.assert_allclose(frames_in(reverie.DataSet(folder)), frames.astype(int), atol=1.9)


@pytest.mark.parametrize("size", [[6, 9], [5, 7], 4, [20, 30]])
def test_pictures_are_resized_to_the_means_of_their_areas(tmp_path, size):
    height, width = np.broadcast_to(size, 2)
    fine = NOISE.repeat(height, 1).repeat(width, 2)
    expected = fine.reshape(STEPS, height, 12, width, 18, 3).mean((2, 4))
    data = reverie.DataSet(write_lerobot(tmp_path, 3), {"data.image_size": size})
    np.testing.assert_allclose(frames_in(data), expected, atol=0.501)


@pytest.mark.parametrize(("mode", "read_as"), [("L", "L"), ("P", "RGB"), ("RGBA", "RGBA")])
def test_every_kind_of_png(tmp_path, mode, read_as):
    cells = [png(frame, mode) for frame in NOISE]
    data = reverie.DataSet(write_lerobot(tmp_path, 3, **{CAMERA: cells}))
    expected = [Image.open(io.BytesIO(cell["bytes"])).convert(read_as) for cell in cells]
    np.testing.assert_array_equal(frames_in(data), np.array(expected))


def test_only_an_episodes_last_done_counts(tmp_path):
    done = np.isin(range(STEPS), [5, 6, 45, 46])  # As in PushT, the last two steps have it.
    folder = write_lerobot(tmp_path, 3, **{"next.done": done})
    for settings, ends in (
        ({}, [True, True, False]),
        ({"max_episode_steps": 40}, [True, False, False]),
    ):
        data = reverie.DataSet(folder, settings)
        assert [(len(e.actions), e.terminated) for e in data] == list(
            zip(LENGTHS, ends, strict=True)
        )


def test_two_data_sets_keep_their_episodes_apart(tmp_path):
    for name in "ab":
        write_lerobot(tmp_path / name, 3)
    assert tuple(len(episode.actions) for episode in reverie.DataSet(tmp_path)) == 2 * LENGTHS


ENV = """
import gymnasium as gym, numpy as np
from gymnasium.spaces import Box, Dict
class Arm(gym.Env):
    cameras = Dict(top=Box(0, 255, (16, 16, 3), np.uint8))
    observation_space = Dict(agent_pos=Box(-1, 1, (3,)), pixels=cameras)
    action_space = Box(-2, 2, (1,))
    def reset(self, seed=None, options=None): return self.observation_space.sample(), {}
    def step(self, action): return self.observation_space.sample(), 0.0, True, False, {}
"""


def test_it_trains_in_an_environment_with_lerobots_names(tmp_path):
    (tmp_path / "arm.py").write_text(ENV)
    words = ("--data", write_lerobot(tmp_path / "set", 3), "--preset=clone", "stop.updates=2")
    for env, settings in (f"{tmp_path}/arm.py:Arm", ["data.image_size=16"]), ("Pendulum-v1", []):
        run = tmp_path / f"run{len(settings)}"
        found = result("train", env, *words, *settings, "evaluation_duration=1", "--out", run)
        assert found["updates"] == 2


@pytest.mark.measures_memory
def test_ten_times_the_frames_train_in_the_same_memory(tmp_path):
    write_lerobot(tmp_path / "sets/0", 3, greys(480, 640), "video")  # 54 MB of frames.
    for copy in range(1, 10):
        shutil.copytree(tmp_path / "sets/0", tmp_path / f"sets/{copy}")
    words = ("--preset=clone", "data.memory_mb=10", "data.held_out=0", "fcnet_hiddens=[8]")
    words += ("train_batch_size_per_learner=2", "stop.updates=1", "threads=1")
    few, many = (
        peak_megabytes("train", "--data", tmp_path / data, *words, "--out", tmp_path / run)
        for data, run in (("sets/0", "a"), ("sets", "b"))
    )
    assert many < few + 50


def test_a_camera_is_never_flattened_into_a_vector(tmp_path):
    words = ("data", "inspect", write_lerobot(tmp_path, 3, greys(32, 32)))
    assert "own key" in refusal(*words, f"data.columns.obs=[observation.state, {CAMERA}]")
    apart = f"data.columns.obs={{state: observation.state, top: {CAMERA}}}"
    assert result(*words, apart)["steps"] == STEPS


def test_some_of_the_episodes_may_be_missing(tmp_path):
    shutil.rmtree(write_lerobot(tmp_path, 2) / "data/chunk-001")
    found = result("data", "inspect", tmp_path)
    assert (found["episodes"], found["length_range"]) == (2, [7, 40])
    assert ["2 of the 3 episodes" in warning for warning in found["warnings"]] == [True]


def test_faults_of_videos_are_named(tmp_path):
    folder = write_lerobot(tmp_path / "set", 2, greys(32, 32), "video")
    video = folder / f"videos/chunk-000/{CAMERA}/episode_000001.mp4"
    words = ("data", "inspect", folder)
    no_ffmpeg = os.environ | {"PATH": str(Path(shutil.which("reverie")).parent)}
    assert "need FFmpeg" in refusal(*words, env=no_ffmpeg)
    shutil.copy(video.with_stem("episode_000000"), video)
    assert "episode_000001.mp4 has fewer frames" in refusal(*words)
    video.write_bytes(video.read_bytes()[:300])
    assert "ffmpeg cannot decode" in refusal(*words)
    video.unlink()
    assert "episode_000001.mp4 is missing; data.columns.obs" in refusal(*words)
    assert result(*words, "data.columns.obs=observation.state", env=no_ffmpeg)["steps"] == STEPS
    for path, cause in ("../{video_key}.mp4", "points outside"), ("{other}", "malformed"):
        change_info(folder, video_path=path)
        assert cause in refusal(*words)


@pytest.mark.parametrize(
    ("columns", "info", "cause"),
    [
        ({}, {"codebase_version": "v1.6"}, "only v2 and v3"),
        ({}, {"features": 3}, "meta/info.json: it is malformed"),
        ({"episode_index": np.repeat([0, 1, 0], LENGTHS)}, {}, "episode 0 comes a second time"),
        ({"frame_index": np.zeros(STEPS, int)}, {}, "row 1, column 'frame_index': it is 0"),
        ({CAMERA: [png(NOISE[0, ..., 0].astype(np.uint16))] * STEPS}, {}, "16 bits"),
        ({CAMERA: [{"bytes": png(NOISE[0])["bytes"][:99], "path": ""}] * STEPS}, {}, "is damaged"),
    ],
)
def test_other_faults_are_named(tmp_path, columns, info, cause):
    change_info(write_lerobot(tmp_path, 3, **columns), **info)
    assert cause in refusal("data", "inspect", tmp_path)
