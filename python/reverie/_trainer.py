from __future__ import annotations

import os
import shutil
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from ._agent import Agent
from ._data import DataSet, paths_or_episodes
from ._episodes import Episode, write_episodes
from ._given import EnvLike, GivenEnv, env_choice
from ._loading import core
from ._values import BadInput, Settings, StrPath, assignments, one_or_more, settings_in

Metrics = dict[str, float]


def close_own(training: core.Training, process: int) -> None:
    if os.getpid() == process:  # A fork must not write to its parent's run.
        training.close()


@contextmanager
def as_paths(data: StrPath | Iterable[object], run: StrPath | None) -> Iterator[list[str]]:
    """Episodes are saved beside the run, and are removed again if it fails to start."""
    given = data if isinstance(data, DataSet) else paths_or_episodes(data)
    if isinstance(given, list):
        yield given
        return
    stem = str(Path.cwd() / "runs/data") if run is None else f"{Path(run).resolve()}-data"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    folder = Path(next(name for name in names if not os.path.lexists(name)))
    folder.mkdir(parents=True)
    try:
        if isinstance(given, DataSet):
            given.save(folder)
        else:
            write_episodes(given, folder)
        yield [str(folder)]
    except BaseException:
        shutil.rmtree(folder)
        raise


class Trainer(Agent):
    """Trains a new agent in a run folder, as `reverie train` does.

    `Agent`'s methods see the agent as it stands, and first save a checkpoint if it has changed.
    Once `fit` has ended, `evaluate`, `policy` and `export` take the best checkpoint. Ctrl-C, or an
    exception from the environment or a callback, saves one too before it is raised. Training can
    then go on.

    Args:
        env: An id as on the command line, or a class or a function that makes a Gymnasium
            environment. That is called once for each copy, or once for a batched simulator. It is
            played in this process, unless `num_env_runners` or `num_learners` ask for others.
        config: Settings by name, such as `{"seed": 1, "stop.env_steps": 10_000}`, or a YAML file.
        preset: One or more presets, which go under `config`.
        data: Recorded data: one or more files, folders or patterns; a `DataSet`; or episodes of
            your own. The last two are saved beside the run's folder, where `resume` reads them.
        out: The run's folder; by default, a new one under runs/.
        verbose: Whether progress goes to standard error.
    """

    __module__ = "reverie"

    def __init__(
        self,
        env: EnvLike | None = None,
        config: Settings | StrPath | None = None,
        *,
        preset: str | Iterable[str] | None = None,
        data: StrPath | Iterable[StrPath] | Iterable[Episode] | None = None,
        out: StrPath | None = None,
        verbose: bool = True,
    ) -> None:
        file, settings = (config, None) if isinstance(config, str | os.PathLike) else (None, config)
        words = assignments(settings)
        choice, presets = env_choice(env), one_or_more(preset)
        with as_paths([] if data is None else data, out) as paths:
            if data is not None:
                words += assignments({"data.path": paths})
            training = core.Training(choice, presets, file, words, out, None, verbose, False)
        self._adopt(training, env)

    @classmethod
    def resume(
        cls,
        run: StrPath,
        config: Settings | None = None,
        *,
        env: EnvLike | None = None,
        same_task: bool = False,
        verbose: bool = True,
    ) -> Trainer:
        """Goes on with a run, from its last checkpoint.

        Args:
            config: Settings to change. A stop condition replaces all the old ones, and counts from
                the run's start.
            env: Needed if the run's own was a function, or is code that someone else chose.
            same_task: Keep the replay, although the environment or the data has changed.
        """
        trainer = cls.__new__(cls)
        words = assignments(config)
        training = core.Training(env_choice(env), [], None, words, None, run, verbose, same_task)
        trainer._adopt(training, env)
        return trainer

    def _adopt(self, training: core.Training, env: EnvLike | None) -> None:
        super().__init__(None, env if isinstance(env_choice(env), GivenEnv) else None)
        self._training = training
        self._process = os.getpid()
        weakref.finalize(self, close_own, training, self._process)

    def _own(self) -> core.Training:
        if os.getpid() != self._process:
            raise RuntimeError("a Trainer cannot be used in a fork of the process that made it")
        return self._training

    def _player(self) -> core.Checkpoint:
        return self._own().player()

    def _checkpoint(self) -> core.Checkpoint:
        return self._own().latest()

    def train(self) -> Metrics:
        """Plays and learns for one round, whatever the stop conditions, and returns its metrics.

        A round is one iteration: `rollout_fragment_length` steps of each environment and the
        updates that they earn, or an epoch of data. The first also plays the prefill.
        """
        return self._own().train()

    def fit(self, callback: Callable[[Metrics], object] | None = None) -> Metrics:
        """Trains until a stop condition is met, saves, and returns the last round's metrics.

        Args:
            callback: Gets each round's metrics, and may use the trainer. Returning True stops.
                With several learners it gets each row of metrics.jsonl while they go on, and the
                trainer has only their last checkpoint.
        """
        if callback is None:
            return self._own().fit(None)
        if not callable(callback):
            raise BadInput(f"callback: got a {type(callback).__name__}; expected a function")

        def wants_stop(metrics: Metrics) -> bool:
            answer = callback(metrics)  # A function that only logs may return anything.
            return isinstance(answer, bool | np.bool_) and bool(answer)

        return self._own().fit(wants_stop)

    def save(self, path: StrPath | None = None) -> Path:
        """Saves a checkpoint that is never deleted, and returns its folder: one in the run, or
        `path`, which must be new or empty."""
        return self._own().save(path)

    def close(self) -> None:
        """Saves, and lets go of the environments and the folder until training goes on. It also
        happens after `fit`, at the end of a `with` block, and when the trainer is deleted."""
        self._own().close()

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a Trainer cannot be copied or pickled; save it, and resume or load the run"
        )

    def __enter__(self) -> Trainer:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def run_dir(self) -> Path:
        """The run's folder."""
        return self._training.run_dir()

    @property
    def config(self) -> dict[str, Any]:
        """Every setting, by its full name."""
        return settings_in(self._training.config())

    @property
    def stopped_by(self) -> str | None:
        """What ended the last `fit`: a stop condition's name, `callback` or `signal`."""
        return self._own().stopped_by() or None
