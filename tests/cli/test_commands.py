import pytest
import yaml
from program import TINY, refusal, result, run

CLEAN = """\
model_size: XS
train_actor: false
actor_lr: [[0, 0.0001], [100000, 0.00003]]
replay_buffer_config:
  capacity: 2000000
"""


def config_of(tmp_path, contents, *words):
    (tmp_path / "config.yaml").write_bytes(contents)
    return result("config", "--config", tmp_path / "config.yaml", *words)


@pytest.mark.parametrize(
    "contents",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("2000000", "2e6").encode(),
        CLEAN.replace("2000000", "2_000_000").encode(),
        CLEAN.replace("false", "False").encode(),
        CLEAN.replace("false", "no").encode(),
        CLEAN.replace("XS", "'xs'").encode(),
        CLEAN.replace(":\n  ", ".").encode(),
        f"# Notes\n---\n{CLEAN}stop:\n...\n".encode(),
    ],
)
def test_yaml_as_people_save_it(tmp_path, contents):
    assert config_of(tmp_path, contents) == config_of(tmp_path, CLEAN.encode())


def test_config_gives_what_a_run_on_images_would_have(tmp_path):
    words = ("Recall-v0", "--preset", "quick", "prefill_steps=100", "stop.updates=1")
    result("train", *words, "--out", tmp_path / "run")
    stored = result("config", "--config", tmp_path / "run/config.yaml")
    shown = result("config", *words)
    for name in ("horizon_H", "brighten_images", "model.classes", "batch_length_T"):
        assert shown[name] == stored[name] != result("config", "--preset", "quick")[name]
    assert "#   brighten_images=true" in run("config", "--preset", "quick").stdout


def test_quick_on_recorded_images_can_start_a_run_that_plays(tmp_path):
    quick = ("Recall-v0", "--preset", "quick", "env_config.size=16", "stop.updates=1")
    played, data, offline = (tmp_path / name for name in ("played", "data", "offline"))
    result("train", *quick, "--out", played)
    result("data", "record", played, "--episodes", 60, "--out", data)
    result("train", *quick, "--data", data, "offline=true", "--out", offline)
    assert result("train", *quick, f"init_from={offline}", "--out", tmp_path / "on")["updates"] == 1


def test_brightening_is_refused_where_it_would_do_nothing():
    words = ("describe", "Recall-v0", "symlog_obs=true")
    assert "no image is scaled by its own bounds" in refusal(*words, "brighten_images=true")
    assert result(*words, "--preset", "quick")["parameters"]


def test_layers_apply_in_order(tmp_path):
    contents = b"gamma: 0.5\nseed: 1\nenv_config: {a: 1, b: 2}"
    settings = config_of(tmp_path, contents, "seed=2", "env_config.b=3", "--preset", "quick")
    values = [settings[name]["value"] for name in ("recipe", "num_envs", "gamma", "seed")]
    assert values == [2023, 4, 0.5, 2]
    assert settings["env_config"]["value"] == {"a": 1, "b": 3}


def test_the_printed_config_reads_back_here_and_in_pyyaml(tmp_path):
    text = run("config").stdout
    assert config_of(tmp_path, text.encode()) == result("config")
    papers = {
        "model_size": "XS",
        "training_ratio": 1024,
        "batch_size_B": 16,
        "batch_length_T": 64,
        "horizon_H": 15,
        "gamma": 0.997,
        "gae_lambda": 0.95,
        "entropy_scale": 3e-4,
        "world_model_lr": 1e-4,
        "actor_lr": 3e-5,
        "critic_lr": 3e-5,
    }
    assert yaml.safe_load(text).items() >= papers.items()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("trainig_ratio=3", "did you mean 'training_ratio'"),
        ("batch_size_B=many", "batch_size_B: got many; expected a whole number"),
        ("batch_size_B=2.5", "batch_size_B: got 2.5"),
        ("batch_size_B=0", "from 1 to"),
        ("seed=1e30", "seed: got"),
        ("gamma=1.5", "gamma: got 1.5; expected a number from 0 to 1"),
        ("gamma=nan", "gamma: got nan"),
        ("gamma=", "gamma: no value"),
        ("gamma 0.9", "key=value"),
        ("explore=2", "true or false"),
        ("model_size=XXL", "one of nano"),
        ("recipe=2024", "expected 2023 or 2025"),
        ("model_size=12m", "belongs to recipe=2025"),
        ("strided_convolutions=true", "it is for recipe=2025"),
        ("recipe=2025 soft_continues=true", "it is for recipe=2023"),
        ("recipe=2025 strided_convolutions=true", "has no image"),
        ("decode_images=false", "has no image"),
        ("decode_images=false batch_size_B=1 batch_length_T=1", "2 or more steps"),
        ("recipe=2025 model.recurrent_units=100", "a multiple of 8"),
        ("recipe=2025 replay_buffer_config.capacity=64", "needs 65"),
        ("recipe=2025 batch_length_T=1", "replay_value_scale needs"),
        ("stop=5", "group of settings"),
        ("actor_lr=[[0,1e-4]]", "two or more"),
        ("actor_lr=[[5,1e-4],[9,1e-4]]", "rising from 0"),
        ("actor_lr=[[0,1e-4],[0,1e-3]]", "rising from 0"),
        ("actor_lr=[[0,1e-4],[9", "actor_lr: malformed"),
        ("actor_lr=[0,1e-4],[9,1e-3]", "stray comma"),
        ("gamma=,5", "stray comma"),
        ("train_critic=false", "train_actor needs train_critic"),
        ("stop.eval_return=1 evaluation_interval=0", "needs evaluations"),
        ("model_size=XL batch_size_B=60000 batch_length_T=4000", "this machine has"),
        ("env_config.gravity=3", "unknown argument 'gravity'"),
        ("--preset quik", "choose from quick"),
        ("--config missing.yaml", "cannot read missing.yaml"),
        ("--config .", "cannot read ."),
        ("--config /dev/zero", "larger than"),
        ("--out /dev/null/run", "cannot make the run folder"),
        ("--episodes 3", "--episodes"),
        ("train_batch_size=64", "batch_size_B"),
        ("num_cpus_per_learner=2", "threads"),
        ("remote_worker_envs=true", "num_envs"),
    ],
)
def test_wrong_settings_are_refused_before_any_work(tmp_path, words, cause):
    assert cause in refusal("train", "CartPole-v1", *words.split(), cwd=tmp_path)
    assert not list(tmp_path.iterdir())


def test_what_is_not_built_is_refused_by_name(tmp_path):
    word = "replay_buffer_config.type=PrioritizedEpisodeReplayBuffer"
    message = refusal("train", "CartPole-v1", word, cwd=tmp_path)
    assert word.split("=")[0] in message
    assert "EpisodeReplayBuffer" in message.split("expected")[1]
    assert result("config", "replay_buffer_config.type=EpisodeReplayBuffer") == result("config")


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ("seed: 1\ngamma: [0.9\n", "malformed YAML at line"),
        ("seed: 1\nseed: 2\n", "line 2: 'seed' is given twice"),
        ("seed: 1\n---\nseed: 2\n", "second document"),
        ("num_envs: 2\nnum_envs_per_env_runner: 8\n", "'num_envs' is given twice"),
        ('{"seed": 1},\n', "stray comma"),
        ("- seed\n", "setting: value"),
        ("env_config: &a {b: *a}\n", "levels"),
        ("format_version: 99\n", "format_version 99"),
    ],
)
def test_wrong_files_are_refused(tmp_path, contents, cause):
    (tmp_path / "config.yaml").write_text(contents)
    assert cause in refusal("config", "--config", tmp_path / "config.yaml")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("trian", "choose from train"),
        ("resume run", "not a run folder"),
        ("export run --out policy.pt", "a .safetensors or an .onnx file"),
        ("export . --out a.onnx --explore --deterministic", "excludes"),
        ("import-rllib . --env CartPole-v1", "module_state.pkl"),
        ("train CartPole-v1 intrinsic_rewards_scale=1", "use_curiosity=true"),
        ("train CartPole-v1 use_curiosity=true batch_length_T=1", "2 or more"),
        ("train CartPole-v1 pixel_range=[0,9]", "no image"),
        ("train CartPole-v1 bound_dynamics_actions=false", "discrete"),
        ("train", "no environment"),
        ("train Cartpole", "unknown environment 'Cartpole'"),
        ("train FrozenLake-v1 env_config.desc=[SF,G]", "equal length"),
        ("train CartPole-v1 num_env_runners=2", "only num_envs=1"),
        ("eval missing", "no run folder 'missing'"),
        ("dream .", "holds no checkpoint"),
        ("eval . --checkpoint bset", "latest, best or"),
        ("eval . --episodes 0", "--episodes: got 0"),
        ("dream . --actions greedy", "one of actor"),
        ("dream . --out dream.avi", ".safetensors"),
        ("describe --obs 3", "--actions"),
        ("describe --obs 3x --actions box:1", "--obs: got '3x'"),
        ("train Pendulum-v1 device=cpu kernels=cuda", "kernels=cuda needs a GPU"),
        ("train Pendulum-v1 device=cpu precision=tf32", "precision=tf32 needs a GPU"),
        ("bench --obs 3 --actions box:0", "--actions: got 'box:0'"),
    ],
)
def test_wrong_commands_are_refused(tmp_path, words, cause):
    assert cause in refusal(*words.split(), cwd=tmp_path)
    assert not list(tmp_path.iterdir())


def test_an_empty_argument_is_refused():
    assert "after '--config' is empty" in refusal("config", "--config", "")


def test_null_clears_what_earlier_layers_gave(tmp_path):
    nulls = ["--preset", "quick", "stop=null", "model=null", "env_config=null"]
    settings = config_of(tmp_path, b"env_config: {a: 1}", *nulls)
    for name in ("stop.env_steps", "stop.eval_return", "model.classes", "env_config"):
        assert settings[name]["value"] == settings[name]["default"]


def test_describe_counts_parameters():
    assert result("describe", "CartPole-v1")["parameters"]["world_model"] == 2435076
    image = result("describe", "--obs", "64x64x3", "--actions", "discrete:6", "model_size=XL")
    assert image["parameters"] == {"world_model": 181558659, "actor": 9453574, "critic": 9708799}


def test_bench_reports_time_and_memory():
    timing = result("bench", "--obs", 3, "--actions", "box:1", "--updates", 2, *TINY)
    assert timing["seconds_per_update"] > 0
    assert 0 < timing["seconds_per_act"] < 1
    assert timing["peak_rss_mb"] > 1
    assert timing["product_gflops"] > 0
    assert 0 < timing["serial_share"] <= 1


def test_every_preset_loads():
    presets = result("presets")
    assert "quick" in presets
    defaults = result("config")
    for name in presets:
        assert result("config", "--preset", name) != defaults


def test_the_2025_recipe_has_its_own_defaults():
    papers = {
        "model_size": "200m",
        "gamma": 1 - 1 / 333,
        "world_model_lr": 4e-5,
        "actor_lr": 4e-5,
        "critic_lr": 4e-5,
        "world_model_grad_clip_by_global_norm": None,
        "adaptive_grad_clip": 0.3,
        "warmup_updates": 1000,
        "replay_value_scale": 0.3,
        "replay_buffer_config.capacity": 5_000_000,
        "evaluation_explore": True,
    }
    settings = result("config", "recipe=2025")
    assert {name: settings[name]["value"] for name in papers} == papers


def test_a_recipe_may_be_quoted(tmp_path):
    assert config_of(tmp_path, b"recipe: '2025'") == config_of(tmp_path, b"recipe: 2025")
