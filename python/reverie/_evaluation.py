from __future__ import annotations

from typing import Any

import numpy as np

from ._values import NumPyArray

Interval = tuple[float, float]

INTERVALS = ("interval", "success_interval")


class Evaluation(np.ndarray[Any, np.dtype[np.float64]]):
    """The returns of some episodes, as an array that also knows the rest of them. What is computed
    from it is a plain array.

    Attributes:
        interval: The 95% confidence interval of the mean return. One episode has none.
        lengths: Of the episodes, in actions.
        success_rate: If the environment's info says `success` or `is_success`.
        success_interval: Its 95% confidence interval.
        info: The mean of each number in the environment's info, as `info/NAME`.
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
    """From what `reverie eval --json` prints."""
    attributes = {name: result[name] for name in ("success_rate", "info")}
    attributes |= {name: result[name] and tuple(result[name]) for name in INTERVALS}
    attributes["lengths"] = np.array(result["lengths"], np.int64)
    return with_attributes(np.array(result["returns"], np.float64), attributes)
