from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, overload

from ._episodes import Episode, write_episodes
from ._given import EnvLike, env_choice
from ._loading import core
from ._nesting import Nesting
from ._values import BadInput, Settings, StrPath, assignments, one_or_more


def paths_or_episodes(data: StrPath | Iterable[object]) -> list[str] | Iterator[object]:
    """Returns a list of paths or an iterator of episodes, depending on the first item.

    The first item is put back in front, since a generator yields it only once.
    """
    if isinstance(data, str | os.PathLike):
        return one_or_more(data)
    items: Iterator[Any] = iter([data] if isinstance(data, Episode) else data)
    head = list(islice(items, 1))
    if head and not isinstance(head[0], str | os.PathLike):
        return chain(head, items)
    return one_or_more(chain(head, items))


class DataSet(Sequence[Episode]):
    """Recorded data, as a read-only sequence of `Episode` objects.

    It reads every format that training reads, and supports `len`, indexing, slicing and iteration.
    All the data is read and checked on construction. Whatever exceeds `data.memory_mb` is kept on
    disk.

    Args:
        path: One or more files, folders or glob patterns. It may also be a list or a generator of
            your own `Episode` objects.
        config: Settings for reading the data, such as `{"data.columns": {"actions": "torque"}}`.
        env: An environment to check the data against: an id, or a class or function that makes one.
            Actions are then converted to its units. Without `env`, they stay as they were stored.

    Attributes:
        warnings: A list of possible problems in the data, as `reverie data inspect` prints them.
    """

    __module__ = "reverie"

    def __init__(
        self,
        path: StrPath | Iterable[StrPath] | Iterable[Episode],
        config: Settings | None = None,
        *,
        env: EnvLike | None = None,
    ) -> None:
        given, rest = paths_or_episodes(path), (env_choice(env), assignments(config))
        if not given:
            raise BadInput("give the path of a data set, or at least one episode")
        if isinstance(given, list):
            self._reader = core.DataReader(given, *rest)
        else:
            with tempfile.TemporaryDirectory() as folder:
                write_episodes(given, Path(folder))
                try:
                    self._reader = core.DataReader([folder], *rest)
                except BadInput as error:
                    place = re.escape(folder) + r"/episode_(\d+)\.npz"
                    raise BadInput(re.sub(place, r"episode \1", str(error))) from None
        self._observed = Nesting(self._reader.layouts(), "observation")
        self._acted = Nesting(self._reader.layouts(), "action")
        self.warnings = self._reader.warnings

    def save(self, path: StrPath) -> None:
        """Writes the episodes as a new data set, as `reverie data convert` does.

        Args:
            path: A new folder for Minari's format, or a `.parquet` file for RLlib's. Nothing is
                overwritten.
        """
        self._reader.save(path)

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
