"""RLlib's DreamerV3 learner, without a Ray cluster. As a script, it times whole updates.

Run it inside RLlib's environment: ./dev rllib python bench/peers/rllib_peer.py --help
"""

import argparse
import json
import resource
import statistics
import time
from typing import Any

import gymnasium as gym
import numpy as np
import ray
import torch
from ray.rllib.algorithms.dreamerv3 import DreamerV3Config
from ray.rllib.core import DEFAULT_MODULE_ID
from ray.rllib.policy.sample_batch import SampleBatch

WARM_UPS = 2


def build_learner(observation: str, actions: str, **training: Any) -> Any:
    """Returns RLlib's DreamerV3 learner for spaces written as for `reverie bench`.

    For example, `observation` is "4" or "64x64x3", and `actions` is "discrete:2" or "box:1".
    """
    shape = tuple(int(side) for side in observation.split("x"))
    kind, width = actions.split(":")
    spaces = (
        gym.spaces.Box(-1.0, 1.0, shape),
        gym.spaces.Discrete(int(width))
        if kind == "discrete"
        else gym.spaces.Box(-1.0, 1.0, (int(width),)),
    )
    config = (
        DreamerV3Config()
        .environment(observation_space=spaces[0], action_space=spaces[1])
        .training(**training)
    )
    return config.build_learner(spaces={DEFAULT_MODULE_ID: spaces})


def random_batch(learner: Any, rng: np.random.Generator) -> dict[str, Any]:
    """Returns random [B, T, ...] arrays in RLlib's replay buffer format, with no episode ends."""
    config = learner.config
    slots = (config.batch_size_B, config.batch_length_T)
    if isinstance(config.action_space, gym.spaces.Discrete):
        classes = int(config.action_space.n)
        actions = np.eye(classes)[rng.integers(classes, size=slots)]
    else:
        actions = rng.uniform(-1, 1, slots + config.action_space.shape)
    first = np.zeros(slots, bool)
    first[:, 0] = True
    return {
        "obs": rng.uniform(-1, 1, slots + config.observation_space.shape).astype(np.float32),
        "actions": actions.astype(np.float32),
        "rewards": rng.uniform(-1, 1, slots).astype(np.float32),
        "is_first": first,
        "is_terminated": np.zeros(slots, bool),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--obs", required=True)
    parser.add_argument("--actions", required=True)
    parser.add_argument("--size", default="XS")
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--updates", type=int, default=5)
    args = parser.parse_args()

    torch.set_num_threads(args.threads)
    learner = build_learner(args.obs, args.actions, model_size=args.size)
    rng = np.random.default_rng(0)
    seconds = []
    for _ in range(WARM_UPS + args.updates):
        batch = SampleBatch(random_batch(learner, rng)).as_multi_agent()
        start = time.perf_counter()
        learner.update(batch=batch, timesteps={"num_env_steps_sampled_lifetime": 0})
        seconds.append(time.perf_counter() - start)

    result = {
        "seconds_per_update": statistics.median(seconds[WARM_UPS:]),
        "peak_rss_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6,
        "version": ray.__version__,
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
