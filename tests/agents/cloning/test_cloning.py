"""Training from data, through the command line."""

import json
from pathlib import Path

import demonstrations
import gymnasium
import h5py
import minari
import numpy as np
import pytest
import torch
from program import TINY, manifest, metrics, peak_megabytes, refusal, result, run, weights
from safetensors.torch import load_file
from samples import sample
from tasks import Medley
from writers import Episode, stack, write_minari, write_rllibs_example

import reverie

pytestmark = pytest.mark.slow

TASKS = Path(__file__).parent / "tasks.py"
SMALL = (
    "--preset",
    "clone",
    "fcnet_hiddens=[64,64]",
    "train_batch_size_per_learner=256",
    "threads=1",
    "evaluation_interval=5",
)


@pytest.fixture(scope="module")
def swings(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "swings.csv"
    demonstrations.record_pendulum(path, good=20, poor=0)
    return path


def clone(out, *words):
    return result("train", *SMALL, "stop.updates=2000", *words, "--out", out)


def reference_updates(start, observations, actions, rewards_to_go, marwil, updates):
    """The algorithms as their sources state them, on PyTorch's own distributions and Adam."""
    w = {k: v.double().requires_grad_() for k, v in start.items() if k.endswith(("weight", "bias"))}
    optimizer = torch.optim.Adam(w.values(), lr=1e-3)
    squared = 3.0
    # The first episode is cut off, and its last row stands in for its final observation.
    discounts = torch.cat([0.99 ** torch.arange(20.0, 0, -1), torch.zeros(20)])
    typical = rewards_to_go + discounts * rewards_to_go.mean() / (1 - discounts.mean())
    for _ in range(updates):
        x = (observations - observations.mean(0)) / observations.std(0, correction=0)
        for layer in ("hidden.0", "hidden.1"):
            x = torch.tanh(x @ w[f"{layer}.weight"] + w[f"{layer}.bias"])
        logits, mean, log_std = (x @ w["policy.weight"] + w["policy.bias"]).split([3, 2, 2], 1)
        log_p = torch.distributions.Categorical(logits=logits).log_prob(actions["gear"])
        log_p = log_p + torch.distributions.Normal(mean, log_std.exp()).log_prob(
            actions["push"]
        ).sum(1)
        loss = -log_p.mean()
        if marwil:
            deviation = typical.std(correction=0)
            value = typical.mean() + deviation * (x @ w["value.weight"] + w["value.bias"])[:, 0]
            advantage = rewards_to_go + discounts * value[19].detach() - value
            squared += 0.25 * (advantage.detach().square().mean() - squared)
            weight = torch.exp(2 * advantage.detach() / squared.sqrt()).clamp(max=20)
            loss = -(weight * (log_p + 0.1 * log_std.mean(1))).mean()
            loss = loss + 0.7 * 0.5 * (advantage / deviation).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return w, loss.item()


@pytest.mark.parametrize(
    ("algorithm", "kernels"), [("bc", "fused"), ("marwil", "fused"), ("marwil", "plain")]
)
def test_updates_match_pytorch(tmp_path, algorithm, kernels):
    rng = np.random.default_rng(0)
    observations, rewards = rng.normal(size=(40, 5)), rng.normal(size=40)
    actions = {"gear": rng.integers(3, size=40), "push": rng.uniform(-1, 1, (40, 2))}
    with (tmp_path / "steps.json").open("w") as file:
        for t in range(40):
            action = {key: values[t].tolist() for key, values in actions.items()}
            row = {"obs": observations[t].tolist(), "actions": action, "rewards": rewards[t]}
            print(json.dumps(row | {"truncated": t == 19, "terminated": t == 39}), file=file)
    returns = [
        sum(0.99**k * r for k, r in enumerate(rewards[t : t // 20 * 20 + 20])) for t in range(40)
    ]

    words = ["train", "--data", tmp_path / "steps.json", "data.held_out=0", "action_bounds=[-1,1]"]
    words += [f"algorithm={algorithm}", f"kernels={kernels}", "fcnet_hiddens=[24,17]", "lr=1e-3"]
    words += ["train_batch_size_per_learner=40"]
    if algorithm == "marwil":
        words += ["beta=2", "vf_coeff=0.7", "bc_logstd_coeff=0.1"]
        words += [
            "moving_average_sqd_adv_norm_start=3",
            "moving_average_sqd_adv_norm_update_rate=0.25",
        ]
    found = {}
    for updates in (0, 8):
        result(*words, f"stop.updates={updates}", "--out", tmp_path / str(updates))
        found[updates] = load_file(tmp_path / f"{updates}/checkpoints/latest/weights.safetensors")
    assert 0.9 < found[0]["hidden.1.weight"].abs().max() * 24**0.5 <= 1

    tensors = {key: torch.tensor(values) for key, values in actions.items()}
    expected, loss = reference_updates(
        found[0],
        torch.tensor(observations),
        tensors,
        torch.tensor(returns),
        algorithm == "marwil",
        8,
    )
    assert metrics(tmp_path / "8")[-1]["total_loss"] == pytest.approx(loss, rel=1e-5)
    for name, values in expected.items():
        moved = values - found[0][name]
        assert (found[8][name] - values).norm() < 1e-3 * moved.norm(), name


@pytest.mark.parametrize("algorithm", ["bc", "marwil", "iql"])
def test_every_kind_of_space_is_cloned(tmp_path, algorithm):
    env, episodes, rng = Medley(), [], np.random.default_rng(0)
    for seed in range(50):
        seen, actions = [env.reset(seed=seed)[0]], []
        for _ in range(Medley.STEPS):
            actions.append(env.best_action())
            actions[-1]["push"] += rng.normal(0, 0.5)  # Or the Gaussian would narrow without end.
            seen.append(env.step(actions[-1])[0])
        episodes.append(Episode(stack(seen), stack(actions), np.ones(Medley.STEPS), False))
    spaces = env.observation_space, env.action_space
    write_minari(tmp_path / "medley-v0", episodes, spaces, "hdf5", jpeg_encoding=False)

    words = (f"{TASKS}:Medley", "--data", tmp_path / "medley-v0", f"algorithm={algorithm}")
    words += ("train_batch_size_per_learner=32", "lr=2e-3", "evaluation_duration=5")
    words += ("gamma=0",) if algorithm == "marwil" else ()  # No step bears on the next.
    if algorithm == "iql":
        words += ("gamma=0", "beta=1", "memory_units=8", "max_seq_len=2", "action_chunk=1")
    assert clone(tmp_path / "run", *words, "stop.updates=600")["eval_return"] > 0.95 * Medley.STEPS

    result("data", "record", tmp_path / "run", "--episodes", 2, "--out", tmp_path / "played")
    played = minari.MinariDataset(tmp_path / "played/data")
    assert (played.observation_space, played.action_space) == spaces
    for episode in played:
        side = episode.observations["screen"][:-1, 1, 0, 0] > 0
        np.testing.assert_array_equal(episode.actions["steer"], side - 1)


def test_record_then_clone(tmp_path, swings):
    first = clone(tmp_path / "first", "Pendulum-v1", "--data", swings, "lr=3e-3")
    assert first["eval_return"] > -300
    for name in ("played", "played.parquet"):
        recorded = result(
            "data", "record", tmp_path / "first", "--episodes", 20, "--out", tmp_path / name
        )
        assert (recorded["steps"], recorded["truncations"], recorded["warnings"]) == (4000, 20, [])
    assert recorded["action_range"][1] > 1.5
    env = gymnasium.make("Pendulum-v1").unwrapped
    episode = minari.MinariDataset(tmp_path / "played/data")[0]
    for before, action, after in zip(
        episode.observations, episode.actions, episode.observations[1:], strict=False
    ):
        env.state = np.array([np.arctan2(before[1], before[0]), before[2]])
        np.testing.assert_allclose(env.step(action)[0], after, atol=1e-4)
    second = clone(
        tmp_path / "second", "Pendulum-v1", "--data", tmp_path / "played.parquet", "lr=3e-3"
    )
    assert second["eval_return"] > -300
    words = ("data", "record", tmp_path / "first", "--episodes", 20, "--explore")
    assert result(*words, "--out", tmp_path / "noisy")["sum_actions"] != recorded["sum_actions"]


def test_without_an_environment_the_held_out_loss_picks_the_best(tmp_path, swings):
    done = clone(tmp_path, "--data", swings, "lr=3e-3")
    losses = {
        row["updates"]: row["held_out_loss"] for row in metrics(tmp_path) if "held_out_loss" in row
    }
    assert (done["eval_return"], done["held_out_loss"]) == (None, losses[2000])
    assert list(losses) == [500, 1000, 1500, 2000]
    assert manifest(tmp_path, "best")["updates"] == min(losses, key=losses.get)
    assert "--env" in refusal("eval", tmp_path)
    assert result("eval", tmp_path, "--env", "Pendulum-v1", "--episodes", 50)["mean_return"] > -300
    assert "no world model" in refusal("dream", tmp_path)


def test_an_iteration_is_an_epoch_unless_it_is_given(tmp_path, swings):
    words = (
        "train",
        "Pendulum-v1",
        "--data",
        swings,
        "algorithm=bc",
        "fcnet_hiddens=8",
        "stop.iterations=3",
    )
    assert (
        result(*words, "train_batch_size_per_learner=1500", "--out", tmp_path / "a")["updates"] == 9
    )
    assert (
        result(*words, "dataset_num_iters_per_learner=2", "--out", tmp_path / "b")["updates"] == 6
    )


def test_parallel_evaluation_judges_a_snapshot_and_changes_nothing(tmp_path, swings):
    words = ("Pendulum-v1", "--data", swings, "dataset_num_iters_per_learner=4", "stop.updates=100")
    words += ("evaluation_duration=3",)
    clone(tmp_path / "turns", *words, "prefetch_batches=0")
    clone(tmp_path / "beside", *words, "evaluation_parallel_to_training=true")
    assert weights(tmp_path / "turns") == weights(tmp_path / "beside")
    turns, beside = (
        {
            row["updates"]: row["eval_return"]
            for row in metrics(tmp_path / name)
            if "eval_return" in row
        }
        for name in ("turns", "beside")
    )
    assert beside == {40: turns[20], 60: turns[40], 80: turns[60], 100: turns[100]}

    stop = ("stop.eval_return=-1e9", "evaluation_parallel_to_training=true")
    assert clone(tmp_path / "stopped", *words, *stop)["updates"] == 40
    clone(tmp_path / "early", *words, "stop.updates=20")
    assert weights(tmp_path / "stopped", "best") == weights(tmp_path / "early")


@pytest.mark.measures_memory
def test_data_larger_than_its_budget_trains_the_same_in_less_memory(tmp_path):
    with h5py.File(tmp_path / "wide.h5", "w") as file:  # 400 MB.
        file["observations"] = np.random.default_rng(0).random((100_000, 1000), np.float32)
        file["actions"] = np.arange(100_000) % 3
        file["timeouts"] = np.arange(100_000) % 500 == 499
    peaks = {}
    for budget in (20, 4000):
        words = ["train", *SMALL, "--data", tmp_path / "wide.h5", "stop.updates=20"]
        words += [f"data.memory_mb={budget}", "--out", tmp_path / str(budget)]
        peaks[budget] = peak_megabytes(*words)
    assert weights(tmp_path / "20") == weights(tmp_path / "4000")
    assert peaks[20] < 350 < 700 < peaks[4000]


def test_dreamer_trains_on_data_alone(tmp_path, swings):
    tiny = [word for word in TINY if not word.startswith(("training_ratio", "evaluation_"))]
    words = (
        "--data",
        swings,
        "dataset_num_iters_per_learner=5",
        "world_model_lr=3e-3",
    )
    done = result("train", *tiny, *words, "stop.updates=150", "--out", tmp_path)
    assert (done["env_steps"], done["updates"]) == (0, 150)
    losses = [row["held_out_loss"] for row in metrics(tmp_path) if "held_out_loss" in row]
    assert losses[-1] < 0.8 * losses[0]
    assert result("dream", tmp_path)["shapes"]["observations_dreamed_t0_to_H_BxT"] == [46, 1, 3]
    assert len(result("eval", tmp_path, "--env", "Pendulum-v1")["returns"]) == 10


def test_dreamer_may_stay_offline_beside_an_environment(tmp_path, swings):
    tiny = [word for word in TINY if not word.startswith("training_ratio")]
    words = ("train", "Pendulum-v1", "--data", swings, *tiny, "offline=true", "stop.updates=3")
    done = result(*words, "--out", tmp_path)
    assert (done["env_steps"], done["updates"]) == (0, 3)
    assert done["eval_return"] < 0 < done["held_out_loss"]
    assert not (tmp_path / "replay").exists()
    assert "offline" in refusal("resume", tmp_path, "offline=false")


def test_marwil_values_a_cut_off_as_going_on(tmp_path):
    """Each step pays 1, so a state is worth 1 / (1 - gamma) unless the task ends."""
    rows = "".join(f"{t % 2},0,1,{int(t % 2)}\n" for t in range(200))
    for flag, worth in ("terminated", [1.5, 1]), ("truncated", [2, 2]):
        (tmp_path / "a.csv").write_text(f"obs,action,reward,{flag}\n{rows}")
        words = ("--data", tmp_path / "a.csv", "algorithm=marwil", "gamma=0.5", "fcnet_hiddens=8")
        clone(tmp_path / flag, *words, "lr=0.01", "stop.updates=500")
        w = load_file(tmp_path / flag / "checkpoints/latest/weights.safetensors")
        hidden = (w["hidden.0.weight"] + w["hidden.0.bias"]).relu()  # Of the two one-hot states.
        values = (hidden @ w["value.weight"] + w["value.bias"])[:, 0]
        assert w["returns.mean"] + w["returns.deviation"] * values == pytest.approx(worth, abs=0.02)


def test_a_gaussian_stops_narrowing_on_actions_with_no_noise(tmp_path):
    (tmp_path / "a.csv").write_text("obs,action\n0.5,0.25\n")
    words = ("--data", tmp_path / "a.csv", "action_bounds=[-1,1]", "lr=[[0,0.003],[400000,0]]")
    clone(tmp_path / "run", *words)
    least = -5 + 0.5 * np.log(2 * np.pi)
    assert metrics(tmp_path / "run")[-1]["total_loss"] == pytest.approx(least, abs=0.01)
    policy = reverie.load(tmp_path / "run").policy("explore")
    assert np.std([policy.act(0.5) for _ in range(200)]) > 0.8 * np.exp(-5)


def test_demonstrations_join_dreamers_replay(tmp_path, swings):
    words = ("train", "Pendulum-v1", *TINY, "stop.updates=3", "evaluation_interval=0")
    result(*words, "--out", tmp_path / "alone")
    shown = run(*words, "--data", swings, "--out", tmp_path / "shown")
    assert "4,000 steps in 20 episodes" in shown.stderr
    assert weights(tmp_path / "alone") != weights(tmp_path / "shown")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("Pendulum-v1", "algorithm=bc"), "give --data"),
        (("Pendulum-v1", "lr=0.1"), "lr would have no effect"),
        (("Pendulum-v1", "data.clip_actions=false"), "runs with --data"),
        (("--data", "a.csv", "algorithm=bc", "model_size=S"), "model_size would have no effect"),
        (("--data", "a.csv", "algorithm=bc", "beta=2"), "algorithm=marwil"),
        (("--data", "a.csv", "stop.env_steps=5"), "counts updates"),
        (("--data", "a.csv", "algorithm=bc", "stop.eval_return=5"), "with an environment"),
        (("--data", "a.csv", "data.columns.observations=x"), "obs, new_obs, actions"),
        (("--data", "a.csv", "algorithm=marwil"), "no column 'rewards'"),
        (("input_=a.csv", "input_read_schema={obs: y}"), "no column 'y'"),
    ],
)
def test_settings_that_cannot_apply_are_refused(tmp_path, words, cause):
    (tmp_path / "a.csv").write_text("obs,action\n0.5,1\n")
    assert cause in refusal("train", *words, cwd=tmp_path)


@pytest.mark.parametrize("origin", ["generated", "published"])
def test_rllibs_example_learns(tmp_path, origin):
    if origin == "generated":
        data = write_rllibs_example(tmp_path / "steps.parquet")
    else:
        data = sample("rllib-parquet-rows/pendulum-v1_large")
    words = ("train", "Pendulum-v1", "--preset", "pendulum-bc", "--data", data)
    assert result(*words, "--out", tmp_path / "a")["stopped_by"] == "eval_return"
    result(*words, "stop.updates=350", "evaluation_interval=0", "--out", tmp_path / "b")
    assert result("eval", tmp_path / "b", "--episodes", 1000)["mean_return"] >= -250
