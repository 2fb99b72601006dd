import json
import statistics

import numpy as np
import pytest
from program import refusal, result, train
from safetensors.numpy import load_file, save_file


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    train(folder, "Pendulum-v1", "standardize_obs=true", "stop.updates=3")
    return folder


def test_eval_repeats_unless_the_seed_changes(trained):
    first = result("eval", trained, "--episodes", 130)
    assert len(set(first["returns"])) == first["episodes"] == 130
    assert first["mean_return"] == pytest.approx(statistics.mean(first["returns"]))
    assert first["std_return"] == pytest.approx(statistics.pstdev(first["returns"]))
    assert result("eval", trained, "--episodes", 130) == first
    assert not set(result("eval", trained, "--seed", 1)["returns"]) & set(first["returns"])


def test_a_checkpoint_can_be_named_by_its_path(trained, copy):
    by_path = result("eval", trained, "--checkpoint", "checkpoints/best", cwd=copy)
    assert by_path == result("eval", copy)


def test_eval_takes_another_environment_only_with_the_same_spaces(tmp_path):
    train(tmp_path, "FrozenLake-v1", "env_config.map_name=8x8", "stop.updates=1")
    assert result("eval", tmp_path, "--env", "FrozenLake8x8-v1")["episodes"] == 10
    assert "one of 64" in refusal("eval", tmp_path, "--env", "CartPole-v1")


def test_a_dream_is_saved_as_safetensors(trained, tmp_path):
    shapes = result("dream", trained, "--out", tmp_path / "dream.safetensors")["shapes"]
    saved = load_file(tmp_path / "dream.safetensors")
    assert {name: list(array.shape) for name, array in saved.items()} == shapes
    assert (saved["z_states_prior_t0_to_H_BxT"].sum(-1) == 1).all()
    assert saved["continues_dreamed_t0_to_H_BxT"].dtype == bool


def test_a_dream_of_vectors_is_drawn_only_as_plots(trained, tmp_path):
    assert ".svg" in refusal("dream", trained, "--out", tmp_path / "dream.png")
    result("dream", trained, "--out", tmp_path / "dream.svg")
    assert [path.name for path in tmp_path.iterdir()] == ["dream.svg"]


def test_a_dream_never_replaces_a_checkpoints_file(copy):
    weights = copy / "checkpoints/latest/weights.safetensors"
    assert "in a checkpoint" in refusal("dream", copy, "--out", weights)


def test_the_optimizers_state_is_saved(trained):
    state = load_file(trained / "checkpoints/latest/optimizer.safetensors")
    assert state["actor.steps"] == 3
    assert state["world_model.dynamics.gru.weight.second_moment"].min() > 0


def test_weights_that_the_safetensors_package_wrote_are_read(trained, copy):
    path = copy / "checkpoints/latest/weights.safetensors"
    save_file(load_file(path), path)
    assert result("eval", copy) == result("eval", trained)


def edit_manifest(checkpoint, change):
    path = checkpoint / "manifest.json"
    path.write_text(json.dumps(change(json.loads(path.read_text()))))


def edit_weights(checkpoint, change):
    path = checkpoint / "weights.safetensors"
    save_file(change(load_file(path)), path)


def cut(path, size):
    path.write_bytes(path.read_bytes()[:size])


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda c: cut(c / "weights.safetensors", 0), "weights.safetensors is damaged"),
        (lambda c: cut(c / "weights.safetensors", 100), "weights.safetensors is damaged"),
        (lambda c: cut(c / "weights.safetensors", -4), "weights.safetensors is damaged"),
        (lambda c: (c / "weights.safetensors").unlink(), "cannot read"),
        (lambda c: cut(c / "manifest.json", 50), "manifest.json is damaged"),
        (lambda c: edit_manifest(c, lambda m: m | {"format_version": 99}), "format_version 99"),
        (lambda c: edit_manifest(c, lambda m: m | {"config": {"model_size": "XL"}}), "checksum"),
        (lambda c: edit_weights(c, lambda w: w | {"critic.out.bias": np.zeros(3, "f")}), "[255]"),
    ],
)
def test_a_damaged_checkpoint_is_refused(copy, damage, cause):
    damage(copy / "checkpoints/latest")
    assert cause in refusal("eval", copy)
