from __future__ import annotations

from typing import Any

import numpy as np

from ._values import NumPyArray

Interval = tuple[float, float]

INTERVALS = ("interval", "success_interval")


class Evaluation(np.ndarray[Any, np.dtype[np.float64]]):
    """The result of `Agent.evaluate`: a NumPy array with each episode's return.

    Further statistics are attributes. Slices and arithmetic give plain arrays, without these
    attributes.

    Attributes:
        interval: The 95% confidence interval of the mean return, as `(low, high)`. It is None for a
            single episode.
        lengths: An array with the number of actions in each episode.
        success_rate: The fraction of episodes that ended with a true `success` or `is_success` in
            the environment's `info`. It is None if the environment reports neither.
        success_interval: The 95% confidence interval of `success_rate`, or None.
        info: The mean of each number in the environment's `info`, under the key `info/NAME`.
    """

    __module__ = "reverie"

    interval: Interval | None
    lengths: NumPyArray
    success_rate: float | None
    success_interval: Interval | None
    info: dict[str, float]

    def __array_wrap__(
        self, array: NumPyArray, context: object = None, return_scalar: bool = False, /
    ) -> Any:
        return np.asarray(array)[()]

    def __getitem__(self, index: Any) -> Any:
        return np.asarray(self)[index]

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return with_attributes, (np.asarray(self), vars(self))

    def __deepcopy__(self, memo: object) -> Evaluation:
        return with_attributes(np.array(self), vars(self))


def with_attributes(returns: NumPyArray, attributes: dict[str, Any]) -> Evaluation:
    evaluation = returns.view(Evaluation)
    vars(evaluation).update(attributes)
    return evaluation


def evaluation_from(result: dict[str, Any]) -> Evaluation:
    """Builds an Evaluation from the object that `reverie eval --json` prints."""
    attributes = {name: result[name] for name in ("success_rate", "info")}
    attributes |= {name: result[name] and tuple(result[name]) for name in INTERVALS}
    attributes["lengths"] = np.array(result["lengths"], np.int64)
    return with_attributes(np.array(result["returns"], np.float64), attributes)
