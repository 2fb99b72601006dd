"""Several seeds, evaluations to trust and vary, and the examples for sweeps and loggers."""

import os
import pickle
import signal
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from program import TINY, metrics, refusal, result, run, start, train, weights

import reverie

LEVELS = f"{Path(__file__).with_name('levels.py')}:Levels"
EXAMPLES = Path(__file__).parents[2] / "examples"
# Student's t at 97.5%, from tables, by the number of values.
T = {2: 12.706, 3: 4.303, 12: 2.201, 40: 2.023}


def interval_of(values):
    reach = T[len(values)] * np.std(values, ddof=1) / np.sqrt(len(values))
    return pytest.approx([np.mean(values) - reach, np.mean(values) + reach], abs=5e-4 * reach)


@pytest.fixture(scope="module")
def levels(tmp_path_factory):
    out = tmp_path_factory.mktemp("levels") / "run"
    held_out = ("env_config.bonus=10", "evaluation_config.env_config.pay=2")
    train(
        out, LEVELS, *held_out, "stop.updates=4", "evaluation_interval=2", "evaluation_duration=9"
    )
    return out


def test_seeds_are_ordinary_runs_with_one_report(tmp_path):
    words = ("Pendulum-v1", "stop.updates=2", "seed=5")
    done = result("train", *words, *TINY, "--seeds", 3, "--out", tmp_path / "all")
    alone = train(tmp_path / "alone", *words, "seed=6")
    assert [Path(folder).name for folder in done["runs"]] == ["seed-5", "seed-6", "seed-7"]
    assert weights(done["runs"][1]) == weights(tmp_path / "alone")
    returns = done["eval_return"]["values"]
    assert returns[1] == alone["eval_return"]
    assert done["eval_return"]["interval"] == interval_of(returns)
    low, high = done["eval_return"]["interval"]
    mean = f"{np.mean(returns):.4g} (95% interval {low:.4g} to {high:.4g})"
    assert mean in Path(done["report"]).read_text()
    assert mean in Path(result("report", tmp_path / "all")["file"]).read_text()

    again = run("train", *words, *TINY, "--seeds", 3, "--out", tmp_path / "all")
    assert again.returncode == 2
    assert "already holds a run" in again.stderr
    assert weights(done["runs"][1]) == weights(tmp_path / "alone")


def test_a_signal_saves_every_seed_that_has_begun(tmp_path):
    process = start("train", "Pendulum-v1", *TINY, "--seeds", 500, "--out", tmp_path)
    while not (log := tmp_path / "seed-0/metrics.jsonl").exists() or not log.read_text():
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    assert "reverie resume" in process.communicate()[1]
    assert process.returncode == 130
    assert weights(tmp_path / "seed-0")
    assert not (tmp_path / "seed-499").exists()


def test_the_seeds_stop_when_their_command_is_killed(tmp_path):
    process = start("train", "Pendulum-v1", *TINY, "--seeds", 1, "--out", tmp_path)
    while not (log := tmp_path / "seed-0/metrics.jsonl").exists() or not log.read_text():
        time.sleep(0.05)
    process.kill()
    process.communicate()
    deadline = time.monotonic() + 60
    while "Stopped by signal" not in (tmp_path / "seed-0.log").read_text():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("episodes", [2, 12, 40])
def test_an_evaluation_has_intervals_lengths_and_success(levels, episodes):
    played = result("eval", levels, "--episodes", episodes)
    assert played["returns"] == [12 * length for length in played["lengths"]]
    assert played["interval"] == interval_of(played["returns"])
    assert played["success_rate"] == pytest.approx(np.mean(np.array(played["lengths"]) > 4))
    for end in played["success_interval"]:  # Wilson's ends lie 1.96 of their own errors away.
        error = np.sqrt(end * (1 - end) / episodes)
        assert abs(end - played["success_rate"]) == pytest.approx(1.96 * error, abs=1e-4)

    scores = pickle.loads(pickle.dumps(reverie.load(levels).evaluate(episodes)))
    assert list(scores) == played["returns"]
    for name in "interval", "lengths", "success_interval":
        assert list(getattr(scores, name)) == played[name]
    assert (scores.success_rate, scores.info["info/height"]) == (played["success_rate"], 3)
    assert (type(scores.mean()), type(scores + 1), type(scores[:1])) == (
        np.float64,
        *[np.ndarray] * 2,
    )


def test_evaluation_has_its_own_env_config(levels):
    last = metrics(levels)[-1]
    assert last["episode_return_mean"] == 11 * last["episode_len_mean"]
    assert last["eval_return"] == pytest.approx(12 * last["eval_len_mean"])
    assert last["eval_return_min"] < last["eval_return"] < last["eval_return_max"]
    played = result("eval", levels, "env_config.pay=3")
    assert played["mean_return"] == pytest.approx(13 * played["mean_length"])
    scores = reverie.load(levels).evaluate(config={"env_config.pay": 4})
    assert list(scores) == list(14 * scores.lengths)


def test_rllibs_form_of_it_is_read(tmp_path):
    (tmp_path / "c.yaml").write_text("evaluation_config: {explore: true, env_config: {pay: 2}}")
    config = result("config", LEVELS, "--config", tmp_path / "c.yaml")
    assert config["evaluation_explore"]["value"] is True
    assert config["evaluation_config"]["value"] == {"env_config": {"pay": 2}}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["evaluation_config.env_config.width=2"], "but training has"),
        (["evaluation_config.env_config.pai=2"], "does not fit Levels"),
        (["evaluation_config.gamma=0.5"], "expected a mapping such as"),
        (["evaluation_config.control_rate=fast"], "control_rate: got"),
        (["evaluation_config.env_config.pay=2", "evaluation_interval=0"], "would have no effect"),
    ],
)
def test_a_wrong_one_is_refused_before_training(words, cause, tmp_path):
    assert cause in refusal("train", LEVELS, *words, "--out", tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_the_report_has_infos_lengths_spread_and_the_best_return(levels, tmp_path):
    page = Path(result("report", levels, "--out", tmp_path / "r.html")["file"]).read_text()
    best = max(row["eval_return"] for row in metrics(levels) if "eval_return" in row)
    assert f"<td>{best:.4g}<td>" in page.partition("<h2>")[0]
    for title in "eval_info/height", ">info/height", "Training episode length":
        assert title in page
    assert page.count("<polygon") == 1


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [("learning_rate", "actor_lr"), ("total_timesteps", "stop.env_steps"), ("n_envs", "num_envs")],
)
def test_stable_baselines_names_are_answered_with_ours(theirs, ours):
    with pytest.raises(reverie.BadInput, match=f"^{theirs}: set .*{ours}"):
        reverie.Trainer("CartPole-v1", {theirs: 1})


def example(name, *words, cwd, **variables):
    command = [sys.executable, EXAMPLES / name, *map(str, words)]
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
def test_the_sweep_prunes_poor_trials(tmp_path):
    said = example("sweep.py", "CartPole-v1", "--trials", 6, "--steps", 3000, cwd=tmp_path)
    steps = [metrics(folder)[-1]["env_steps"] for folder in tmp_path.glob("runs/*/trial-*")]
    assert 0 < sum(count < 3000 for count in steps) <= int(said.split()[0]) < len(steps) == 6


@pytest.mark.slow
def test_mlflow_gets_the_evaluations(tmp_path):
    local = {"MLFLOW_TRACKING_URI": "sqlite:///log.db", "MLFLOW_DISABLE_TELEMETRY": "true"}
    example("log_to_mlflow.py", "CartPole-v1", "--steps", 2000, cwd=tmp_path, **local)
    query = "select step, value from metrics where key = 'eval_return' order by step"
    rows = [row for row in metrics(next(tmp_path.glob("runs/*"))) if "eval_return" in row]
    logged = sqlite3.connect(tmp_path / "log.db").execute(query).fetchall()
    assert logged == [(row["env_steps"], row["eval_return"]) for row in rows] != []


@pytest.mark.slow
def test_the_vector_of_pongs_trains(tmp_path):
    words = ("num_envs=2", "stop.updates=2", "evaluation_interval=0", "evaluation_duration=10")
    train(tmp_path / "run", f"{EXAMPLES}/batched.py:pong", *words)
    frames = reverie.load(tmp_path / "run").sample(16)["observation"]
    assert frames.shape == (16, 1, 64, 64, 3)
    assert frames.std(axis=0).max() > 0
