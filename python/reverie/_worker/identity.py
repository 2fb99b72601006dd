"""Identifies the task that an environment implements, regardless of how the user named it."""

from __future__ import annotations

import dataclasses
import inspect
import numbers
import re
import sys
import zlib
from collections.abc import Iterator, Mapping
from enum import Enum
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv

from .loading import Repeat

Env = Any  # An Env or a VectorEnv.
WRAPPERS = (gym.Wrapper, gym.vector.VectorWrapper)

# Arguments that differ between copies or machines without changing the task.
INCIDENTAL = re.compile(
    r"seed|rank|(worker|vector|env)_(index|idx)|worker_id|(.*_)?(port|host|ip|address|url)"
    r"|device|verbose|render.*|(log|out|output|video)_dir|num_envs|vectorization_mode|vector_kwargs"
)
RUNNING_NAMES = ("obs_rms", "return_rms", "ret_rms")
LONGEST_VALUE = 60
DEEPEST = 5
ONLOOKERS = {
    "OrderEnforcing",
    "PassiveEnvChecker",
    "RecordEpisodeStatistics",
    "RecordVideo",
    "TimeLimit",
}
KEEP_REWARDS = (
    Repeat,
    gym.ActionWrapper,
    gym.ObservationWrapper,
    getattr(gym.wrappers, "FrameStackObservation", Repeat),
)


def wrappers_of(env: Env) -> Iterator[Env]:
    """Yields the wrappers that change anything but the time limit, outermost first."""
    while isinstance(env, WRAPPERS):
        if type(env).__name__ not in ONLOOKERS:
            yield env
        env = env.env


def spelled(value: Any, depth: int = 0) -> str:
    """Formats numbers, strings and collections of them. Any other value becomes an ellipsis."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if dataclasses.is_dataclass(value) or isinstance(value, SimpleNamespace):
        value = getattr(value, "__dict__", ...)
    if isinstance(value, numbers.Real | str | Enum | None):
        text = str(value)
    elif isinstance(value, list | tuple) and depth < DEEPEST:
        text = "[" + ", ".join(spelled(item, depth + 1) for item in value) + "]"
    elif isinstance(value, Mapping) and depth < DEEPEST:
        text = "{" + listed(value, depth + 1) + "}"
    else:
        return "..."
    raw = text.encode(errors="replace")
    return raw.decode() if len(raw) <= LONGEST_VALUE else f"#{zlib.crc32(raw):08x}"


def listed(arguments: Mapping[Any, Any], depth: int = 0) -> str:
    words = ((spelled(name), spelled(value, depth)) for name, value in arguments.items())
    return ", ".join(f"{k}={v}" for k, v in sorted(words) if not INCIDENTAL.fullmatch(k))


def spec_of(env: Env) -> Any:
    """Returns Gymnasium's EnvSpec, or None. EnvPool's `spec` attribute is something else."""
    return env.spec if isinstance(env.spec, gym.envs.registration.EnvSpec) else None


def registered(env: Env) -> Any:
    """Returns the registry's entry for the unwrapped environment, or None."""
    spec = spec_of(env.unwrapped)
    return gym.registry.get(spec.id) if spec else None


def arguments_of(part: Env) -> str:
    """Formats the arguments of an environment or wrapper. For a registered id, these are the ones
    that differ from the registry's. Otherwise they are the ones that the object stores."""
    if part is part.unwrapped and (entry := registered(part)):
        given, own = part.spec.kwargs, {"max_episode_steps": entry.max_episode_steps} | entry.kwargs
        return listed({k: v for k, v in given.items() if spelled(v) != spelled(own.get(k))})
    if recorded := vars(part).get("_saved_kwargs"):  # Where Gymnasium's wrappers store them.
        return listed(recorded)
    try:
        names = inspect.signature(type(part).__init__).parameters
    except ValueError:  # The class is implemented in C++.
        return ""
    kept = {name.removeprefix("_"): value for name, value in vars(part).items()}
    return listed({name: kept[name] for name in names if name in kept and name != "env"})


def identity_of(env: Env) -> str:
    """Returns text such as `Pendulum-v1(g=3) in ClipReward(max_reward=1, min_reward=0)`."""

    def call(name: str, part: Env) -> str:
        return f"{name}({arguments})" if (arguments := arguments_of(part)) else name

    entry = registered(env)
    parts = [call(entry.id if entry else type(env.unwrapped).__name__, env.unwrapped)]
    around = [part for part in wrappers_of(env) if not isinstance(part, Repeat)]
    parts += [call(type(part).__name__, part) for part in reversed(around)]
    return " in ".join(parts)


def code_of(env: Env, name: str) -> int | None:
    """Returns a checksum of the module that `name` imports, or of a given environment's class.
    Blank lines and comment lines are ignored."""
    module = name.rpartition(":")[0]
    try:
        if name.startswith("<") and not registered(env):
            source = inspect.getsource(type(env.unwrapped)).encode()
        elif module not in ("", "gymnasium"):
            file = module if module.endswith(".py") else inspect.getfile(sys.modules[module])
            source = Path(file).read_bytes()
        else:
            return None
    except (OSError, TypeError):  # A notebook's class, or a module that has no file.
        return None
    lines = [line.rstrip() for line in source.splitlines()]
    return zlib.crc32(b"\n".join(line for line in lines if line.lstrip()[:1] not in (b"", b"#")))


def running_normalizer(env: Env, of_rewards: bool) -> str:
    """Returns the name of a wrapper or environment that keeps running statistics, or an empty
    string. Such statistics are not saved in checkpoints, and differ between copies."""
    for part in (*wrappers_of(env), env.unwrapped):
        names = [
            name
            for name, value in vars(part).items()
            if value is not None
            and (name in RUNNING_NAMES or "RunningMean" in type(value).__name__)
        ]
        is_running = getattr(part, "update_running_mean", True)
        if is_running and any(name.startswith(("ret", "rew")) == of_rewards for name in names):
            return type(part).__name__
    if isinstance(inner := env.unwrapped, gym.vector.SyncVectorEnv):
        return running_normalizer(inner.envs[0], of_rewards)
    if isinstance(inner, gym.vector.AsyncVectorEnv):  # Its copies can only be queried by name.
        name = "return_rms" if of_rewards else "obs_rms"
        if inner.call("has_wrapper_attr", name)[0] and (
            not inner.call("has_wrapper_attr", "update_running_mean")[0]
            or inner.call("update_running_mean")[0]
        ):
            return f"a wrapper with {name}"
    return ""


def time_limit_of(env: Env) -> int | None:
    """Returns the time limit in the environment's own steps. A wrapper may set one even if the
    environment has no spec."""
    limits: list[Any] = []
    while isinstance(env, gym.Wrapper):
        if isinstance(env, gym.wrappers.TimeLimit):
            limits.append(env._max_episode_steps)
        env = env.env
    if spec := spec_of(env):
        own = spec.kwargs.get("max_episode_steps") if isinstance(env, VectorEnv) else None
        limits += [own or spec.max_episode_steps, spec.kwargs.get("max_num_frames_per_episode")]
    return min((int(limit) for limit in limits if limit), default=None)


def solved_return(env: Env, limit: int | None) -> float | None:
    """Returns the registered reward threshold, unless arguments, wrappers or the time limit have
    changed the task. `limit` counts actions, not repeated frames."""
    spec, entry = spec_of(env), registered(env)
    if spec is None or entry is None:
        return None if spec is None or limit else spec.reward_threshold
    frames = limit * (env.repeat if isinstance(env, Repeat) else 1) if limit else None
    is_usual = (
        not arguments_of(env.unwrapped)
        and {frames or spec.max_episode_steps, spec.max_episode_steps} == {entry.max_episode_steps}
        and all(isinstance(part, KEEP_REWARDS) for part in wrappers_of(env))
    )
    threshold: float | None = spec.reward_threshold
    return threshold if is_usual else None
