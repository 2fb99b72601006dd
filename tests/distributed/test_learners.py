"""Several learners, as a user starts them."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import demonstrations
import numpy as np
import pytest
from program import TINY, manifest, metrics, refusal, result, run, start, train, weights
from safetensors.numpy import load_file

pytestmark = pytest.mark.slow

TWO = "num_learners=2"
ODDITIES = Path(__file__).parents[1] / "train/oddities.py"
# Left to itself, MPI looks for the machine's network.
LOCAL = os.environ | {"UCX_TLS": "self,sm", "HYDRA_IFACE": "lo", "FI_TCP_IFACE": "lo"}


@pytest.mark.parametrize(
    ("env", "actions", "observation"),
    [
        ("FrozenLake-v1", 4, [16]),
        ("CartPole-v1", 2, [4]),
        ("ale_py:ALE/MsPacman-v5", 9, [64, 64, 3]),
        ("Pendulum-v1", 1, [3]),
    ],
)
def test_rllibs_own_test_with_two_learners(tmp_path, env, actions, observation):
    done = train(tmp_path, env, TWO, "symlog_obs=true", "stop.iterations=3")
    assert (done["updates"], done["env_steps"]) == (6, 68)
    shapes = result("dream", tmp_path, "--burn-in", 5, "--horizon", 45)["shapes"]
    assert shapes["actions_dreamed_t0_to_H_BxT"] == [46, 1, actions]
    assert shapes["continues_dreamed_t0_to_H_BxT"] == [46, 1]
    assert shapes["observations_dreamed_t0_to_H_BxT"] == [46, 1, *observation]


@pytest.mark.parametrize("algorithm", ["bc", "marwil", "iql", "dreamer"])
def test_on_data_two_learners_see_the_batches_that_one_does(tmp_path, algorithm):
    demonstrations.record_pendulum(tmp_path / "a.csv", good=2, poor=2)
    moments = []
    for learners in (1, 2):
        size = (f"train_batch_size_per_learner={64 // learners}",)
        if algorithm == "dreamer":
            size = ("model_size=nano", "batch_length_T=4")
        if algorithm == "iql":
            size += ("memory_units=8", "max_seq_len=8", "action_chunk=3")
        out = tmp_path / str(learners)
        words = (f"algorithm={algorithm}", *size, f"num_learners={learners}", "stop.updates=3")
        result("train", "--data", tmp_path / "a.csv", *words, "--out", out)
        if algorithm == "iql":  # Until lanes go on from the states that each learner has saved.
            result("resume", out, "stop.updates=20")
        state = load_file(out / "checkpoints/latest/optimizer.safetensors")
        moments.append(np.concatenate([state[k].ravel() for k in sorted(state) if "first" in k]))
    assert np.linalg.norm(moments[1] - moments[0]) < 1e-5 * np.linalg.norm(moments[0])
    rows = [metrics(tmp_path / name)[-1] for name in "12"]
    assert rows[0]["trained_steps"] == rows[1]["trained_steps"]


def test_counts_and_scores_cover_all_the_environments(tmp_path):
    """Their rewards follow from their seeds, so it cannot matter who plays them."""
    words = ("num_envs=3", "max_episode_steps=10", "prefill_steps=1e9", "stop.env_steps=93")
    words += ("metrics_num_episodes_for_smoothing=5", "log_every_steps=30")
    rows = []
    for learners in (1, 2):
        out = tmp_path / str(learners)
        train(out, f"{ODDITIES}:Lottery", *words, f"num_learners={learners}")
        rows.append({k: v for k, v in metrics(out)[-1].items() if not k.startswith("seconds")})
        assert [row["env_steps"] for row in metrics(out)] == [30, 60, 90, 93]
    assert rows[0] == rows[1]
    assert (rows[1]["episodes"], rows[1]["replay_size_timesteps"]) == (9, 93)


def test_a_resumed_team_is_the_unbroken_one(tmp_path):
    words = ("Pendulum-v1", TWO, "num_envs=3", "max_episode_steps=25", "standardize_obs=true")
    words += ("evaluation_interval=4", "evaluation_parallel_to_training=true", "use_float16=true")
    train(tmp_path / "whole", *words, "stop.updates=40")
    train(tmp_path / "parts", *words, "stop.updates=20")  # Inside an iteration.
    result("resume", tmp_path / "parts", "stop.updates=40")
    assert weights(tmp_path / "parts") == weights(tmp_path / "whole")


def test_a_run_resumes_with_any_number_of_learners(tmp_path):
    train(tmp_path, "CartPole-v1", "stop.env_steps=71")
    updates = metrics(tmp_path)[-1]["updates"]
    for words, steps in [
        ([TWO], 161),
        (["num_learners=4", "num_envs=4"], 241),
        (["num_learners=1"], 281),
    ]:
        result("resume", tmp_path, *words, f"stop.env_steps={steps}")
        last = metrics(tmp_path)[-1]
        assert last["env_steps"] == last["replay_size_timesteps"] >= steps
        assert last["updates"] > updates
        updates = last["updates"]


def test_a_change_of_learners_that_was_never_saved_can_be_undone(tmp_path):
    train(tmp_path, "CartPole-v1", "stop.env_steps=70")
    result("resume", tmp_path, TWO)  # It has nothing left to do.
    assert result("resume", tmp_path, "num_learners=1", "stop.env_steps=80")["env_steps"] == 80


def test_a_schedule_goes_on_where_it_was_with_more_learners(tmp_path):
    demonstrations.record_pendulum(tmp_path / "a.csv", good=1, poor=1)
    words = ("algorithm=bc", "train_batch_size_per_learner=10", "lr=[[0,0.002],[200,0]]")
    result("train", "--data", tmp_path / "a.csv", *words, "stop.updates=10", "--out", tmp_path)
    result("resume", tmp_path, TWO, "stop.updates=11")
    last = metrics(tmp_path)[-1]
    assert (last["trained_steps"], last["POLICY_learning_rate"]) == (120, pytest.approx(0.001))


def test_a_followers_damaged_replay_makes_all_use_the_checkpoint_before(tmp_path):
    train(tmp_path, "Pendulum-v1", TWO, "checkpoint_every_steps=10", "stop.env_steps=100")
    whole, file = weights(tmp_path), tmp_path / "replay/1/00000000.bin"
    file.write_bytes(file.read_bytes()[:-3])
    done = run("resume", tmp_path)
    assert done.returncode == 0
    assert "replay/1/00000000.bin" in done.stderr
    assert weights(tmp_path) == whole


def processes_in(folder):
    """All whose command line names the folder, with their ranks."""
    found = {}
    for path in Path("/proc").glob("[0-9]*"):
        try:
            if str(folder).encode() in (path / "cmdline").read_bytes():
                names = (path / "environ").read_bytes().split(b"\0")
                ranks = [int(name[9:]) for name in names if name.startswith(b"PMI_RANK=")]
                found[int(path.name)] = ranks[0] if ranks else None
        except OSError:
            continue
    return found


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def running(tmp_path):
    words = ("CartPole-v1", *TINY, TWO, "checkpoint_every_steps=80", "stop.seconds=200")
    with start("train", *words, "--out", tmp_path) as process:
        wait_for((tmp_path / "checkpoints/latest").exists)
        yield process
        process.kill()


@pytest.mark.parametrize("victim", [0, 1])
def test_killing_one_learner_ends_all_and_the_run_resumes(tmp_path, running, victim):
    (pid,) = [pid for pid, rank in processes_in(tmp_path).items() if rank == victim]
    os.kill(pid, signal.SIGKILL)
    assert running.wait(30) == 1
    assert f"learner {victim} (process {pid}) was killed" in running.stderr.read()
    assert not processes_in(tmp_path)
    saved = manifest(tmp_path)["updates"]
    assert result("resume", tmp_path, f"stop.updates={saved + 200}")["updates"] == saved + 200


def test_no_learner_outlives_its_supervisor(tmp_path, running):
    running.kill()
    wait_for(lambda: not processes_in(tmp_path), 30)


@pytest.mark.parametrize("target", ["supervisor", "one learner", "everything"])
def test_a_signal_saves_a_checkpoint(tmp_path, running, target):
    ranks = processes_in(tmp_path)
    pids = {"supervisor": [running.pid], "one learner": [p for p in ranks if ranks[p] == 1]}
    for pid in pids.get(target, ranks):
        os.kill(pid, signal.SIGTERM)
    assert running.wait(60) == 143
    assert manifest(tmp_path)["updates"] == metrics(tmp_path)[-1]["updates"]


def test_an_environment_that_raises_on_one_learner_saves_the_run(tmp_path):
    words = (f"{ODDITIES}:Breaks", *TINY, TWO, "evaluation_interval=0", "stop.env_steps=400")
    done = run("train", *words, "--out", tmp_path, timeout=120)
    assert done.returncode == 1
    assert "learner 1" in done.stderr.splitlines()[-1]
    assert "A checkpoint is in" in done.stderr.splitlines()[-1]
    steps = manifest(tmp_path)["env_steps"]
    assert result("resume", tmp_path, f"stop.env_steps={steps + 8}")["env_steps"] == steps + 8


def launch(*words, **options):
    command = ["mpiexec", "-launcher", "fork", *map(str, words)]
    return subprocess.run(
        command, env=LOCAL, capture_output=True, text=True, timeout=120, **options
    )


def test_mpiexec_starts_the_same_run(tmp_path):
    words = ("CartPole-v1", "stop.updates=10")
    done = launch("-n", 2, "reverie", "train", *words, *TINY, "--out", tmp_path / "a", "--json")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["updates"] == 10
    train(tmp_path / "b", *words, TWO)
    assert weights(tmp_path / "a") == weights(tmp_path / "b")
    assert launch("-n", 1, "reverie", "resume", tmp_path / "a", "num_learners=0").returncode == 0
    assert launch("-n", 2, "reverie", "resume", tmp_path / "a", "stop.updates=12").returncode == 0
    assert manifest(tmp_path / "a")["config"]["num_learners"] == 2


def test_processes_that_were_meant_for_separate_runs_are_refused(tmp_path):
    each = ("-n", 1, "reverie", "train", "CartPole-v1", "stop.updates=0")
    done = launch(*each, "seed=1", ":", *each, "seed=2", cwd=tmp_path)
    assert done.returncode == 2
    assert done.stderr.count("the learners differ in seed") == 1


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("CartPole-v1 num_learners=3", "batch_size_B is 16, which does not divide"),
        ("CartPole-v1 num_learners=4 num_envs=2", "needs an environment"),
        ("CartPole-v1 num_learners=2 env_config.nothing=1", "nothing"),
        ("CartPole-v1 device=cuda:99", "device is cuda:99"),
        ("CartPole-v1 device=cuda:", "cuda:N"),
        ("CartPole-v1 num_gpus_per_learner=2", "num_gpus_per_learner"),
        ("CartPole-v1 device=cpu cuda_graphs=false", "no effect"),
    ],
)
def test_what_cannot_be_shared_out_is_refused_in_one_line(tmp_path, words, cause):
    assert cause in refusal("train", *words.split(), cwd=tmp_path)
    assert not list(tmp_path.iterdir())


def test_presets_grow_with_the_learners():
    def settings(preset, *words):
        return {k: v["value"] for k, v in result("config", "--preset", preset, *words).items()}

    adroit = settings("adroit-xl", "num_learners=4")
    names = ("batch_size_B", "num_envs", "metrics_num_episodes_for_smoothing")
    assert [adroit[name] for name in names] == [64, 32, 4]
    assert settings("adroit-xl", "num_learners=4", "batch_size_B=8")["batch_size_B"] == 8
    assert settings("pendulum-bc", TWO)["lr"] == pytest.approx(8e-4 * 2**0.5)


def test_the_threads_are_divided():
    assert "cpu, 3 threads" in run("describe", "CartPole-v1", TWO, "threads=6", "device=cpu").stdout
    assert result("bench", "CartPole-v1", *TINY, TWO, "threads=2", "--updates", 2)["threads"] == 2


def test_the_precision_may_change_when_a_run_resumes(tmp_path):
    train(tmp_path, "CartPole-v1", "stop.updates=2")
    for updates, precision in [(4, "float16"), (6, "bfloat16")]:
        result("resume", tmp_path, f"precision={precision}", f"stop.updates={updates}")
        assert ("ACTOR_loss_scale" in metrics(tmp_path)[-1]) == (precision == "float16")
