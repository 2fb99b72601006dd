"""Parts of the 2025 recipe against its formulas in NumPy, in float64."""

import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose
from safetensors.numpy import load_file, save_file


@pytest.fixture(params=["fused", "plain"])
def compute(request, tmp_path):
    def call(part, arrays):
        narrow = {k: np.asarray(v) for k, v in arrays.items()}
        narrow = {k: v.astype(np.float32) if v.dtype == float else v for k, v in narrow.items()}
        save_file({k: v.copy() for k, v in narrow.items()}, tmp_path / "in")
        words = ["compute_parts", part, request.param, tmp_path / "in", tmp_path / "out"]
        subprocess.run(words, check=True)
        return load_file(tmp_path / "out")

    return call


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def clip(gradient, value):
    limit = 0.3 * max(1e-3, np.linalg.norm(value))
    return gradient / max(1, np.linalg.norm(gradient) / limit)


def test_each_tensor_is_clipped_by_its_own_norm(compute, rng):
    values = {"large": rng.normal(size=(5, 7)), "calm": rng.normal(size=40), "zero": np.zeros(3)}
    sizes = {"large": 50, "calm": 0.01, "zero": 1}
    gradients = {name: sizes[name] * rng.normal(size=(1, *x.shape)) for name, x in values.items()}
    given = {f"value/{k}": v for k, v in values.items()} | {"rate": 0.1, "warmup": 1000}
    found = compute("optimizer", given | {f"gradient/{k}": v for k, v in gradients.items()})
    for name, value in values.items():
        assert_allclose(found[f"clipped/{name}"], clip(gradients[name][0], value), rtol=1e-5)
        assert_allclose(found[f"value/{name}"], value, rtol=1e-7)  # The first step moves nothing.


def test_laprop_warms_up(compute, rng):
    steps, warmup, rate = 30, 20, 0.05
    values = {"a": rng.normal(size=(6, 9)), "b": np.zeros(17)}
    sizes = 10.0 ** rng.integers(-6, 3, steps)
    gradients = {
        name: np.array([size * rng.normal(size=x.shape) for size in sizes])
        for name, x in values.items()
    }
    given = {f"value/{k}": v for k, v in values.items()} | {"rate": rate, "warmup": warmup}
    found = compute("optimizer", given | {f"gradient/{k}": v for k, v in gradients.items()})
    for name, theta in values.items():
        nu = m = 0
        for k, raw in enumerate(gradients[name], 1):
            g = clip(raw, theta)
            nu = 0.999 * nu + 0.001 * g**2
            m = 0.9 * m + 0.1 * g / (np.sqrt(nu / (1 - 0.999**k)) + 1e-20)
            theta = theta - rate * min(1, (k - 1) / warmup) * m / (1 - 0.9**k)
        assert_allclose(found[f"value/{name}"], theta, atol=2e-6)


def test_replay_returns_stop_at_an_episodes_last_slot(compute, rng):
    steps, rows, gamma = 12, 20, 0.9
    rewards, values = rng.normal(size=(2, steps, rows))
    last = rng.random((steps, rows)) < 0.3
    terminal = last & (rng.random((steps, rows)) < 0.5)
    expected = values.copy()
    for t in reversed(range(steps - 1)):
        kappa = 0.95 * (1 - last[t + 1])
        later = (1 - kappa) * values[t + 1] + kappa * expected[t + 1]
        expected[t] = rewards[t + 1] + gamma * (1 - terminal[t + 1]) * later
    given = {"rewards": rewards, "values": values, "last": last, "discounts": gamma * ~terminal}
    assert_allclose(compute("returns", given)["returns"], expected[:-1], atol=1e-5)


def test_the_block_gru(compute, rng):
    rows, d, inputs = 5, 40, 9
    h, x = rng.uniform(-1, 1, (rows, d)), rng.normal(size=(rows, inputs))
    first = rng.normal(size=(8, d // 8 + inputs, d // 8))
    second = rng.normal(size=(8, d // 8, 3 * d // 8))
    gain, bias, gate_bias = rng.normal(size=d), rng.normal(size=d), rng.normal(size=3 * d)

    def grouped(matrices, values):
        pieces = np.split(values, 8, axis=1)
        return np.hstack([piece @ matrix for piece, matrix in zip(pieces, matrices, strict=True)])

    y = grouped(first, np.hstack([part for h_k in np.split(h, 8, 1) for part in (h_k, x)])) + bias
    y = gain * y / np.sqrt((y**2).mean(1, keepdims=True) + 1e-4)
    groups = np.split(grouped(second, y * sigmoid(y)) + gate_bias, 8, axis=1)
    r, c, u = (np.hstack([np.split(group, 3, 1)[i] for group in groups]) for i in range(3))
    expected = sigmoid(u - 1) * np.tanh(sigmoid(r) * c) + (1 - sigmoid(u - 1)) * h

    weights = {"hidden": np.hstack(first), "gates": np.hstack(second), "bias": gate_bias}
    found = compute("gru", weights | {"h": h, "x": x, "norm.gain": gain, "norm.bias": bias})
    assert_allclose(found["h"], expected, atol=1e-5)


def test_twohot_works_in_real_units(compute, rng):
    even = np.linspace(-20, 20, 255)
    bins = np.sign(even) * np.expm1(np.abs(even))
    logits = 3 * rng.normal(size=(50, 255)) - np.abs(np.arange(255) - 140) / 2
    targets = rng.normal(size=(50, 2)) * 10.0 ** rng.integers(-3, 8, (50, 2))
    targets[:3] = [[0, bins[130]], [1e12, -1e12], [bins[0], bins[254]]]
    logs = logits - np.log(np.exp(logits).sum(1, keepdims=True))
    found = compute("twohot", {"logits": logits, "targets": targets})
    assert_allclose(found["prediction"], np.exp(logs) @ bins, rtol=1e-4)
    losses = [-np.interp(pair, bins, row) for pair, row in zip(targets, logs, strict=True)]
    assert_allclose(found["loss"], losses, atol=5e-4)
