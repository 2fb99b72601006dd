"""Trains Stable-Baselines3's PPO on an Atari game for a given time, with RL Zoo's settings.

Prints the return of each training game, and the mean return of new games played after training.
A game includes all of its lives.
"""

import argparse
import json
import time
from typing import Any

import ale_py
import gymnasium as gym
import stable_baselines3 as sb3
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_atari_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecFrameStack

ZOO_BUDGET = 10**7


def make_games(name: str, seed: int) -> Any:
    """Returns 8 environment copies without sticky actions, as in Reverie.

    The emulator's frame skip is off, because Stable-Baselines3's wrappers skip frames.
    """
    gym.register_envs(ale_py)
    emulator = {"frameskip": 1, "repeat_action_probability": 0.0}
    return VecFrameStack(make_atari_env(name, 8, seed, env_kwargs=emulator), 4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("env")
    for name in ("seed", "threads", "seconds", "episodes"):
        parser.add_argument(f"--{name}", type=int, required=True)
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    start = time.perf_counter()
    games = []

    class Timed(BaseCallback):  # type: ignore[misc]
        def _on_step(self) -> bool:
            seconds = time.perf_counter() - start
            for info in self.locals["infos"]:
                if "episode" in info:
                    games.append((self.num_timesteps, seconds, info["episode"]["r"]))
            return bool(seconds < args.seconds)

    model = sb3.PPO(
        "CnnPolicy",
        make_games(args.env, args.seed),
        n_steps=128,
        n_epochs=4,
        batch_size=256,
        learning_rate=lambda remaining: 2.5e-4 * remaining,
        clip_range=lambda remaining: 0.1 * remaining,
        ent_coef=0.01,
        seed=args.seed,
        device="cpu",
    )
    model.learn(ZOO_BUDGET, Timed())
    fresh = make_games(args.env, args.seed + 1000)
    score, _ = evaluate_policy(model, fresh, args.episodes, deterministic=False)
    print(json.dumps({"games": games, "steps": model.num_timesteps, "score": float(score)}))


if __name__ == "__main__":
    main()
