"""Runs that stop, crash or lose files go on as if nothing had happened."""

import json
import os
import random
import resource
import shutil
import signal
import time
from pathlib import Path

import demonstrations
import pytest
from program import (
    TINY,
    manifest,
    metrics,
    peak_megabytes,
    refusal,
    result,
    run,
    start,
    train,
    weights,
)

pytestmark = pytest.mark.slow

ODDITIES = Path(__file__).parent / "oddities.py"
KILLS = int(os.environ.get("REVERIE_KILLS", 6))
# Iterations of 6 steps and 4.5 updates, in a replay that evicts and is partly on disk.
ROUGH = ("num_envs=3", "rollout_fragment_length=2", "training_ratio=48", "standardize_obs=true")
ROUGH += ("replay_buffer_config.capacity=100", "replay_buffer_config.memory_mb=0.01")
ROUGH += ("log_every_steps=1", "evaluation_interval=4")


def rows(folder):
    """Without what depends on the clock, or on where a run was stopped."""
    timeless = [
        {key: value for key, value in row.items() if not key.startswith(("seconds", "eval_"))}
        for row in metrics(folder)
    ]
    steps = [(row["env_steps"] or row["updates"]) for row in timeless]
    assert steps == sorted(set(steps))
    return timeless


@pytest.mark.parametrize(
    "words",
    [
        ("Pendulum-v1", "max_episode_steps=25"),
        ("CartPole-v1", "evaluation_parallel_to_training=true"),
        ("FrozenLake-v1",),
        ("Recall-v0", "env_config.size=48"),
        ("CartPole-v1", "use_curiosity=true", "intrinsic_rewards_scale=10"),
        ("Pendulum-v1", "max_episode_steps=25", "horizon_H=0"),
        ("CartPole-v1", "horizon_H=0", "use_curiosity=true", "evaluation_duration=auto"),
        ("Pendulum-v1", "max_episode_steps=25", "recipe=2025", "warmup_updates=10"),
        ("Recall-v0", "recipe=2025", "replay_buffer_config.capacity=40"),
    ],
    ids=lambda words: words[0],
)
def test_a_resumed_dreamer_is_the_unbroken_one(tmp_path, words):
    train(tmp_path / "whole", *words, *ROUGH, "stop.updates=60")
    train(tmp_path / "parts", *words, *ROUGH, "stop.env_steps=12")  # Inside the prefill.
    for limit in (29, 30, 60):  # The first two are inside one iteration.
        assert result("resume", tmp_path / "parts", f"stop.updates={limit}")["updates"] == limit
    assert weights(tmp_path / "parts") == weights(tmp_path / "whole")
    assert rows(tmp_path / "parts") == rows(tmp_path / "whole")


def test_curiosity_can_be_turned_on_and_off(tmp_path):
    def has_ensemble(folder):
        return any(name.startswith("ensemble.") for name in weights(folder))

    run = tmp_path / "run"
    train(run, "Pendulum-v1", "stop.updates=2")
    result("resume", run, "use_curiosity=true", "extrinsic_rewards_scale=0", "stop.updates=4")
    assert has_ensemble(run)
    assert metrics(run)[-1]["DISAGREE_disagreement"] > 0
    train(tmp_path / "task", "Pendulum-v1", f"init_from={run}", "stop.updates=0")
    assert weights(tmp_path / "task").items() < weights(run).items()
    result("resume", run, "use_curiosity=false", "extrinsic_rewards_scale=1", "stop.updates=6")
    assert not has_ensemble(run)


@pytest.mark.parametrize("algorithm", ["bc", "marwil", "iql", "dreamer"])
def test_so_is_a_run_on_data(tmp_path, algorithm):
    demonstrations.record_pendulum(tmp_path / "a.csv", good=2, poor=2)
    small = (
        ("model_size=nano", "batch_length_T=4") if algorithm == "dreamer" else ("fcnet_hiddens=16",)
    )
    if algorithm == "iql":  # With every part, and lanes that come round again.
        small += ("memory_units=8", "max_seq_len=8", "action_chunk=3", "average_weights=true")
    words = (
        "train",
        "--data",
        tmp_path / "a.csv",
        f"algorithm={algorithm}",
        *small,
        "standardize_obs=true",
    )
    result(*words, "stop.updates=30", "--out", tmp_path / "whole")
    result(*words, "stop.updates=7", "--out", tmp_path / "parts")
    result("resume", tmp_path / "parts", "stop.updates=30")
    assert weights(tmp_path / "parts") == weights(tmp_path / "whole")


def test_rows_and_checkpoints_do_not_wait_for_the_end_of_an_epoch(tmp_path):
    demonstrations.record_pendulum(tmp_path / "a.csv", good=1, poor=1)
    words = ("train", "--data", tmp_path / "a.csv", "algorithm=bc", "stop.updates=25")
    words += ("train_batch_size_per_learner=1", "log_every_steps=10", "checkpoint_every_steps=8")
    result(*words, "--out", tmp_path / "run")
    assert [row["updates"] for row in metrics(tmp_path / "run")] == [10, 20, 25]
    kept = sorted(path.name for path in tmp_path.glob("run/checkpoints/step-*"))
    assert kept == [f"step-{updates:09}" for updates in (16, 24, 25)]


def wait_until_training(process):
    for line in process.stderr:
        if line.startswith("run folder"):
            return
    pytest.fail("it did not start")


def saved_updates(folder):
    paths = [path for path in (folder / "checkpoints").glob("step-*") if not path.suffix]
    return max((json.loads((p / "manifest.json").read_text())["updates"] for p in paths), default=0)


def freeze_inside_a_save(process, folder):
    def is_saving():
        return any(folder.glob("checkpoints/*.partial"))

    while process.poll() is None:
        if is_saving():
            process.send_signal(signal.SIGSTOP)
            os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
            if is_saving():
                return
            process.send_signal(signal.SIGCONT)


def test_kills_at_any_moment_lose_nothing_that_was_saved(tmp_path):
    words = (
        "CartPole-v1",
        *TINY,
        *ROUGH,
        "evaluation_parallel_to_training=true",
        "prefill_steps=6",
    )
    folder, moments, saved, torn = tmp_path / "killed", random.Random(0), 0, 0
    command = ("train", *words, "checkpoint_every_steps=1", "--out", folder)
    for kill in range(KILLS):
        with start(*command) as process:
            wait_until_training(process)
            latest = (folder / "checkpoints/latest").resolve
            before = latest()
            while kill % 3 and process.poll() is None and latest() == before:
                time.sleep(0.01)  # Two in three let it get somewhere, however busy the machine is.
            time.sleep(moments.uniform(0, 0.3))
            if kill % 2:
                freeze_inside_a_save(process, folder)
            process.kill()
            assert "damaged" not in process.stderr.read()
        assert process.returncode == -signal.SIGKILL
        torn += any(folder.glob("checkpoints/*.partial"))
        assert saved_updates(folder) >= saved
        saved = saved_updates(folder)
        command = ("resume", folder)
    assert torn >= KILLS // 2
    assert saved > 0
    result("resume", folder, f"stop.updates={saved + 20}")
    result("train", *words, f"stop.updates={saved + 20}", "--out", tmp_path / "whole")
    assert weights(folder) == weights(tmp_path / "whole")
    assert rows(folder) == rows(tmp_path / "whole")
    scores = [[row.get("eval_return") for row in metrics(f)] for f in (folder, tmp_path / "whole")]
    assert scores[0] == scores[1]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    train(folder, "Pendulum-v1", "checkpoint_every_steps=10", "stop.env_steps=100")
    return folder


def flip(path, place):
    data = bytearray(path.read_bytes())
    data[place] ^= 1
    path.write_bytes(data)


def raise_seconds(path):
    path.write_text(path.read_text().replace('"seconds": ', '"seconds": 1'))


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("checkpoints/step-000000100/weights.safetensors", lambda path: flip(path, -50)),
        ("checkpoints/step-000000100/optimizer.safetensors", lambda path: flip(path, -50)),
        ("checkpoints/step-000000100/state.safetensors", Path.unlink),
        ("checkpoints/step-000000100/manifest.json", raise_seconds),
        ("replay/0/00000000.bin", lambda path: flip(path, -5)),
    ],
)
def test_a_damaged_checkpoint_is_named_and_the_one_before_is_used(trained, copy, name, damage):
    damage(copy / name)
    done = run("resume", copy)
    assert done.returncode == 0, done.stderr
    assert name in done.stderr
    assert "using step-000000090" in done.stderr
    assert (weights(copy), rows(copy)) == (weights(trained), rows(trained))
    assert (copy / "checkpoints/step-000000100.damaged").is_dir()


def test_a_later_releases_checkpoint_is_not_taken_for_a_damaged_one(copy):
    path = copy / "checkpoints/latest/manifest.json"
    path.write_text(json.dumps(manifest(copy) | {"format_version": 99}))
    assert "format_version 99" in refusal("resume", copy)


def test_a_run_without_its_replay_fills_a_new_one(copy):
    flip(copy / "replay/0/00000000.bin", 9)
    assert "to resume without its experience" in refusal("resume", copy)
    shutil.rmtree(copy / "replay")
    assert (
        "no saved replay"
        in run("resume", copy, "stop.env_steps=170", "evaluation_interval=37").stderr
    )
    assert [row["env_steps"] for row in metrics(copy) if "eval_return" in row] == [100, 170]
    last = metrics(copy)[-1]
    assert (last["replay_size_timesteps"], last["updates"]) == (70, 37 + 7)


def test_a_full_disk_leaves_the_last_checkpoint_whole(trained, copy):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    done = run("resume", copy, "stop.env_steps=120", preexec_fn=limit_files)
    assert done.returncode == 1
    assert "cannot write" in done.stderr.splitlines()[-1]
    assert not list(copy.rglob("*.partial"))
    assert weights(copy) == weights(trained)
    assert result("resume", copy)["env_steps"] == 120


def test_only_one_process_trains_in_a_folder(copy):
    with start("resume", copy, "stop.seconds=100") as first:
        wait_until_training(first)
        assert "another process" in refusal("resume", copy)
        first.terminate()
    assert first.returncode == 143


@pytest.mark.parametrize(
    "word",
    [
        "model_size=XS",
        "model.layers=2",
        "horizon_H=0",
        "algorithm=bc",
        "num_envs=2",
        "env=CartPole-v1",
    ],
)
def test_a_change_to_the_model_is_refused_and_changes_nothing(trained, copy, word):
    cause = {"env": "trained on observation"}
    name = word.split("=")[0]
    assert cause.get(name, name) in refusal("resume", copy, word)
    assert (copy / "config.yaml").read_text() == (trained / "config.yaml").read_text()


def test_a_finished_run_stays_finished_and_new_rates_apply(trained, copy):
    assert result("resume", copy)["stopped_by"] == "env_steps"
    assert metrics(copy) == metrics(trained)
    result("resume", copy, "stop.updates=40", "actor_lr=0.5")
    assert metrics(copy)[-1]["ACTOR_learning_rate"] == 0.5


def test_a_python_environment_starts_new_episodes(tmp_path):
    train(tmp_path, "gymnasium:Pendulum-v1", "stop.env_steps=70")
    result("resume", tmp_path, "stop.env_steps=80")
    last = metrics(tmp_path)[-1]
    assert (last["replay_size_timesteps"], last["replay_size_num_episodes"]) == (80, 2)


def test_a_new_run_can_start_from_trained_weights(trained, tmp_path):
    done = train(tmp_path / "new", "Pendulum-v1", f"init_from={trained}", "stop.updates=0")
    assert (done["updates"], weights(tmp_path / "new")) == (0, weights(trained))
    assert "model_size" in refusal("train", "Pendulum-v1", f"init_from={trained}", cwd=tmp_path)


def test_gradients_that_stay_infinite_stop_the_run_and_spare_its_checkpoints(tmp_path):
    words = (f"{ODDITIES}:Explodes", *TINY, "symlog_obs=false", "checkpoint_every_steps=5")
    words += ("replay_buffer_config.capacity=8", "evaluation_interval=0", "stop.env_steps=1000")
    done = run("train", *words, "--out", tmp_path)
    assert done.returncode == 1
    assert "not finite" in done.stderr
    assert metrics(tmp_path)[-1]["WORLD_MODEL_skipped_steps"] >= 50
    assert 90 <= manifest(tmp_path)["env_steps"] <= 105


def test_a_world_where_nothing_happens_stays_finite(tmp_path):
    updates = os.environ.get("REVERIE_STILL_UPDATES", 200)
    words = ("standardize_obs=true", "evaluation_interval=0", "training_ratio=640")
    train(tmp_path, f"{ODDITIES}:Constant", *words, f"stop.updates={updates}")
    assert all(value is not None for row in metrics(tmp_path) for value in row.values())
    assert not any(value for key, value in metrics(tmp_path)[-1].items() if "skipped" in key)


@pytest.mark.measures_memory
def test_memory_levels_off_where_it_was_predicted_to(tmp_path):
    budget = int(os.environ.get("REVERIE_REPLAY_MB", 32))
    steps = 5 * budget * 10**6 // (64 * 64 * 3)
    words = (
        f"{ODDITIES}:Noise",
        *TINY,
        "num_envs=8",
        "training_ratio=0.05",
        "evaluation_interval=0",
    )
    words += (f"replay_buffer_config.memory_mb={budget}", f"stop.env_steps={steps}")
    predicted = result("describe", *words)["memory_mb"]["peak"]
    early = peak_megabytes("train", *words, f"stop.env_steps={steps // 4}", "--out", tmp_path / "a")
    late = peak_megabytes("train", *words, "--out", tmp_path / "b")
    print(f"predicted {predicted} MB; {early:.0f} MB early, {late:.0f} MB late")
    assert late < 1.05 * early
    assert late == pytest.approx(predicted, rel=0.25)


def test_the_disk_holds_only_what_the_kept_checkpoints_need(tmp_path):
    words = ("env_config.size=256", "prefill_steps=1e9", "replay_buffer_config.capacity=20")
    train(
        tmp_path,
        "Recall-v0",
        *words,
        "checkpoint_every_steps=10",
        "stop.env_steps=400",
        "evaluation_interval=0",
    )
    assert 1 <= len(list(tmp_path.glob("replay/0/*"))) <= 2  # Of six.
    assert result("resume", tmp_path, "stop.env_steps=401")["env_steps"] == 401


def test_a_run_that_cannot_fit_is_told_what_would(tmp_path):
    words = ("train", "Recall-v0", "replay_buffer_config.capacity=1e12")
    message = refusal(*words, "replay_buffer_config.memory_mb=1e8", cwd=tmp_path)
    assert "would fit with replay_buffer_config.memory_mb=" in message
    assert "would fit with batch_size_B=" in refusal(*words, "batch_size_B=65536", cwd=tmp_path)
