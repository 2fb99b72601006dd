"""Converts between Gymnasium's nested values and the C++ core's flat dicts of arrays."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._values import Arrays, BadInput, NumPyArray, numbers

# A node as `nesting_of` in _worker/spaces.py makes it. It has a "key", and one of "dict", "tuple"
# or (for a leaf) "type".
Node = dict[str, Any]
DISCRETE = 1  # The "kind" of a discrete leaf.


def guess_nesting(paths: list[str], key: str, prefix: str = "") -> Node:
    """Infers the nesting from a data set's keys. Parts named 0, 1, ... form a Tuple."""
    if paths == [key]:
        return {"key": key}
    names = list(dict.fromkeys(path.removeprefix(prefix).partition("/")[0] for path in paths))
    is_tuple = set(names) == {str(i) for i in range(len(names))}
    parts = []
    for name in sorted(map(int, names)) if is_tuple else names:
        inner = f"{prefix}{name}"
        inside = [path for path in paths if f"{path}/".startswith(f"{inner}/")]
        parts.append([name, guess_nesting(inside, inner, f"{inner}/")])
    return {"key": key, "tuple" if is_tuple else "dict": parts}


def parts_of(node: Node) -> list[tuple[Any, Node]] | None:
    """Returns the (name, node) pairs of a Dict or a Tuple, or None for a leaf."""
    return node.get("dict", node.get("tuple"))


class Nesting:
    """The structure of one space. `root` is "observation" or "action"."""

    def __init__(self, layouts_json: str, root: str) -> None:
        layouts = json.loads(layouts_json)
        self.leaves: dict[str, Any] = layouts[root]
        known = json.loads(layouts["nesting"] or "{}")
        self.top: Node = known.get(root) or guess_nesting(list(self.leaves), root)

    def __str__(self) -> str:
        """Lists the key, type and shape of each part that is used."""
        return ", ".join(
            f"{key} {leaf['dtype']}{leaf['shape']}"
            for key, leaf in self.leaves.items()
            if leaf["reading"] != "ignore"
        )

    def build(self, arrays: Arrays, node: Node | None = None) -> Any:
        """Nests flat arrays. A missing part is left out of a Dict, and is None in a Tuple."""
        node = node or self.top
        parts = parts_of(node)
        if parts is None or self.is_mask(node):
            if (array := arrays.get(node["key"])) is None:
                return None
            is_number = array.ndim == 0 and self.leaves[node["key"]]["kind"] == DISCRETE
            return (
                int(array) if is_number else array.astype(node.get("type", array.dtype), copy=False)
            )
        values = {name: self.build(arrays, part) for name, part in parts}
        if "tuple" in node:
            return tuple(values.values())
        return {name: value for name, value in values.items() if value is not None}

    def flatten(self, value: Any, node: Node | None = None, is_batch: bool = False) -> Arrays:
        """Flattens a nested value. Missing parts are left out, and the core reports them."""
        node = node or self.top
        key = node["key"]
        if self.is_mask(node):
            return {key: self.join_mask(value, node, is_batch)}
        if parts_of(node) is None:
            return {} if self.leaves[key]["reading"] == "ignore" else {key: numbers(key, value)}
        arrays: Arrays = {}
        for part, inner in self.pair(value, node):
            arrays |= self.flatten(inner, part, is_batch)
        return arrays

    def is_mask(self, node: Node) -> bool:
        is_leaf = node["key"] in self.leaves and (node is not self.top or len(self.leaves) == 1)
        return is_leaf and self.leaves[node["key"]]["reading"] == "mask"

    def join_mask(self, value: Any, node: Node, is_batch: bool) -> NumPyArray:
        """Concatenates the parts of an action mask, in the order of their space."""
        if parts_of(node) is not None and not isinstance(value, np.ndarray):
            pieces = [
                self.join_mask(inner, part, is_batch) for part, inner in self.pair(value, node)
            ]
        else:
            pieces = list(value) if isinstance(value, tuple) else [value]
        arrays = [np.atleast_1d(numbers(node["key"], piece)) for piece in pieces]
        flat = [array.reshape(len(array), -1) if is_batch else array.ravel() for array in arrays]
        return np.concatenate(flat, axis=-1, dtype=np.float64) if flat else np.zeros(0)

    def pair(self, value: Any, node: Node) -> list[tuple[Node, Any]]:
        """Returns (node, value) for each part of a Dict or a Tuple that `value` contains."""
        parts = dict(parts_of(node) or [])
        if not isinstance(value, Mapping | tuple | list):
            kind = "dict" if "dict" in node else "tuple"
            raise BadInput(
                f"'{node['key']}' is a {type(value).__name__}; expected a {kind} of {list(parts)}"
            )
        given = value if isinstance(value, Mapping) else dict(enumerate(value))
        for name in given:
            if name not in parts:
                raise BadInput(f"'{node['key']}' has the key {name!r}; expected {list(parts)}")
        return [(part, given[name]) for name, part in parts.items() if name in given]
