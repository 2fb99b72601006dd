"""The Python package, as a notebook would use it."""

import ctypes
import gc
import os
import shutil
import signal
import subprocess
import sys
import textwrap
import threading
import time
from pathlib import Path

import gymnasium as gym
import h5py
import numpy as np
import pytest
import torch
from program import SMALL, manifest, metrics, refusal, result, train, weights

import reverie

pytestmark = pytest.mark.slow

PROBES = Path(__file__).parents[1] / "env" / "probes.py"


class Walk(gym.Env):
    """Observes how far it has come, and calls `hook` at each step."""

    observation_space = gym.spaces.Dict(
        steps=gym.spaces.Box(0, 99, (1,)), last=gym.spaces.Discrete(3)
    )
    action_space = gym.spaces.Discrete(3, start=1)

    def __init__(self, length=6, hook=lambda: None):
        self.length, self.hook = length, hook

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return {"steps": np.zeros(1), "last": 0}, {}

    def step(self, action):
        self.hook()
        self.steps += 1
        return (
            {"steps": np.full(1, self.steps), "last": action - 1},
            action,
            self.steps == self.length,
            False,
            {},
        )


@pytest.fixture
def trainer(tmp_path):
    def make(env=Walk, out="run", **settings):
        return reverie.Trainer(env, SMALL | settings, out=tmp_path / out, verbose=False)

    return make


def script(tmp_path, code):
    """In an interpreter of its own, whose end is part of the test."""
    start = f"import reverie\nSMALL = {SMALL}\n"
    return subprocess.Popen(
        [sys.executable, "-c", start + textwrap.dedent(code)],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def test_rounds_and_pauses_give_the_commands_very_weights(trainer, tmp_path):
    train(tmp_path / "command", "Pendulum-v1", "stop.updates=12")
    ours = trainer("Pendulum-v1", stop={"updates": 12})
    assert [ours.train()["updates"] for _ in range(3)] == [1, 2, 3]
    ours.evaluate(1), ours.dream(), ours.policy()
    ours.fit(lambda row: row["updates"] == 6)
    assert (ours.stopped_by, manifest(ours.run_dir)["updates"]) == ("callback", 6)
    assert (metrics(ours.run_dir)[-1]["updates"], "eval_return" in metrics(ours.run_dir)[-1]) == (
        6,
        True,
    )
    last = ours.fit(lambda row: "any other value")
    assert (ours.stopped_by, last["updates"]) == ("updates", 12)
    assert weights(ours.run_dir) == weights(tmp_path / "command")
    # Only ours had saved before its last row.
    assert {*last, "format_version"} == {*metrics(tmp_path / "command")[-1], "seconds_saving"}
    assert (
        ours.evaluate(3, seed=4).tolist()
        == result("eval", ours.run_dir, "--episodes", 3, "--seed", 4)["returns"]
    )
    assert ours.train()["updates"] == 13


def test_time_between_rounds_is_not_training_time(trainer):
    ours = trainer()
    before, start = ours.train()["seconds"], time.monotonic()
    time.sleep(0.5)
    assert ours.train()["seconds"] - before <= time.monotonic() - start - 0.5


def test_a_function_is_played_here_and_must_be_given_again(trainer):
    def make(length):
        return Walk(length, lambda: processes.add(os.getpid()))

    processes = set()
    np.random.seed(5)
    ours = trainer(
        make,
        env_config={"length": 4},
        stop={"updates": 2},
    )
    assert ours.fit()["episode_len_mean"] == 4
    assert processes == {os.getpid()}
    assert np.random.random() == np.random.RandomState(5).random()

    assert "<make> was an object" in refusal("eval", ours.run_dir)
    with pytest.raises(reverie.BadInput, match="give it again"):
        reverie.Trainer.resume(ours.run_dir)
    lengths = []
    agent = reverie.load(ours.run_dir, env=lambda cfg: lengths.append(cfg["length"]) or Walk(**cfg))
    assert 4 <= agent.evaluate(1)[0] <= 12
    assert lengths == [4]
    again = reverie.Trainer.resume(ours.run_dir, {"stop.updates": 5}, env=Walk, verbose=False)
    last = again.fit()
    assert (last["updates"], last["episode_len_mean"]) == (5, 4)


def test_samples_are_what_was_played_and_can_be_dreamed_from(trainer):
    ours = trainer()
    ours.train()
    batch = ours.sample(10, 3, seed=0)
    assert batch.keys() == {
        "observation/steps",
        "observation/last",
        "action",
        "reward",
        "is_first",
        "is_terminal",
    }
    goes_on = ~batch["is_first"][1:]
    assert (batch["observation/last"][1:] == batch["action"][:-1])[goes_on].all()
    assert (batch["reward"][1:] == batch["action"][:-1] + 1)[goes_on].all()
    assert (batch["is_terminal"] == (batch["observation/steps"][..., 0] == 6)).all()
    assert (ours.sample(10, 3, seed=1)["action"] != batch["action"]).any()

    dream = ours.dream(batch, burn_in=4, horizon=6, actions="replayed")
    assert dream["h_states_t0_to_H_BxT"].shape == (7, 3, 16)
    assert (dream["actions_ints_sampled_t0_to_H_BxT"] == batch["action"][3:]).all()
    for change, cause in [
        ({"action": batch["action"] + 3}, "discrete values are 0 to 2"),
        ({"action": batch["action"] * 1.0}, "expected int64"),
        ({"reward": np.zeros((9, 3))}, r"expected float32 \[10, 3\]"),
        ({"rewards": batch["reward"]}, "has 'rewards'"),
    ]:
        with pytest.raises(reverie.BadInput, match=cause):
            ours.dream(batch | change)
    with pytest.raises(reverie.BadInput, match="needs 11 steps"):
        ours.dream(batch, burn_in=11)


def test_data_is_read_and_cloned(trainer, tmp_path):
    ours = trainer("Pendulum-v1")
    result("data", "record", ours.save(), "--episodes", 3, "--out", tmp_path / "demos")
    data = reverie.DataSet(tmp_path / "demos")
    with h5py.File(tmp_path / "demos/data/main_data.hdf5") as file:
        for name in ("observations", "actions", "rewards"):
            np.testing.assert_array_equal(getattr(data[-1], name), file["episode_2"][name])
    assert [(e.terminated, e.truncated) for e in data] == [(False, True)] * 3
    assert len(data[1:]) == 2

    result("data", "convert", tmp_path / "demos", tmp_path / "rllib.parquet")
    in_env_units = reverie.DataSet(tmp_path / "rllib.parquet", env="Pendulum-v1")
    np.testing.assert_allclose(in_env_units[0].actions, data[0].actions, atol=1e-6)

    clone = reverie.Trainer(
        None,
        {"stop.updates": 2},
        preset="clone",
        data=tmp_path / "demos",
        out=tmp_path / "clone",
        verbose=False,
    )
    assert np.isfinite(clone.fit()["held_out_loss"])
    assert clone.sample(5, 2)["observation"].shape == (5, 2, 3)
    assert clone.evaluate(2, env=lambda: gym.make("Pendulum-v1")).shape == (2,)


@pytest.mark.parametrize("error", [KeyError("the gripper"), KeyboardInterrupt(), SystemExit(3)])
@pytest.mark.parametrize("place", ["environment", "evaluation", "callback"])
def test_an_exception_arrives_as_it_is_after_a_checkpoint(trainer, error, place):
    armed = []

    def hook(*_):
        if armed and (
            place != "evaluation" or threading.current_thread() is not threading.main_thread()
        ):
            raise armed.pop()

    parallel = (
        {"evaluation_parallel_to_training": True, "evaluation_interval": 2}
        if place == "evaluation"
        else {}
    )
    ours = trainer(
        Walk if place == "callback" else lambda: Walk(hook=hook), stop={"updates": 9}, **parallel
    )
    ours.train()
    armed.append(error)
    with pytest.raises(type(error)) as caught:
        ours.fit(hook if place == "callback" else None)
    assert caught.value is error
    assert 1 <= manifest(ours.run_dir)["updates"] < 9
    assert ours.fit()["updates"] == 9


def test_a_bad_value_names_its_step(trainer):
    ours = trainer(lambda: gym.wrappers.TransformReward(Walk(), lambda _: np.nan))
    with pytest.raises(RuntimeError, match="at step 1 of episode 1: the reward is nan"):
        ours.train()


def test_a_trainer_refuses_a_call_from_its_own_environment(trainer):
    ours = trainer(lambda: Walk(hook=lambda: ours.save()))
    with pytest.raises(RuntimeError, match="inside its own iteration"):
        ours.train()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda t: t(batchsize=3), "did you mean 'batch_size_B'"),
        (lambda t: t(seed=object()), "seed: a object cannot be stored"),
        (lambda t: t(gamma=float("nan")), "gamma"),
        (lambda t: t(Walk()), "several copies"),
        (lambda t: t(lambda env=Walk(): env, num_envs=2), "a new environment at each call"),  # noqa: B008
        (lambda t: t(lambda: 3), "not a gymnasium.Env"),
        (lambda t: t(env_config={"width": 2}), "env_config does not fit Walk"),
        (lambda t: t(env_timeout_seconds=5), "would have no effect"),
        (lambda t: t(None), "no environment"),
        (lambda t: t().evaluate(0), "episodes: got 0"),
        (lambda t: t().evaluate(seed=-1), "seed: got -1"),
        (lambda t: t().evaluate(video="a.mp4"), "expected a .gif"),
        (lambda t: t().sample(), "has no replay"),
        (lambda t: (own := t(), own.train(), own.sample(10**9, 10**9)), "larger than"),
        (lambda t: t().dream(actions="mine"), "actor, replayed, random"),
        (lambda t: t().dream({}), "steps, sequences"),
        (lambda t: t().policy("greedy"), "expected evaluate, deterministic or explore"),
        (lambda t: t().export("policy.pt"), "an .onnx file"),
        (lambda t: t().fit(3), "expected a function"),
        (lambda t: (t(), t()), "already holds a run"),
        (lambda t: reverie.load("\udcff"), "no run folder"),
        (lambda t: reverie.DataSet("missing"), "missing"),
    ],
)
def test_bad_input_is_an_exception(trainer, call, cause):
    with pytest.raises(reverie.BadInput, match=cause):
        call(trainer)


def test_pytorchs_own_settings_neither_matter_nor_change(trainer):
    def probe():
        return reverie._worker.loading.make(
            f"{PROBES}:Probe", {"observation": "masked", "action": "two parts"}, None, None
        )

    threads = torch.get_num_threads()
    for name, env, recipe in [("a", "Pendulum-v1", 2023), ("b", probe, 2023), ("c", probe, 2025)]:
        settings = {"stop": {"updates": 2}, "standardize_obs": True, "recipe": recipe}
        plain = trainer(env, f"plain {name}", **settings)
        plain.fit()
        torch.set_default_dtype(torch.float64)
        torch.set_num_threads(3)
        try:
            with torch.inference_mode(), torch.autocast("cpu"):
                odd = trainer(env, f"odd {name}", **settings)
                assert odd.fit()["WORLD_MODEL_skipped_steps"] == 0
                odd.evaluate(1), odd.dream(actions="random"), odd.policy()
                assert torch.is_inference_mode_enabled()
            assert torch.get_num_threads() == 3
        finally:
            torch.set_default_dtype(torch.float32)
            torch.set_num_threads(threads)
        assert weights(odd.run_dir) == weights(plain.run_dir)
    assert torch.tensor(1e-40) * 1 > 0  # Denormal numbers are still there.


@pytest.mark.parametrize("kernels", ["fused", "plain"])
def test_the_callers_denormals_and_openmp_stay_as_they_were(trainer, kernels):
    openmp = ctypes.CDLL("libomp.so")
    spin_time = openmp.kmp_get_blocktime()
    torch.set_flush_denormal(True)
    openmp.kmp_set_blocktime(77)
    try:
        with trainer("CartPole-v1", kernels=kernels, sampling_parallel_to_training=True) as ours:
            assert ours.train()["updates"] > 0
            ours.evaluate(1)
        assert (torch.tensor([1e-30]) * 1e-10).item() == 0
        assert openmp.kmp_get_blocktime() == 77
    finally:
        torch.set_flush_denormal(False)
        openmp.kmp_set_blocktime(spin_time)


def test_other_threads_run_meanwhile_and_take_turns(trainer):
    ours = trainer("CartPole-v1")
    training = threading.Thread(target=ours.fit)  # It has no stop condition.
    training.start()
    while ours.save().name < "step-000000070":
        pass
    ours.close()
    training.join(60)
    assert (training.is_alive(), ours.stopped_by) == (False, "signal")


def test_a_cell_that_is_run_again_leaves_nothing_of_the_old_agent(trainer, tmp_path):
    olds = []
    for rounds in (5, 4, 1):
        shutil.rmtree(tmp_path / "run", ignore_errors=True)
        olds.append(trainer())
        for _ in range(rounds):
            olds[-1].train()
    olds[0].close()
    for old in olds[:2]:
        with pytest.raises(reverie.BadInput, match="deleted or replaced"):
            old.train()
    assert manifest(tmp_path / "run", olds[2].save().name)["updates"] == 1


def test_a_resumed_trainer_has_its_new_settings_and_the_old_one_stands_back(trainer):
    old = trainer("Pendulum-v1")
    old.train()
    with pytest.raises(reverie.BadInput, match="has not been closed"):
        reverie.Trainer.resume(old.run_dir)
    old.close()
    assert metrics(old.run_dir)[-1]["updates"] == 1
    new = reverie.Trainer.resume(
        old.run_dir, {"max_episode_steps": 2}, same_task=True, verbose=False
    )
    assert -40 < new.evaluate(1)[0] < 0
    new.close()
    for call in (old.train, old.evaluate):
        with pytest.raises(reverie.BadInput, match="now has other settings"):
            call()


def test_a_fork_leaves_the_lock_and_the_workers_alone(tmp_path):
    process = script(
        tmp_path,
        """
        import multiprocessing, os, sys
        config = SMALL | {"max_env_restarts": 0, "stop.updates": 2, "evaluation_interval": 0}
        trainer = reverie.Trainer("Acrobot-v1", config, out="run", verbose=False)
        if os.fork() == 0:
            sys.exit(0)
        os.wait()
        with multiprocessing.get_context("fork").Pool(1):
            trainer.fit()
            print(trainer.train()["updates"])
        """,
    )
    out, errors = process.communicate(timeout=120)
    assert out == "3.0\n", errors


def test_a_trainer_that_is_dropped_has_saved(trainer, tmp_path):
    trainer().train()
    gc.collect()
    assert manifest(tmp_path / "run")["updates"] == 1


@pytest.mark.parametrize("learners", [1, 2])
def test_ctrl_c_saves_and_training_goes_on(tmp_path, learners):
    process = script(
        tmp_path,
        f"""
        import signal
        # A shell's background jobs start with the signal ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        config = SMALL | {{"num_learners": {learners}, "threads": {learners}, "log_every_steps": 2}}
        trainer = reverie.Trainer("gymnasium:CartPole-v1", config, out="run", verbose=False)
        try:
            trainer.fit()
        except KeyboardInterrupt:
            trainer.evaluate(1)
        again = reverie.Trainer.resume("run", {{"stop.seconds": 1e-3}}, verbose=False)
        print(trainer.stopped_by, again.fit()["updates"], again.stopped_by)
        """,
    )
    log = tmp_path / "run/metrics.jsonl"
    while process.poll() is None and not (log.exists() and "ACTOR" in log.read_text()):
        time.sleep(0.1)
    process.send_signal(signal.SIGINT)
    out, errors = process.communicate(timeout=120)
    assert (process.returncode, errors) == (0, "")
    assert out.split() == ["signal", f"{manifest(tmp_path / 'run')['updates']}.0", "seconds"]


def test_the_interpreter_may_end_during_training(tmp_path):
    process = script(
        tmp_path,
        """
        import os, sys, threading, gymnasium
        config = SMALL | {"evaluation_parallel_to_training": True, "evaluation_interval": 1}
        make = lambda: gymnasium.make("CartPole-v1")
        trainer = reverie.Trainer(make, config, out="run", verbose=False)
        policy = trainer.policy()
        if os.fork() == 0:
            sys.exit(0)
        assert os.wait()[1] == 0
        begun = threading.Event()
        threading.Thread(target=lambda: trainer.fit(lambda _: begun.set()), daemon=True).start()
        act_for_ever = lambda: all(policy.act([0] * 4) < 2 for _ in iter(int, 1))
        threading.Thread(target=act_for_ever, daemon=True).start()
        begun.wait()
        """,
    )
    _, errors = process.communicate(timeout=120)
    assert process.returncode == 0, errors
    assert manifest(tmp_path / "run")["updates"] > 0


def test_another_pytorch_is_refused_before_anything_is_loaded():
    code = "import torch; torch.__version__ = '2.9.1+cu128'; from reverie import Trainer"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert (
        f"built for PyTorch {torch.__version__.split('+')[0]}, but has found 2.9.1" in done.stderr
    )


def test_all_that_is_public_has_a_docstring():
    for name in set(reverie.__all__) - {"__version__"}:
        public = getattr(reverie, name)
        members = [m for n, m in vars(public).items() if not n.startswith("_")]
        assert all(member.__doc__ for member in [public, *members]), name
