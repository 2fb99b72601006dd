"""Checks and converts the values that pass between callers and the C++ core."""

from __future__ import annotations

import json
import operator
import os
import re
import secrets
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ._worker.arguments import decode, encode
from ._worker.arrays import to_numpy

NumPyArray = NDArray[Any]
Arrays = dict[str, NumPyArray]
StrPath = str | os.PathLike[str]
Settings = Mapping[str, Any]
Mode = Literal["evaluate", "deterministic", "explore"]

CORE_TYPES = frozenset(map(np.dtype, (np.float32, np.float64, np.uint8, np.int64, np.bool_)))
LARGEST_SEED = 2**63 - 1
PYTHON_WORDS = {
    r"--same-task \(in a program, same_task\)": "same_task=True",
    r"`reverie resume`": "`Trainer.resume`",
    r"^--(\w+):": r"\1:",
    r"(?<= )--(data|env|out)\b(?: (?=[A-Z]))?(?!`)": r"\1=",
}


class BadInput(ValueError):
    """Raised for an invalid argument, setting or input file.

    It is a `ValueError`, and its message says what was expected.
    """

    __module__ = "reverie"


def for_python(message: str) -> str:
    """Replaces command-line flags and commands in a message with their Python equivalents."""
    for pattern, words in PYTHON_WORDS.items():
        message = re.sub(pattern, words, message)
    return message


def whole(name: str, value: Any, least: int, most: int = LARGEST_SEED) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or not least <= value <= most:
        raise BadInput(f"{name}: got {value!r}; expected a whole number from {least} to {most}")
    return operator.index(value)


def numbers(name: str, value: Any) -> NumPyArray:
    """Converts a value to a C-contiguous array with a dtype that the core supports."""
    if isinstance(value, Mapping):
        raise BadInput(f"'{name}' is a dict; expected numbers, in a single array")
    try:
        array = to_numpy(value)
    except (ValueError, TypeError, RuntimeError) as error:
        raise BadInput(f"'{name}' is not an array of numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise BadInput(f"'{name}' is a {type(value).__name__} of {array.dtype}; expected numbers")
    widest = np.float64 if array.dtype.kind == "f" or array.dtype == np.uint64 else np.int64
    return np.asarray(array, array.dtype if array.dtype in CORE_TYPES else widest, order="C")


def one_or_more(items: StrPath | Iterable[StrPath] | None) -> list[str]:
    listed = [] if items is None else [items] if isinstance(items, str | os.PathLike) else items
    return [os.fspath(item) for item in listed]


def assignments(settings: Settings | None) -> list[str]:
    """Converts settings to key=value strings. The values are JSON, which is valid YAML."""

    def plain(value: Any) -> Any:
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist()
        if isinstance(value, Mapping):
            return dict(value)
        raise TypeError(f"a {type(value).__name__} cannot be stored in config.yaml")

    if not isinstance(settings, Mapping | None):
        raise BadInput(f"config: got a {type(settings).__name__}; expected a dict of settings")
    words = []
    for name, value in (settings or {}).items():
        try:
            value = encode(value) if str(name).partition(".")[0] == "env_config" else value
            words.append(
                f"{name}={json.dumps(value, default=plain, ensure_ascii=False, allow_nan=False)}"
            )
        except (TypeError, ValueError) as error:
            raise BadInput(f"{name}: {error}") from None
    return words


def settings_in(text: str) -> dict[str, Any]:
    settings: dict[str, Any] = json.loads(text)
    return settings | {"env_config": decode(settings["env_config"])}


def seed_or_fresh(seed: int | None) -> int:
    return secrets.randbits(63) if seed is None else whole("seed", seed, 0)
