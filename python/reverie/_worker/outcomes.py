"""Checks what an environment's `reset` and `step` return, apart from the observation."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterator, Mapping
from typing import Any

from .spaces import LARGEST_FLOAT32, BadValue

Step = tuple[Any, float, bool, bool, dict[str, Any]]

DEEPEST_INFO = 8


def number_in(value: Any) -> float:
    """Returns the one number in a scalar, array, tensor or list, or else NaN."""
    if isinstance(value, list | tuple) and len(value) == 1:
        value = value[0]
    shape = getattr(value, "shape", None)
    if isinstance(shape, tuple) and hasattr(value, "item") and math.prod(shape) == 1:
        value = value.item()
    return float(value) if isinstance(value, numbers.Real) else math.nan


def flag_in(name: str, value: Any) -> bool:
    if (number := number_in(value)) not in (0, 1):
        raise BadValue(f"{name} is {value!r:.60}, not True or False")
    return number == 1


def info_in(info: Any) -> dict[str, Any]:
    if not isinstance(info, Mapping | None):
        raise BadValue(f"the info is a {type(info).__name__}, not a dict")
    return dict(info or {})


def checked_reset(result: Any) -> tuple[Any, dict[str, Any]]:
    if not (isinstance(result, tuple) and len(result) == 2):
        raise BadValue("reset() must return (observation, info)")
    return result[0], info_in(result[1])


def parts_of_step(result: Any) -> tuple[Any, ...]:
    if not (isinstance(result, tuple) and len(result) == 5):
        raise BadValue("step() must return (observation, reward, terminated, truncated, info)")
    return result


def checked_step(result: Any) -> Step:
    observation, reward, terminated, truncated, info = parts_of_step(result)
    if not abs(number := number_in(reward)) <= LARGEST_FLOAT32:
        advice = "; a batched simulator needs num_envs and the two single_… spaces"
        is_batch = math.prod(getattr(reward, "shape", ())) > 1
        raise BadValue(f"the reward is {reward!r:.60}" + advice * is_batch)
    flags = flag_in("terminated", terminated), flag_in("truncated", truncated)
    return observation, number, *flags, info_in(info)


def numbers_in(info: Mapping[Any, Any], depth: int = 0) -> Iterator[tuple[str, float]]:
    """Yields the path and value of each finite number in an info."""
    for name, value in info.items():
        if isinstance(value, Mapping) and depth < DEEPEST_INFO:
            yield from ((f"{name}/{path}", n) for path, n in numbers_in(value, depth + 1))
        elif not isinstance(value, list | tuple) and math.isfinite(number := number_in(value)):
            yield str(name), number
