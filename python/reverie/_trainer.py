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
    """Yields the data's paths, first saving any in-memory episodes next to the run's folder.

    The saved episodes are deleted if the run fails to start.
    """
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
    """Trains a new agent and stores it in a run folder, as `reverie train` does.

    Call `fit` to train until a stop condition is met, or `train` for one iteration. Ctrl-C, or an
    exception from the environment or a callback, saves a checkpoint before it is raised. You can
    continue training afterwards.

    A trainer has all the methods of `Agent`. They use the current weights, and first save a
    checkpoint if those have changed. After `fit` has returned, `evaluate`, `policy` and `export`
    use the best checkpoint instead.

    Args:
        env: The environment: an id as on the command line, or a class or function that makes a
            Gymnasium environment. A class or function is called once for each copy, or once for a
            batched simulator. Its environments run in this process, unless `num_env_runners` or
            `num_learners` ask for other processes. Leave `env` out to train on `data` alone, or if
            the preset or `config` names an environment.
        config: A dict of settings, such as `{"seed": 1, "stop.env_steps": 10_000}`, or the path of
            a YAML file. `reverie config` lists all the settings.
        preset: The name of a preset, such as `"quick"`, or a list of names. `config` overrides the
            presets' settings.
        data: Recorded data to train on: one or more files, folders or glob patterns, a `DataSet`,
            or `Episode` objects. A `DataSet` or episodes are saved next to the run's folder, where
            `resume` reads them.
        out: The folder for the run. The default is a new folder under `runs/`.
        verbose: Whether to print progress to standard error.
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
        """Opens an existing run, to continue training from its latest checkpoint.

        Args:
            run: The run's folder.
            config: Settings to change. A stop condition given here replaces all the earlier ones,
                and counts from the start of the run.
            env: The run's environment. It is needed if the run was trained on a class or function,
                or names code that you did not choose on this machine.
            same_task: Continue with the same replay buffer, even though the environment or the data
                has changed. Otherwise such a change raises `BadInput`.
            verbose: Whether to print progress to standard error.

        Returns:
            A `Trainer`. Call its `fit` or `train` to continue.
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
        """Runs one training iteration, even if a stop condition has been met.

        An iteration collects `rollout_fragment_length` steps from each environment copy, and then
        does as many updates as `training_ratio` calls for. The first iteration also collects the
        `prefill_steps`. On data alone, an iteration is one epoch by default. With `control_rate` or
        several learners, use `fit` instead.

        Returns:
            A dict of the iteration's metrics, such as `env_steps` and `updates`.
        """
        return self._own().train()

    def fit(self, callback: Callable[[Metrics], object] | None = None) -> Metrics:
        """Trains until a stop condition is met, and saves a checkpoint.

        The stop conditions are the `stop.*` settings. Without any, training continues until the
        callback or Ctrl-C stops it.

        Args:
            callback: A function that is called with each iteration's metrics, and stops training by
                returning True. It may call the trainer's methods. With several learners, it is
                called with each new row of `metrics.jsonl` while training continues, and the
                trainer's methods see the latest checkpoint.

        Returns:
            A dict of the last iteration's metrics.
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
        """Saves a checkpoint that Reverie will never delete.

        Args:
            path: A new or empty folder to save to. By default, the checkpoint is inside the run's
                folder.

        Returns:
            The checkpoint's folder.
        """
        return self._own().save(path)

    def close(self) -> None:
        """Saves a checkpoint, closes the environments and unlocks the run's folder.

        This also happens after `fit`, at the end of a `with` block, and when the trainer is
        deleted. A later `train` or `fit` reopens the run.
        """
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
        """The run's folder, which holds its settings, metrics and checkpoints."""
        return self._training.run_dir()

    @property
    def config(self) -> dict[str, Any]:
        """A dict of all the run's settings, keyed by full names such as `"stop.env_steps"`."""
        return settings_in(self._training.config())

    @property
    def stopped_by(self) -> str | None:
        """The reason why the last `fit` ended, or None if there is none yet.

        It is the name of a stop condition, `"callback"` or `"signal"`.
        """
        return self._own().stopped_by() or None
