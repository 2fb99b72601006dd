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
    """A trained agent, which can be evaluated, inspected and exported.

    Get one from `load` instead of constructing it. A `Trainer` is also an `Agent`.
    """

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
        """A dict of all the run's settings, keyed by full names such as `"stop.env_steps"`."""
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
        """Runs the agent for some episodes, in the same way as the run's own evaluations.

        Args:
            episodes: The number of episodes to run.
            env: The environment to run in: an id, or a class or function that makes one. It must
                have the spaces that the agent was trained on. The default is the agent's own
                environment.
            config: Settings to change for this evaluation, such as `{"env_config.level": "test"}`.
            seed: The random seed for the episodes. Whatever its value, they differ from the
                episodes seen in training.
            video: A `.gif` file to record the first episode to.
            mode: How to act: `"evaluate"`, `"deterministic"` or `"explore"`, as described under
                `policy`. The default is the mode of the run's evaluations.

        Returns:
            An `Evaluation`: a NumPy array of the episodes' returns, with more statistics as
                attributes.
        """
        count, seed = whole("episodes", episodes, 1, 1_000_000), whole("seed", seed, 0)
        choice, words = env_choice(env or self._env), assignments(config)
        return evaluation_from(
            json.loads(self._player().evaluate(choice, words, count, seed, video, mode))
        )

    def sample(self, steps: int = 64, rows: int = 1, *, seed: int | None = None) -> Arrays:
        """Samples a batch of sequences from the run's replay buffer, as training does.

        A run that was trained on data alone samples from that data.

        Args:
            steps: The number of steps in each sequence.
            rows: The number of sequences.
            seed: The random seed. By default, each call gives a different batch.

        Returns:
            A dict of arrays of shape `[steps, rows, ...]`. Its keys are `observation`, `action`,
                `reward`, `is_first` and `is_terminal`. A space with several parts has a key for
                each, such as `observation/KEY`. At each step, the reward arrived with the
                observation, and the action was chosen after it. Continuous actions are in the
                agent's units, which by default map the action bounds to [-1, 1].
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
        """Lets the world model observe some real steps, and then imagine the steps that follow.

        Args:
            batch: The real sequences, in the form that `sample` returns. By default, one sequence
                is drawn from the run's replay buffer or data.
            burn_in: The number of real steps to observe first.
            horizon: The number of steps to imagine.
            actions: The actions to take in the imagined steps. `"actor"` samples them from the
                policy, and `"random"` picks them at random. `"replayed"` takes them from the batch,
                which then needs `burn_in + horizon` steps.
            seed: The random seed. By default, each call gives a different result.

        Returns:
            A dict of arrays of shape `[horizon + 1, sequences, ...]`, whose entry 0 is the last
                observed step. The keys are RLlib's, such as `observations_dreamed_t0_to_H_BxT` and
                `rewards_dreamed_t0_to_H_BxT`.
        """
        arrays = None if batch is None else {k: numbers(k, v) for k, v in dict(batch).items()}
        watched = whole("burn_in", burn_in, 0, LONGEST_DREAM)
        imagined = whole("horizon", horizon, 1, LONGEST_DREAM)
        return self._checkpoint().dream(
            env_choice(self._env), arrays, watched, imagined, actions, seed_or_fresh(seed)
        )

    def policy(self, mode: Mode | None = None, *, env: EnvLike | None = None) -> Policy:
        """Returns the agent's `Policy`, to act in an environment loop of your own.

        The policy has a copy of the weights that `evaluate` uses, so further training does not
        change it.

        Args:
            mode: How to act. `"evaluate"` samples Dreamer's latent state and takes the most likely
                action. `"deterministic"` samples neither, and `"explore"` samples both. The default
                is the mode of the run's evaluations.
            env: The environment whose action bounds the policy should use. It is needed only for a
                run that was trained on data alone.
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
        """Writes the agent's policy to a file, for deployment.

        Args:
            file: The file to write: `.onnx` for an ONNX runtime, or `.safetensors` for `Policy`.
            mode: How to act: `"evaluate"`, `"deterministic"` or `"explore"`, as described under
                `policy`. The default is the mode of the run's evaluations.
            env: The environment whose action bounds the policy should use. It is needed only for a
                run that was trained on data alone.
            seed: Seeds an ONNX model's sampling, so that every session draws the same random
                numbers.
        """
        seed = None if seed is None else whole("seed", seed, 0)
        self._player().export(file, self._units(env), mode, seed)

    def _units(self, env: EnvLike | None) -> str | GivenEnv | None:
        """Returns the environment to take action bounds from, or None if the run stored them."""
        return env_choice(env or (None if self.config["env"] else self._env))


def load(run: StrPath, checkpoint: StrPath = "best", *, env: EnvLike | None = None) -> Agent:
    """Loads a trained agent from a run folder. To continue training, use `Trainer.resume`.

    Args:
        run: The run's folder, or a folder that `Trainer.save` wrote.
        checkpoint: The checkpoint to load: `"best"`, `"latest"`, or a checkpoint's folder.
        env: The environment to evaluate in: an id, or a class or function that makes one. It is
            needed if the run was trained on a class or function, or names code that you did not
            choose on this machine.

    Returns:
        The `Agent`.
    """
    env_choice(env)
    return Agent(core.Checkpoint(run, os.fspath(checkpoint)), env)


def import_rllib(
    checkpoint: StrPath, env: EnvLike, config: Settings | None = None, *, out: StrPath | None = None
) -> Path:
    """Converts a checkpoint of RLlib's DreamerV3 to a run folder.

    The checkpoint's pickles are parsed, and never executed.

    Args:
        checkpoint: A folder that RLlib's `save_to_path` wrote.
        env: The environment that the checkpoint was trained on: an id, or a class or function that
            makes one.
        config: Settings that override the checkpoint's.
        out: The folder for the new run. The default is a new folder under `runs/`.

    Returns:
        The path of the run folder, for `load` or `Trainer.resume`.
    """
    return core.import_rllib(checkpoint, env_choice(env), assignments(config), out)
