"""Acting at a fixed rate, and actions that were replaced. `./dev bench control` has the timings."""

import copy
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from program import SMALL, TINY, metrics, refusal, result, run, start, train
from robots import Guarded

import reverie

ROBOTS = Path(__file__).with_name("robots.py")
ALONE = ("prefill_steps=16",)


def clocked(tmp_path):
    return f"{ROBOTS}:Clocked", f"env_config.log={tmp_path / 'log'}"


def test_a_stall_is_counted_and_not_made_up_for(tmp_path):
    words = ("control_rate=50", "env_config.stall_at=10", "stop.env_steps=40")
    train(tmp_path / "run", *clocked(tmp_path), *ALONE, *words)
    times, last = np.loadtxt(tmp_path / "log"), metrics(tmp_path / "run")[-1]
    assert len(times) == last["env_steps"] == last["replay_size_timesteps"]
    assert times[-1] - times[0] > 0.5 + 0.02 * (len(times) - 8)  # A burst would save 25 ticks.
    assert last["late_steps"] >= 1
    assert 0 < last["latency_ms_median"] <= last["latency_ms_p99"] <= last["latency_ms_max"]
    assert 0 <= last["weights_age_seconds"] < last["seconds"]


def test_one_robot_is_opened_and_stops_on_time_while_the_learner_is_busy(tmp_path):
    words = ("control_rate=500", "prefill_steps=16", "training_ratio=5e4", "stop.env_steps=30")
    result("train", *clocked(tmp_path), "--preset", "quick", *words, "--out", tmp_path / "run")
    assert len(np.loadtxt(tmp_path / "log")) == 30


def test_another_copys_reset_does_not_hide_late_actions(tmp_path):
    words = ("control_rate=10000", "num_envs=4", "stop.env_steps=200", "env_config.fault=slow")
    isaac = f"{ROBOTS.parents[1]}/env/batches.py:LikeIsaac", "autoreset_mode=same_step"
    train(tmp_path / "run", *isaac, *ALONE, *words)
    assert metrics(tmp_path / "run")[-1]["late_steps"] == 45  # All four start anew every tenth.


def test_the_ratio_is_a_ceiling(tmp_path):
    words = ("control_rate=100", "training_ratio=8", "stop.env_steps=100")
    done = train(tmp_path / "run", *clocked(tmp_path), *ALONE, *words)
    assert 0 < done["updates"] <= (done["env_steps"] - 15) * 8 / 64


def test_acting_goes_on_while_a_callback_waits(tmp_path):
    env, log = clocked(tmp_path)[0], tmp_path / "log"
    config = SMALL | {"control_rate": 200, "env_config.log": log}

    def wait(_):
        goal = len(np.loadtxt(log)) + 20
        while len(log.read_text().splitlines()) < goal:
            time.sleep(0.01)
        assert int(trainer.save().name.removeprefix("step-")) >= goal - 1
        return True

    trainer = reverie.Trainer(env, config, out=tmp_path / "run")
    with pytest.raises(reverie.BadInput, match="cannot pause"):
        trainer.train()
    trainer.fit(wait)
    assert metrics(tmp_path / "run")[-1]["env_steps"] == len(np.loadtxt(log))


def test_a_trained_agent_keeps_the_rate_unless_it_is_told_not_to(tmp_path):
    words = ("control_rate=env", "max_episode_steps=5", "stop.updates=1")
    train(tmp_path / "run", *clocked(tmp_path), *ALONE, *words)
    result("resume", tmp_path / "run", "control_rate=10", "stop.updates=2")
    (tmp_path / "log").unlink()
    result("eval", tmp_path / "run", "--episodes", 1)
    assert np.ptp(np.loadtxt(tmp_path / "log")) > 0.3
    assert result("resume", tmp_path / "run", "control_rate=null", "stop.updates=4")["updates"] == 4


def test_a_failure_or_a_signal_loses_no_step(tmp_path):
    words = ("train", *clocked(tmp_path), *TINY, *ALONE, "control_rate=500")
    done = run(*words, "env_config.fail_at=60", "--out", tmp_path / "failed")
    assert done.returncode == 1
    assert "the arm is stuck" in done.stderr
    assert metrics(tmp_path / "failed")[-1]["replay_size_timesteps"] == 59

    (log := tmp_path / "log").write_text("")
    process = start(*words, "--out", tmp_path / "stopped")
    while len(log.read_text().splitlines()) < 50:
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert process.returncode == 130
    assert metrics(tmp_path / "stopped")[-1]["replay_size_timesteps"] == len(np.loadtxt(log))


def test_several_learners_cannot_act_in_real_time():
    assert "one learner" in refusal("train", "Pendulum-v1", "control_rate=20", "num_learners=2")


@pytest.mark.parametrize("key", ["executed_action", "intervene_action"])
def test_the_executed_action_is_stored_recorded_and_remembered(key, tmp_path):
    out = tmp_path / "run"
    train(out, f"{ROBOTS}:Guarded", f"env_config.key={key}", "stop.updates=16")
    last = metrics(out)[-1]
    assert last["replaced_actions"] == (last["env_steps"] + 1) // 2
    agent = reverie.load(out)
    batch = agent.sample(9, 100)
    shown, goes_on = batch["observation"][1:], ~batch["is_first"][1:]
    assert (batch["action/gear"][:-1] + 1 == shown[..., 0])[goes_on].all()
    torques = 5 + 5 * batch["action/torque"][:-1, :, 0].clip(-1, 1)
    assert torques[goes_on] == pytest.approx(shown[..., 1][goes_on], abs=1e-5)

    result("data", "record", out, "--episodes", 1, "--out", tmp_path / "data")
    assert list(reverie.DataSet(tmp_path / "data")[0].actions["torque"][::2, 0]) == [7.5] * 4

    def play(policy, tells):
        env, total = Guarded(key), 0
        observation, info = env.reset()
        for _ in range(8):
            action = policy.act(observation, info if tells else None)
            observation, reward, *_, info = env.step(action)
            total += reward
        return total

    # The trainer's policy and the exported one are two programs.
    policy, evaluated = agent.policy("deterministic"), agent.evaluate(1, mode="deterministic")[0]
    assert play(copy.copy(policy), tells=True) == pytest.approx(evaluated, abs=1e-4)
    assert play(copy.copy(policy), tells=False) != pytest.approx(evaluated, abs=1e-3)


def test_a_wrong_executed_action_is_named(tmp_path):
    words = (f"{ROBOTS}:Guarded", "env_config.torque=[1,2]", "--out", tmp_path / "run")
    assert "the executed action 'torque' has shape (2,)" in run("train", *words, *TINY).stderr
