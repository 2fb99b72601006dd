"""Turns Gymnasium's spaces into flat sets of named fields, and values into bytes and back."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

Array = NDArray[Any]
Path = tuple[Any, ...]
Fields = dict[str, dict[str, Any]]

LARGEST_FLOAT32 = 3.4e38
INFO_MASK = "info/action_mask"
READINGS = ("vector", "image", "image_channels_first", "mask", "ignore")


class InputError(Exception):
    """A mistake in the settings, or an environment that cannot be used as it is."""


class BadValue(Exception):
    """An environment returned something that its own spaces rule out."""


def leaves(
    space: spaces.Space[Any], path: Path = (), whole: Callable[[Path], bool] = lambda _: False
) -> Iterator[tuple[Path, spaces.Space[Any]]]:
    """`whole` picks Dicts and Tuples that count as one leaf."""
    if isinstance(space, (spaces.Dict, spaces.Tuple)) and not whole(path):
        children = space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space)
        for name, child in children:
            yield from leaves(child, (*path, name), whole)
    else:
        yield path, space


def is_limit(bounds: Array) -> Array:
    """Some spaces write "unbounded" as their type's largest number."""
    return np.abs(bounds.astype(float)) < 1e30


def is_unbounded(space: spaces.Space[Any]) -> bool:
    return isinstance(space, spaces.Box) and not (is_limit(space.low) & is_limit(space.high)).all()


def key_of(path: Path, root: str) -> str:
    return "/".join(map(str, path)) or root


def classes_of(space: spaces.Space[Any]) -> tuple[Array, Array] | None:
    """The count and the first value of each element of a discrete space."""
    if isinstance(space, spaces.Discrete):
        return np.array([space.n]), np.array([space.start])
    if isinstance(space, spaces.MultiDiscrete):
        return space.nvec.ravel().astype(np.int64), space.start.ravel().astype(np.int64)
    return None


def discrete_fields(key: str, space: spaces.Space[Any], counts: Array) -> Fields:
    """One field for each element. Their names sort in the elements' order."""
    digits = len(str(len(counts) - 1))
    names = [f"{key}/{i:0{digits}}" for i in range(len(counts))] if space.shape else [key]
    return {
        name: {"dtype": "int64", "shape": [], "classes": int(count)}
        for name, count in zip(names, counts, strict=True)
    }


def layout_of(space: spaces.Space[Any]) -> dict[str, Any]:
    """A leaf as data sets hold it: see src/spaces/gym_space.h."""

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
    """What keys cannot say: whether a path leads through Dicts or Tuples, and NumPy's own type."""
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
    """Rebuilds an environment's actions from the fields' bytes, which come in their keys' order."""

    def __init__(self, space: spaces.Space[Any], bounds: list[float] | None, clip: bool) -> None:
        self.space, self.clip = space, clip
        self.fields: Fields = {}
        self.layout: Fields = {}
        self.names: dict[Path, list[str]] = {}
        for path, leaf in leaves(space):
            fields = self.describe(key_of(path, "action"), leaf, bounds)
            self.fields |= fields
            self.layout[key_of(path, "action")] = layout_of(leaf)
            self.names[path] = list(fields)
        if not self.fields:
            raise InputError("the action space is empty")
        if bounds and not any(is_unbounded(leaf) for _, leaf in leaves(space)):
            raise InputError("action_bounds is for unbounded actions, and there are none")
        self.record = np.dtype(
            [(key, f["dtype"], tuple(f["shape"])) for key, f in sorted(self.fields.items())]
        )

    @staticmethod
    def describe(key: str, leaf: spaces.Space[Any], bounds: list[float] | None) -> Fields:
        if classes := classes_of(leaf):
            return discrete_fields(key, leaf, classes[0])
        if isinstance(leaf, spaces.MultiBinary):
            return discrete_fields(key, leaf, np.full(math.prod(leaf.shape), 2))
        if not isinstance(leaf, spaces.Box):
            raise unsupported(key, leaf)
        low, high = leaf.low.astype(float), leaf.high.astype(float)
        if is_unbounded(leaf):
            if bounds is None:
                raise InputError(f"the action '{key}' is unbounded; set action_bounds=[low,high]")
            low = np.where(is_limit(low), low, bounds[0])
            high = np.where(is_limit(high), high, bounds[1])
            if (low >= high).any():
                raise InputError(f"action_bounds leaves no room for the action '{key}'")
        limits = {"low": low.ravel().tolist(), "high": high.ravel().tolist()}
        return {key: {"dtype": "float32", "shape": [low.size], **limits}}

    def mask_order(self) -> Array:
        """Where each discrete choice, in the keys' order, stands in the space's own order."""
        places, count = {}, 0
        for key, field in self.fields.items():
            places[key] = range(count, count := count + field.get("classes", 0))
        return np.array([place for key in sorted(places) for place in places[key]], np.int64)

    def decode(self, data: bytes, offset: int) -> Any:
        return self.build(self.space, (), np.frombuffer(data, self.record, 1, offset)[0])

    def build(self, space: spaces.Space[Any], path: Path, record: Any) -> Any:
        if isinstance(space, spaces.Discrete):
            return int(record[self.names[path][0]] + space.start)
        if isinstance(space, spaces.Dict):
            return {k: self.build(s, (*path, k), record) for k, s in space.spaces.items()}
        if isinstance(space, spaces.Tuple):
            return tuple(self.build(s, (*path, i), record) for i, s in enumerate(space.spaces))
        value = np.array([record[name] for name in self.names[path]]).reshape(space.shape or ())
        if isinstance(space, spaces.MultiDiscrete):
            value = value + space.start
        elif isinstance(space, spaces.Box):
            value = value if np.issubdtype(space.dtype, np.floating) else value.round()
            # A bound that was rounded to float32 may lie just outside the space.
            value = value.clip(space.low, space.high) if self.clip else value
        return np.asarray(value).astype(space.dtype)


@dataclass
class Reader:
    """One leaf of an observation, and the fields that it fills."""

    key: str
    path: Path
    shape: tuple[int, ...]
    fields: Fields
    convert: Callable[[Array], Array]
    gather: Callable[[Any], Array] = np.asarray

    def read(self, source: Any) -> Array:
        try:
            for step in self.path:
                source = source[step]
        except (LookupError, TypeError):
            raise BadValue(f"the observation has no '{self.key}'") from None
        try:
            value = self.gather(source)
        except (ValueError, LookupError):
            raise BadValue(f"'{self.key}' does not have its space's structure") from None
        if value.dtype.kind not in "biuf":
            raise BadValue(f"'{self.key}' is a {type(source).__name__}, not numbers")
        if value.shape != self.shape:
            raise BadValue(f"'{self.key}' has shape {value.shape}, but its space has {self.shape}")
        # False for NaN too.
        if value.dtype.kind == "f" and not float(np.abs(value).max()) <= LARGEST_FLOAT32:
            raise BadValue(f"'{self.key}' holds NaN or infinity")
        return self.convert(value)


def discrete_reader(key: str, path: Path, space: spaces.Space[Any], classes: Any) -> Reader:
    counts, starts = classes

    def convert(value: Array) -> Array:
        indices: Array = value.ravel().astype(np.int64) - starts
        if ((indices < 0) | (indices >= counts) | (value.ravel() != indices + starts)).any():
            raise BadValue(f"'{key}' is {value}, which is outside {space}")
        return indices

    return Reader(key, path, space.shape or (), discrete_fields(key, space, counts), convert)


def vector_reader(key: str, path: Path, shape: tuple[int, ...]) -> Reader:
    field = {"dtype": "float32", "shape": [math.prod(shape)]}
    return Reader(key, path, shape, {key: field}, lambda value: value.astype(np.float32))


def mask_reader(key: str, path: Path, space: spaces.Space[Any], order: Array) -> Reader:
    """The mask of a Dict, Tuple or MultiDiscrete action may come in parts, which are joined."""
    parts = list(leaves(space))
    if (count := sum(math.prod(part.shape or ()) for _, part in parts)) != len(order):
        raise InputError(
            f"the mask '{key}' has {count} entries, but the actions have {len(order)} "
            f"discrete choices; obs_keys.{key}=vector reads it as numbers"
        )

    def gather(source: Any) -> Array:
        values = [functools.reduce(operator.getitem, steps, source) for steps, _ in parts]
        return np.hstack([np.hstack(v) if isinstance(v, tuple) else np.ravel(v) for v in values])

    field = {"dtype": "bool", "shape": [count]}
    return Reader(key, path, (count,), {key: field}, lambda value: value[order] != 0, gather)


def image_reader(key: str, path: Path, space: spaces.Space[Any], channels_first: bool) -> Reader:
    shape = space.shape or ()
    if len(shape) not in (2, 3, 4):
        raise InputError(f"'{key}' has shape {shape}, so it cannot be read as an image")

    def arrange(value: Array) -> Array:
        """[height, width, channels]; a leading stack of frames joins the channels."""
        if value.ndim == 2:
            return value[..., None]
        value = np.moveaxis(value, -3, -1) if channels_first else value
        return np.concatenate(value, -1) if value.ndim == 4 else value

    dtype = "uint8" if space.dtype == np.uint8 else "float32"

    def convert(value: Array) -> Array:
        if dtype == "uint8" and value.dtype != dtype and (value != value.astype(dtype)).any():
            raise BadValue(f"'{key}' holds {value.dtype} values that do not fit its uint8 space")
        return arrange(value).astype(dtype, copy=False)

    field = {"dtype": dtype, "shape": list(arrange(np.empty(shape, bool)).shape)}
    box = space if isinstance(space, spaces.Box) else spaces.Box(0, 1)
    low, high = float(box.low.min()), float(box.high.max())
    # One range would flatten a channel that has a smaller one, such as depth beside colour.
    is_shared = (box.low == low).all() and (box.high == high).all()
    if is_shared and 0 < high - low < 1e6 and (dtype, low, high) != ("uint8", 0, 255):
        field |= {"low": [low], "high": [high]}
    return Reader(key, path, shape, {key: field}, convert)


def usual_reading(space: spaces.Space[Any]) -> str:
    shape = space.shape or ()
    if len(shape) == 2 and min(shape) >= 16:
        return "image"
    if len(shape) in (3, 4):
        first = shape[-3] < shape[-1]
        if min(shape[-2:] if first else shape[-3:-1]) >= 5:
            return "image_channels_first" if first else "image"
    return "vector"


class Observations:
    """Checks an environment's observations, and writes their fields in their keys' order."""

    def __init__(self, space: spaces.Space[Any], choices: dict[str, Any], actions: Actions) -> None:
        def is_mask(path: Path) -> bool:
            usual = "mask" if path[-1:] == ("action_mask",) else None
            return bool(choices.get(key_of(path, "observation"), usual) == "mask")

        found: dict[str, tuple[Path, spaces.Space[Any]]] = {}
        for path, leaf in leaves(space, whole=is_mask):
            if (key := key_of(path, "observation")) in found:
                raise InputError(f"two parts of the observation are both called '{key}'")
            found[key] = (path, leaf)
        if INFO_MASK in choices:
            found[INFO_MASK] = (("action_mask",), spaces.MultiBinary(len(actions.mask_order())))
        chosen = self.expand(choices, list(found))

        self.readers: list[Reader] = []
        self.readings: dict[str, str] = {}  # For a person.
        self.layout: Fields = {}
        for key, (path, leaf) in found.items():
            reading = chosen.get(key, "mask" if is_mask(path) else None)
            if reading == "ignore" or 0 in (leaf.shape or ()):
                self.readings[key] = "left out"
                self.layout[key] = layout_of(leaf) | {"reading": "ignore"}
                continue
            if classes := classes_of(leaf) if reading is None else None:
                self.readers.append(discrete_reader(key, path, leaf, classes))
                reading = "one-hot"
            else:
                reading = reading or usual_reading(leaf)
                self.readers.append(self.reader(key, path, leaf, reading, actions))
            details = f" {leaf.shape} {leaf.dtype}" if leaf.shape else ""
            self.readings[key] = f"{type(leaf).__name__}{details} as {reading}"
            self.layout[key] = layout_of(leaf) | {"reading": reading}
            if reading == "mask":
                order = actions.mask_order().tolist()
                self.layout[key] |= layout_of(spaces.MultiBinary(len(order))) | {"order": order}

        self.fields = {k: f for reader in self.readers for k, f in reader.fields.items()}
        if not self.fields:
            raise InputError("no part of the observation is left to read")
        if sum(field["dtype"] == "bool" for field in self.fields.values()) > 1:
            raise InputError("the observation has several masks; choose one with obs_keys")
        self.readers.sort(key=lambda reader: next(iter(reader.fields)))

    @staticmethod
    def expand(choices: dict[str, Any], keys: list[str]) -> dict[str, str]:
        """A choice for a Dict or a Tuple holds for all that is in it."""
        chosen: dict[str, str] = {}
        for name, reading in sorted(choices.items()):
            matches = [key for key in keys if f"{key}/".startswith(f"{name}/")]
            if not matches:
                raise InputError(f"obs_keys: there is no '{name}'; the keys are {', '.join(keys)}")
            if reading not in READINGS:
                raise InputError(f"obs_keys.{name}: got {reading}; expected {', '.join(READINGS)}")
            chosen |= dict.fromkeys(matches, reading)
        return chosen

    @staticmethod
    def reader(key: str, path: Path, leaf: Any, reading: str, actions: Actions) -> Reader:
        if reading == "mask":
            return mask_reader(key, path, leaf, actions.mask_order())
        if not isinstance(leaf, (spaces.Box, spaces.MultiBinary)) and not classes_of(leaf):
            raise unsupported(key, leaf, f"; obs_keys.{key}=ignore leaves it out")
        if reading == "vector":
            return vector_reader(key, path, leaf.shape)
        return image_reader(key, path, leaf, reading == "image_channels_first")

    def encode(self, observation: Any, info: Any) -> bytes:
        return b"".join(
            [r.read(info if r.key == INFO_MASK else observation).tobytes() for r in self.readers]
        )
