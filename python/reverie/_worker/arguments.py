"""Encodes `env_config` as JSON without losing Python's types. src/base/yaml.h lists the tags."""

from __future__ import annotations

import base64
import io
import json
import math
import os
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

MARKED_KEY = re.compile(r"!(-?\d[\d.e+-]*|true|false|null)")


def encode(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.ndim > 0 and value.dtype.kind in "biufc":
        np.save(file := io.BytesIO(), value, allow_pickle=False)
        return {"!array": base64.b64encode(file.getvalue()).decode()}
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return {"!float": str(value)}
    if isinstance(value, Mapping):
        return {encode_key(key): encode(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [encode(item) for item in value]
        return {"!tuple": items} if isinstance(value, tuple) else items
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def encode_key(key: Any) -> str:
    if isinstance(key, str):
        return key
    if not MARKED_KEY.fullmatch(marked := "!" + json.dumps(encode(key))):
        raise TypeError(f"the key {key!r} cannot be stored in config.yaml")
    return marked


def decode(value: Any) -> Any:
    if isinstance(value, list):
        return [decode(item) for item in value]
    if not isinstance(value, dict):
        return value
    match list(value.items()):
        case [("!array", text)]:
            return np.load(io.BytesIO(base64.b64decode(text)), allow_pickle=False)
        case [("!float", text)]:
            return float(text)
        case [("!tuple", items)]:
            return tuple(decode(items))
    return {
        json.loads(key[1:]) if MARKED_KEY.fullmatch(key) else key: decode(item)
        for key, item in value.items()
    }


class EnvContext(dict[str, Any]):
    """One environment copy's `env_config`, with the attributes that RLlib gives it. Each copy
    counts as a separate worker, so that nothing depends on how copies share processes."""

    vector_index = 0
    remote = False
    recreated_worker = False

    def __init__(self, arguments: Any = (), copy: int = 0, copies: int = 1) -> None:
        super().__init__(arguments)
        self.worker_index, self.num_workers = copy + 1, copies
