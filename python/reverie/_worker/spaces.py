"""Turns Gymnasium's spaces into flat sets of named leaves, and values into bytes and back.
src/spaces/fields.cpp decides how an agent reads each leaf."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from .arrays import Array, to_numpy
from .names import INFO_MASK

Path = tuple[Any, ...]
Layout = dict[str, dict[str, Any]]

LARGEST_FLOAT32 = 3.4e38
SUPPORTED = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)


class InputError(Exception):
    """A mistake in the settings, or an environment that cannot be used as it is."""


class BadValue(Exception):
    """An environment returned something that its own spaces rule out."""


def leaves(
    space: spaces.Space[Any], path: Path = (), whole: Callable[[Path], bool] = lambda _: False
) -> Iterator[tuple[Path, spaces.Space[Any]]]:
    """Yields each leaf's path and space. A Dict or Tuple for which `whole` is true is one leaf."""
    if isinstance(space, (spaces.Dict, spaces.Tuple)) and not whole(path):
        children = space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space)
        for name, child in children:
            yield from leaves(child, (*path, name), whole)
    else:
        yield path, space


def key_of(path: Path, root: str) -> str:
    return "/".join(map(str, path)) or root


def classes_of(space: spaces.Space[Any]) -> tuple[Array, Array] | None:
    """Returns the number of values and the first value of each element of a discrete space."""
    if isinstance(space, spaces.Discrete):
        return np.array([space.n]), np.array([space.start])
    if isinstance(space, spaces.MultiDiscrete):
        return space.nvec.ravel().astype(np.int64), space.start.ravel().astype(np.int64)
    return None


def layout_of(space: spaces.Space[Any]) -> dict[str, Any]:
    """Describes a leaf in the form that data sets store: see src/spaces/gym_space.h."""

    def listed(bounds: Any) -> list[float | None]:
        flat = np.ravel(bounds).astype(float)
        flat = flat[:1] if (flat == flat[:1]).all() else flat
        return [bound if abs(bound) < 1e30 else None for bound in flat.tolist()]

    if classes := classes_of(space):
        kind, dtype, low, high = 1, "int64", classes[1], classes[1] + classes[0] - 1
    elif isinstance(space, spaces.Box):
        floats = "float32" if space.dtype == np.float32 else "float64"
        integers = "uint8" if space.dtype == np.uint8 else "int64"
        kind, dtype = 0, floats if np.issubdtype(space.dtype, np.floating) else integers
        low, high = space.low, space.high
    else:
        kind, dtype, low, high = 2, "int64", np.zeros(1), np.ones(1)
    shape = [int(side) for side in space.shape or ()]
    return {"kind": kind, "dtype": dtype, "shape": shape, "low": listed(low), "high": listed(high)}


def nesting_of(space: spaces.Space[Any], root: str, path: Path = ()) -> dict[str, Any]:
    """Describes what the flat keys omit: the nesting of Dicts and Tuples, and the NumPy dtypes."""
    node: dict[str, Any] = {"key": key_of(path, root)}
    if isinstance(space, spaces.Dict):
        names = [name if isinstance(name, (str, int)) else str(name) for name in space.spaces]
        parts = zip(names, space.spaces.values(), strict=True)
        return node | {"dict": [[n, nesting_of(part, root, (*path, n))] for n, part in parts]}
    if isinstance(space, spaces.Tuple):
        items = enumerate(space.spaces)
        return node | {"tuple": [[i, nesting_of(part, root, (*path, i))] for i, part in items]}
    return node | {"type": str(space.dtype)}


def unsupported(key: str, space: object, advice: str = "") -> InputError:
    return InputError(
        f"'{key}' is a {type(space).__name__} space; supported are Box, Discrete, MultiDiscrete "
        f"and MultiBinary, in any Dict or Tuple{advice}"
    )


class Actions:
    """Rebuilds an environment's actions from the bytes of their leaves, which are sorted by key."""

    def __init__(self, space: spaces.Space[Any], clip: bool) -> None:
        self.space, self.clip = space, clip
        self.layout: Layout = {}
        places: dict[str, range] = {}
        count = 0
        for path, leaf in leaves(space):
            key = key_of(path, "action")
            if not isinstance(leaf, SUPPORTED):
                raise unsupported(key, leaf)
            self.layout[key] = layout_of(leaf)
            bits = math.prod(leaf.shape) if isinstance(leaf, spaces.MultiBinary) else 0
            choices = int(classes[0].sum()) if (classes := classes_of(leaf)) else 2 * bits
            places[key + "/" * bool(leaf.shape)] = range(count, count := count + choices)
        if not self.layout:
            raise InputError("the action space is empty")
        # For each discrete choice in the agent's order, its index in the action space's order.
        self.mask_order = [place for key in sorted(places) for place in places[key]]
        self.types = {key: np.dtype(leaf["dtype"]) for key, leaf in sorted(self.layout.items())}
        self.readers = [
            Reader(key_of(path, "action"), path, leaf, "executed action")
            for path, leaf in leaves(space)
        ]

    def decode(self, data: bytes, rows: int) -> dict[str, Array]:
        arrays, offset = {}, 0
        for key, dtype in self.types.items():
            shape = (rows, *self.layout[key]["shape"])
            arrays[key] = np.frombuffer(data, dtype, math.prod(shape), offset).reshape(shape)
            offset += arrays[key].nbytes
        return arrays

    def one(self, arrays: dict[str, Array], row: int) -> Any:
        def leaf(key: str, space: spaces.Space[Any]) -> Any:
            value = self.fitted(arrays[key][row], space)
            return int(value) if isinstance(space, spaces.Discrete) else value

        return nested(self.space, leaf)

    def batch(self, arrays: dict[str, Array], convert: Callable[[Array], Any]) -> Any:
        return nested(self.space, lambda key, space: convert(self.fitted(arrays[key], space)))

    def fitted(self, value: Array, space: spaces.Space[Any]) -> Array:
        if isinstance(space, spaces.Box) and self.clip:
            # A bound that was rounded to float32 may lie just outside the space.
            value = value.clip(space.low, space.high)
        return np.array(value, space.dtype)


def nested(
    space: spaces.Space[Any], leaf: Callable[[str, spaces.Space[Any]], Any], path: Path = ()
) -> Any:
    """Builds an action with the space's Dict and Tuple structure, calling `leaf` for each leaf."""
    if isinstance(space, spaces.Dict):
        return {name: nested(part, leaf, (*path, name)) for name, part in space.spaces.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(nested(part, leaf, (*path, i)) for i, part in enumerate(space.spaces))
    return leaf(key_of(path, "action"), space)


class Reader:
    """Checks one leaf of a value, and converts it to the dtype in which it is sent."""

    def __init__(
        self, key: str, path: Path, space: spaces.Space[Any], whole: str = "observation"
    ) -> None:
        self.key, self.path, self.space, self.whole = key, path, space, whole
        self.name = f"'{key}'" if whole == "observation" else f"the {whole} '{key}'"
        self.shape = tuple(map(int, space.shape or ()))
        self.classes = classes_of(space)
        is_picture = space.dtype == np.uint8 and len(self.shape) > 1
        self.dtype = "int64" if self.classes else "uint8" if is_picture else "float32"

    def gather(self, source: Any, batch: tuple[int, ...]) -> Array:
        return to_numpy(source)

    def read(self, source: Any, chosen: Array | None = None) -> Array:
        """Reads the leaf from one value. With `chosen`, copies the chosen rows of a batch."""
        batch = () if chosen is None else chosen.shape
        try:
            source = functools.reduce(operator.getitem, self.path, source)
        except (LookupError, TypeError):
            raise BadValue(f"the {self.whole} has no '{self.key}'") from None
        try:
            value = self.gather(source, batch)
        except (ValueError, LookupError):
            raise BadValue(f"{self.name} does not have its space's structure") from None
        if value.dtype.kind not in "biuf":
            raise BadValue(f"{self.name} is a {type(source).__name__}, not numbers")
        if value.shape != batch + self.shape:
            copies = f" for each of {batch[0]} copies" if batch else ""
            advice = "; find_action_mask=false turns masks off" * (self.key == INFO_MASK)
            raise BadValue(
                f"{self.name} has shape {value.shape}, but its space has {self.shape}"
                + copies
                + advice
            )
        return self.checked(value if chosen is None else np.compress(chosen, value, axis=0))

    def checked(self, value: Array) -> Array:
        # The comparison is also false for NaN.
        if value.dtype.kind == "f" and not float(np.abs(value).max(initial=0)) <= LARGEST_FLOAT32:
            raise BadValue(f"{self.name} holds NaN or infinity")
        sent = value.astype(self.dtype, copy=False)
        if self.classes:
            indices = sent.reshape(-1, self.classes[1].size) - self.classes[1]
            if ((indices < 0) | (indices >= self.classes[0])).any() or (sent != value).any():
                raise BadValue(f"{self.name} is {value}, which is outside {self.space}")
        if self.dtype == "uint8" and sent is not value and (sent != value).any():
            raise BadValue(f"{self.name} holds {value.dtype} values that do not fit uint8")
        return sent


class MaskReader(Reader):
    """Reads an action mask. For a Dict, Tuple or MultiDiscrete action, joins the mask's parts."""

    def __init__(self, key: str, path: Path, space: spaces.Space[Any]) -> None:
        self.parts = dict(leaves(space))
        count = sum(math.prod(part.shape or ()) for part in self.parts.values())
        super().__init__(key, path, spaces.MultiBinary(count))

    def gather(self, source: Any, batch: tuple[int, ...]) -> Array:
        values = [functools.reduce(operator.getitem, steps, source) for steps in self.parts]
        pieces = [piece for v in values for piece in (v if isinstance(v, tuple) else [v])]
        return np.concatenate([to_numpy(piece).reshape(*batch, -1) for piece in pieces], axis=-1)


class Observations:
    """Checks an environment's observations, and returns their leaves sorted by key."""

    def __init__(self, space: spaces.Space[Any], choices: dict[str, Any], actions: Actions) -> None:
        def reading_of(path: Path) -> Any:
            key = key_of(path, "observation")
            chosen = [choices[name] for name in sorted(choices) if f"{key}/".startswith(f"{name}/")]
            return chosen[-1] if chosen else "mask" if path[-1:] == ("action_mask",) else None

        found: dict[str, tuple[Path, spaces.Space[Any], Any]] = {}
        for path, leaf in leaves(space, whole=lambda path: bool(reading_of(path) == "mask")):
            if (key := key_of(path, "observation")) in found:
                raise InputError(f"two parts of the observation are both called '{key}'")
            found[key] = (path, leaf, reading_of(path))
        if INFO_MASK in choices:
            bits = spaces.MultiBinary(len(actions.mask_order))
            found[INFO_MASK] = (("action_mask",), bits, choices[INFO_MASK])

        self.readers: list[Reader] = []
        self.names: dict[str, str] = {}  # Each leaf's space, for the start-up summary.
        self.layout: Layout = {}
        for key, (path, leaf, reading) in sorted(found.items()):
            details = f" {leaf.shape} {leaf.dtype}" if leaf.shape else ""
            self.names[key], self.layout[key] = type(leaf).__name__ + details, layout_of(leaf)
            if reading == "ignore" or 0 in (leaf.shape or ()):
                continue
            if reading != "mask" and not isinstance(leaf, SUPPORTED):
                raise unsupported(key, leaf, f"; obs_keys.{key}=ignore leaves it out")
            self.readers.append((MaskReader if reading == "mask" else Reader)(key, path, leaf))
            if reading == "mask":
                self.layout[key] = layout_of(self.readers[-1].space) | {"order": actions.mask_order}

    def read(self, observation: Any, info: Any, chosen: Array | None = None) -> list[Array]:
        return [r.read(info if r.key == INFO_MASK else observation, chosen) for r in self.readers]
