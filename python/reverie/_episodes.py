"""Episodes as NumPy arrays, and their conversion to files that the C++ core can read."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ._values import Arrays, BadInput, NumPyArray, numbers


@dataclass(frozen=True, eq=False)
class Episode:
    """One recorded episode of n steps.

    A `DataSet` yields episodes. You can also build them yourself, and pass them to `DataSet` or
    `Trainer`. Only `observations` and `actions` are required. For a Dict or a Tuple space, give a
    dict or a tuple of arrays.

    Attributes:
        observations: The n + 1 observations, along the first axis. In an episode of your own, give
            n if the observation after the last action is unknown.
        actions: The n actions, along the first axis. `actions[t]` was taken after
            `observations[t]`.
        rewards: The n rewards. `rewards[t]` followed `actions[t]`.
        terminated: Whether the last step ended the task, as in Gymnasium.
        truncated: Whether the episode was stopped before the task ended, as by a time limit.
        has_final_observation: Whether the observation after the last action is known. If not, the
            last entry of `observations` repeats the one before.
        has_rewards: Whether rewards were recorded. If not, a `DataSet` fills `rewards` with zeros.
    """

    observations: Any
    actions: Any
    rewards: NumPyArray = field(default_factory=lambda: np.zeros(0))
    terminated: bool = False
    truncated: bool = False
    has_final_observation: bool = True
    has_rewards: bool = True


def parts_by_path(path: str, value: Any) -> Arrays:
    if isinstance(value, tuple):
        value = dict(enumerate(value))
    if not isinstance(value, Mapping):
        array = numbers(path, value)
        if array.ndim == 0:
            raise BadInput(f"'{path}' is one number; expected a row for each step")
        return {path: array}
    if not value:
        raise BadInput(f"'{path}' is empty")
    return {
        inner: array
        for name, part in value.items()
        for inner, array in parts_by_path(f"{path}/{name}", part).items()
    }


def arrays_of(episode: Episode) -> Arrays:
    """Returns the episode's arrays, named as in an .npz file that holds one episode."""
    observations = parts_by_path("observations", episode.observations)
    actions = parts_by_path("actions", episode.actions)
    steps = len(next(iter(actions.values())))
    rows = {len(part) for part in observations.values()}
    if steps == 0 or rows not in ({steps}, {steps + 1}):
        raise BadInput(
            f"it has {steps} actions and {' or '.join(map(str, sorted(rows)))} observations; "
            "expected at least one action, and as many observations or one more"
        )
    if rows == {steps}:
        observations = {key: np.concatenate([x, x[-1:]]) for key, x in observations.items()}
    arrays = observations | actions
    if rows == {steps} or not episode.has_final_observation:
        arrays["reverie_lacks_final_observation"] = np.ones(1)
    if (rewards := numbers("rewards", episode.rewards)).size > 0 and episode.has_rewards:
        arrays["rewards"] = rewards
    for name, flag in ("terminations", episode.terminated), ("truncations", episode.truncated):
        if np.ndim(flag) > 0:
            raise BadInput("terminated and truncated are one bool each, for the last step")
        arrays[name] = (np.arange(steps) == steps - 1) & bool(flag)
    return arrays


def write_episodes(episodes: Iterable[object], folder: Path) -> None:
    """Writes each episode to its own .npz file, so that only one is in memory at a time."""
    for number, episode in enumerate(episodes):
        try:
            if not isinstance(episode, Episode):
                raise BadInput(f"got a {type(episode).__name__}; expected a reverie.Episode")
            np.savez(folder / f"episode_{number}.npz", **arrays_of(episode))  # type: ignore[arg-type]
        except BadInput as error:
            raise BadInput(f"episode {number}: {error}") from None
