"""Records RLlib's losses and gradients as the fixtures of parity_test.cpp.

    ./dev rllib python tests/agents/dreamer/record_rllib.py

A fixture holds weights, a batch, noise and RLlib's results, all in Reverie's names and layouts.
The inputs avoid the places where we differ on purpose, which departures_test.cpp covers.
"""

import re
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from rllib_peer import build_learner, random_batch
from safetensors.numpy import save_file

B, T, H = 3, 7, 4
CASES = {
    "discrete": {"observation": "5", "actions": "discrete:3", "layers": 1},
    "continuous": {"observation": "3", "actions": "box:2", "layers": 2},
    "image": {"observation": "64x64x3", "actions": "discrete:6", "layers": 1},
}

# RLlib's names, rewritten in this order.
RENAMES = [
    (r"initial_h", "dynamics.initial_h"),
    (r"sequence_model\.pre_gru_layer\._net\.0", "dynamics.input"),
    (r"sequence_model\.pre_gru_layer\._net\.1", "dynamics.input.norm"),
    (r"sequence_model\.gru_unit(\.linear)?", "dynamics.gru"),
    (r"dynamics_predictor(\.representation_layer)?", "dynamics.prior"),
    (r"posterior_(mlp|representation_layer)", "dynamics.posterior"),
    (r"^critic\.(mlp|return_layer)_ema", "slow_critic"),
    (r"_predictor|\.mlp|\.reward_layer|\.return_layer", ""),
    (r"z_generating_layer|reward_buckets_layer", "out"),
    (r"^actor\.std_mlp", "actor.spread"),
    (r"^actor\._net", "actor.main._net"),
    (r"(encoder|decoder)\._net", r"\1.vector._net"),
    (r"cnn_stack\.net\.0\.cnn\.(\d+)", lambda m: f"images.0.blocks.{int(m[1]) // 4}"),
    (r"_transpose_2d_head\.initial_dense", "images.0.linear"),
    (r"_transpose_2d_head.*transpose\.17", "images.0.out"),
    (r"_transpose_2d_head.*transpose\.(\d+)", lambda m: f"images.0.blocks.{int(m[1]) // 5}"),
    (r"layer_norm", "norm"),
]


def our_name(name, tensors):
    """`tensors` tells a block's linear layer, which has no bias, from an output layer."""
    has_bias = name.rsplit(".", 1)[0] + ".bias" in tensors

    def layer(match):
        block, place = divmod(int(match[1]), 3)
        return f"blocks.{block}.norm" if place == 1 else "out" if has_bias else f"blocks.{block}"

    is_kernel = tensors[name].ndim == 4
    for pattern, replacement in [*RENAMES, (r"_net\.(\d+)", layer)]:
        name = re.sub(pattern, replacement, name)
    name = name.replace("norm.weight", "norm.gain").replace("norm.bias", "norm.shift")
    return name.replace("weight", "kernel") if is_kernel else name


def our_layout(tensor):
    tensor = tensor.detach().clone()
    return {2: lambda: tensor.T, 4: lambda: tensor.permute(0, 2, 3, 1)}.get(
        tensor.ndim, lambda: tensor
    )()


def time_major(array):
    """[B, T, ...] -> [T * B, ...]"""
    return np.swapaxes(array, 0, 1).reshape(T * B, *array.shape[2:])


class Noise:
    """Stands in for torch's samplers, and keeps the noise that gives the same draws."""

    def __init__(self, rng):
        self.rng = rng
        self.draws = []

    def categorical(self, distribution):
        probs = distribution.probs.detach().double()
        upper = probs.cumsum(-1)
        uniform = torch.tensor(self.rng.random(probs.shape[:-1]))
        classes = (upper[..., :-1] <= uniform[..., None]).sum(-1, keepdim=True)
        # The middle of the class's interval, where rounding cannot change the draw.
        self.draws.append((upper - probs / 2).gather(-1, classes).flatten(1).float().numpy())
        return torch.zeros(probs.shape).scatter(-1, classes, 1.0)

    def normal(self, distribution):
        noise = torch.tensor(self.rng.standard_normal(distribution.loc.shape)).float()
        # RLlib does not bound the action that its dynamics see, so keep it within bounds.
        action = (distribution.loc + distribution.scale * noise).tanh() * 0.999
        noise = ((action - distribution.loc) / distribution.scale).detach()
        self.draws.append(noise.numpy())
        return distribution.loc + distribution.scale * noise

    def arrays(self):
        # RLlib draws for the start state; then a posterior and an unused prior at each step; then
        # an action, and a latent and an action at each step of the dream.
        observed, dreamed = self.draws[-2 * (T + H) - 1 : -2 * H - 1], self.draws[-2 * H - 1 :]
        dreamed = [time_major(draw.reshape(B, T, -1)) for draw in dreamed]
        return {
            "noise/posterior": np.stack(observed[::2]),
            "noise/actions": np.stack(dreamed[:-1:2]),
            "noise/latents": np.stack(dreamed[1::2]),
        }


def randomise(tensors, rng):
    for name, tensor in tensors.items():
        values = torch.tensor(rng.standard_normal(tensor.shape)).float()
        if tensor.ndim > 1:
            values /= tensor[0].numel() ** 0.5
        else:
            values = 0.3 * values + our_name(name, tensors).endswith("gain")
        # Latent logits of this size put the KLs around their floor.
        tensor.data.copy_(values * (0.8 if "z_generating" in name else 1))


def make_batch(learner, rng):
    """The batch for RLlib, and the same for us."""
    batch = random_batch(learner, rng)
    batch["rewards"] *= 5
    batch["is_terminated"][0, 2] = batch["is_first"][0, 3] = True
    batch["is_first"][1, 4] = True  # After a truncation.
    batch["is_terminated"][2, T - 1] = True
    if batch["obs"].ndim == 5:
        blocks = rng.integers(256, size=(B, T, 8, 8, 3), dtype=np.uint8)
        observation = blocks.repeat(8, 2).repeat(8, 3)
        batch["obs"] = (observation / 255 - 0.5).astype(np.float32)
    else:
        observation = batch["obs"] = batch["obs"] * 4
    discrete = hasattr(learner.config.action_space, "n")
    ours = {
        "observation": observation,
        "action": batch["actions"].argmax(-1) if discrete else batch["actions"],
        "reward": batch["rewards"],
        "first": batch["is_first"],
        "terminal": batch["is_terminated"],
    }
    return (
        {key: torch.tensor(value) for key, value in batch.items()},
        {f"batch/{key}": time_major(value) for key, value in ours.items()},
    )


def build(observation, actions, layers):
    """A nano learner. None of RLlib's small sizes has more than one layer, so that is patched."""
    users = [
        m for n, m in sys.modules.items() if "dreamerv3" in n and "get_num_dense_layers" in vars(m)
    ]
    for module in users:
        module.get_num_dense_layers = lambda _size, override=None: override or layers
    return build_learner(
        observation,
        actions,
        model_size="nano",
        batch_size_B=B,
        batch_length_T=T,
        horizon_H=H,
        entropy_scale=0.1,
    )


def record(learner, rng):
    module = learner.module["default_policy"]
    tensors = {
        name: tensor
        for part in ("world_model", "actor", "critic")
        for name, tensor in getattr(module, part).named_parameters(part)
        if tensor.ndim > 0
    }
    randomise(tensors, rng)
    fixture = {f"weights/{our_name(n, tensors)}": our_layout(t).numpy() for n, t in tensors.items()}
    if (bias := "weights/world_model.decoder.images.0.out.bias") in fixture:
        # RLlib decodes the pixels that it encodes, in [-0.5, 0.5]; we decode them in [0, 1].
        fixture[bias] += 0.5
    batch, ours = make_batch(learner, rng)

    noise = Noise(rng)
    distributions = torch.distributions
    with (
        mock.patch.object(
            distributions.OneHotCategorical, "sample", lambda d, *_: noise.categorical(d)
        ),
        mock.patch.object(distributions.Normal, "rsample", lambda d, *_: noise.normal(d)),
    ):
        forward = module.forward_train(batch)
        learner.compute_loss_for_module("default_policy", learner.config, batch, forward)
    learner.compute_gradients({})

    for name, tensor in tensors.items():
        if "_ema" not in name:
            assert tensor.grad.norm() > 0, name
            fixture[f"gradients/{our_name(name, tensors)}"] = our_layout(tensor.grad).numpy()
    for name, value in learner.metrics.peek("default_policy").items():
        if name.startswith(("WORLD_MODEL_", "ACTOR_", "CRITIC_")):
            fixture[f"metrics/{name}"] = torch.as_tensor(value).detach().float().numpy()

    q, p = forward["z_posterior_probs_BxT"], forward["z_prior_probs_BxT"]
    above_floor = int(((q * (q / p).log()).sum((1, 2)) > 1).sum())
    spread = float(module.actor.ema_value_target_pct95 - module.actor.ema_value_target_pct5)
    print(f"{above_floor} of {B * T} KLs are above the floor; returns spread over {spread:.2f}")
    assert 0 < above_floor < B * T
    assert spread > 1
    return fixture | ours | noise.arrays()


if __name__ == "__main__":
    for case, settings in CASES.items():
        arrays = record(build(**settings), np.random.default_rng(0))
        path = Path(__file__).parent / "fixtures" / f"{case}.safetensors"
        save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, path)
