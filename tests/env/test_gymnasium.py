"""The bridge to Python environments, through the program."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from program import TINY, manifest, metrics, refusal, result, run, train, weights

pytestmark = pytest.mark.slow

PROBES = Path(__file__).with_name("probes.py")
PROBE = f"{PROBES}:Probe"
ALONE = ("evaluation_interval=0", "stop.env_steps=70")


def probe(**arguments):
    return [PROBE, f"env_config={json.dumps(arguments, default=str)}"]


def events(log, name):
    lines = log.read_text().splitlines() if log.exists() else []
    return [line for line in map(json.loads, lines) if line["event"] == name]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split(") ")[1][0] != "Z"
    except OSError:
        return False


def test_every_kind_of_observation_is_read(tmp_path):
    words = probe(observation="observations")
    fields = result("check-env", *words, "--steps", 200)
    described = {
        key: (field["dtype"], field.get("classes", field["shape"]))
        for key, field in fields["spaces"]["observation"].items()
    }
    assert described == {
        "cams/colour": ("uint8", [20, 30, 3]),
        "cams/depth": ("float32", [17, 17, 1]),
        "cams/stack": ("uint8", [8, 8, 6]),
        "height": ("float32", [1]),
        "parts/0": ("int64", 3),
        "parts/1/0": ("int64", 2),
        "parts/1/1": ("int64", 4),
        "parts/2": ("float32", [3]),
        "table": ("float32", [6]),
    }
    ranges = fields["ranges"]
    assert [ranges[key] for key in ("parts/0", "parts/1/0", "table")] == [[0, 2], [0, 1], [-9, 9]]
    assert ranges["cams/depth"] == pytest.approx([0, 10], abs=0.01)

    train(tmp_path, *words, "standardize_obs=true", "stop.updates=2")
    shapes = result("dream", tmp_path)["shapes"]
    assert shapes["observations_dreamed_t0_to_H_BxT/cams/colour"] == [46, 1, 20, 30, 3]
    assert shapes["observations_dreamed_t0_to_H_BxT/parts/0"] == [46, 1, 3]


def test_a_setting_changes_how_a_key_is_read():
    choices = "obs_keys={cams: ignore, cams/depth: vector, table: image}"
    described = result("describe", *probe(observation="observations"), choices)
    fields = described["spaces"]["observation"]
    assert [key for key in fields if key.startswith("cams")] == ["cams/depth"]
    assert (fields["cams/depth"]["shape"], fields["table"]["shape"]) == ([289], [2, 3, 1])
    summary = run("describe", *probe(observation="observations"), choices).stdout
    assert "cams/colour: left out" in summary
    assert "cams/depth: Box (17, 17) float64 as vector" in summary


def test_small_arrays_are_vectors_unless_a_key_is_named():
    words = (*probe(observation="observations"), "least_image_values=1800")
    fields = result("describe", *words, "obs_keys.cams/depth=image")["spaces"]["observation"]
    shapes = [fields[f"cams/{key}"]["shape"] for key in ("colour", "depth", "stack")]
    assert shapes == [[20, 30, 3], [17, 17, 1], [384]]


def test_every_kind_of_action_arrives_in_its_space_and_spans_it(tmp_path):
    log = tmp_path / "log"
    train(tmp_path, *probe(action="actions", log=log), "stop.updates=40")
    actions = [event["value"] for event in events(log, "step")]
    assert {action["z"] for action in actions} == {-1, 0, 1}
    assert {action["count"][0] for action in actions} == {2, 3, 4, 5}
    assert {action["gears"][0][0] for action in actions} == {4, 5}
    torques = np.array([action["arm"][0] for action in actions])
    assert (torques.min(), torques.max()) == pytest.approx((0.1, 0.7), abs=0.01)


def test_unbounded_actions_ask_for_bounds(tmp_path):
    log = tmp_path / "log"
    words = probe(action="unbounded", log=log)
    assert "set action_bounds" in refusal("check-env", *words)
    result("check-env", *words, "action_bounds=[-5,5]", "--steps", 500)
    actions = np.array([event["value"] for event in events(log, "step")])
    assert [*actions.min(0), *actions.max(0)] == pytest.approx([-5, 0, 5, 5], abs=0.3)


@pytest.mark.parametrize("explore", ["true", "false"])
def test_masks_follow_the_order_of_the_action_space(tmp_path, explore):
    words = probe(observation="masked", action="two parts")
    assert train(tmp_path, *words, f"explore={explore}", "stop.updates=60")["eval_return"] == 5


def test_a_mask_in_parts_is_joined(tmp_path):
    log = tmp_path / "log"
    result(
        "check-env", *probe(observation="split mask", action="two parts", log=log), "--steps", 30
    )
    assert [event["value"] for event in events(log, "step")] == [{"z": 1, "a": 2}] * 30


def test_an_episode_that_does_not_mention_success_has_failed():
    assert result("check-env", f"{PROBES}:Lucky", "--steps", 100)["scores"]["success_rate"] == 0.25


def test_a_mask_can_come_from_the_info():
    # Of Taxi's actions, only an illegal pick-up or drop-off costs 10.
    def worst(*settings):
        return result("check-env", "Taxi-v3", *settings, "--steps", 500)["ranges"]["(reward)"][0]

    assert (worst(), worst("find_action_mask=false")) == (-1, -10)
    assert worst("find_action_mask=false", "obs_keys.info/action_mask=mask") == -1


def test_environments_are_spread_over_workers_each_with_its_own_seed(tmp_path):
    log = tmp_path / "log"
    train(
        tmp_path,
        *probe(log=log),
        *ALONE,
        "find_action_mask=false",
        "num_envs=5",
        "num_env_runners=2",
    )
    pids = [event["pid"] for event in events(log, "open")]
    assert sorted(pids.count(pid) for pid in set(pids)) == [2, 3]
    seeds = [event["value"] for event in events(log, "reset") if event["value"] is not None]
    assert len(seeds) == len(set(seeds)) == len(events(log, "close")) == 5
    assert not any(map(is_running, pids))


def test_copies_with_different_time_limits_are_refused():
    assert "time limits" in refusal(
        "check-env", f"{PROBES}:uneven", "num_envs=2", "num_env_runners=1"
    )


def test_the_number_of_workers_does_not_change_a_run(tmp_path):
    for workers in (1, 3):
        words = ["gymnasium:Pendulum-v1", *ALONE, "num_envs=3", f"num_env_runners={workers}"]
        train(tmp_path / str(workers), *words)
    assert weights(tmp_path / "1") == weights(tmp_path / "3")


def test_one_instance_is_opened_when_evaluation_is_off(tmp_path):
    log = tmp_path / "log"
    train(tmp_path, *probe(log=log), *ALONE, "max_env_restarts=0")
    assert len(events(log, "open")) == 1


def test_info_and_success_reach_the_metrics(tmp_path):
    train(tmp_path, *probe(), "stop.updates=1")
    row = metrics(tmp_path)[-1]
    assert (row["info/step"], row["success_rate"], row["eval_success_rate"]) == (3, 1, 1)
    assert not {"info/list", "info/word"} & set(row)


@pytest.mark.parametrize(
    ("words", "length", "total"),
    [
        ([*probe(), "action_repeat=2"], 3, 5),
        ([*probe(length=0), "action_repeat=3", "max_episode_steps=4"], 4, 12),
        ([f"{PROBES}:from_config", "env_config.steps=2"], 2, 2),
        (["gymnasium:Pendulum-v1", "max_episode_steps=150", "action_repeat=2"], 150, None),
        (["CartPole-v1", "max_episode_steps=3", "action_repeat=2"], 3, 6),
    ],
)
def test_repeats_and_limits(words, length, total):
    scores = result("check-env", *words, "--steps", 300)["scores"]
    assert scores["episode_len_mean"] == pytest.approx(length)
    assert total is None or scores["episode_return_mean"] == total


def test_a_run_opens_from_another_folder(tmp_path):
    shutil.copy(PROBES, tmp_path / "mine.py")
    assert result("check-env", "mine:Probe", "--steps", 5, cwd=tmp_path)["episodes"] == 1
    summary = result("train", "mine.py:Probe", *TINY, *ALONE, cwd=tmp_path)
    assert Path(summary["run_dir"]).name.startswith("Probe-")
    assert result("eval", summary["run_dir"], cwd="/")["mean_return"] == 5


def test_another_interpreter_can_be_picked(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    message = refusal("check-env", "CartPole-v1", "python=bare/bin/python", cwd=tmp_path)
    assert "bare/bin/python has no module" in message
    assert "pip install" in message


def test_the_interpreter_may_be_a_wrapper_script(tmp_path):
    script = tmp_path / "python.sh"
    script.write_text(f'#!/bin/sh\n"{sys.executable}" "$@"\ntrue\n')
    script.chmod(0o755)
    assert result("check-env", PROBE, f"python={script}", "--steps", 5)["episodes"] == 1


def test_printing_does_not_disturb_the_protocol(tmp_path):
    assert train(tmp_path, *probe(fault="print"), "stop.updates=2")["eval_return"] == 5


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (probe(observation="text"), "'mission' is a Text space"),
        (probe(action="text"), "'mission' is a Text space"),
        (probe(action="limitless"), "set action_bounds"),
        (probe(colour=1), "unexpected keyword argument 'colour'"),
        (["Acrobot-v1", "env_config.colour=1"], "unexpected keyword argument 'colour'"),
        (probe(observation="masked"), "has 5 entries, but the actions have 2"),
        ([PROBE, "obs_keys.cam=image"], "there is no 'cam'"),
        ([PROBE, "obs_keys.observation=ignore"], "no part of the observation"),
        ([PROBE, "action_bounds=[0,1]"], "there are none"),
        ([PROBE, "python=/missing/python"], "cannot start"),
        ([f"{PROBES}:Missing"], "no class or function 'Missing'"),
        ([PROBES], "name a class"),
        (["missing.py:Env"], "there is no file"),
        (["missing_package:Env-v0"], "pip install missing_package"),
        (["DMC/cartpole/fly"], "DMC/cartpole/swingup"),
    ],
)
def test_an_unusable_environment_is_refused(tmp_path, words, cause):
    assert cause in refusal("train", *words, cwd=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("nan", "'state' holds NaN"),
        ("shape", "'state' has shape (3,), but its space has (2,)"),
        ("missing", "the observation has no 'state'"),
        ("reward", "the reward is inf"),
        ("raise", "the environment raised KeyError"),
    ],
)
def test_a_fault_names_its_step_and_keeps_what_was_learned(tmp_path, fault, cause):
    words = [*probe(observation="text", fault=fault, at=72), "obs_keys.mission=ignore", *TINY]
    done = run("train", *words, "--out", tmp_path)
    assert done.returncode == 1
    assert f"at step 2 of episode 15: {cause}" in done.stderr
    assert ('raise KeyError("the gripper")' in done.stderr) == (fault == "raise")
    assert manifest(tmp_path)["updates"] == 8
    assert metrics(tmp_path)[-1]["replay_size_timesteps"] == 71


@pytest.mark.parametrize("fault", ["crash", "hang"])
def test_restarts_are_bounded(tmp_path, fault):
    log = tmp_path / "log"
    words = [*probe(fault=fault, at=40, log=log), "max_env_restarts=2", "env_timeout_seconds=3"]
    words.append("find_action_mask=false")  # Which has a reset of its own.
    done = run("train", *words, *TINY, "--out", tmp_path)
    assert done.returncode == 1
    assert "max_env_restarts=2 is used up" in done.stderr
    assert manifest(tmp_path)["updates"] > 0
    # Each life stores 39 steps, in seven whole episodes and one that was cut off.
    row = metrics(tmp_path)[-1]
    assert (row["replay_size_timesteps"], row["replay_size_num_episodes"]) == (3 * 39, 3 * 8)
    assert len({event["value"] for event in events(log, "reset")} - {None}) == 3
    assert not any(is_running(event["pid"]) for event in events(log, "open"))


def test_an_evaluation_replaces_episodes_that_a_crash_cut_off(tmp_path):
    train(
        tmp_path, *probe(fault="crash", at=13), "stop.updates=0", "num_envs=2", "num_env_runners=1"
    )
    assert result("eval", tmp_path, "--episodes", 7)["returns"] == [5] * 7


@pytest.mark.parametrize(("number", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_no_hung_worker_outlives_the_run(tmp_path, number, status):
    log = tmp_path / "log"
    words = ["reverie", "train", *probe(fault="hang", log=log), *TINY, "num_envs=2"]
    with subprocess.Popen([*words, "--out", tmp_path]) as process:
        wait_until(lambda: events(log, "hang"))
        os.kill(process.pid, number)
    assert process.returncode == status
    assert (tmp_path / "checkpoints/latest").exists() == (number == signal.SIGINT)
    pids = [event["pid"] for event in events(log, "open")]
    pids += [event["value"] for event in events(log, "hang")]  # What the environments started.
    wait_until(lambda: not any(map(is_running, pids)))
    assert len(events(log, "close")) == 2
