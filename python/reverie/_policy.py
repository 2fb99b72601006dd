from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _deploy
from ._nesting import Nesting
from ._values import Arrays, Mode, NumPyArray, StrPath, numbers, whole
from ._worker.names import EXECUTED, INFO_MASK


class Policy:
    """A trained agent's policy, for one environment. `copy.copy` makes one for another, which
    shares the weights, and a pickle holds them. A copy has the same state but its own generator,
    which `reset` can seed. It needs NumPy, and neither PyTorch nor Gymnasium.

    Args:
        file: A .safetensors file that `export` wrote.
        mode: Replaces the mode that the file was exported with.
    """

    __module__ = "reverie"

    def __init__(self, file: StrPath, mode: Mode | None = None) -> None:
        self._adopt(_deploy.Policy(file, mode))

    @classmethod
    def _around(cls, inner: _deploy.Policy) -> Policy:
        policy = cls.__new__(cls)
        policy._adopt(inner)
        return policy

    @classmethod
    def _decode(cls, encoded: bytes) -> Policy:
        return cls._around(_deploy.Policy.decode(encoded))

    def _adopt(self, inner: _deploy.Policy) -> None:
        self._inner = inner
        self._observed = Nesting(inner.layouts(), "observation")
        self._acted = Nesting(inner.layouts(), "action")

    def __copy__(self) -> Policy:
        return self._around(self._inner.copy())

    def __deepcopy__(self, memo: object) -> Policy:
        return self.__copy__()

    def __getstate__(self) -> tuple[bytes, NumPyArray]:
        return self._inner.encode(), self.state

    def __setstate__(self, pickled: tuple[bytes, NumPyArray]) -> None:
        self._adopt(_deploy.Policy.decode(pickled[0]))
        self.state = pickled[1]

    def reset(self, seed: int | None = None) -> None:
        """Starts an episode. Without a seed, the generator goes on."""
        self._inner.reset(None if seed is None else whole("seed", seed, 0))

    def act(self, observation: Any, info: Mapping[str, Any] | None = None) -> Any:
        """The action for `env.step`, from an observation as the environment gave it.

        `info` is needed if the run read its action mask from there, or from `action_masks()`: then
        give `{"action_mask": env.action_masks()}`. An `executed_action` in it is remembered in
        place of the last action. A wrong key, shape, type or value raises `BadInput`, and changes
        nothing.
        """
        info = info if isinstance(info, Mapping) else {}
        executed = next((info[name] for name in EXECUTED if info.get(name) is not None), None)
        replacement = {} if executed is None else self._acted.flatten(executed)
        return self._acted.build(self._inner.act(self._arrays(observation, info), replacement))

    def act_on_batch(
        self,
        observations: Any,
        states: NumPyArray | None = None,
        is_first: Any = None,
        info: Mapping[str, Any] | None = None,
    ) -> tuple[Any, NumPyArray]:
        """The actions for a vector environment's observations, and the states for the next call.
        The policy's own `state` is neither read nor changed.

        Args:
            states: What the last call returned. Without them, every copy starts an episode.
            is_first: For each copy, whether its observation starts an episode.
            info: For the action masks, as in `act`.
        """
        actions, states = self._inner.act_on_batch(
            self._arrays(observations, info or {}, is_batch=True),
            None if states is None else numbers("states", states).astype(np.float32),
            None if is_first is None else numbers("is_first", is_first).astype(bool),
        )
        return self._acted.build(actions), states

    def _arrays(self, observation: Any, info: Mapping[str, Any], is_batch: bool = False) -> Arrays:
        arrays = self._observed.flatten(observation, is_batch=is_batch)
        if INFO_MASK in self._observed.leaves and "action_mask" in info:
            arrays |= self._observed.flatten(info["action_mask"], {"key": INFO_MASK}, is_batch)
        return arrays

    @property
    def probabilities(self) -> NumPyArray | Arrays:
        """What the last `act` gave each choice of a discrete action. An action of several parts has
        a dict, with an array for each discrete one."""
        probabilities = self._inner.probabilities()
        return probabilities["action"] if list(probabilities) == ["action"] else probabilities

    @property
    def state(self) -> NumPyArray:
        """All that it remembers of the episode, as the ONNX model's `state` has it."""
        return self._inner.state()

    @state.setter
    def state(self, state: NumPyArray) -> None:
        self._inner.set_state(numbers("state", state).astype(np.float32))
