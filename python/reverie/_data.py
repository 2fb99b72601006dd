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
    """By the first item, which a generator gives only once."""
    if isinstance(data, str | os.PathLike):
        return one_or_more(data)
    items: Iterator[Any] = iter([data] if isinstance(data, Episode) else data)
    head = list(islice(items, 1))
    if head and not isinstance(head[0], str | os.PathLike):
        return chain(head, items)
    return one_or_more(chain(head, items))


class DataSet(Sequence[Episode]):
    """The episodes of recorded data, in any format that training reads. All of it is checked at
    once; what does not fit in `data.memory_mb` waits on disk.

    Args:
        path: One or more files, folders or patterns; or episodes of your own, from a list or a
            generator.
        config: The `data.…` settings, such as `{"data.columns": {"actions": "torque"}}`.
        env: One that the data must fit. Actions then have its units, and else the stored ones.

    Attributes:
        warnings: What is odd about the data, as `reverie data inspect` says it.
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
        """Writes a new data set, as `reverie data convert` does: a folder, or a .parquet file."""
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
