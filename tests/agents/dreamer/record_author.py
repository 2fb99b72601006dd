"""Records one update's losses and gradients in the author's code of 2025, for parity_test.cpp.

Run it as bench/peers/author_2025_peer.py says, with bench/peers on PYTHONPATH too. The
fixtures are from commit e3f0224 of danijar/dreamerv3, with JAX 0.4.33.
"""

import re
from pathlib import Path

import elements
import jax
import jax.numpy as jnp
import ninjax as nj
import numpy as np
from author_2025_peer import configure, with_flags
from dreamerv3.agent import Agent
from embodied.jax import nets, outs
from safetensors.numpy import save_file

B, T, H = 3, 7, 4
D, K, C = 16, 4, 4
SIZES = {
    r".*\.rssm": {"deter": D, "hidden": 8, "stoch": K, "classes": C},
    r".*\.depth": 2,
    r".*\.units": 8,
    r"agent\.(enc\.simple|dec\.simple|policy|value)\.layers": 2,
    "agent.imag_length": H,
    "agent.imag_loss.actent": 0.1,
}
Space = elements.Space
VECTORS = {"a": Space(np.int32, (), 0, 5), "b": Space(np.float32, 3)}
IMAGE = {"image": Space(np.uint8, (48, 48, 3))}
CASES = {
    "vectors": (VECTORS, Space(np.float32, 2, -1, 1), False),
    "pooled": (IMAGE, Space(np.int32, (), 0, 3), False),
    "strided": (IMAGE, Space(np.int32, (), 0, 3), True),
}

# Their layers, and ours. A layer before a norm has its bias with the norm.
BLOCKS = {
    r"enc/mlp(\d)": r"world_model.encoder.vector.blocks.\1",
    r"enc/cnn(\d)": r"world_model.encoder.images.0.blocks.\1",
    "dyn/dynin0": "world_model.dynamics.from_h",
    "dyn/dynin1": "world_model.dynamics.from_z",
    "dyn/dynin2": "world_model.dynamics.from_action",
    "dyn/dynhid0": "world_model.dynamics.gru",
    r"dyn/prior(\d)": r"world_model.dynamics.prior.blocks.\1",
    "dyn/obs0": "world_model.dynamics.posterior.blocks.0",
    "dec/sp1": "world_model.decoder.images.0.from_z.blocks.0",
    **{f"dec/conv{2 - i}": f"world_model.decoder.images.0.blocks.{i}" for i in range(3)},
}
OUTPUTS = {
    "dyn/priorlogit": "world_model.dynamics.prior.out",
    "dyn/obslogit": "world_model.dynamics.posterior.out",
    "dyn/dyngru": "world_model.dynamics.gru",
    "dec/vec/.*": "world_model.decoder.vector.out",
    "dec/sp0": "world_model.decoder.images.0.from_h",
    "dec/sp2": "world_model.decoder.images.0.from_z.out",
    "dec/imgout": "world_model.decoder.images.0.out",
    "pol/head/action/stddev": "actor.spread.out",
}
for head, ours in {
    "dec": "world_model.decoder.vector",
    "rew": "world_model.reward",
    "con": "world_model.continue",
    "pol": "actor.main",
    "val": "critic",
    "slowval": "slow_critic",
}.items():
    BLOCKS[rf"{head}/mlp/(?:linear|norm)(\d)"] = rf"{ours}.blocks.\1"
    OUTPUTS[f"{head}/head/.*"] = f"{ours}.out"


def our_name(name, value):
    layer, leaf = name.rsplit("/", 1)
    if layer == "dec/spnorm":
        return "world_model.decoder.images.0.gain"
    matrix = {"dyn/dynhid0": "hidden", "dyn/dyngru": "gates"}.get(layer, "weight")
    matrix = "kernel" if value.ndim == 4 else matrix
    for table, bias in ((BLOCKS, "norm.bias"), (OUTPUTS, "bias")):
        for pattern, prefix in table.items():
            if found := re.fullmatch(f"{pattern}(?:norm)?", layer):
                leaves = {"kernel": matrix, "bias": bias, "scale": "norm.gain"}
                return f"{found.expand(prefix)}.{leaves[leaf]}"
    raise KeyError(name)


def in_our_layout(tensors):
    converted = {}
    for name, value in sorted(tensors.items()):
        value = np.asarray(value)
        ours = our_name(name, value)
        if value.ndim == 4:
            value = value.transpose((3, 0, 1, 2) if name.startswith("enc") else (2, 0, 1, 3))
        elif value.ndim == 3:  # Grouped.
            value = np.concatenate(list(value), axis=1)
        elif name == "dyn/obs0/kernel":  # From [h, e] to [e, h].
            value = np.roll(value, -D, axis=0)
        elif name == "dec/mlp/linear0/kernel":  # From [z, h] to [h, z].
            value = np.roll(value, -K * C, axis=0)
        converted[ours] = (
            np.concatenate([converted[ours], value], -1) if ours in converted else value
        )
    return converted


def randomised(name, value, rng):
    if name.endswith("scale"):
        return 1 + 0.2 * rng.normal(size=value.shape)
    if value.shape == (255,):  # Values of a few units, without weight on the huge outer bins.
        return -np.minimum(((np.arange(255) - 135) / 4) ** 2, 60)
    spread = 0.2 if value.ndim == 1 else 1.5 / np.sqrt(np.prod(value.shape[:-1]))
    return spread * rng.normal(size=value.shape)


def use_noise(posterior, latents, actions):
    """The same noise at every step, since a scanned step cannot tell which one it is."""

    def by_inverse_cdf(self, seed, shape=()):
        uniform = {x.shape: x for x in (posterior, latents, actions[:, 0])}[self.logits.shape[:-1]]
        bounds = jnp.cumsum(jax.nn.softmax(self.logits), -1)[..., :-1]
        return (bounds <= uniform[..., None]).sum(-1)

    outs.Categorical.sample = by_inverse_cdf
    outs.Normal.sample = lambda self, seed, shape=(): self.mean + self.stddev * actions


def random_batch(spaces, rng):
    """[B, 1 + T, ...], with a termination and a time limit."""

    def draw(space):
        shape = (B, 1 + T, *space.shape)
        if space.dtype == bool:
            return np.zeros(shape, bool)
        if space.dtype == np.float32:
            return (1.5 * rng.normal(size=shape)).astype(np.float32)
        return rng.integers(min(255, space.high.max()), size=shape).astype(space.dtype)

    data = {key: draw(space) for key, space in spaces.items()}
    data["consec"] *= 0
    data["is_terminal"][0, 3] = data["is_last"][0, 3] = data["is_first"][0, 4] = True
    data["is_last"][1, 5] = data["is_first"][1, 6] = True
    data["dyn/deter"] = np.round(np.tanh(data["dyn/deter"]) * 32767) / np.float32(32767)
    data["dyn/stoch"] = np.eye(C, dtype=np.float32)[data["dyn/stoch"].argmax(-1)]
    return data


def record(observation, action, strided):
    rng = np.random.default_rng(0)
    config = configure(SIZES | {r".*\.strided": strided})
    model = object.__new__(Agent)  # Without the layer that shares it out among devices.
    model.__init__(with_flags(observation), {"action": action}, config)
    data = random_batch(model.obs_space | model.act_space | model.ext_space, rng)
    noise = {
        "posterior": rng.random((B, K), np.float32),
        "latents": rng.random((B * T, K), np.float32),
        "actions": rng.random((B * T, 1), np.float32)
        if action.discrete
        else rng.standard_normal((B * T, *action.shape), np.float32),
    }
    use_noise(**noise)

    @nj.pure
    def update():
        given = jax.tree.map(jnp.asarray, data)
        carry, seen, before, _ = model._apply_replay_context(model.init_train(B), given)
        total, (_, _, results, metrics) = model.loss(carry, seen, before, training=True)
        return total, (metrics, results["losses"]["dyn"])

    shapes = jax.eval_shape(lambda: update({}, seed=0, create=True)[0])
    state = {name: np.zeros(x.shape, x.dtype) for name, x in shapes.items()}
    state["retnorm/hi/value"] = np.float32(3)  # So that the scale of returns is above 1.
    weights = {
        name: randomised(name, x, rng).astype(np.float32)
        for name, x in state.items()
        if name.endswith(("kernel", "bias", "scale"))
    }
    differentiate = jax.grad(lambda w: update(state | w, seed=0)[1], has_aux=True)
    gradients, (metrics, kl) = jax.jit(differentiate)(weights)
    assert (kl == 1).any() and (kl > 1).any(), kl

    def by_step(x):
        x = x.swapaxes(0, 1).reshape(-1, *x.shape[2:])
        return x.astype(np.int64) if x.dtype == np.int32 else x

    packed = np.hstack([data["dyn/deter"][:, 0] * 32767, data["dyn/stoch"][:, 0].argmax(-1)])
    names = {"is_first": "first", "is_terminal": "terminal", "reward": "reward", "action": "action"}
    batch = {ours: by_step(data[key][:, 1:]) for key, ours in names.items()}
    batch |= {f"observation/{key}": by_step(data[key][:, 1:]) for key in observation}
    batch["previous_action"] = by_step(data["action"][:, :1])
    batch["previous_state"] = packed.round().astype(np.int16).view(np.uint8)
    losses = {
        "WORLD_MODEL_L_decoder": sum(metrics[f"loss/{key}"] for key in observation),
        "WORLD_MODEL_L_reward": metrics["loss/rew"],
        "WORLD_MODEL_L_continue": metrics["loss/con"],
        "WORLD_MODEL_L_dynamics": metrics["loss/dyn"],
        "WORLD_MODEL_L_representation": metrics["loss/rep"],
        "ACTOR_L_total": metrics["loss/policy"],
        "CRITIC_L_total": metrics["loss/value"],
        "CRITIC_L_replay": metrics["loss/repval"],
    }
    groups = {
        "weights": in_our_layout(weights),
        "gradients": {k: v for k, v in in_our_layout(gradients).items() if "slow" not in k},
        "batch": batch,
        "metrics": losses,
        "noise": {
            "posterior": np.stack([noise["posterior"]] * T),
            **{
                key: np.stack([by_step(noise[key].reshape(B, T, -1))] * H)
                for key in ("latents", "actions")
            },
        },
    }
    assert all(np.any(x) for x in groups["gradients"].values())
    return {
        f"{group}/{name}": np.ascontiguousarray(value)
        for group, arrays in groups.items()
        for name, value in arrays.items()
    }


if __name__ == "__main__":
    nets.COMPUTE_DTYPE = jnp.float32
    for case, arguments in CASES.items():
        save_file(record(*arguments), Path(__file__).parent / f"fixtures/{case}.safetensors")
