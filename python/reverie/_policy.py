from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ._loading import core
from ._nesting import Nesting
from ._values import Mode, NumPyArray, StrPath, numbers, whole

INFO_MASK = "info/action_mask"


class Policy:
    """A trained agent's policy, for one environment. `copy.copy` makes one for another, which
    shares the weights. Each has its own generator, which `reset` can seed.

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
        self._observed = Nesting(inner.layouts(), "observation")
        self._acted = Nesting(inner.layouts(), "action")

    def __copy__(self) -> Policy:
        return self._around(self._inner.copy())

    def __deepcopy__(self, memo: object) -> Policy:
        return self.__copy__()

    def reset(self, seed: int | None = None) -> None:
        """Starts an episode. Without a seed, the generator goes on."""
        self._inner.reset(None if seed is None else whole("seed", seed, 0))

    def act(self, observation: Any, info: Mapping[str, Any] | None = None) -> Any:
        """The action for `env.step`, from an observation as the environment gave it.

        `info` is needed only if the run read its action mask from there, or from
        `action_masks()`: then give `{"action_mask": env.action_masks()}`. A wrong key, shape, type
        or value raises `BadInput`, and changes nothing.
        """
        arrays = self._observed.flatten(observation)
        if (
            INFO_MASK in self._observed.leaves
            and isinstance(info, Mapping)
            and "action_mask" in info
        ):
            arrays |= self._observed.flatten(info["action_mask"], {"key": INFO_MASK})
        return self._acted.build(self._inner.act(arrays))

    @property
    def state(self) -> NumPyArray:
        """All that it remembers of the episode, as the ONNX model's `state` has it."""
        return self._inner.state()

    @state.setter
    def state(self, state: NumPyArray) -> None:
        self._inner.set_state(numbers("state", state).astype(np.float32))
