"""Checkpoints that RLlib writes here and now, without a Ray cluster."""

import os
import pickle
import shutil
import subprocess
from pathlib import Path
from unittest import mock

import gymnasium as gym
import numpy as np
import pytest
import torch
from program import manifest, refusal, result, weights
from rllib_peer import build_learner
from safetensors.numpy import load_file, save_file

import reverie

pytestmark = pytest.mark.slow

PROBE = f"{Path(__file__).parents[1]}/env/probes.py:Probe"
STEPS = 12
WEIGHTS = "rl_module/default_policy/module_state.pkl"


def saved_learner(folder, observation, actions, **settings):
    """With noise on every weight, so that every head has something to say."""
    torch.manual_seed(0)
    learner = build_learner(observation, actions, **settings)
    module = learner.module["default_policy"]
    for tensor in module.parameters():
        if tensor.ndim > 0:
            tensor.data += torch.randn_like(tensor) * (
                0.1 if tensor.ndim == 1 else tensor[0].numel() ** -0.5
            )
    module.actor.ema_value_target_pct5.data.fill_(-3)
    learner.save_to_path(folder)
    return learner


@torch.no_grad()
def rllibs_view(module, observations, actions, classes):
    """What RLlib's networks make of an episode, if they draw the same latents."""
    world = module.world_model
    start = world.get_initial_state()
    h, z, action = start["h"][None], start["z"][None].float(), torch.zeros_like(actions[:1])
    steps = []
    for t in range(STEPS):
        h = world.sequence_model(a=action, h=h, z=z)
        z = torch.nn.functional.one_hot(torch.tensor(classes[t : t + 1]), z.shape[-1]).float()
        with mock.patch.object(
            torch.distributions.OneHotCategorical, "sample", autospec=True, return_value=z
        ) as sample:
            world.compute_posterior_z(observations[None, t : t + 1], h)
        distribution = module.actor.get_action_dist_object(
            module.actor(h, z, return_distr_params=True)[1]
        )
        discrete = isinstance(distribution, torch.distributions.OneHotCategorical)
        steps.append(
            {
                "h": h,
                "posterior": sample.call_args.args[0].probs,
                "prior": world.dynamics_predictor(h, return_z_probs=True)[1],
                "action": distribution.probs
                if discrete
                else torch.cat([distribution.mean, distribution.stddev], 1),
                "value": module.critic(h, z),
                "slow_value": module.critic(h, z, use_ema=True),
                "reward": world.reward_predictor(h, z),
                "continue": world.continue_predictor(h, z, return_distribution=True)[1].logits,
                "decoded": world.decoder(h, z),
            }
        )
        action = actions[t : t + 1]
    return {name: torch.cat([step[name] for step in steps]).numpy() for name in steps[0]}


@pytest.mark.parametrize(
    ("env", "observation", "actions", "settings"),
    [
        (["CartPole-v1"], "4", "discrete:2", {"model_size": "XS"}),
        (["Pendulum-v1"], "3", "box:1", {"model_size": "S"}),
        (["Pendulum-v1"], "3", "box:1", {"model_size": "nano", "symlog_obs": False}),
        (
            [PROBE, "pixel_range=[64,192]", "env_config.observation=image"],
            "64x64x3",
            "discrete:2",
            {"model_size": "XS"},
        ),
        (
            [PROBE, "env_config.observation=float image"],
            "64x64x3",
            "discrete:2",
            {"model_size": "micro"},
        ),
    ],
)
def test_imported_networks_give_what_rllibs_give(tmp_path, env, observation, actions, settings):
    module = saved_learner(tmp_path / "rllib", observation, actions, **settings).module[
        "default_policy"
    ]
    run = result("import-rllib", tmp_path / "rllib", "--env", *env, "--out", tmp_path / "run")[
        "run_dir"
    ]

    rng = np.random.default_rng(0)
    shape = (STEPS, *map(int, observation.split("x")))
    seen = raw = rng.uniform(-1, 1, shape).astype(np.float32) * (3 if len(shape) == 2 else 1)
    if env[-1].endswith("=image"):
        from ray.rllib.env.wrappers.atari_wrappers import NormalizedImageEnv

        raw = rng.integers(256, size=shape, dtype=np.uint8)
        seen = NormalizedImageEnv.observation(None, raw)
    if actions == "box:1":
        ours = theirs = rng.uniform(-3, 3, (STEPS, 1)).astype(
            np.float32
        )  # RLlib does not bound them.
    else:
        ours = rng.integers(2, size=STEPS)
        theirs = np.eye(2, dtype=np.float32)[ours]
    save_file({"observation": raw, "action": ours}, tmp_path / "in")
    subprocess.run(["watch_run", run, tmp_path / "in", tmp_path / "out"], check=True)
    found = load_file(tmp_path / "out")

    for name, expected in rllibs_view(
        module, torch.tensor(seen), torch.tensor(theirs), found["classes"]
    ).items():
        error = np.abs(found[name] - expected.reshape(found[name].shape)).max()
        print(f"{name}: {error:.1e}", end="; ")
        assert error <= 1e-4, name
        assert expected.std(0).max() > 1e-3, name


@pytest.fixture(scope="module")
def learner(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rllib")
    small = {"model_size": "nano", "batch_size_B": 4, "batch_length_T": 8, "horizon_H": 3}
    rates = {
        "training_ratio": 32,
        "actor_lr": [[0, 1e-5], [100, 2e-5]],
        "replay_buffer_config": {"capacity": 5000},
    }
    return saved_learner(folder, "3", "box:1", **small, **rates), folder


@pytest.fixture
def checkpoint(learner, tmp_path):
    return shutil.copytree(learner[1], tmp_path / "rllib")


def test_an_imported_run_has_the_settings_and_can_be_evaluated_and_trained_on(checkpoint, tmp_path):
    run = tmp_path / "run"
    result("import-rllib", checkpoint, "--env", "Pendulum-v1", "gamma=0.9", "--out", run)
    config = manifest(run)["config"]
    assert (
        config["batch_size_B"],
        config["actor_lr"],
        config["replay_buffer_config.capacity"],
    ) == (4, [[0, 1e-5], [100, 2e-5]], 5000)
    assert (config["gamma"], config["bound_dynamics_actions"]) == (0.9, False)
    before = load_file(run / "checkpoints/latest/weights.safetensors")
    np.testing.assert_array_equal(before["return_percentiles"], [-3, np.nan])

    assert result("eval", run, "--episodes", 2)["mean_return"] < 0
    assert result("resume", run, "stop.updates=3", "evaluation_duration=1")["updates"] == 3
    after = load_file(run / "checkpoints/latest/weights.safetensors")
    moved = np.abs(
        after["world_model.dynamics.gru.weight"] - before["world_model.dynamics.gru.weight"]
    ).max()
    assert 0 < moved < 1e-3


def test_the_exported_policy_acts_as_rllibs_inference_does(learner, tmp_path):
    run = reverie.import_rllib(learner[1], lambda: gym.make("Pendulum-v1"), out=tmp_path / "run")
    policy = reverie.load(run).policy("deterministic")
    module = learner[0].module["default_policy"]
    state = {name: value.detach()[None] for name, value in module.get_initial_state().items()}
    for step, observation in enumerate(torch.randn(30, 1, 1, 3)):
        with mock.patch.object(
            torch.distributions.OneHotCategorical, "sample", lambda d, *_: d.mode
        ):
            output = module.forward_inference(
                {
                    "obs": observation,
                    "state_in": state,
                    "is_first": torch.tensor([float(step == 0)]),
                }
            )
        state = output["state_out"]
        assert policy.act(observation[0, 0]) == pytest.approx(
            2 * output["actions"].item(), abs=1e-4
        )


def test_every_layout_of_a_checkpoint_gives_the_same_weights(learner, tmp_path):
    shutil.copytree(learner[1], tmp_path / "algorithm/learner_group/learner")
    learner[0].module.save_to_path(tmp_path / "msgpack", use_msgpack=True)
    learner[0].module["default_policy"].save_to_path(tmp_path / "module")
    found = []
    for source in (learner[1], tmp_path / "algorithm", tmp_path / "msgpack", tmp_path / "module"):
        words = ("import-rllib", source, "--env", "Pendulum-v1", "normalize_actions=true")
        run = result(*words, cwd=tmp_path)["run_dir"]
        assert manifest(run)["config"]["horizon_H"] == 3
        found.append(weights(run))
    assert all(other == found[0] for other in found)


def test_what_the_checkpoint_does_not_say_must_be_given(checkpoint, tmp_path):
    words = ["import-rllib", checkpoint, "--out", tmp_path / "run", "--env"]
    assert "pixel_range" in refusal(*words, PROBE, "env_config.observation=image")
    for file in checkpoint.rglob("class_and_ctor_args.pkl"):
        file.unlink()
    words.append("Pendulum-v1")
    for setting in ("symlog_obs=auto", "normalize_actions=true"):
        assert setting.split("=")[0] in refusal(*words)
        words.append(setting)
    result(*words)


def test_no_pickle_is_executed(checkpoint, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    (checkpoint / "class_and_ctor_args.pkl").write_bytes(
        pickle.dumps(
            [Trap(), {"training_ratio": 7, "symlog_obs": "auto", "normalize_actions": True}]
        )
    )
    run = result("import-rllib", checkpoint, "--env", "Pendulum-v1", cwd=tmp_path)["run_dir"]
    assert manifest(run)["config"]["training_ratio"] == 7
    (checkpoint / WEIGHTS).write_bytes(pickle.dumps({"world_model.initial_h": Trap()}))
    assert "posix.mkdir" in refusal(
        "import-rllib", checkpoint, "--env", "Pendulum-v1", cwd=tmp_path
    )
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("change", "env", "cause"),
    [
        (
            lambda data: data,
            "CartPole-v1",
            "does not fit CartPole-v1, with observation (4 float32)",
        ),
        (lambda data: data[: len(data) // 2], "Pendulum-v1", "truncated"),
        (
            lambda data: pickle.dumps({"pi.weight": np.zeros(2)}),
            "Pendulum-v1",
            "not from DreamerV3",
        ),
        (lambda data: b"PK\3\4", "Pendulum-v1", "opcode"),
    ],
)
def test_what_cannot_be_imported_writes_nothing(checkpoint, tmp_path, change, env, cause):
    (checkpoint / WEIGHTS).write_bytes(change((checkpoint / WEIGHTS).read_bytes()))
    assert cause in refusal("import-rllib", checkpoint, "--env", env, "--out", tmp_path / "run")
    assert not (tmp_path / "run").exists()
