"""Times whole updates of TorchRL 0.15's DreamerV3 at size 1m, set up as in TorchRL's example.

Run it with an interpreter that has torchrl, hydra-core and gymnasium. On a GPU it computes in
bfloat16, and captures the update as a CUDA graph.
"""

import argparse
import json
import resource
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import torch
import torchrl
from omegaconf import OmegaConf

WARM_UPS = 3
NUMBERS, ACTIONS = 24, 6

# TorchRL's wheel has the example's code but not its settings, so these come from the paper.
SETTINGS = """
env: {backend: gym, name: Spaces-v0, seed: 0, use_seed: false, max_episode_steps: 1000,
      vector_key: observation, pixels_key: null}
replay_buffer: {batch_size: 16, seq_len: 64}
networks: {rnn_hidden_dim: 512, hidden_dim: 64, num_categoricals: 32, num_classes: 4, unimix: 0.01,
           recurrent_model: block_gru, num_blocks: 8, norm_eps: 1.0e-4, dynamics_layers: 1,
           prior_layers: 2, posterior_layers: 1, encoder_layers: 3, decoder_layers: 3,
           reward_layers: 1, actor_layers: 3, value_layers: 3, decoder_event_dims: null,
           num_reward_bins: 255, num_value_bins: 255, policy_min_std: 0.1, policy_max_std: 1.0}
optimization: {lr: 4.0e-5, optimizer_eps: 1.0e-20, adaptive_grad_clip: 0.3, warmup_steps: 1000,
               imagination_horizon: 15, continuation_horizon: 333, gamma: 1.0, lmbda: 0.95,
               use_reinforce: true, return_normalization_rate: 0.01,
               return_normalization_min_scale: 1.0, slow_critic_regularization: 1.0,
               slow_critic_tau: 0.02, free_bits: 1.0, dynamic_loss_weight: 1.0,
               representation_loss_weight: 0.1, replay_value_loss_weight: 0.3,
               mixed_precision: false, separate_policy_rng: false, compile_train_step: false,
               compile_rssm: null, compile_train_step_mode: default, cudagraph_train_step: false,
               rssm_scan_unroll: 8, compile: 'off'}
"""


class Spaces(gym.Env[Any, Any]):
    """An environment that only declares the spaces. It is never stepped."""

    observation_space = gym.spaces.Box(-np.inf, np.inf, (NUMBERS,))
    action_space = gym.spaces.Box(-1, 1, (ACTIONS,))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--updates", type=int, default=10)
    parser.add_argument("--device", type=torch.device, default="cpu")
    parser.add_argument("--compile", action="store_true", help="compile the recurrence as a scan")
    args = parser.parse_args()

    sys.path.insert(0, f"{Path(torchrl.__file__).parents[1]}/sota-implementations/dreamer_v3")
    import train

    gym.register("Spaces-v0", lambda **_: Spaces())
    config, device = OmegaConf.create(SETTINGS), args.device
    on_gpu = device.type == "cuda"
    config.optimization.mixed_precision = config.optimization.cudagraph_train_step = on_gpu
    if on_gpu:
        torch.set_float32_matmul_precision("high")  # As TorchRL's own benchmark does.
    if args.compile:
        config.optimization.compile_rssm = "scan"
    learner = train._build_learner(config, device, NUMBERS, ACTIONS)
    stepper = train._make_learner_update(config, device, learner)
    batch = train._fake_learner_sample(config, device, NUMBERS, ACTIONS)
    train._warm_up_learner(config, device, stepper, NUMBERS, ACTIONS)
    wait = torch.cuda.synchronize if on_gpu else lambda: None
    seconds = []
    for _ in range(WARM_UPS + args.updates):
        for key in ("action", ("next", "observation"), ("next", "reward")):
            batch[key].uniform_(-1, 1)
        wait()
        start = time.perf_counter()
        stepper.step(None, batch.clone())
        wait()
        seconds.append(time.perf_counter() - start)

    result = {
        "seconds_per_update": statistics.median(seconds[WARM_UPS:]),
        "peak_rss_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6,
        "parameters": sum(x.numel() for x in learner.optimizer.param_groups[0]["params"]),
    }
    if on_gpu:
        result["peak_gpu_mb"] = torch.cuda.max_memory_reserved(device) / 1e6
    print(json.dumps(result))


if __name__ == "__main__":
    main()
