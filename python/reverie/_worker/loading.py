"""Makes an environment from any of the ways to name one."""

from __future__ import annotations

import importlib
import importlib.util
import inspect
import re
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import gymnasium as gym

from .spaces import InputError
from .suites import MOST_NOOPS, Atari, Control, Crafter, Step, take_atari_options

# Ids that a package registers when it is imported.
REGISTRARS = {
    r"ALE/|\w+NoFrameskip-": "ale_py",
    r"Adroit|Franka|Fetch|Hand|PointMaze|AntMaze": "gymnasium_robotics",
}


class Repeat(gym.Wrapper[Any, Any, Any, Any]):
    def __init__(self, env: gym.Env[Any, Any], repeat: int) -> None:
        super().__init__(env)
        self.repeat = repeat
        if rate := env.metadata.get("render_fps"):
            self.metadata = env.metadata | {"render_fps": rate / repeat}

    def step(self, action: Any) -> Step:
        total = 0.0
        for _ in range(self.repeat):
            observation, reward, terminated, truncated, info = self.env.step(action)
            total += float(reward)
            if terminated or truncated:
                break
        return observation, total, terminated, truncated, info


def import_file(path: Path) -> ModuleType:
    """As `import` would from the file's own folder, so that it finds its neighbours."""
    name = path.stem if path.stem not in sys.modules else f"reverie_env_{path.stem}"
    for known in (path.stem, name):
        if getattr(sys.modules.get(known), "__file__", None) == str(path):
            return sys.modules[known]
    spec = importlib.util.spec_from_file_location(name, path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise InputError(f"there is no file {path}")
    sys.path.insert(0, str(path.parent))
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def call(maker: Any, arguments: dict[str, Any], extras: dict[str, Any], *given: Any) -> Any:
    """`extras` are passed only where the maker names them."""
    signature = inspect.signature(maker)
    arguments = arguments | {k: v for k, v in extras.items() if k in signature.parameters}
    if list(signature.parameters) in (
        ["config"],
        ["env_config"],
        ["cfg"],
        ["ctx"],
        ["_"],
    ):  # As in RLlib.
        return maker(arguments)
    try:
        signature.bind(*given, **arguments)
    except TypeError as error:
        name = getattr(maker, "__name__", "the function")
        raise InputError(f"env_config does not fit {name}: {error}") from None
    return maker(*given, **arguments)


def make_registered(
    name: str, arguments: dict[str, Any], repeat: int | None, limit: int | None
) -> gym.Env[Any, Any]:
    for pattern, package in REGISTRARS.items():
        if re.match(pattern, name) and name not in gym.registry:
            importlib.import_module(package)
    try:
        spec = gym.spec(name)
    except gym.error.Error as error:
        raise InputError(f"unknown environment '{name}'. {error}") from None

    atari = "ale_py" in str(spec.entry_point) and arguments.get("obs_type") != "ram"
    repeat = repeat or (4 if atari else 1)
    defaults: dict[str, Any] = {"disable_env_checker": True}  # Ours names the key and the step.
    options = take_atari_options(arguments) if atari else {}
    if limit:
        idle = options.get("most_noops", MOST_NOOPS) if atari else 0
        defaults["max_episode_steps"] = limit * repeat + idle
    if atari:
        defaults |= {"frameskip": 1, "repeat_action_probability": 0.0}
    try:
        env = gym.make(name, **defaults | arguments)
    except TypeError as error:
        if "keyword argument" not in str(error):
            raise
        raise InputError(f"env_config: {str(error).split(' was raised from')[0]}") from None
    return Atari(env, repeat, **options) if atari else Repeat(env, repeat) if repeat > 1 else env


def make(
    name: str,
    arguments: dict[str, Any],
    repeat: int | None,
    limit: int | None,
    renders: bool = False,
) -> gym.Env[Any, Any]:
    """`limit` replaces a registered time limit; the caller enforces it for all."""
    extras = {"render_mode": "rgb_array"} if renders else {}
    if name.startswith("DMC/"):
        control: Control = call(Control, arguments, extras, name, repeat or 2)
        return control
    if name in ("CrafterReward-v1", "CrafterNoReward-v1"):
        world: Crafter = call(Crafter, arguments, extras, name == "CrafterReward-v1")
        return Repeat(world, repeat) if repeat and repeat > 1 else world
    if name.endswith(".py"):
        raise InputError(f"name a class or a function in the file, as in {name}:MyEnv")
    source, _, member = name.rpartition(":")
    if not source:
        return make_registered(name, arguments | extras, repeat, limit)

    if source != "gymnasium" and "" not in sys.path:
        sys.path.insert(0, "")
    is_file = source.endswith(".py")
    module = import_file(Path(source)) if is_file else importlib.import_module(source)
    if not callable(getattr(module, member, None)):
        if member.isidentifier() and member not in gym.registry:
            raise InputError(f"{source} has no class or function '{member}'")
        return make_registered(member, arguments | extras, repeat, limit)
    return make_by(getattr(module, member), name, arguments, repeat, renders)


def make_by(
    maker: Any, name: str, arguments: dict[str, Any], repeat: int | None, renders: bool
) -> gym.Env[Any, Any]:
    """From a class or a function."""
    env = call(maker, arguments, {"render_mode": "rgb_array"} if renders else {})
    if not isinstance(env, gym.Env):
        raise InputError(f"{name} gave a {type(env).__name__}, which is not a gymnasium.Env")
    for space in ("observation_space", "action_space"):
        if not isinstance(getattr(env, space, None), gym.Space):
            raise InputError(f"{name} needs a Gymnasium space as its {space}")
    return Repeat(env, repeat) if repeat and repeat > 1 else env
