"""Converts between NumPy arrays and other libraries' arrays, without importing those libraries."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

DLPACK_CPU = 1


def is_tensor(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def to_numpy(value: Any) -> Array:
    """Returns `value` as a NumPy array, which may share its memory."""
    if isinstance(value, np.ndarray):
        return value
    if is_tensor(value):
        value = value.detach().cpu()
        return np.asarray(value.float() if value.dtype is sys.modules["torch"].bfloat16 else value)
    if hasattr(value, "__dlpack__") and value.__dlpack_device__()[0] != DLPACK_CPU:
        return np.from_dlpack(value, device="cpu")
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        return np.from_dlpack(value)
    return np.asarray(value)


def converter_to(example: Any) -> Callable[[Array], Any]:
    """Returns a function that converts NumPy arrays to the library and device of `example`."""
    if is_tensor(example):
        return lambda array: sys.modules["torch"].as_tensor(array, device=example.device)
    if hasattr(example, "__array_namespace__") and not isinstance(example, np.ndarray):
        return lambda array: example.__array_namespace__().asarray(array, device=example.device)
    return lambda array: array
