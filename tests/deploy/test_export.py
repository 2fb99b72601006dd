"""Exported policies: ONNX against `Policy`, and both against their environments."""

import copy
import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import onnx
import onnxruntime
import pytest
from program import refusal, result, train
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import reverie
from reverie._worker.loading import make
from reverie._worker.spaces import key_of, leaves

pytestmark = pytest.mark.slow

TESTS = Path(__file__).parents[1]
PROBE = f"{TESTS}/env/probes.py:Probe"
BC = ("train_batch_size_per_learner=64", "fcnet_hiddens=[24,16]", "lr=0.01", "stop.updates=3")

# An environment, its arguments, and settings for both algorithms.
TASKS = {
    "vector, discrete": ("CartPole-v1", {}, ["standardize_obs=true"]),
    "vector, continuous": ("Pendulum-v1", {}, []),
    "image, discrete": (PROBE, {"observation": "image"}, []),
    "image, continuous": (
        PROBE,
        {"observation": "image", "action": "unbounded"},
        ["action_bounds=[-2,5]"],
    ),
    "dict, mixed": (
        PROBE,
        {"observation": "observations", "action": "actions"},
        ["standardize_obs=true"],
    ),
    "masked": (PROBE, {"observation": "masked", "action": "two parts"}, []),
}
RECIPES = {"dreamer": [], "2025": ["recipe=2025", "warmup_updates=0"]}
RECIPES["strided"] = [*RECIPES["2025"], "strided_convolutions=true"]
RECIPES["without dreams"] = ["horizon_H=0", "standardize_obs=true"]
CLONES = {"bc": [], "marwil": ["algorithm=marwil", "fcnet_activation=relu"]}
CLONES["memory and flow"] = ["algorithm=iql", "memory_units=8", "action_chunk=1"]
CLONES["memory and chunks"] = ["memory_units=8", "action_chunk=4", "average_weights=true"]
CLONES["chunks"] = ["algorithm=marwil", "action_chunk=3"]
ONNX_TYPES = {
    "tensor(float)": np.float32,
    "tensor(uint8)": np.uint8,
    "tensor(int64)": np.int64,
    "tensor(bool)": bool,
}


class Agents(dict):
    """Runs by task and algorithm, each trained when it is first needed."""

    def __init__(self, folder):
        self.folder = folder

    def __missing__(self, key):
        task, algorithm = key
        env, arguments, settings = TASKS[task]
        settings = [f"env_config={json.dumps(arguments)}", "evaluation_interval=0", *settings]
        out = self[key] = self.folder / f"{task} {algorithm}"
        if algorithm in RECIPES:
            rates = ["world_model_lr=0.01", "actor_lr=0.01", "model.layers=2"]
            train(out, env, *settings, *rates, *RECIPES[algorithm], "stop.updates=3")
        else:
            data = self.folder / f"{task} {algorithm} data"
            result(
                "data", "record", self[task, "dreamer"], "--explore", "--episodes", 6, "--out", data
            )
            result(
                "train",
                env,
                "--data",
                data,
                "algorithm=bc",
                *CLONES[algorithm],
                *BC,
                *settings,
                "--out",
                out,
            )
        return out


@pytest.fixture(scope="module")
def agents(tmp_path_factory):
    return Agents(tmp_path_factory.mktemp("agents"))


def export(folder, file, *flags):
    assert result("export", folder, "--out", file, *flags) == {"file": str(file)}
    return file


def by_name(root, space, value):
    """The leaves of a value, under the model's names."""
    named = {}
    for path, _ in leaves(space):
        part = value
        for step in path:
            part = part[step]
        named[f"{root}/{key_of(path, '')}" if path else root] = np.asarray(part)
    return named


def feed(session, space, observation, state, first):
    values = by_name("observation", space, observation) | {"is_first": np.array(first)}
    batch = {
        name: np.broadcast_to(value, (len(state), *value.shape)) for name, value in values.items()
    } | {"state": state}
    outputs = session.run(
        None, {i.name: batch[i.name].astype(ONNX_TYPES[i.type]) for i in session.get_inputs()}
    )
    return {port.name: value for port, value in zip(session.get_outputs(), outputs, strict=True)}


@pytest.mark.parametrize(
    ("task", "algorithm"),
    [(task, algorithm) for task in TASKS for algorithm in ("dreamer", "bc")]
    + [("dict, mixed", algorithm) for algorithm in ("marwil", "2025", "strided", "without dreams")]
    + [("dict, mixed", "memory and flow"), ("image, continuous", "memory and chunks")]
    + [("vector, continuous", "chunks")],
)
def test_onnxruntime_gives_the_policys_actions(agents, tmp_path, task, algorithm):
    model = export(agents[task, algorithm], tmp_path / "policy.onnx", "--deterministic")
    onnx.checker.check_model(model, full_check=True)
    session = onnxruntime.InferenceSession(model)
    policy = reverie.Policy(
        export(agents[task, algorithm], tmp_path / "policy.safetensors", "--deterministic")
    )

    env = make(*TASKS[task][:2], None, None)
    env.observation_space.seed(0)
    state = np.full((1, policy.state.size), np.nan, np.float32)  # The first step must not read it.
    observation, worst, taken = env.reset(seed=0)[0], 0.0, set()
    for step in range(200):
        if first := step in (0, 130):
            policy.reset()
        action = policy.act(observation)
        assert action in env.action_space
        outputs = feed(session, env.observation_space, observation, state, first)
        state = outputs["next_state"]
        ours = by_name("action", env.action_space, action) | {"next_state": policy.state}
        assert ours.keys() == outputs.keys()
        for name, value in ours.items():
            assert outputs[name].shape == (1, *value.shape)
            worst = max(worst, np.abs(outputs[name][0] - value).max())
        taken.add(str(ours))
        observation, _, terminated, _, _ = env.step(action)
        observation = env.reset()[0] if terminated else observation
    print(f"{task}, {algorithm}: the largest difference is {worst:.1e}")
    assert worst <= 1e-4
    assert len(taken) > 1 or (algorithm, task.split()[-1]) == ("bc", "discrete")


@pytest.mark.parametrize(
    ("task", "algorithm"),
    [
        (task, algorithm)
        for task in ("vector, continuous", "masked")
        for algorithm in ("dreamer", "bc")
    ]
    + [("vector, continuous", "chunks")],
)
def test_onnxruntime_samples_as_the_policy_does(agents, tmp_path, task, algorithm):
    rows = 3000
    onnxruntime.set_seed(0)
    session = onnxruntime.InferenceSession(
        export(agents[task, algorithm], tmp_path / "policy.onnx", "--explore")
    )
    policy = reverie.load(agents[task, algorithm]).policy("explore")
    env = make(*TASKS[task][:2], None, None)
    observation = env.reset(seed=0)[0]
    if task == "masked":
        observation = {"state": np.float32([0.1, 0.9]), "action_mask": np.int8([0, 0, 1, 0, 1])}
    theirs = feed(
        session, env.observation_space, observation, np.zeros((rows, policy.state.size)), True
    )

    drawn = []
    for seed in range(rows):
        policy.reset(seed)
        drawn.append(
            by_name("action", env.action_space, policy.act(observation))
            | {"next_state": policy.state}
        )
    for name, values in theirs.items():
        ours = np.array([one[name] for one in drawn], float)
        assert ours.std(0).max() > 0.01 or (algorithm, name) == ("bc", "next_state")
        for a, b in [(ours, values.astype(float)), (ours**2, values.astype(float) ** 2)]:
            error = np.sqrt((a.var(0) + b.var(0)) / rows)
            assert (np.abs(a.mean(0) - b.mean(0)) <= 5 * error + 1e-5).all(), name
    if task == "masked":
        assert set(theirs["action/a"]) == {one["action/a"].item() for one in drawn} == {0, 2}


@pytest.mark.parametrize("task", ["vector, continuous", "dict, mixed", "masked"])
def test_a_cloned_policy_repeats_what_its_agent_recorded(agents, tmp_path, task):
    """The worker has read the observations for the one, and the graph for the other."""
    result("data", "record", agents[task, "bc"], "--episodes", 2, "--out", tmp_path / "data")
    policy = reverie.load(agents[task, "bc"]).policy()
    env = make(*TASKS[task][:2], None, None)

    def row(value, i):
        if isinstance(value, dict):
            return {key: row(part, i) for key, part in value.items()}
        return tuple(row(part, i) for part in value) if isinstance(value, tuple) else value[i]

    for episode in reverie.DataSet(tmp_path / "data"):
        for i in range(len(episode.rewards)):
            ours = by_name("action", env.action_space, policy.act(row(episode.observations, i)))
            for name, value in by_name("action", env.action_space, row(episode.actions, i)).items():
                np.testing.assert_allclose(ours[name], value, atol=1e-4)


def test_a_file_holds_only_what_acting_needs(agents, tmp_path):
    names = load_file(export(agents["dict, mixed", "dreamer"], tmp_path / "policy.safetensors"))
    parts = {
        name.removeprefix("world_model.").removeprefix("dynamics.").split(".")[0] for name in names
    }
    assert parts == {"encoder", "input", "gru", "posterior", "actor", "observation", "start_state"}
    assert not any(
        name.startswith(("value", "returns"))
        for name in load_file(export(agents["dict, mixed", "marwil"], tmp_path / "m.safetensors"))
    )


def test_a_policy_prints_what_it_takes_and_gives(tmp_path):
    rows = [{"obs": {"arm": [0.5, 1, 2], "grip": 0.5}, "actions": [0.5, i / 2]} for i in range(3)]
    (data := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    result("train", "--data", data, "algorithm=bc", *BC, "--out", tmp_path / "run")
    assert repr(reverie.load(tmp_path / "run").policy()) == (
        "<reverie.Policy: arm float64[3], grip float64[] -> action float64[2]>"
    )


def test_modes_and_seeds_decide_what_repeats(agents, tmp_path):
    def play(policy, seed):
        policy.reset(seed)
        return [float(policy.act([1, 0, 0.5])[0]) for _ in range(5)]

    file = export(agents["vector, continuous", "dreamer"], tmp_path / "policy.safetensors")
    sampling, fixed = reverie.Policy(file), reverie.Policy(file, "deterministic")
    assert play(sampling, 1) == play(copy.copy(sampling), 1) != play(sampling, 2)
    assert play(fixed, 1) == play(fixed, 2)
    assert play(copy.copy(sampling), None) != play(copy.copy(sampling), None)


@pytest.mark.parametrize("names", [["action"], ["arm/x", "arm/y"], ["0", "1"], [1, 2]])
def test_odd_keys_keep_their_places(tmp_path, names):
    class Odd(gym.Env):
        action_space = gym.spaces.Dict({name: gym.spaces.Box(-1, 1, (2,)) for name in names})
        observation_space = gym.spaces.Dict(
            observation=action_space,
            state=gym.spaces.Discrete(2),
            nothing=gym.spaces.Dict(),
            text=gym.spaces.Text(3),
        )

    config = {"model_size": "nano", "obs_keys.text": "ignore"}
    reverie.Trainer(Odd, config, out=tmp_path / "run", verbose=False).export(
        tmp_path / "policy.safetensors"
    )
    policy = reverie.Policy(tmp_path / "policy.safetensors")
    assert policy.act(Odd.observation_space.sample()) in Odd.action_space


def test_masks_come_in_parts_or_in_the_info(tmp_path):
    class InInfo(gym.Wrapper):
        def __init__(self):
            super().__init__(make(PROBE, {"action": "two parts"}, None, None))

        def reset(self, **options):
            return self.env.reset(**options)[0], {"action_mask": np.ones(5)}

    quiet = {"config": {"model_size": "nano"}, "verbose": False}
    split = reverie.Trainer(
        lambda: make(PROBE, {"observation": "split mask", "action": "two parts"}, None, None),
        out=tmp_path / "a",
        **quiet,
    ).policy("explore")
    quiet["config"]["obs_keys.info/action_mask"] = "mask"
    informed = reverie.Trainer(InInfo, out=tmp_path / "b", **quiet).policy("explore")
    for _ in range(20):
        assert split.act({"action_mask": ([0, 1], [1, 0, 0])}) == {"z": 1, "a": 0}
        assert informed.act([0, 0], {"action_mask": [1, 0, 0, 1, 0]}) == {"z": 0, "a": 1}
    with pytest.raises(reverie.BadInput, match="no 'info/action_mask'"):
        informed.act([0, 0])


def test_a_run_on_normalized_data_takes_its_bounds_from_an_environment(tmp_path):
    rows = [{"obs": [1, 0, i / 9], "actions": [i / 9], "dones": i % 5 == 4} for i in range(10)]
    (tmp_path / "data.jsonl").write_text("\n".join(map(json.dumps, rows)))
    result(
        "train",
        "--data",
        tmp_path / "data.jsonl",
        "algorithm=bc",
        "data.action_units=normalized",
        *BC,
        "--out",
        tmp_path / "run",
    )
    assert "--env" in refusal("export", tmp_path / "run", "--out", tmp_path / "bare.safetensors")
    with pytest.raises(reverie.BadInput, match="bounds"):
        reverie.load(tmp_path / "run").policy()
    export(tmp_path / "run", tmp_path / "bare.safetensors", "action_bounds=[-1,1]")
    given = export(tmp_path / "run", tmp_path / "given.safetensors", "action_bounds=[0,4]")
    bounded = export(tmp_path / "run", tmp_path / "bounded.safetensors", "--env", "Pendulum-v1")
    bare = reverie.Policy(tmp_path / "bare.safetensors").act([1, 0, 0.5])
    assert reverie.Policy(bounded).act([1, 0, 0.5]) == pytest.approx(2 * bare, abs=1e-6)
    assert reverie.Policy(given).act([1, 0, 0.5]) == pytest.approx(2 * bare + 2, abs=1e-6)
    assert abs(bare) > 1e-3
    loaded = reverie.load(tmp_path / "run", env="Pendulum-v1").policy()
    assert loaded.act([1, 0, 0.5]) == pytest.approx(2 * bare, abs=1e-6)


@pytest.mark.parametrize("name", ["version-1", "version-1-recipe-2025"])
def test_a_stored_policy_acts_as_it_did(name):
    """stored/ is never written again."""
    expected = json.loads((TESTS / f"deploy/stored/{name}.json").read_text())
    policy = reverie.Policy(TESTS / f"deploy/stored/{name}.safetensors")
    for observation, action in zip(expected["observations"], expected["actions"], strict=True):
        assert policy.act(observation) == pytest.approx(action, abs=1e-5)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda o: o.pop("height"), "has no 'height'; expected cams/colour, "),
        (lambda o: o.update(speed=1), r"has the key 'speed'; expected \['cams', "),
        (lambda o: o.update(table=np.zeros(6)), r"'table' has shape \[6\]; expected \[2, 3\]"),
        (lambda o: o.update(height="tall"), "'height' is a str .*; expected numbers"),
        (lambda o: o.update(height=None), "expected numbers"),
        (lambda o: o.update(height=1j), "expected numbers"),
        (lambda o: o.update(table=[[1], [1, 2]]), "'table' is not an array"),
        (lambda o: o.update(height=np.nan), "'height' holds nan"),
        (lambda o: o.update(height=1e300), "expected finite"),
        (lambda o: o.update(cams=np.zeros(3)), r"expected a dict of \['colour', "),
        (lambda o: o.update(parts=(2, *o["parts"][1:])), "whole numbers from -1 to 1"),
        (lambda o: o.update(parts=(0.5, *o["parts"][1:])), "float64 0.5; expected whole"),
        (lambda o: o["cams"].update(colour=o["cams"]["colour"] / 256), "from 0 to 255"),
    ],
)
def test_a_wrong_observation_is_refused_and_changes_nothing(agents, change, cause):
    policy = reverie.load(agents["dict, mixed", "dreamer"]).policy()
    observation = make(*TASKS["dict, mixed"][:2], None, None).reset()[0]
    policy.act(observation)
    before = policy.state
    change(observation)
    with pytest.raises(reverie.BadInput, match=cause):
        policy.act(observation)
    assert (policy.state == before).all()


def test_a_damaged_or_newer_file_is_refused(agents, tmp_path):
    folder = agents["vector, discrete", "dreamer"]
    good = export(folder, tmp_path / "good.safetensors")
    whole, bad = good.read_bytes(), tmp_path / "bad.safetensors"
    rng = np.random.default_rng(0)
    for place in [*rng.integers(len(whole), size=200), *range(0, 1500, 7)]:
        changed = bytearray(whole)
        changed[place] ^= 0x10
        bad.write_bytes(changed if place % 3 else whole[:place])
        try:
            action = reverie.Policy(bad).act(np.zeros(4))
        except reverie.BadInput as error:
            assert "bad.safetensors" in str(error)
        else:  # The container's own version is not the policy's.
            assert b'"format_version":"1"' not in changed
            assert action in (0, 1)

    with safe_open(good, "numpy") as file:
        metadata = file.metadata()
    metadata["policy"] = metadata["policy"].replace('"format_version":2', '"format_version":3')
    save_file(load_file(good), bad, metadata)
    for file, cause in [
        (bad, "version 3"),
        (folder / "checkpoints/latest/weights.safetensors", "is not a policy"),
        (folder, "expected a .safetensors file"),
        (export(folder, tmp_path / "policy.onnx"), "expected a .safetensors file"),
        (tmp_path / "missing.safetensors", "cannot read"),
    ]:
        with pytest.raises(reverie.BadInput, match=cause):
            reverie.Policy(file)


def test_an_export_never_replaces_a_checkpoints_file(agents):
    folder = agents["vector, discrete", "dreamer"]
    assert "lies in a checkpoint" in refusal(
        "export", folder, "--out", folder / "checkpoints/latest/weights.safetensors"
    )
