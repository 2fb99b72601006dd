"""A score or a replay belongs to one task, and what was evaluated is what the user gets."""

import json
import os
import re
import shutil
from pathlib import Path

import ale_py
import gymnasium as gym
import numpy as np
import pytest
from program import SMALL, TINY, files_in, manifest, refusal, result, run, train, weights
from worlds import Effort, Pay

import reverie

pytestmark = pytest.mark.slow

WORLDS = Path(__file__).parent / "worlds.py"
CLONE = ("algorithm=bc", "threads=1", "fcnet_hiddens=[8]", "train_batch_size_per_learner=8")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    train(folder, f"{WORLDS}:Pay", "env_config.pay=7", "stop.updates=2")
    return folder


class Goal(Pay):
    def __init__(self, task_id=0, goal=None, config=None):
        super().__init__()
        self.task_id, self._goal, self.config = task_id, goal, config


def fit(env, out, **settings):
    trainer = reverie.Trainer(env, SMALL | {"stop.updates": 1} | settings, out=out, verbose=False)
    trainer.fit()
    return trainer


def write_table(path, scale=1, end="\n"):
    rows = [f"{i // 5},{scale * (i % 3) + 0.5},1.5,{i % 2},1" for i in range(30)]
    path.write_bytes(end.join(["episode,obs_0,obs_1,action,reward", *rows, ""]).encode())


@pytest.mark.parametrize(
    ("word", "cause"),
    [
        ("env_config.pay=1", "env_config"),
        ("max_episode_steps=3", "max_episode_steps"),
        (f"env={WORLDS}:marathon", "env"),
    ],
)
def test_another_world_is_refused_and_nothing_changes(copy, word, cause):
    before = files_in(copy)
    more = ["env_config=null"] if cause == "env" else []
    message = refusal("resume", copy, word, *more, "stop.updates=3")
    assert (f"{cause} is " in message, "init_from" in message) == (True, True)
    assert files_in(copy) == before


def test_editing_the_config_is_no_way_around_that(copy):
    text = (copy / "config.yaml").read_text()
    for old, new, cause in (
        ("pay: 7", "pay: 1", "env_config"),
        ("beta: 1", "beta: 2", "no effect"),
    ):
        (copy / "config.yaml").write_text(text.replace(old, new))
        assert cause in refusal("resume", copy, "--env", f"{WORLDS}:Pay")


def test_a_user_who_vouches_for_a_change_gets_a_new_best_and_keeps_the_old(copy):
    old = (copy / "checkpoints/best").resolve()
    words = ("stop.eval_return=30", "stop.updates=4", "checkpoints_kept=1")
    done = result("resume", copy, "env_config.pay=1", "--same-task", *words)
    assert done["stopped_by"] == "updates"  # The old score of 35 does not meet the target.
    assert result("resume", copy, "stop.updates=6")["updates"] == 6
    assert (manifest(copy, "best")["merit"], manifest(copy, old.name)["merit"]) == (5, 35)
    assert result("eval", copy)["mean_return"] == 5
    result("resume", copy, "stop.eval_return=5")
    assert "stop.eval_return" in refusal("resume", copy, "env_config.pay=2", "--same-task")


def test_another_way_to_evaluate_starts_the_comparison_again(tmp_path):
    train(tmp_path, f"{WORLDS}:Effort", "evaluation_explore=true", "stop.updates=1")
    sampled = manifest(tmp_path, "best")["merit"]
    result("resume", tmp_path, "evaluation_explore=false", "stop.updates=2")
    assert manifest(tmp_path, "best")["updates"] == 2
    assert manifest(tmp_path, "best")["merit"] < sampled


def test_a_change_to_the_environments_code_is_noticed_but_a_comment_is_not(tmp_path):
    file = Path(shutil.copy(WORLDS, tmp_path))
    train(tmp_path / "run", f"{file}:Pay", "stop.updates=1")
    file.write_text("# Mine.\n\n" + WORLDS.read_text(), newline="\r\n")
    assert result("resume", tmp_path / "run", "stop.updates=2")["updates"] == 2
    file.write_text(WORLDS.read_text().replace("pay=1", "pay=2"))
    assert "code of" in refusal("resume", tmp_path / "run", "stop.updates=3")


def test_a_function_is_known_by_what_it_makes(tmp_path):
    fit(lambda: Pay(pay=2, seed=1), tmp_path)
    reverie.Trainer.resume(tmp_path, env=lambda: Pay(2, seed=5), verbose=False).close()
    for other in (lambda: Pay(pay=3), lambda: gym.wrappers.ClipReward(Pay(2), 0, 1)):
        with pytest.raises(reverie.BadInput, match=r"trained with .*Pay\(length=5, pay=2\)"):
            reverie.Trainer.resume(tmp_path, env=other)
    again = reverie.Trainer.resume(tmp_path, env=lambda: Pay(3), same_task=True, verbose=False)
    assert again.evaluate(1) == 15


@pytest.mark.parametrize(
    "make",
    [
        lambda value: Goal(task_id=value),
        lambda value: Goal(goal=np.full(100, value)),
        lambda value: Goal(config={"physics": {"g": value}, "worker_index": np.random.randint(99)}),
        lambda value: gym.wrappers.ClipReward(Pay(), 0, value),
    ],
)
def test_so_are_its_arguments_of_any_plain_kind(tmp_path, make):
    reverie.Trainer(lambda: make(1), SMALL, out=tmp_path, verbose=False).close()
    reverie.Trainer.resume(tmp_path, env=lambda: make(1), verbose=False).close()
    with pytest.raises(reverie.BadInput, match="the environment is"):
        reverie.Trainer.resume(tmp_path, env=lambda: make(2))


def test_a_class_whose_constructor_is_native_trains(tmp_path):
    class Native(ale_py.ALEInterface, Pay):
        pay, length = 1, 5

    assert fit(lambda: Native(), tmp_path).evaluate(1) == 5


def test_a_copied_project_outlives_its_original(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    old.mkdir()
    shutil.copy(WORLDS, old)
    train(old / "run", f"{old}/worlds.py:Pay", "stop.updates=1")
    shutil.copytree(old, new, symlinks=True)
    result("resume", new / "run", "stop.updates=2")
    shutil.rmtree(old)
    assert result("eval", new / "run")["mean_return"] == 5
    assert result("resume", new / "run", "stop.updates=3")["updates"] == 3


def test_data_is_known_by_its_values(tmp_path):
    write_table(tmp_path / "a.csv")
    result("train", "--data", "a.csv", *CLONE, "stop.updates=2", "--out", "run", cwd=tmp_path)
    write_table(tmp_path / "b.csv", end="\r\n")
    done = run("resume", "run", "data.path=b.csv", "stop.updates=3", cwd=tmp_path)
    assert (done.returncode, "comparable" in done.stderr) == (0, False)
    assert "the data" in refusal("resume", tmp_path / "run", "data.obs_scale=2")
    write_table(tmp_path / "b.csv", scale=1000)
    assert "the data" in refusal("resume", tmp_path / "run")
    with pytest.raises(reverie.BadInput, match="data has changed"):
        reverie.load(tmp_path / "run").sample()


def test_a_project_that_is_moved_as_a_whole_goes_on(tmp_path):
    old, new = tmp_path / "old", tmp_path / "deeper/new"
    (old / "data").mkdir(parents=True)
    shutil.copy(WORLDS, old)
    write_table(old / "data/a.csv")
    words = ("train", "worlds.py:Pay", "--data", "data/*.csv", *CLONE, "evaluation_duration=1")
    for steps, out in ((2, "runs/parts"), (4, "runs/whole")):
        result(*words, f"stop.updates={steps}", "--out", out, cwd=old)
    shutil.copytree(old, new, symlinks=True)
    shutil.rmtree(old)
    assert result("eval", new / "runs/parts")["mean_return"] == 5
    result("resume", new / "runs/parts", "stop.updates=4")
    assert weights(new / "runs/parts") == weights(new / "runs/whole")
    assert str(old) not in (new / "runs/parts/config.yaml").read_text()

    shutil.copytree(new, old, symlinks=True)  # Now there are two files that it could mean.
    (old / "worlds.py").write_text(WORLDS.read_text().replace("pay=1", "pay=2"))
    assert "next to a different file" in refusal("eval", old / "runs/parts")
    assert result("eval", "runs/parts", "--env", "worlds.py:Pay", cwd=old)["mean_return"] == 10


def target(*words):
    return result("config", *words)["stop.eval_return"]["value"]


def test_a_target_holds_only_on_its_own_task(tmp_path):
    assert target("--preset", "atari-100k") == target("ALE/Pong-v5", "--preset", "atari-100k") == 20
    assert target("gymnasium:Pendulum-v1", "--preset", "pendulum-bc") == -200
    for word in ("CartPole-v1", "env_config.g=1", "max_episode_steps=50"):
        assert target("--preset", "pendulum-bc", word) is None
    assert target("--preset", "pendulum-bc", "env_config.g=1", "stop.eval_return=-5") == -5
    (tmp_path / "a.yaml").write_text("env: Pendulum-v1\nstop: {eval_return: -200}\n")
    for word in ("CartPole-v1", "max_episode_steps=5"):
        assert "was set for Pendulum-v1" in refusal("config", word, "--config", tmp_path / "a.yaml")


@pytest.mark.parametrize(
    ("env", "settings", "expected"),
    [
        ("Pendulum-v1", {}, "-175"),
        ("Pendulum-v1", {"env_config.g": 1}, None),
        ("FrozenLake-v1", {}, "0.7"),
        ("FrozenLake-v1", {"env_config.success_rate": 0.2}, None),
        ("FrozenLake-v1", {"env_config.desc": ["SH", "FG"]}, None),
        ("gymnasium:CartPole-v1", {}, "475"),
        ("gymnasium:CartPole-v1", {"max_episode_steps": 500}, "475"),
        ("gymnasium:CartPole-v1", {"max_episode_steps": 50}, None),
        ("gymnasium:CartPole-v1", {"env_config.sutton_barto_reward": True}, None),
        (lambda: gym.wrappers.FlattenObservation(gym.make("CartPole-v1")), {}, "475"),
        (lambda: gym.wrappers.ClipReward(gym.make("CartPole-v1"), 0, 0.1), {}, None),
    ],
)
def test_so_does_solved(tmp_path, capfd, env, settings, expected):
    reverie.Trainer(env, SMALL | settings | {"stop.eval_return": "solved"}, out=tmp_path).close()
    found = re.search(r"evaluation return of (\S+)", capfd.readouterr().err)
    assert (found and found[1]) == expected


def test_eval_keeps_the_runs_arguments_and_takes_others(trained):
    def score(*words):
        return result("eval", trained, "--episodes", 1, *words)["mean_return"]

    assert score() == score("--env", f"{WORLDS}:Pay") == 35
    assert reverie.load(trained, env=Pay).evaluate(1) == 35
    assert score("env_config.length=2", "threads=1") == score("max_episode_steps=2") == 14
    assert "actor_lr cannot be changed" in refusal("eval", trained, "actor_lr=0.1")


def test_evaluation_keeps_a_long_time_limit(trained):
    done = result("eval", trained, "--env", f"{WORLDS}:marathon", "--episodes", 1)
    assert done["mean_return"] == 30_010


def played(policy, env):
    total = 0
    for episode in range(20):
        policy.reset(seed=episode)
        seen, is_over = env.reset()[0], False
        while not is_over:
            seen, reward, _, is_over, _ = env.step(policy.act(seen))
            total += reward
    return total / 20


@pytest.mark.parametrize("recipe", [2023, 2025])
def test_every_way_to_play_takes_the_evaluations_mode(tmp_path, recipe):
    folder, file = tmp_path / "run", tmp_path / "policy.safetensors"
    settings = {"recipe": recipe, "env_config.length": 50, "evaluation_duration": 20}
    trainer = fit(f"{WORLDS}:Effort", folder, **settings)
    scores = {}
    for mode in (None, "evaluate", "deterministic", "explore"):
        flags = ("--mode", mode) if mode else ()
        scores[mode] = result("eval", folder, "--episodes", 20, *flags)["mean_return"]
        result("export", folder, "--out", file, *flags)
        close = pytest.approx(scores[mode], abs=1e-3 if mode == "deterministic" else 3)
        assert played(reverie.Policy(file), Effort(length=50)) == close
        assert played(trainer.policy(mode), Effort(length=50)) == close
        assert trainer.evaluate(20, mode=mode).mean() == pytest.approx(scores[mode])
    assert scores[None] == scores["explore" if recipe == 2025 else "evaluate"]
    assert abs(scores["explore"] - scores["evaluate"]) > 6
    recorded = result("data", "record", folder, "--episodes", 20, "--out", tmp_path / "data")
    assert recorded["mean_return"] == pytest.approx(manifest(folder)["merit"], abs=3)


def test_every_way_to_play_takes_the_best_checkpoint(tmp_path):
    def fading():
        return gym.wrappers.TransformReward(gym.make("Pendulum-v1"), lambda reward: reward - toll)

    toll = 0
    settings = {
        "evaluation_interval": 1,
        "actor_lr": 0.1,
        "max_episode_steps": 5,
        "stop.updates": 5,
    }
    trainer = reverie.Trainer(fading, SMALL | settings, out=tmp_path, verbose=False)
    trainer.train()
    toll = 1000  # No later evaluation can win.
    trainer.train()

    def action(agent):
        return agent.policy("deterministic").act(np.float32([1, 0, 0]))

    assert action(trainer) == action(reverie.load(tmp_path, "latest"))  # It is still training.
    trainer.fit()
    assert (manifest(tmp_path, "best")["updates"], manifest(tmp_path)["updates"]) == (1, 5)
    assert (
        reverie.load(tmp_path).sample(1, 500, seed=0)["reward"].min() < -1000
    )  # The whole replay.
    best, latest = (action(reverie.load(tmp_path, which)) for which in ("best", "latest"))
    assert action(trainer) == action(reverie.load(tmp_path)) == best != latest
    result("export", tmp_path, "--deterministic", "--out", tmp_path / "a.safetensors")
    assert reverie.Policy(tmp_path / "a.safetensors").act(np.float32([1, 0, 0])) == best
    words = ("eval", tmp_path, "--env", "Pendulum-v1")
    assert result(*words) == result(*words, "--checkpoint", "best")
    assert result(*words) != result(*words, "--checkpoint", "latest")


def test_a_report_averages_only_seeds_of_one_task(tmp_path):
    for name, pay, seed in (("a", 1, 1), ("b", 1, 2), ("c", 2, 3)):
        fit(lambda pay=pay, seed=seed: Pay(pay, seed=seed), tmp_path / name, seed=seed)
    for name, scale, seed in (("d", 1, 1), ("e", 1, 2), ("f", 9, 3)):
        write_table(tmp_path / "a.csv", scale)
        words = ("--data", "a.csv", *CLONE, f"seed={seed}", "stop.updates=1", "--out", name)
        result("train", *words, cwd=tmp_path)
    page = Path(result("report", *"abcdef", cwd=tmp_path)["file"]).read_text()
    colours = [re.search(rf'color:([^"]+)">[^<]*</span> {name}<', page)[1] for name in "abcdef"]
    assert [colours.index(colour) for colour in colours] == [0, 0, 2, 3, 3, 5]


class TestTrust:
    @pytest.fixture
    def witness(self, tmp_path, monkeypatch):
        monkeypatch.setenv("WORLDS_WITNESS", str(tmp_path / "it-ran"))
        return tmp_path / "it-ran"

    @pytest.fixture
    def stranger(self, tmp_path):
        """The variables of another user."""
        return {"XDG_STATE_HOME": str(tmp_path / "their-state")}

    def test_someone_elses_code_starts_only_when_it_is_named(
        self, copy, witness, stranger, monkeypatch
    ):
        monkeypatch.setenv(*stranger.popitem())
        record = ("data", "record", copy, "--out", copy / "data")
        for words in (("eval", copy), ("resume", copy), record):
            assert "--env" in refusal(*words)
        with pytest.raises(reverie.BadInput, match="env="):
            reverie.load(copy).evaluate()
        result("export", copy, "--out", copy / "policy.onnx")
        assert not witness.exists()
        assert result("eval", copy, "--env", f"{WORLDS}:Pay")["mean_return"] == 35
        assert witness.exists()
        result("resume", copy, "--env", f"{WORLDS}:Pay", "stop.updates=3")
        assert result("resume", copy, "stop.updates=4")["updates"] == 4

    def test_an_own_run_that_comes_back_changed_is_not_trusted(self, copy, witness, tmp_path):
        planted = shutil.copy(WORLDS, tmp_path)
        text = (copy / "config.yaml").read_text()
        (copy / "config.yaml").write_text(text.replace(str(WORLDS), planted))
        assert "--env" in refusal("resume", copy)
        assert not witness.exists()

    @pytest.mark.parametrize("source", ["replay", "data"])
    def test_reports_and_dreams_start_nothing(self, tmp_path, witness, source):
        write_table(tmp_path / "a.csv")
        folder = tmp_path / "run"
        if source == "replay":
            train(folder, f"{WORLDS}:Pay", "stop.updates=1")
            shutil.rmtree(folder / "replay")
        else:
            words = ("--data", tmp_path / "a.csv", *CLONE, "stop.updates=1", "--out", folder)
            result("train", f"{WORLDS}:Pay", *words)
        witness.unlink()
        result("report", folder)
        if source == "data":
            assert reverie.load(folder).sample(2)["observation"].shape == (2, 1, 2)
        else:
            assert "--env" in refusal("dream", folder)
        assert not witness.exists()
        assert source == "data" or result("dream", folder, "--env", f"{WORLDS}:Pay")["shapes"]

    def test_an_id_needs_no_asking_and_gets_no_foreign_interpreter(self, tmp_path, stranger):
        folder, ran = tmp_path / "run", tmp_path / "it-ran"
        python = tmp_path / "python"
        python.write_text(f'#!/bin/sh\ntouch {ran}\nexec python "$@"\n')
        python.chmod(0o755)
        words = ("train", "CartPole-v1", *TINY, f"python={python}", "stop.updates=1")
        result(*words, "--out", folder, env=os.environ | stranger)
        ran.unlink()
        for module in ("gymnasium", "json"):  # For a user who has gone into the folder.
            (folder / f"{module}.py").write_text(f"open({json.dumps(str(ran))}, 'w')")
        result("eval", ".", cwd=folder)
        result("resume", ".", "stop.updates=2", cwd=folder)
        assert not ran.exists()
        result("eval", folder, "--checkpoint", "step-000000064", env=os.environ | stranger)
        assert ran.exists()
