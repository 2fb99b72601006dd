from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ._loading import core
from ._values import Arrays, BadInput, Mode, NumPyArray, StrPath, nested, numbers, whole

INFO_MASK = "info/action_mask"
DISCRETE = 1  # A leaf's kind.


def children(value: Any) -> Iterator[tuple[str, Any]]:
    pairs = value.items() if isinstance(value, Mapping) else enumerate(value)
    return ((str(name), child) for name, child in pairs)


class Policy:
    """A trained agent's policy, for one environment. `copy.copy` makes one for another, which
    shares the weights.

    Args:
        file: A .safetensors file that `export` wrote.
        mode: Replaces the mode that the file was exported with.
    """

    __module__ = "reverie"

    def __init__(self, file: StrPath, mode: Mode | None = None) -> None:
        self._adopt(core.Policy(file, mode))

    @classmethod
    def _around(cls, inner: core.Policy) -> Policy:
        policy = cls.__new__(cls)
        policy._adopt(inner)
        return policy

    def _adopt(self, inner: core.Policy) -> None:
        self._inner = inner
        layouts = json.loads(inner.layouts())
        self._observed: dict[str, Any] = layouts["observation"]
        self._acted: dict[str, Any] = layouts["action"]

    def __copy__(self) -> Policy:
        return self._around(self._inner.copy())

    def __deepcopy__(self, memo: object) -> Policy:
        return self.__copy__()

    def reset(self, seed: int | None = None) -> None:
        """Starts an episode. Without a seed, the generator goes on."""
        self._inner.reset(None if seed is None else whole("seed", seed, 0))

    def act(self, observation: Any, info: Mapping[str, Any] | None = None) -> Any:
        """The action for `env.step`, from an observation as the environment gave it.

        `info` is needed only if the run read its action mask from there. A wrong key, shape, type
        or value raises `BadInput`, and changes nothing.
        """
        leaves: Arrays = {}
        is_lone = "observation" in self._observed and not isinstance(observation, Mapping)
        self._gather("observation" if is_lone else "", observation, leaves)
        if INFO_MASK in self._observed and isinstance(info, Mapping) and "action_mask" in info:
            self._gather(INFO_MASK, info["action_mask"], leaves)

        action: dict[str, Any] = {}
        for key, array in self._inner.act(leaves).items():
            leaf = self._acted[key]
            is_number = leaf["kind"] == DISCRETE and array.ndim == 0
            action[key] = (
                int(array) if is_number else array.astype(leaf["numpy_type"] or array.dtype)
            )
        return nested(action, "action")

    @property
    def state(self) -> NumPyArray:
        """All that it remembers of the episode, as the ONNX model's `state` has it."""
        return self._inner.state()

    @state.setter
    def state(self, state: NumPyArray) -> None:
        self._inner.set_state(numbers("state", state).astype(np.float32))

    def _gather(self, path: str, value: Any, leaves: Arrays) -> None:
        if (leaf := self._observed.get(path)) is not None:
            if leaf["reading"] == "mask":
                leaves[path] = self._mask(path, value, leaf["parts"])
            elif leaf["reading"] != "ignore":
                leaves[path] = numbers(path, value)
            return
        inside = [key for key in self._observed if key.startswith(f"{path}/") or not path]
        if not inside:
            expected = ", ".join(self._observed)
            raise BadInput(f"the observation has the key '{path}'; expected {expected}")
        if not isinstance(value, Mapping | tuple | list):
            raise BadInput(
                f"'{path or 'observation'}' is a {type(value).__name__}; expected a dict or a "
                f"tuple that holds {', '.join(inside)}"
            )
        for name, child in children(value):
            self._gather(f"{path}/{name}" if path else name, child, leaves)

    @classmethod
    def _mask(cls, path: str, value: Any, parts: list[str]) -> NumPyArray:
        """A mask may come in parts, which are joined in their space's order."""
        if not (isinstance(value, Mapping | tuple) and value):
            return numbers(path, value).ravel()
        given = dict(children(value))
        names = list(dict.fromkeys(part.partition("/")[0] for part in parts)) or list(given)
        if set(names) != set(given):
            raise BadInput(f"'{path}' has the parts {list(given)}; expected {names}")
        inner = {n: [p.partition("/")[2] for p in parts if p.startswith(f"{n}/")] for n in names}
        return np.concatenate([cls._mask(f"{path}/{n}", given[n], inner[n]) for n in names])
