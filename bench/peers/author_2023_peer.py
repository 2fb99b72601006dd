"""Times updates of the author's 2023 DreamerV3 code (JAX), or trains it on an environment.

Run it inside its environment: ./dev author python bench/peers/author_2023_peer.py --help
"""

import argparse
import json
import resource
import statistics
import time
from typing import Any

import dreamerv3
import gymnasium as gym
import jax
import numpy as np
from dreamerv3.agent import embodied

WARM_UPS = 2
# Recurrent units, dense units, layers and the CNN multiplier, as in RLlib and Reverie.
SIZES = {"mini": (64, 64, 1, 8), "XS": (256, 256, 1, 24), "S": (512, 512, 2, 32)}
FLAGS = ("is_first", "is_last", "is_terminal")


def make_agent(observation: Any, action: Any, ours: dict[str, Any]) -> Any:
    """Returns the author's agent, configured to match the Reverie settings in `ours`."""
    recurrent, dense, layers, multiplier = SIZES[ours["model_size"]]
    changes = {
        "jax.platform": "cpu",
        "jax.precision": "float32",
        "rssm.deter": ours["model.recurrent_units"] or recurrent,
        r".*\.(mlp_)?units$": ours["model.dense_units"] or dense,
        r".*\.(mlp_)?layers$": ours["model.layers"] or layers,
        r".*\.cnn_depth": multiplier,
        "rssm.stoch": ours["model.categoricals"] or 32,
        "rssm.classes": ours["model.classes"] or 32,
        "batch_size": ours["batch_size_B"],
        "batch_length": ours["batch_length_T"],
        "imag_horizon": ours["horizon_H"],
        "model_opt.lr": ours["world_model_lr"],
        "actor_opt.lr": ours["actor_lr"],
        "critic_opt.lr": ours["critic_lr"],
        "horizon": round(1 / (1 - ours["gamma"])),
        "actent": ours["entropy_scale"],
    }
    config = embodied.Config(dreamerv3.configs["defaults"]).update(changes)
    return dreamerv3.Agent(observation, action, embodied.Counter(), config)


def with_flags(observation: dict[str, Any]) -> dict[str, Any]:
    flags = {name: embodied.Space(bool) for name in FLAGS}
    return observation | flags | {"reward": embodied.Space(np.float32)}


def time_updates(args: argparse.Namespace, ours: dict[str, Any]) -> dict[str, float]:
    shape = tuple(int(side) for side in args.obs.split("x"))
    seen = {"image": embodied.Space(np.uint8, shape)} if len(shape) == 3 else None
    observation = with_flags(seen or {"vector": embodied.Space(np.float32, shape)})
    kind, width = args.actions.split(":")
    action = embodied.Space(np.float32, int(width), 0 if kind == "discrete" else -1, 1)
    action._discrete = kind == "discrete"  # As the author's OneHotAction wrapper does.
    agent = make_agent(observation, {"action": action}, ours)

    rng = np.random.default_rng(0)
    slots = (ours["batch_size_B"], ours["batch_length_T"])
    state, seconds = None, []
    for _ in range(WARM_UPS + args.updates):
        batch = {
            key: rng.uniform(0, 255 if key == "image" else 1, slots + space.shape)
            for key, space in observation.items()
        }
        batch = {key: (key not in FLAGS) * values for key, values in batch.items()}
        batch = {key: values.astype(observation[key].dtype) for key, values in batch.items()}
        batch["action"] = np.eye(int(width), dtype=np.float32)[rng.integers(int(width), size=slots)]
        start = time.perf_counter()
        _, state, _ = agent.train(jax.device_put(batch), state)
        jax.block_until_ready(agent.varibs)
        seconds.append(time.perf_counter() - start)
    return {"seconds_per_update": statistics.median(seconds[WARM_UPS:])}


class FromGymnasium(embodied.Env):  # type: ignore[misc]
    """Adapts a Gymnasium environment whose observation is a single vector."""

    def __init__(self, name: str) -> None:
        self.env: Any = gym.make(name)

    @property
    def obs_space(self) -> dict[str, Any]:
        return with_flags({"vector": embodied.Space(np.float32, self.env.observation_space.shape)})

    @property
    def act_space(self) -> dict[str, Any]:
        own = self.env.action_space
        if isinstance(own, gym.spaces.Discrete):
            action = embodied.Space(np.int32, (), 0, own.n)
        else:
            action = embodied.Space(np.float32, own.shape, own.low, own.high)
        return {"action": action, "reset": embodied.Space(bool)}

    def step(self, action: dict[str, Any]) -> dict[str, Any]:
        if action["reset"]:
            vector, reward, terminated, truncated = self.env.reset()[0], 0, False, False
        else:
            vector, reward, terminated, truncated, _ = self.env.step(action["action"])
        flags = dict(
            zip(FLAGS, (action["reset"], terminated or truncated, terminated), strict=True)
        )
        return flags | {"vector": vector, "reward": np.float32(reward)}


def train(args: argparse.Namespace, ours: dict[str, Any]) -> dict[str, float]:
    """Trains with the author's driver, replay buffer and loader.

    Writes no logs, reports or checkpoints.
    """
    defaults = embodied.Config(dreamerv3.configs["defaults"])
    copies = [
        dreamerv3.wrap_env(FromGymnasium(args.env), defaults) for _ in range(ours["num_envs"])
    ]
    envs = embodied.BatchEnv(copies, parallel=False)
    agent = make_agent(envs.obs_space, envs.act_space, ours)
    replay = embodied.replay.Uniform(ours["batch_length_T"])
    driver, returns = embodied.Driver(envs), []
    driver.on_step(replay.add)
    driver.on_episode(lambda episode, _: returns.append(float(episode["reward"].sum())))
    driver(embodied.RandomAgent(envs.act_space).policy, steps=ours["prefill_steps"])

    batches, state = agent.dataset(replay.dataset), None
    steps_each = round(ours["batch_size_B"] * ours["batch_length_T"] / ours["training_ratio"])
    for _ in range(args.updates):
        driver(agent.policy, steps=steps_each)
        _, state, _ = agent.train(next(batches), state)
    jax.block_until_ready(agent.varibs)
    return {"episode_return_mean": statistics.mean(returns[-10:])}


def matmul_rate(side: int = 2048) -> float:
    x = jax.device_put(np.ones((side, side), np.float32))
    seconds = []
    for _ in range(8):
        start = time.perf_counter()
        (x @ x).block_until_ready()
        seconds.append(time.perf_counter() - start)
    return 2 * side**3 / min(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--settings", required=True, type=json.loads, help="Reverie settings, as JSON"
    )
    parser.add_argument(
        "--env", help="the environment to train on; to time updates, give --obs and --actions"
    )
    parser.add_argument("--obs")
    parser.add_argument("--actions")
    parser.add_argument("--updates", type=int, default=5)
    args = parser.parse_args()

    result = (train if args.env else time_updates)(args, args.settings)
    result["peak_rss_mb"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    if not args.env:
        result["product_gflops"] = matmul_rate() / 1e9
    print(json.dumps(result))


if __name__ == "__main__":
    main()
