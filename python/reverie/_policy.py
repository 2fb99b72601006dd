from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _deploy
from ._nesting import Nesting
from ._values import Arrays, Mode, NumPyArray, StrPath, numbers, whole
from ._worker.names import EXECUTED, INFO_MASK


class Policy:
    """A trained policy, which turns observations into actions for one environment.

    Load one from an exported file, or get one from `Agent.policy`. Call `reset` at the start of
    each episode, and `act` at each step. It needs only NumPy, and neither PyTorch nor Gymnasium.
    Print it to see the keys, types and shapes of its observation and its action.

    For a second environment, use `copy.copy(policy)`. The copy shares the weights and starts from
    the same `state`, but has its own random generator, which `reset` can seed. A policy can also be
    pickled, with its weights and its `state`.

    Args:
        file: A `.safetensors` file written by `Agent.export` or `reverie export`.
        mode: How to act: `"evaluate"`, `"deterministic"` or `"explore"`, as described under
            `Agent.policy`. The default is the mode that the file was exported with.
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

    def __repr__(self) -> str:
        return f"<reverie.Policy: {self._observed} -> {self._acted}>"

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
        """Starts a new episode, by clearing the policy's memory of the last one.

        Args:
            seed: Reseeds the policy's random generator. Without a seed, the generator continues.
        """
        self._inner.reset(None if seed is None else whole("seed", seed, 0))

    def act(self, observation: Any, info: Mapping[str, Any] | None = None) -> Any:
        """Chooses the action for an observation, and updates the policy's `state`.

        Args:
            observation: The observation, exactly as the environment returned it.
            info: The `info` that came with the observation. It is needed if the run read its action
                mask from `info["action_mask"]`. If the mask came from a method, pass
                `{"action_mask": env.action_masks()}`. If `info` has an `executed_action`, the
                policy remembers that action instead of the last one that it chose.

        Returns:
            The action, ready for `env.step`.

        Raises:
            BadInput: If the observation has a wrong key, shape, type or value. The `state` is then
                unchanged.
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
        """Chooses actions for all the copies of a vector environment at once.

        The caller keeps the copies' states between calls. The policy's own `state` is neither read
        nor changed.

        Args:
            observations: The observations, with one entry for each copy along the first axis.
            states: The states that the previous call returned. With None, every copy starts a new
                episode.
            is_first: A bool for each copy, which is true if its observation starts a new episode.
            info: The vector environment's `info`. It is needed only for action masks, as in `act`.

        Returns:
            A pair of the actions and the states to pass to the next call.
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
        """The probability of each choice of a discrete action, as computed by the last `act`.

        If the action has several parts, this is a dict with an array for each discrete part.
        Reading it raises `BadInput` before the first `act`, or if all actions are continuous.
        """
        probabilities = self._inner.probabilities()
        return probabilities["action"] if list(probabilities) == ["action"] else probabilities

    @property
    def state(self) -> NumPyArray:
        """The policy's memory of the current episode, as a float32 vector.

        Assign an earlier value to restore it. The layout is that of the ONNX model's `state` input.
        """
        return self._inner.state()

    @state.setter
    def state(self, state: NumPyArray) -> None:
        self._inner.set_state(numbers("state", state).astype(np.float32))
