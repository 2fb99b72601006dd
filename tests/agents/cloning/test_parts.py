"""Memory, the flow, IQL, averaged weights and the better mode, each on what it is for."""

import json
from pathlib import Path

import demonstrations
import numpy as np
import pytest
import torch
from program import metrics, refusal, result
from safetensors.torch import load_file
from tasks import Cue, Obstacle, Shaky

import reverie

pytestmark = pytest.mark.slow

TASKS = Path(__file__).parent / "tasks.py"
SMALL = ("--preset", "clone", "fcnet_hiddens=[64,64]", "threads=1")


def clone(folder, env, *words):
    data = ("--data", folder / "a.csv")
    return result("train", env, *data, *SMALL, *words, "--out", folder / "run")["eval_return"]


def stored(folder, part="weights"):
    return load_file(folder / f"checkpoints/latest/{part}.safetensors")


def iql_in_pytorch(start, s, a, r, s2, ends, updates):
    """As its paper states it, with rewards in units of their root mean square."""
    w = {k: v.double() for k, v in start.items() if k.endswith(("weight", "bias"))}
    slow = {k: v for k, v in w.items() if "slow_q" in k}
    optimizer = torch.optim.Adam([v.requires_grad_() for k, v in w.items() if k not in slow], 1e-3)

    def mlp(prefix, out, x):
        for layer in (f"{prefix}hidden.0", f"{prefix}hidden.1"):
            x = torch.relu(x @ w[f"{layer}.weight"] + w[f"{layer}.bias"])
        return x @ w[f"{prefix}{out}.weight"] + w[f"{prefix}{out}.bias"]

    def critic(name, *inputs):
        return mlp(f"critics.{name}.", "out", torch.cat(inputs, 1))[:, 0]

    for update in range(updates):
        u = torch.min(critic("slow_q.0", s, a), critic("slow_q.1", s, a)) - critic("v", s)
        y = r / r.square().mean().sqrt() + 0.9 * (1 - ends) * critic("v", s2).detach()
        mean, log_std = mlp("", "policy", s).chunk(2, 1)
        log_p = torch.distributions.Normal(mean, log_std.exp()).log_prob(a).sum(1)
        weight = torch.exp(200 * u.detach()).clamp(max=100)
        assert update > 0 or weight.min() < 100 == weight.max()
        losses = {
            "vf_loss": (torch.where(u < 0, 0.2, 0.8) * u**2).mean(),
            "qf_loss": sum(torch.nn.MSELoss()(critic(q, s, a), y) for q in ("q.0", "q.1")) / 2,
            "policy_loss": -(weight * log_p).mean(),
        }
        optimizer.zero_grad()
        sum(losses.values()).backward()
        optimizer.step()
        for name, values in slow.items():
            values += 0.005 * (w[name.replace("slow_", "")].detach() - values)
    return w, {name: loss.item() for name, loss in losses.items()}


@pytest.mark.parametrize("kernels", ["fused", "plain"])
def test_iql_matches_pytorch(tmp_path, kernels):
    rng = np.random.default_rng(0)
    seen, a, r = rng.normal(size=(2, 21, 5)), rng.uniform(-1, 1, (40, 2)), rng.normal(3, 5, 40)
    s, s2 = seen[:, :-1].reshape(40, 5), seen[:, 1:].reshape(40, 5)
    with (tmp_path / "steps.json").open("w") as file:
        for t in range(40):
            row = {"obs": list(s[t]), "new_obs": list(s2[t]), "actions": list(a[t]), "reward": r[t]}
            print(json.dumps(row | {"truncated": t == 19, "terminated": t == 39}), file=file)
    words = ["train", "--data", tmp_path / "steps.json", "data.held_out=0", "action_bounds=[-1,1]"]
    words += ["algorithm=iql", "beta=20", "expectile=0.8", "gamma=0.9", "standardize_obs=false"]
    words += ["fcnet_hiddens=[24,17]", "fcnet_activation=relu", "lr=1e-3", f"kernels={kernels}"]
    for updates in (0, 8):
        out = ("--out", tmp_path / str(updates))
        result(*words, "train_batch_size_per_learner=40", f"stop.updates={updates}", *out)

    start, found = stored(tmp_path / "0"), stored(tmp_path / "8")
    data = map(torch.tensor, (s, a, r, s2, np.arange(40) // 39))
    expected, losses = iql_in_pytorch(start, *data, updates=8)
    last = metrics(tmp_path / "8")[-1]
    assert {name: last[name] for name in losses} == pytest.approx(losses, rel=1e-4)
    for name, values in expected.items():
        assert (found[name] - values).norm() < 1e-2 * (values - start[name]).norm(), name


def test_iql_finds_the_size_of_a_rare_reward(tmp_path):
    rows = "".join(f"0.5,0.5,{300 * (t == 7)},{t % 100 == 99}\n" for t in range(90_000))
    words = ("--data", tmp_path / "a.csv", "action_bounds=[-1,1]", "data.held_out=0", *SMALL)
    for value in 300, 600:
        (tmp_path / "a.csv").write_text(
            f"obs,action,reward,terminated\n{rows.replace('300', str(value))}"
        )
        result("train", *words, "algorithm=iql", "stop.updates=1", "--out", tmp_path / str(value))
        assert stored(tmp_path / str(value))["critics.reward_unit"] == pytest.approx(value / 300)


def record_cues(path, delay, share_right=1.0):
    env, rng = Cue(delay), np.random.default_rng(0)

    def answer(seen):
        sign = 1 if rng.random() < share_right else -1
        return 0.8 * sign * env.cue * seen[1:] + rng.normal(0, 0.05, 1)

    demonstrations.record(path, env, [answer] * 300)


@pytest.mark.parametrize(("units", "least", "most"), [(0, 0, 0.7), (32, 0.95, 1)])
def test_memory_holds_a_cue_for_twenty_steps(tmp_path, units, least, most):
    record_cues(tmp_path / "a.csv", delay=20)
    words = (f"memory_units={units}", "stop.updates=1000", "evaluation_duration=100")
    assert least <= clone(tmp_path, f"{TASKS}:Cue", *words) <= most


def test_memory_goes_on_from_one_window_to_the_next(tmp_path):
    """Most answers lie in another window than their cue, and are still predicted in training."""
    record_cues(tmp_path / "a.csv", delay=5)
    words = ("env_config.delay=5", "memory_units=32", "max_seq_len=8", "log_every_steps=20")
    clone(tmp_path, f"{TASKS}:Cue", *words, "stop.updates=1000")
    noise = np.log(0.05) + 0.5 * np.log(2 * np.pi * np.e)
    assert np.median([row["total_loss"] for row in metrics(tmp_path / "run")[-15:]]) < noise + 0.12


@pytest.mark.parametrize("head", [(), ("action_chunk=2",)])
def test_iql_with_memory_learns_what_most_episodes_got_wrong(tmp_path, head):
    record_cues(tmp_path / "a.csv", delay=4, share_right=0.3)
    words = ("env_config.delay=4", "algorithm=iql", "memory_units=16", "max_seq_len=16", *head)
    assert clone(tmp_path, f"{TASKS}:Cue", *words, "stop.updates=2000") >= 0.95


def test_a_chunk_keeps_to_one_of_two_ways(tmp_path):
    rng = np.random.default_rng(0)
    ways = [lambda _, way=way: way + rng.normal(0, 0.05, 1) for way in (-0.8, 0.8)]
    demonstrations.record(tmp_path / "a.csv", Obstacle(), ways * 100)
    clone(tmp_path, f"{TASKS}:Obstacle", "action_chunk=8", "stop.updates=2000")

    env, policy, ends = Obstacle(), reverie.load(tmp_path / "run").policy(), []
    for seed in range(400):
        policy.reset(seed=seed)
        seen, _ = env.reset()
        for _ in range(env.STEPS):
            seen, passed, _, _, info = env.step(policy.act(seen))
        ends.append((passed, info["left"]))
    passed, left = np.mean(ends, 0)
    assert passed >= 0.95
    assert 0.25 < left < 0.75


def test_a_flows_values_fit_the_choice_beside_them(tmp_path):
    with (tmp_path / "a.json").open("w") as file:
        for t in range(400):
            action = {"side": t % 2, "push": [t % 2 - 0.5]}
            print(json.dumps({"obs": [0.5], "action": action, "done": True}), file=file)
    words = ("--data", tmp_path / "a.json", "action_bounds=[-1,1]", "action_chunk=1", *SMALL)
    result("train", *words, "data.held_out=0", "stop.updates=1000", "--out", tmp_path / "run")
    policy = reverie.load(tmp_path / "run").policy()
    actions = [policy.act([0.5]) for _ in range(100)]
    assert {int(action["side"]) for action in actions} == {0, 1}
    assert all(abs(action["push"][0] + 0.5 - action["side"]) < 0.2 for action in actions)


@pytest.mark.parametrize("restless", [False, True])
def test_the_better_mode_is_the_policys(tmp_path, restless):
    rng = np.random.default_rng(0)
    demonstrations.record(tmp_path / "a.csv", Shaky(), [lambda _: rng.uniform(-1, 1, 1)] * 500)
    score = clone(tmp_path, f"{TASKS}:Shaky", f"env_config.restless={restless}", "stop.updates=200")
    run, last = tmp_path / "run", metrics(tmp_path / "run")[-1]
    assert score == max(last["eval_return_likeliest"], last["eval_return_sampled"])
    assert (score == last["eval_return_sampled"]) == restless

    result("resume", run, "stop.updates=201", "evaluation_interval=0")  # It is remembered.
    result("export", run, "--checkpoint", "latest", "--out", tmp_path / "p.safetensors")
    for policy in (reverie.Policy(tmp_path / "p.safetensors"), reverie.load(run).policy()):
        assert (len({policy.act([0.5])[0] for _ in range(5)}) > 1) == restless
    assert (len(set(result("eval", run)["returns"])) > 1) == restless
    told = f"evaluation_explore={not restless}"
    assert (len(set(result("eval", run, told)["returns"])) > 1) != restless


def test_success_counts_before_the_return(tmp_path):
    rng = np.random.default_rng(0)
    demonstrations.record(tmp_path / "a.csv", Shaky(), [lambda _: rng.uniform(-1, 1, 1)] * 500)
    score = clone(tmp_path, f"{TASKS}:Shaky", "env_config.reports=true", "stop.updates=200")
    last = metrics(tmp_path / "run")[-1]
    assert score == last["eval_return_sampled"] < last["eval_return_likeliest"]


def test_the_policy_is_an_average_that_does_not_disturb_learning(tmp_path):
    demonstrations.record_pendulum(tmp_path / "a.csv", good=1, poor=0)
    words = ("train", "--data", tmp_path / "a.csv", *SMALL)
    result(*words, "stop.updates=4", "--out", tmp_path / "averaged")
    result(*words, "average_weights=false", "stop.updates=1", "--out", tmp_path / "plain")
    expected = stored(tmp_path / "plain")["policy.weight"]
    for n in (2, 3, 4):
        result("resume", tmp_path / "plain", f"stop.updates={n}")
        latest = stored(tmp_path / "plain")["policy.weight"]
        expected += 10 / (n + 9) * (latest - expected)
    torch.testing.assert_close(stored(tmp_path / "averaged")["policy.weight"], expected)
    assert not torch.allclose(expected, latest)

    result("resume", tmp_path / "averaged", "average_weights=false", "stop.updates=5")
    result("resume", tmp_path / "plain", "stop.updates=5")
    torch.testing.assert_close(stored(tmp_path / "averaged"), stored(tmp_path / "plain"))


@pytest.mark.parametrize(
    ("action", "words", "cause"),
    [
        (1, ("action_chunk=1",), "the actions are discrete"),
        ({"gear": 1, "push": 0.5}, ("action_chunk=2",), "must be 1"),
        (0.5, ("max_seq_len=8",), "memory_units=64"),
        (0.5, ("algorithm=marwil", "memory_units=8"), "give algorithm=iql"),
        (0.5, ("algorithm=marwil", "action_chunk=2", "bc_logstd_coeff=1"), "a Gaussian"),
        (0.5, ("algorithm=iql", "memory_units=8", "action_chunk=20"), "give 40 or more"),
        (0.5, ("expectile=0.9",), "algorithm=iql"),
    ],
)
def test_parts_that_cannot_apply_are_refused(tmp_path, action, words, cause):
    row = json.dumps({"obs": 0.5, "action": action, "reward": 1, "terminated": True})
    (tmp_path / "a.json").write_text(f"{row}\n{row}\n")
    assert cause in refusal("train", "--data", "a.json", *SMALL, *words, cwd=tmp_path)
