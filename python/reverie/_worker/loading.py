"""Creates an environment from a registered id, a suite's task, a module or a file."""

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

from .arguments import EnvContext
from .outcomes import Step, checked_step
from .spaces import InputError
from .suites import MOST_NOOPS, Atari, Control, Crafter, take_atari_options

# Ids that a package registers when it is imported.
REGISTRARS = {
    r"ALE/|\w+NoFrameskip-": "ale_py",
    r"Adroit|Franka|Fetch|Hand|PointMaze|AntMaze": "gymnasium_robotics",
}
# A first parameter with one of these names gets the whole `env_config`, as in RLlib.
CONFIG_NAME = re.compile(
    r"_|(env_?)?(c|conf|config|cfg|ctx|context|params|settings|options|args)(s|_dict)?"
)


class Repeat(gym.Wrapper[Any, Any, Any, Any]):
    def __init__(self, env: gym.Env[Any, Any], repeat: int) -> None:
        super().__init__(env)
        self.repeat = repeat
        if rate := env.metadata.get("render_fps"):
            self.metadata = env.metadata | {"render_fps": rate / repeat}

    def step(self, action: Any) -> Step:
        total = 0.0
        for _ in range(self.repeat):
            observation, reward, terminated, truncated, info = checked_step(self.env.step(action))
            total += reward
            if terminated or truncated:
                break
        return observation, total, terminated, truncated, info


def import_file(path: Path) -> ModuleType:
    """Imports a file with its folder on `sys.path`, so that it can import the files next to it."""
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


def signature_of(maker: Any) -> inspect.Signature:
    """Returns the signature, or a base class's if the constructor takes only *args and **kwargs."""
    for owner in maker.__mro__[:-1] if inspect.isclass(maker) else [maker]:
        signature = inspect.signature(owner)
        kinds = [parameter.kind for parameter in signature.parameters.values()]
        if kinds != [inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD]:
            return signature if kinds or owner is maker else inspect.signature(maker)
    return inspect.signature(maker)


def takes_config(signature: inspect.Signature, arguments: dict[str, Any]) -> bool:
    parameters = list(signature.parameters.values())
    if not parameters or parameters[0].kind > inspect.Parameter.POSITIONAL_OR_KEYWORD:
        return False
    first, is_alone = parameters[0], len(parameters) == 1
    if is_alone and first.name in ("config", "env_config", "cfg", "ctx", "_"):
        return True
    is_plain = first.default is first.empty or isinstance(first.default, dict | None)
    is_needed = first.default is first.empty or bool(arguments.keys() - signature.parameters.keys())
    is_meant = CONFIG_NAME.fullmatch(first.name) or "EnvContext" in str(first.annotation)
    return bool(is_meant) and is_plain and is_needed and first.name not in arguments


def call(maker: Any, arguments: dict[str, Any], extras: dict[str, Any], *given: Any) -> Any:
    """Calls `maker` with `arguments`, and with those `extras` that its signature names."""
    signature, meant = inspect.signature(maker), signature_of(maker)
    keywords = arguments | {k: v for k, v in extras.items() if k in signature.parameters}
    if not given and takes_config(meant, arguments):
        given = (arguments if isinstance(arguments, EnvContext) else EnvContext(arguments),)
        # Also pass the arguments that the other parameters accept.
        others = list(meant.parameters.values())[1:]
        if all(other.kind != other.VAR_KEYWORD for other in others):
            keywords = {k: v for k, v in keywords.items() if k in [other.name for other in others]}
    try:
        signature.bind(*given, **keywords)
    except TypeError as error:
        name = getattr(maker, "__name__", "the function")
        raise InputError(f"env_config does not fit {name}: {error}") from None
    return maker(*given, **keywords)


def find_spec(name: str) -> gym.envs.registration.EnvSpec:
    """Finds an id's spec as `gym.make` would, first importing the package that registers the id."""
    registration = gym.envs.registration
    try:
        namespace, base, version = registration.parse_env_id(name)
        likeliest = sorted(REGISTRARS.items(), key=lambda entry: not re.match(entry[0], name))
        for pattern, package in likeliest:
            is_known = any(
                (s.namespace, s.name) == (namespace, base) for s in gym.registry.values()
            )
            if not is_known and (re.match(pattern, name) or importlib.util.find_spec(package)):
                importlib.import_module(package)
        if version is None:
            version = registration.find_highest_version(namespace, base)
        return gym.spec(registration.get_env_id(namespace, base, version))
    except gym.error.Error as error:
        raise InputError(f"unknown environment '{name}'. {error}") from None


def make_registered(
    name: str, arguments: dict[str, Any], repeat: int | None, limit: int | None, copies: int
) -> Any:
    spec = find_spec(name)
    if spec.entry_point is None:  # The id has only a vector entry point.
        return gym.make_vec(spec, **dict[str, Any](num_envs=copies) | arguments)
    atari = "ale_py" in str(spec.entry_point) and arguments.get("obs_type") != "ram"
    repeat = repeat or (4 if atari else 1)
    defaults: dict[str, Any] = {"disable_env_checker": True}  # Our checks name the key and step.
    options = take_atari_options(arguments) if atari else {}
    if limit:
        idle = options.get("most_noops", MOST_NOOPS) if atari else 0
        defaults["max_episode_steps"] = limit * repeat + idle
    if atari:
        defaults |= {"frameskip": 1, "repeat_action_probability": 0.0}
    try:
        env = gym.make(spec.id, **defaults | arguments)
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
    copies: int = 1,
) -> Any:
    """Creates an Env or a VectorEnv. `limit` replaces a registered time limit, and the caller
    enforces it for every kind of environment. `copies` is for a batched simulator that takes
    `num_envs`."""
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
        return make_registered(name, arguments | extras, repeat, limit, copies)

    if source != "gymnasium" and "" not in sys.path:
        sys.path.insert(0, "")
    is_file = source.endswith(".py")
    module = import_file(Path(source)) if is_file else importlib.import_module(source)
    if not callable(getattr(module, member, None)):
        if member.isidentifier() and member not in gym.registry:
            raise InputError(f"{source} has no class or function '{member}'")
        return make_registered(member, arguments | extras, repeat, limit, copies)
    return make_by(getattr(module, member), name, arguments, repeat, renders, copies)


def make_by(
    maker: Any, name: str, arguments: dict[str, Any], repeat: int | None, renders: bool, copies: int
) -> Any:
    """Creates an environment by calling a class or a function."""
    extras: dict[str, Any] = {"render_mode": "rgb_array"} if renders else {}
    env = call(maker, arguments, extras | {"num_envs": arguments.get("num_envs", copies)})
    if isinstance(env, gym.vector.VectorEnv):
        return env
    if not isinstance(env, gym.Env):
        raise InputError(
            f"{name} gave a {type(env).__name__}, which is not a gymnasium.Env or VectorEnv"
        )
    for space in ("observation_space", "action_space"):
        if not isinstance(getattr(env, space, None), gym.Space):
            raise InputError(f"{name} needs a Gymnasium space as its {space}")
    return Repeat(env, repeat) if repeat and repeat > 1 else env
