import os
import pty
import signal
import subprocess
import time
from pathlib import Path

import pytest
from program import TINY, manifest, metrics, refusal, result, run, train, weights

pytestmark = pytest.mark.slow

BASE = ("Pendulum-v1", "stop.env_steps=70")
ODDITIES = Path(__file__).parent / "oddities.py"


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return Path(train(tmp_path_factory.mktemp("base"), *BASE)["run_dir"])


@pytest.mark.parametrize(
    ("env", "actions", "observation"),
    [
        ("FrozenLake-v1", 4, [16]),
        ("CartPole-v1", 2, [4]),
        ("Pendulum-v1", 1, [3]),
        ("Recall-v0", 2, [32, 32, 3]),
        ("gymnasium:FrozenLake-v1", 4, [16]),
        ("gymnasium:CartPole-v1", 2, [4]),
        ("gymnasium:Pendulum-v1", 1, [3]),
        ("ale_py:ALE/MsPacman-v5", 9, [64, 64, 3]),
        ("DMC/cartpole/swingup env_config.from_pixels=true max_episode_steps=40", 1, [64, 64, 3]),
        ("AdroitHandHammer-v1", 26, [46]),
    ],
)
def test_rllibs_own_test(tmp_path, env, actions, observation):
    assert train(tmp_path, *env.split(), "symlog_obs=true", "stop.iterations=3")["updates"] == 3
    modes = [("actor", "dreamed"), ("replayed", "sampled"), ("random", "random")]
    for mode, name in modes[:1] if "/" in env else modes:  # Simulated pixels are slow.
        words = ["--burn-in", 5, "--horizon", 45, "--actions", mode]
        shapes = result("dream", tmp_path, *words)["shapes"]
        assert shapes[f"actions_{name}_t0_to_H_BxT"] == [46, 1, actions]
        assert shapes["continues_dreamed_t0_to_H_BxT"] == [46, 1]
        assert shapes["observations_dreamed_t0_to_H_BxT"] == [46, 1, *observation]


@pytest.mark.parametrize("kernels", ["fused", "plain"])
def test_the_same_seed_and_threads_give_the_same_weights(tmp_path, kernels):
    # Large enough for every kernel to use both threads.
    settings = ["model_size=XXS", "batch_size_B=16", "threads=2", f"kernels={kernels}"]
    for name in "ab":
        train(tmp_path / name, "Pendulum-v1", *settings, "stop.updates=3")
    assert weights(tmp_path / "a") == weights(tmp_path / "b")


def test_the_saved_config_repeats_the_run(tmp_path):
    settings = ["seed=4", "actor_lr=[[0,3e-5],[80,1e-2]]", "env_config.desc=[SF,HG]"]
    train(tmp_path / "a", "FrozenLake-v1", *settings, "stop.env_steps=90")
    result("train", "--config", tmp_path / "a/config.yaml", "--out", tmp_path / "b")
    assert weights(tmp_path / "a") == weights(tmp_path / "b")
    assert (tmp_path / "a/config.yaml").read_text() == (tmp_path / "b/config.yaml").read_text()


@pytest.mark.parametrize(
    "setting",
    [
        "seed=1",
        "env_config.g=5",
        "model_size=micro",
        "model.recurrent_units=5",
        "model.dense_units=5",
        "model.layers=2",
        "model.categoricals=3",
        "model.classes=3",
        "symlog_obs=false",
        "standardize_obs=true",
        "batch_size_B=3",
        "batch_length_T=15",
        "horizon_H=4",
        "gamma=0.5",
        "gae_lambda=0.5",
        "entropy_scale=1",
        "return_normalization_decay=0.5",
        "soft_continues=true",
        "train_actor=false",
        "world_model_lr=0.01",
        "actor_lr=0.01",
        "critic_lr=0.01",
        "world_model_grad_clip_by_global_norm=1e-6",
        "actor_grad_clip_by_global_norm=1e-6",
        "critic_grad_clip_by_global_norm=1e-6",
        "training_ratio=128",
        "replay_buffer_config.capacity=10",
        "prefill_steps=60",
        "num_envs=2",
        "rollout_fragment_length=2",
        "explore=false",
        "kernels=plain",
    ],
)
def test_no_setting_is_ignored(base, tmp_path, setting):
    train(tmp_path, *BASE, setting)
    assert weights(tmp_path) != weights(base)


def test_evaluating_logging_and_saving_do_not_change_training(base, tmp_path):
    often = ["evaluation_interval=1", "log_every_steps=1", "checkpoint_every_seconds=1e-9"]
    train(tmp_path, *BASE, *often)
    assert weights(tmp_path) == weights(base)
    assert [row["env_steps"] for row in metrics(tmp_path)] == list(range(1, 71))


@pytest.mark.parametrize(("ratio", "envs", "updates"), [(4, 1, 6), (100, 4, 156), (0.9, 2, 1)])
def test_the_training_ratio_is_exact(tmp_path, ratio, envs, updates):
    # The iteration that completes the prefill is the first to earn updates: 100 steps in all.
    settings = [f"training_ratio={ratio}", f"num_envs={envs}", f"stop.env_steps={164 - envs}"]
    assert train(tmp_path, "CartPole-v1", *settings)["updates"] == updates == 100 * ratio // 64
    assert metrics(tmp_path)[-1]["actual_training_ratio"] == pytest.approx(updates * 64 / 100)


def test_schedules_count_environment_steps_with_the_prefill(tmp_path):
    train(tmp_path, *BASE, "num_envs=2", "critic_lr=[[0,0],[100,0.01]]")
    assert metrics(tmp_path)[-1]["CRITIC_learning_rate"] == pytest.approx(0.007)


def test_metrics_hold_rllibs_scalars(base):
    terms = {
        "WORLD_MODEL": "L_decoder L_reward L_continue L_prediction L_dynamics L_representation "
        "learned_initial_h",
        "CRITIC": "L_neg_logp_of_value_targets L_slow_critic_regularization",
        "ACTOR": "L_neglogp_reinforce_term L_neg_entropy_term action_entropy "
        "value_targets_pct5_ema value_targets_pct95_ema",
    }
    shared = " L_total gradients_global_norm gradients_maxabs_after_clipping learning_rate"
    row = metrics(base)[-1]
    for network, names in terms.items():
        for name in (names + shared).split():
            assert isinstance(row[f"{network}_{name}"], int | float)
    assert row["replay_size_timesteps"] == row["replay_added_steps"] == row["env_steps"] == 70
    assert row["replay_replayed_steps"] == 64 * row["updates"] == 64 * 7


def test_returns_are_smoothed_over_the_latest_episodes(tmp_path):
    def rows(window):
        settings = ["prefill_steps=999", "stop.env_steps=300", "log_every_steps=1"]
        smoothing = f"metrics_num_episodes_for_smoothing={window}"
        train(tmp_path / str(window), "CartPole-v1", *settings, smoothing)
        return metrics(tmp_path / str(window))

    returns = {row["episodes"]: row.get("episode_return_mean") for row in rows(1)}
    last = rows(3)[-1]
    assert last["episode_return_mean"] == pytest.approx(sum(list(returns.values())[-3:]) / 3)
    assert last["episode_len_mean"] == last["episode_return_mean"]


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("env_steps=66", {"env_steps": 66, "updates": 12}),
        ("updates=6", {"env_steps": 65, "updates": 6}),
        ("updates=0", {"env_steps": 0, "updates": 0}),
        ("iterations=2", {"env_steps": 65, "updates": 8}),
        ("eval_return=5", {"env_steps": 67}),
        ("seconds=0.2", {}),
    ],
)
def test_stop_conditions(tmp_path, condition, expected):
    settings = ["training_ratio=256", "evaluation_interval=4", f"stop.{condition}"]
    summary = train(tmp_path, "CartPole-v1", *settings)
    assert summary["stopped_by"] == condition.split("=")[0]
    assert summary.items() >= expected.items()
    assert summary["eval_return"] == metrics(tmp_path)[-1]["eval_return"]


@pytest.mark.parametrize(
    ("words", "gamma"),
    [
        ("max_episode_steps=200", 0.98),
        ("action_repeat=2", 0.96),
        ("max_episode_steps=5", 0.95),
        ("max_episode_steps=1000", 0.99),
    ],
)
def test_an_auto_discount_looks_a_quarter_of_an_episode_ahead(tmp_path, words, gamma):
    train(tmp_path, "Pendulum-v1", words, "gamma=auto", "stop.updates=1")
    assert manifest(tmp_path)["config"]["gamma"] == pytest.approx(gamma)


def test_an_auto_evaluation_is_short_until_it_confirms_the_target(tmp_path):
    def ended_episodes(target):
        log = tmp_path / f"{target}.log"
        words = ("evaluation_duration=auto", "stop.iterations=1", f"stop.eval_return={target}")
        train(tmp_path / str(target), f"{ODDITIES}:Logged", f"env_config.log={log}", *words)
        return len(log.read_text().splitlines())

    assert ended_episodes(target=301) == 4
    assert ended_episodes(target=300) == 32


def test_only_the_last_few_and_the_best_checkpoints_are_kept(tmp_path):
    words = ("evaluation_interval=1", "stop.iterations=30", "checkpoint_every_steps=1")
    train(tmp_path, "Pendulum-v1", *words)
    best = max(metrics(tmp_path), key=lambda row: row["eval_return"])
    assert manifest(tmp_path, "best")["env_steps"] == best["env_steps"]
    assert manifest(tmp_path, "latest")["env_steps"] == 93
    kept = {f"step-{steps:09}" for steps in (best["env_steps"], 91, 92, 93)}
    assert {path.name for path in (tmp_path / "checkpoints").iterdir()} == kept | {"best", "latest"}


def test_without_evaluation_the_best_is_the_latest(tmp_path):
    assert train(tmp_path, *BASE, "evaluation_interval=0")["eval_return"] is None
    assert manifest(tmp_path, "best") == manifest(tmp_path, "latest")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_a_checkpoint(tmp_path, number):
    words = ["reverie", "train", "CartPole-v1", *TINY, "checkpoint_every_seconds=0.05"]
    with subprocess.Popen([*words, "--out", tmp_path]) as process:
        while process.poll() is None and not (tmp_path / "checkpoints/latest").exists():
            time.sleep(0.01)
        process.send_signal(number)
    assert process.returncode == 128 + number
    assert manifest(tmp_path)["updates"] == metrics(tmp_path)[-1]["updates"] > 0


def test_a_copy_without_links_still_has_its_latest_and_best(tmp_path):
    train(tmp_path, "Pendulum-v1", "evaluation_interval=1", "stop.iterations=30")

    def scores():
        return [result("eval", tmp_path, "--checkpoint", which) for which in ("best", "latest")]

    linked = scores()
    assert linked[0] != linked[1]
    for which in ("best", "latest"):
        (tmp_path / "checkpoints" / which).unlink()
    assert scores() == linked


def test_a_run_is_never_overwritten(base):
    def contents():
        return {path: path.read_bytes() for path in base.rglob("*") if path.is_file()}

    before = contents()
    assert "already holds a run" in refusal("train", *BASE, *TINY, "--out", base)
    assert contents() == before


def test_runs_go_to_new_folders_under_the_callers(tmp_path):
    folders = {result("train", *BASE, *TINY, cwd=tmp_path)["run_dir"] for _ in range(2)}
    assert folders == {str(path) for path in (tmp_path / "runs").iterdir()}
    assert len(folders) == 2


@pytest.mark.parametrize(
    ("words", "warning"),
    [
        ("CartPole-v1 stop.env_steps=9", "inside its prefill"),
        ("CartPole-v1 replay_buffer_config.capacity=1e14", "will not fit"),
        (
            "Pendulum-v1 stop.eval_return=solved env_config.max_episode_steps=9",
            "no known target return",
        ),
    ],
)
def test_doubtful_settings_get_a_warning(tmp_path, words, warning):
    done = run("train", *words.split(), *TINY, "stop.updates=0", "--out", tmp_path)
    assert done.returncode == 0
    assert warning in done.stderr


def test_actions_in_the_environments_units_need_a_model_that_sees_them(tmp_path):
    assert "beyond [-1, 1]" in refusal("train", *BASE, "normalize_actions=false", cwd=tmp_path)
    for normalized in ("true", "false"):
        words = ("bound_dynamics_actions=false", f"normalize_actions={normalized}")
        train(tmp_path / normalized, *BASE, *words)
    assert weights(tmp_path / "true") != weights(tmp_path / "false")


def test_slow_settings_point_to_quick(tmp_path):
    def messages(name, *settings):
        words = [*settings, "stop.env_steps=1", "evaluation_interval=0", "--out", tmp_path / name]
        return run("train", "CartPole-v1", *words).stderr

    assert "--preset quick" in messages("defaults", "threads=1")
    assert "hours" not in messages("tiny", *TINY)


def test_progress_is_a_bar_only_on_a_terminal(tmp_path):
    words = ["train", "CartPole-v1", *TINY, "stop.seconds=1", "--out"]
    reader, writer = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run(["reverie", *words, tmp_path / "a"], stderr=writer, env=environment, check=True)
    shown = os.read(reader, 1 << 16).decode()
    assert all(part in shown for part in ("\r[#", "return", "steps/s", "left"))
    piped = run(*words, tmp_path / "b").stderr
    assert "steps/s" in piped
    assert "\x1b" not in piped
