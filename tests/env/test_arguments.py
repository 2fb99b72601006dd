"""What an environment is given, and what is made of all that it offers."""

import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import yaml
from program import TINY, manifest, metrics, refusal, result, run, train

import reverie

pytestmark = pytest.mark.slow

OFFERS = Path(__file__).with_name("offers.py")
SHORT = dict(word.split("=") for word in TINY)
SHORT = {name: yaml.safe_load(value) for name, value in SHORT.items()} | {"stop.updates": 1}
TYPED = """
limit: -.inf
mask: 0x1F
rate: 1.0
word: "12"
pay: {0: 1.5, "1": a, true: b, 0.5: c}
left: &arm {mass: 1.5, length: 2}
right: {<<: *arm, length: 3}
pair: !!python/tuple [1, .inf]
"""


def given(folder):
    return (folder / "given.txt").read_text()


def sorted_repr(value):
    return repr(sorted(value.items()))


def test_yaml_arrives_as_pyyaml_reads_it_and_lasts_through_a_run(tmp_path):
    (tmp_path / "mine.yaml").write_text("env_config:" + TYPED.replace("\n", "\n  "))
    expected = yaml.full_load(TYPED)
    expected["right"] = {"length": 3, "mass": 1.5}
    words = (f"{OFFERS}:noting", "--config", "mine.yaml", *TINY, "stop.updates=1", "--out", "run")
    for command in ("train", *words), ("resume", "run", "stop.updates=2"), ("eval", "run"):
        (tmp_path / "given.txt").unlink(missing_ok=True)
        result(*command, cwd=tmp_path)
        assert given(tmp_path) == sorted_repr(expected), command


def test_dots_lead_into_maps_and_lists(tmp_path):
    (tmp_path / "mine.yaml").write_text("env_config: {arm: {mass: 1, at: [1, 2]}, pay: {0: 1}}")
    words = ("check-env", f"{OFFERS}:noting", "--steps", 1, "--config", "mine.yaml")
    changes = ("arm.mass=2", "arm.at.1=5", "pay.0=3", "new.deep.er=x")
    result(*words, *(f"env_config.{change}" for change in changes), cwd=tmp_path)
    expected = {"arm": {"mass": 2, "at": [1, 5]}, "pay": {0: 3}, "new": {"deep": {"er": "x"}}}
    assert given(tmp_path) == sorted_repr(expected)
    assert "no entry 'x'" in refusal(*words, "env_config.arm.mass.x=1", cwd=tmp_path)


def test_pythons_own_types_arrive_and_are_stored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    arguments = {"prices": np.ones((2, 2), np.float32), "size": (3, [4.0]), "pay": {1: np.inf}}
    settings = SHORT | {"env_config": arguments}
    with reverie.Trainer(f"{OFFERS}:noting", settings, out="run", verbose=False) as trainer:
        trainer.fit()
    assert given(tmp_path) == sorted_repr(arguments)
    assert sorted_repr(reverie.load("run").config["env_config"]) == sorted_repr(arguments)
    with pytest.raises(reverie.BadInput, match="put large values of env_config in a file"):
        reverie.Trainer(f"{OFFERS}:noting", SHORT | {"env_config.prices": np.ones(10**6)})


def test_hoppers_own_arguments():
    words = ("check-env", "Hopper-v5", "--steps", 50)
    assert result(*words, "env_config.healthy_z_range=[5,.inf]")["episodes"] == 50
    assert result(*words, "env_config.healthy_z_range=[0.7,.inf]")["episodes"] < 10


@pytest.mark.parametrize(
    "maker",
    [
        "WithKeywords",
        "WithRenderMode",
        "Forwarding",
        "ReadingKeywords",
        "Wrapping",
        "Keyword",
        "by_settings",
        "by_lambda",
    ],
)
def test_every_form_of_constructor_gets_its_arguments(maker):
    found = result("check-env", f"{OFFERS}:{maker}", "env_config.length=7", "--steps", 14)
    assert found["scores"]["episode_len_mean"] == 7


def test_a_default_config_stays_when_none_is_given():
    found = result("check-env", f"{OFFERS}:WithDefault", "--steps", 6)
    assert found["scores"]["episode_len_mean"] == 3


def test_only_ids_that_the_program_registered_are_played_in_it():
    names = ["Hopper", "Acrobot-v1", "CartPole-v1", "ALE/Pong-v5", "missing"]
    assert [reverie._given.env_choice(name) for name in names] == names


def test_each_copy_has_its_own_index_and_its_own_config():
    words = (f"{OFFERS}:Indexed", "env_config.length=1", "num_envs=3", "num_env_runners=2")
    assert result("check-env", *words, "--steps", 3)["ranges"]["(reward)"] == [1, 3]


@pytest.mark.parametrize("offer", ["ByMethod", "ByInfo"])
def test_an_offered_mask_is_kept_to(tmp_path, offer):
    env = f"{OFFERS}:{offer}"
    assert train(tmp_path, env, "stop.updates=2")["eval_return"] == 5
    assert {row["episode_return_mean"] for row in metrics(tmp_path)} == {5}
    assert result("eval", tmp_path, "--explore")["mean_return"] == 5
    assert reverie.load(tmp_path).policy().act([0, 0], {"action_mask": [0, 0, 1]}) == 2
    unmasked = result("check-env", env, "find_action_mask=false", "--steps", 100)
    assert unmasked["ranges"]["(reward)"] == [0, 1]


def test_nested_info_is_logged():
    scores = result("check-env", f"{OFFERS}:Returning", "--steps", 5)["scores"]
    assert (scores["info/reward/pose"], scores["info/reward/arm/tip"]) == (0.25, 1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"terminated": "False"}, "terminated is 'False'"),
        ({"terminated": {"agent": False}}, "terminated is {"),
        ({"truncated": None}, "truncated is None"),
        ({"truncated": [False, False]}, "truncated is ["),
        ({"reward": "1.5"}, "the reward is '1.5'"),
        ({"info": [1]}, "the info is a list"),
        ({"terminated": [False]}, None),
    ],
)
@pytest.mark.parametrize("repeat", [1, 2])
def test_what_a_step_returns_is_checked_by_its_type(change, cause, repeat):
    words = (f"{OFFERS}:Returning", f"env_config={json.dumps(change)}", f"action_repeat={repeat}")
    done = run("check-env", *words, "--steps", 2)
    assert cause in done.stderr if cause else "ended 0 episodes" in done.stdout
    assert done.returncode == bool(cause)


@pytest.mark.parametrize("wrapper", ["NormalizeObservation", "NormalizeReward"])
def test_running_statistics_are_refused_unless_frozen(tmp_path, wrapper):
    words = (f"{OFFERS}:normalized", f"env_config.wrapper={wrapper}", "stop.updates=0")
    assert wrapper in refusal("train", *words, cwd=tmp_path)
    train(tmp_path, *words, "env_config.running=false")


def test_action_bounds_narrow_and_placeholders_need_them(tmp_path):
    words = ("check-env", f"{OFFERS}:Pushed", "--steps", 300)
    assert "action_bounds" in refusal(*words, "env_config.bound=1e10")
    for bound in ("100", "1e10"):
        found = result(*words, f"env_config.bound={bound}", "action_bounds=[-1,3]")
        assert found["ranges"]["(reward)"] == pytest.approx([-1, 3], abs=0.1)
    unkept = (
        f"{OFFERS}:Pushed",
        "env_config.bound=9",
        "action_bounds=[0,1]",
        "normalize_actions=no",
    )
    assert "action_bounds is only enforced" in refusal("train", *unkept, cwd=tmp_path)
    assert "no room" in refusal(*words, "env_config.bound=1", "action_bounds=[2,3]")


@pytest.mark.parametrize(("name", "actions"), [("Acrobot", 3), ("Pong-v4", 6)])
def test_ids_are_resolved_as_gymnasium_does(name, actions):
    assert result("describe", name)["spaces"]["action"]["action"]["classes"] == actions


@pytest.mark.parametrize("name", ["ShortPole-v0", "CartPole-v1"])
def test_an_id_that_the_program_registers_is_played_as_registered(tmp_path, monkeypatch, name):
    spec = gym.envs.registration.EnvSpec(
        name, gym.spec("CartPole-v1").entry_point, max_episode_steps=3
    )
    monkeypatch.setitem(gym.registry, name, spec)
    with reverie.Trainer(name, SHORT, out=tmp_path / "run", verbose=False) as trainer:
        trainer.fit()
        assert trainer.evaluate(2).tolist() == [3, 3]
    assert reverie.load(tmp_path / "run", env=name).evaluate(1).tolist() == [3]


def test_a_task_that_never_ends_is_refused_and_one_that_is_mastered_goes_on(tmp_path):
    words = ("train", *TINY, "stop.updates=1", "evaluation_duration=50")
    done = run(*words, f"{OFFERS}:Keyword", "env_config.length=0", "--out", tmp_path / "never")
    assert (done.returncode, "set max_episode_steps" in done.stderr) == (2, True)
    assert "max_episode_steps" in refusal("eval", tmp_path / "never")
    assert result("eval", tmp_path / "never", "max_episode_steps=9")["mean_return"] == 9

    done = run(*words, f"{OFFERS}:lasting_later", "--out", "later", cwd=tmp_path)
    assert "truncated after 30000 steps" in done.stderr
    assert manifest(tmp_path / "later")["eval_return"] == 30_000


def test_an_experiment_of_rllibs_is_a_config(tmp_path):
    experiment = {"env": "CartPole-v1", "run": "DreamerV3"}
    experiment["stop"] = {"env_runners/episode_return_mean": 400, "timesteps_total": 9000}
    experiment["config"] = {"framework": "torch", "model_size": "S", "env_config": {"a": 1}}
    (tmp_path / "a.yaml").write_text(yaml.safe_dump({"pole": experiment}))
    found = {k: v["value"] for k, v in result("config", "--config", tmp_path / "a.yaml").items()}
    expected = {"env": "CartPole-v1", "model_size": "S", "env_config": {"a": 1}}
    assert (expected | {"stop.eval_return": 400, "stop.env_steps": 9000}).items() <= found.items()
    (tmp_path / "a.yaml").write_text(yaml.safe_dump({"pole": experiment | {"run": "PPO"}}))
    assert "got PPO" in refusal("config", "--config", tmp_path / "a.yaml")


SCORED = """
import gymnasium as gym

def make(every):
    env = gym.make("Pendulum-v1")
    return gym.wrappers.TransformReward(env, lambda r: r * (env._elapsed_steps % every == 0))
"""


@pytest.mark.parametrize(
    ("every", "hint"), [(1, ""), (200, "last step"), (201, "Every reward was 0")]
)
def test_the_check_points_out_rewards_that_are_hard_to_learn_from(tmp_path, every, hint):
    (tmp_path / "scored.py").write_text(SCORED)
    words = ("scored.py:make", f"env_config.every={every}", "--steps", 1000)
    said = run("check-env", *words, cwd=tmp_path).stdout
    assert "random steps" in said
    assert "".join(text for text in ("last step", "Every reward was 0") if text in said) == hint
