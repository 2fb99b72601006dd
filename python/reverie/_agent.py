from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from ._evaluation import Evaluation, evaluation_from
from ._given import EnvLike, GivenEnv, env_choice
from ._loading import core
from ._policy import Policy
from ._values import (
    Arrays,
    Mode,
    Settings,
    StrPath,
    assignments,
    numbers,
    seed_or_fresh,
    settings_in,
    whole,
)

LONGEST_DREAM = 4096


class Agent:
    """A trained agent. `load` opens one, and a `Trainer` is one."""

    __module__ = "reverie"

    def __init__(self, checkpoint: core.Checkpoint | None, env: EnvLike | None) -> None:
        self._opened = checkpoint
        self._env = env
        self._replay: tuple[Path, core.Experience] | None = None

    def _checkpoint(self) -> core.Checkpoint:
        assert self._opened is not None
        return self._opened

    def _player(self) -> core.Checkpoint:
        return self._checkpoint()

    @property
    def config(self) -> dict[str, Any]:
        """Every setting, by its full name."""
        return settings_in(self._checkpoint().config())

    def evaluate(
        self,
        episodes: int = 10,
        *,
        env: EnvLike | None = None,
        config: Settings | None = None,
        seed: int = 0,
        video: StrPath | None = None,
        mode: Mode | None = None,
    ) -> Evaluation:
        """The returns of episodes that training has not seen, played as its evaluations are.

        Args:
            env: Another environment with the same spaces.
            config: Settings to play with, such as `{"env_config.level": "test"}`.
            video: A .gif file for the first episode.
            mode: As for `policy`.
        """
        count, seed = whole("episodes", episodes, 1, 1_000_000), whole("seed", seed, 0)
        choice, words = env_choice(env or self._env), assignments(config)
        return evaluation_from(
            json.loads(self._player().evaluate(choice, words, count, seed, video, mode))
        )

    def sample(self, steps: int = 64, rows: int = 1, *, seed: int | None = None) -> Arrays:
        """Draws from the replay as training does, or from the data if the run had only that.

        Each array is [steps, rows, ...]. The keys are `observation` and `action`, with `/KEY` for
        each of several parts, and `reward`, `is_first` and `is_terminal`. A step's reward came with
        its observation, and its action followed. Actions are in the agent's units.
        """
        sizes = whole("steps", steps, 1), whole("rows", rows, 1), seed_or_fresh(seed)
        checkpoint = self._checkpoint()
        if self._replay is None or self._replay[0] != checkpoint.folder():
            self._replay = checkpoint.folder(), checkpoint.experience()
        return self._replay[1].sample(*sizes)

    def dream(
        self,
        batch: Mapping[str, Any] | None = None,
        *,
        burn_in: int = 5,
        horizon: int = 45,
        actions: Literal["actor", "replayed", "random"] = "actor",
        seed: int | None = None,
    ) -> Arrays:
        """Lets the world model watch `burn_in` steps, and imagine `horizon` more.

        The outputs have RLlib's names, and are [horizon + 1, rows, ...]. Entry 0 is the last step
        that was watched.

        Args:
            batch: Rows as `sample` gives them; by default, one from the run's own experience.
            actions: Where the dream's actions come from. To replay them, the batch needs
                `burn_in + horizon` steps.
        """
        arrays = None if batch is None else {k: numbers(k, v) for k, v in dict(batch).items()}
        watched = whole("burn_in", burn_in, 0, LONGEST_DREAM)
        imagined = whole("horizon", horizon, 1, LONGEST_DREAM)
        return self._checkpoint().dream(
            env_choice(self._env), arrays, watched, imagined, actions, seed_or_fresh(seed)
        )

    def policy(self, mode: Mode | None = None, *, env: EnvLike | None = None) -> Policy:
        """The policy that `evaluate` plays. Further training does not change it.

        Args:
            mode: `evaluate` samples Dreamer's latent and takes the most likely action;
                `deterministic` samples neither, and `explore` both. By default, it is the one
                that the run was evaluated in.
            env: For a run on data alone: the environment whose units the actions should have.
        """
        return Policy._decode(self._player().policy(self._units(env), mode))

    def export(
        self,
        file: StrPath,
        mode: Mode | None = None,
        *,
        env: EnvLike | None = None,
        seed: int | None = None,
    ) -> None:
        """Writes that policy as an .onnx file, or as a .safetensors file for `Policy`.

        Args:
            seed: For an .onnx file: every session of it then draws the same noise.
        """
        seed = None if seed is None else whole("seed", seed, 0)
        self._player().export(file, self._units(env), mode, seed)

    def _units(self, env: EnvLike | None) -> str | GivenEnv | None:
        """The run's own environment need not be opened for them."""
        return env_choice(env or (None if self.config["env"] else self._env))


def load(run: StrPath, checkpoint: StrPath = "best", *, env: EnvLike | None = None) -> Agent:
    """Opens a trained agent. `Trainer.resume` goes on with its training.

    Args:
        checkpoint: `best`, `latest`, or a checkpoint's folder.
        env: To evaluate in. It is needed if the run's own was a function, or is code that someone
            else chose.
    """
    env_choice(env)
    return Agent(core.Checkpoint(run, os.fspath(checkpoint)), env)


def import_rllib(
    checkpoint: StrPath, env: EnvLike, config: Settings | None = None, *, out: StrPath | None = None
) -> Path:
    """Makes a run folder from a checkpoint of RLlib's DreamerV3, and returns its path. No pickle is
    executed. `config` goes over the checkpoint's own settings."""
    return core.import_rllib(checkpoint, env_choice(env), assignments(config), out)
