from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, overload

from ._given import EnvLike, env_choice
from ._loading import core
from ._nesting import Nesting
from ._values import BadInput, NumPyArray, Settings, StrPath, assignments, one_or_more


@dataclass(frozen=True, eq=False)
class Episode:
    """An episode of n steps. A Dict or a Tuple space gives a dict or a tuple of arrays.

    Attributes:
        observations: n + 1 rows. Unless `has_final_observation`, the last repeats the one before.
        actions: n rows.
        rewards: n numbers; zeros if the data has none.
    """

    observations: Any
    actions: Any
    rewards: NumPyArray
    terminated: bool
    truncated: bool
    has_final_observation: bool = True


class DataSet(Sequence[Episode]):
    """The episodes of recorded data, in any format that training reads. All of it is checked at
    once; what does not fit in `data.memory_mb` waits on disk.

    Args:
        path: One or more files, folders or patterns.
        config: The `data.…` settings, such as `{"data.columns": {"actions": "torque"}}`.
        env: One that the data must fit. Actions then have its units, and else the stored ones.

    Attributes:
        warnings: What is odd about the data, as `reverie data inspect` says it.
    """

    __module__ = "reverie"

    def __init__(
        self,
        path: StrPath | Iterable[StrPath],
        config: Settings | None = None,
        *,
        env: EnvLike | None = None,
    ) -> None:
        if not (paths := one_or_more(path)):
            raise BadInput("give the path of a data set")
        self._reader = core.DataReader(paths, env_choice(env), assignments(config))
        self._observed = Nesting(self._reader.layouts(), "observation")
        self._acted = Nesting(self._reader.layouts(), "action")
        self.warnings = self._reader.warnings

    def __len__(self) -> int:
        return self._reader.count()

    @overload
    def __getitem__(self, index: int) -> Episode: ...
    @overload
    def __getitem__(self, index: slice) -> list[Episode]: ...
    def __getitem__(self, index: int | slice) -> Episode | list[Episode]:
        places = range(len(self))[index]
        if isinstance(places, range):
            return [self[place] for place in places]
        observations, actions, rewards, *flags = self._reader.episode(places)
        return Episode(
            self._observed.build(observations),
            self._acted.build(actions),
            rewards,
            *flags,
        )
