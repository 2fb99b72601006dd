"""Trains Stable-Baselines3 on the suite's tasks.

The settings are RL Zoo's (commit 22e3ff2) for the task, or for an earlier version of the task.
Where the Zoo has none, they are the library's defaults.
"""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
import stable_baselines3 as sb3
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize
from trials import Env, Player, Trial


def falling(start: float) -> Callable[[float], float]:
    """Returns a schedule that falls linearly from `start` to 0 over the Zoo's step budget."""
    return lambda left: start * left


def ppo(envs: int, steps: int, epochs: int, gamma: float, gae_lambda: float, **more: Any) -> Any:
    named = {"envs": envs, "n_steps": steps, "n_epochs": epochs}
    return named | {"gamma": gamma, "gae_lambda": gae_lambda} | more


WIDE = {"net_arch": [256, 256]}
DQN = {
    "budget": 100_000,
    "learning_rate": 6.3e-4,
    "batch_size": 128,
    "buffer_size": 50_000,
    "learning_starts": 0,
    "target_update_interval": 250,
    "gradient_steps": -1,
    "exploration_fraction": 0.12,
    "exploration_final_eps": 0.1,
    "policy_kwargs": WIDE,
}

# fmt: off
SETTINGS: dict[str, dict[str, dict[str, Any]]] = {
    "cartpole": {
        "PPO": ppo(8, 32, 20, 0.98, 0.8, budget=100_000, batch_size=256,
                   learning_rate=falling(1e-3), clip_range=falling(0.2)),
        "DQN": DQN | {"budget": 50_000, "learning_rate": 2.3e-3, "batch_size": 64,
                      "buffer_size": 100_000, "learning_starts": 1000, "target_update_interval": 10,
                      "train_freq": 256, "gradient_steps": 128, "exploration_fraction": 0.16,
                      "exploration_final_eps": 0.04},
    },
    "pendulum": {
        "PPO": ppo(4, 1024, 10, 0.9, 0.95, learning_rate=1e-3, use_sde=True, sde_sample_freq=4),
        "SAC": {"learning_rate": 1e-3},
    },
    "acrobot": {"PPO": ppo(16, 256, 4, 0.99, 0.94, normalize=True), "DQN": DQN},
    "inverted-pendulum": {
        "PPO": ppo(1, 32, 5, 0.999, 0.9, normalize=True, learning_rate=2.22425e-4, clip_range=0.4,
                   ent_coef=1.37976e-7, max_grad_norm=0.3, vf_coef=0.19816),
        "SAC": {},
    },
    "mountain-car": {
        "PPO": ppo(1, 8, 10, 0.9999, 0.9, normalize=True, batch_size=256, learning_rate=7.77e-5,
                   ent_coef=0.00429, clip_range=0.1, max_grad_norm=5, vf_coef=0.19, use_sde=True,
                   policy_kwargs={"log_std_init": -3.29, "ortho_init": False}),
        "SAC": {"buffer_size": 50_000, "batch_size": 512, "ent_coef": 0.1, "train_freq": 32,
                "gradient_steps": 32, "gamma": 0.9999, "tau": 0.01, "learning_starts": 0,
                "use_sde": True, "policy_kwargs": {"log_std_init": -3.67, "net_arch": [64, 64]}},
    },
    "lunar-lander": {"PPO": ppo(16, 1024, 4, 0.999, 0.98, ent_coef=0.01), "DQN": DQN},
    "door-key": {
        "PPO": ppo(8, 128, 10, 0.99, 0.95, normalize=True, learning_rate=2.5e-4),
        "DQN": {},
    },
    "fetch-reach": {
        "PPO": {},
        "SAC": {"normalize": True, "gamma": 0.95, "learning_rate": 1e-3, "learning_starts": 1000,
                "replay_buffer_class": sb3.HerReplayBuffer,
                "policy_kwargs": {"net_arch": [64, 64]}},
    },
    "swingup": {"PPO": {}, "SAC": {}},
    "walker": {"PPO": {}, "SAC": {}},
    "hopper": {
        "PPO": ppo(1, 512, 5, 0.999, 0.99, normalize=True, batch_size=32, learning_rate=9.80828e-5,
                   ent_coef=0.00229519, max_grad_norm=0.7, vf_coef=0.835671,
                   policy_kwargs=WIDE | {"log_std_init": -2, "ortho_init": False,
                                         "activation_fn": torch.nn.ReLU}),
        "SAC": {"learning_starts": 10_000},
    },
    "hammer": {"SAC": {}},
}
# fmt: on


def flat(env: Env) -> Env:
    """Flattens grid observations to float vectors, and leaves other environments unchanged.

    The Zoo also flattens grids, which are too small for Stable-Baselines3's convolutions. Floats
    are needed because PPO stores normalised observations in the space's dtype.
    """
    if len(env.observation_space.shape or ()) < 2:
        return env
    return gym.wrappers.DtypeObservation(gym.wrappers.FlattenObservation(env), np.float32)


def train(name: str, agent: str, seed: int, trial: Trial) -> None:
    torch.set_num_threads(1)
    settings = dict(SETTINGS[name][agent])
    budget, normalizes = settings.pop("budget", 10**6), settings.pop("normalize", False)
    trial.env = flat(trial.env)
    envs = make_vec_env(lambda: flat(trial.task.make()), settings.pop("envs", 1), seed)
    if normalizes:
        envs = VecNormalize(envs, gamma=settings.get("gamma", 0.99))
    is_dict = isinstance(envs.observation_space, gym.spaces.Dict)
    policy = "MultiInputPolicy" if is_dict else "MlpPolicy"
    model = getattr(sb3, agent)(policy, envs, seed=seed, device="cpu", **settings)

    def act(observation: Any) -> Any:
        seen = envs.normalize_obs(observation) if normalizes else observation
        action = model.predict(seen, deterministic=True)[0]
        return action if action.shape else int(action)

    def make_player() -> Player:
        return lambda: act

    class Judged(BaseCallback):  # type: ignore[misc]
        def _on_step(self) -> bool:
            return not trial.is_over(self.num_timesteps, make_player)

    model.learn(budget, Judged())
