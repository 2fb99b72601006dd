"""Environments given as a class or function. They run here, or are pickled for workers."""

from __future__ import annotations

import base64
import functools
import pickle
import re
import runpy
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import cloudpickle
import gymnasium as gym

from ._values import BadInput
from ._worker.loading import REGISTRARS, find_spec
from ._worker.serving import Worker
from ._worker.spaces import BadValue, InputError

EnvMaker = Callable[..., gym.Env[Any, Any] | gym.vector.VectorEnv[Any, Any, Any]]
EnvLike = str | EnvMaker


class LocalWorker(Worker):
    def seed_globals(self, seed: int) -> None:
        """Does nothing: the global random generators belong to the user's program."""

    def explain(self, error: Exception) -> bytes:
        """Encodes Reverie's own errors, and re-raises the environment's exceptions unchanged."""
        if not isinstance(error, InputError | BadValue):
            raise error
        return super().explain(error)


@dataclass(frozen=True)
class GivenEnv:
    maker: EnvLike  # A class, a function, or an id registered only in this process.

    @property
    def label(self) -> str:
        """The name that stands for the environment in the run's config, such as `<Arm>`."""
        if isinstance(self.maker, str):
            return f"<{self.maker}>"
        name = getattr(self.maker, "__name__", "function")
        return "<" + re.sub(r"\W", "", name) + ">"

    def connect(self) -> LocalWorker:
        return LocalWorker(self.maker)

    def pickled(self) -> str:
        """Returns the maker and `sys.path`, encoded for `unpickled` in _worker/serving.py."""
        maker = find_spec(self.maker) if isinstance(self.maker, str) else self.maker
        folders = [str(Path(folder).absolute()) for folder in sys.path]
        return base64.b64encode(pickle.dumps((folders, cloudpickle.dumps(maker)))).decode()


@functools.cache
def stock_specs() -> dict[str, Any]:
    """Returns the environments that Gymnasium itself registers on import."""
    registry: dict[str, Any] = {}
    with mock.patch.object(gym.envs.registration, "registry", registry):
        runpy.run_path(gym.envs.__file__)
    return registry


def is_registered_here(name: str) -> bool:
    """Returns whether the calling program registered this id.

    A worker process would not find such an id, or would find a different task under it.
    """
    versions = [s for s in gym.registry.values() if name in (s.id, s.id.rpartition("-v")[0])]
    spec = max(versions, key=lambda spec: spec.version or 0, default=None)
    if spec is None or str(spec.entry_point).startswith(tuple(REGISTRARS.values())):
        return False
    return repr(spec) != repr(stock_specs().get(spec.id))


def env_choice(env: EnvLike | None) -> str | GivenEnv | None:
    if env is None or isinstance(env, str):
        return GivenEnv(env) if env and is_registered_here(env) else env
    if isinstance(env, gym.Env | gym.vector.VectorEnv) or not callable(env):
        raise BadInput(
            f"env: got a {type(env).__name__}; expected an id, or a class or a function that "
            "makes an environment, since several copies are needed"
        )
    return GivenEnv(env)
