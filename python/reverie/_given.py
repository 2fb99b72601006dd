"""Environments that a function makes, which are played in this process."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gymnasium as gym

from ._values import BadInput
from ._worker.loading import make_by
from ._worker.serving import Worker
from ._worker.spaces import BadValue, InputError

EnvMaker = Callable[..., gym.Env[Any, Any]]
EnvLike = str | EnvMaker


class LocalWorker(Worker):
    def __init__(self, maker: EnvMaker) -> None:
        super().__init__()
        self.maker = maker

    def make(self, setup: dict[str, Any]) -> gym.Env[Any, Any]:
        names = ("env", "env_config", "action_repeat", "renders")
        env = make_by(self.maker, *(setup[name] for name in names))
        if any(env.unwrapped is player.env.unwrapped for player in self.players):
            raise InputError(f"{setup['env']} must make a new environment at each call")
        return env

    def seed_globals(self, seed: int) -> None:
        """They are the caller's."""

    def explain(self, error: Exception) -> bytes:
        """The environment's own exceptions reach the caller as they are."""
        if not isinstance(error, InputError | BadValue):
            raise error
        return super().explain(error)


@dataclass(frozen=True)
class GivenEnv:
    maker: EnvMaker

    @property
    def label(self) -> str:
        """What stands for it in the run's config."""
        name = getattr(self.maker, "__name__", "function")
        return "<" + re.sub(r"\W", "", name) + ">"

    def connect(self) -> LocalWorker:
        return LocalWorker(self.maker)


def env_choice(env: EnvLike | None) -> str | GivenEnv | None:
    if env is None or isinstance(env, str):
        return env
    if isinstance(env, gym.Env) or not callable(env):
        raise BadInput(
            f"env: got a {type(env).__name__}; expected an id, or a class or a function that "
            "makes an environment, since several copies are needed"
        )
    return GivenEnv(env)
