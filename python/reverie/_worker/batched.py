"""Runs a batched simulator, which steps many copies in one call, in any of three autoreset
modes."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from .arrays import Array, converter_to, to_numpy
from .goals import KEYS
from .names import EXECUTED, INFO_MASK
from .outcomes import DEEPEST_INFO, checked_reset, info_in, parts_of_step
from .playing import OUTCOME, Player, Steps, summary_of
from .spaces import LARGEST_FLOAT32, BadValue, InputError

MODES = {"NextStep": "next_step", "SameStep": "same_step", "Disabled": "disabled"}
FINAL_OBSERVATION = ("final_obs", "final_observation")
BATCH_ATTRIBUTES = ("num_envs", "single_observation_space", "single_action_space")


def batch_attributes(env: Any) -> tuple[Any, ...] | None:
    """Returns the number of copies and one copy's spaces, or None if `env` is not batched. A
    batched `env` is a VectorEnv, or an Env whose values have a leading axis, as in Isaac Lab."""
    if isinstance(env, gym.vector.VectorEnv):
        return tuple(getattr(env, name) for name in BATCH_ATTRIBUTES)
    if not all(env.has_wrapper_attr(name) for name in BATCH_ATTRIBUTES):
        return None
    count, observed, acted = (env.get_wrapper_attr(name) for name in BATCH_ATTRIBUTES)
    return (count, observed, acted) if count > 1 or observed != env.observation_space else None


def reset_mode(env: Any, setup: dict[str, Any]) -> str:
    declared = env.metadata.get("autoreset_mode")
    known, given = MODES.get(getattr(declared, "value", declared) or ""), setup["autoreset_mode"]
    if known is None and given == "auto":
        raise InputError(
            f"{setup['env']} is batched, but its metadata does not say when it resets a copy; set "
            "autoreset_mode to same_step (as in Isaac Lab), next_step or disabled"
        )
    if known and given not in ("auto", known):
        raise InputError(f"autoreset_mode is {given}, but {setup['env']} declares {known}")
    return str(known or given)


def columns_in(info: Mapping[Any, Any], count: int, depth: int = 0) -> Iterator[tuple[str, Array]]:
    """Yields the path and values of each info entry that has one number per copy. Masked values are
    NaN."""
    for key, value in info.items():
        name = str(key)
        is_mask = name.startswith("_") and name[1:] in info
        if is_mask or name in ("final_info", *FINAL_OBSERVATION):
            continue
        if isinstance(value, Mapping) and depth < DEEPEST_INFO:
            yield from ((f"{name}/{path}", c) for path, c in columns_in(value, count, depth + 1))
        elif tuple(getattr(value, "shape", ())) in ((count,), (count, 1)):
            column = to_numpy(value).ravel()
            if column.dtype.kind in "biuf":
                yield name, np.where(to_numpy(info.get(f"_{name}", True)), column, np.nan)


class Tally:
    """Accumulates the numeric info values of each copy's current episode."""

    def __init__(self, count: int) -> None:
        self.count = count
        # For each name, three rows: the sum, the count and the last value.
        self.columns: dict[str, Array] = defaultdict(lambda: np.zeros((3, count)))

    def add(self, info: Mapping[Any, Any], chosen: Array) -> None:
        for name, values in columns_in(info, self.count):
            sums, counts, lasts = self.columns[name]
            has = chosen & np.isfinite(values)
            sums[has] += values[has]
            counts[has] += 1
            lasts[has] = values[has]

    def end(self, ended: Array) -> list[tuple[int, dict[str, float]]]:
        summaries = []
        for i in np.flatnonzero(ended).tolist() if self.columns else []:
            own = {name: rows[:, i].tolist() for name, rows in self.columns.items() if rows[1, i]}
            means = {name: total / count for name, (total, count, _) in own.items()}
            summaries.append((i, summary_of(means, {name: own[name][2] for name in own})))
        for rows in self.columns.values():
            rows[:, ended] = 0
        return summaries


class BatchPlayer(Player):
    """Runs a batched simulator. Every observation that it returns either follows from the copy's
    previous observation, or is marked as first."""

    def __init__(self, env: Any, attributes: tuple[Any, ...], setup: dict[str, Any]) -> None:
        count, observed, acted = attributes
        self.mode, self.count = reset_mode(env, setup), int(count)
        if setup["max_episode_steps"] or (setup["action_repeat"] or 1) > 1:
            raise InputError(
                f"{setup['env']} is batched, so it must have its own time limit and action repeat; "
                "leave out max_episode_steps and action_repeat"
            )
        super().__init__(env, observed, acted, setup)
        self.is_declared = setup["autoreset_mode"] == "auto"
        self.wants_hindsight = setup["wants_hindsight"]
        self.all = np.ones(self.count, bool)
        self.calls = 0
        self.has_warned = False

    def describe(self) -> dict[str, Any]:
        has_goals = self.wants_hindsight and set(KEYS) <= self.observations.layout.keys()
        fault = "the simulator is batched" if has_goals else None
        return super().describe() | {"batch": self.count, "goal_fault": fault}

    def position(self) -> str:
        return f"at step {self.calls} of its batch" if self.calls else "at the reset (step 0)"

    def restart(self, seed: int) -> Steps:
        """Resets every copy. Copy i usually gets the seed plus i."""
        self.calls = 0
        observation, info = checked_reset(self.env.reset(seed=seed % 2**30))
        self.latest = self.observations.read(observation, info, self.all)
        while isinstance(observation, Mapping | tuple):
            parts = observation.values() if isinstance(observation, Mapping) else observation
            observation = next(iter(parts))
        self.convert = converter_to(observation)
        self.resetting = ~self.all  # The copies that the next step() resets.
        self.tally = Tally(self.count)
        return self.starts(self.all)

    def starts(self, chosen: Array) -> Steps:
        """Returns the first observations of the chosen copies, except those that only the next step
        resets."""
        copies = np.flatnonzero(chosen & ~self.resetting)
        outcomes = np.zeros(len(copies), OUTCOME)
        outcomes["copy"], outcomes["first"] = copies, True
        return Steps(outcomes, [leaf[copies].tobytes() for leaf in self.latest])

    def step(self, actions: dict[str, Array]) -> Steps:
        self.calls += 1
        result = self.env.step(self.actions.batch(actions, self.convert))
        observation, rewards, terminated, truncated, info = parts_of_step(result)
        outcomes = self.outcomes_of(rewards, terminated, truncated)
        ended, info = outcomes["terminated"] | outcomes["truncated"], info_in(info)
        if self.reads_offered_mask and ended.all():
            info = self.no_mask(self.count) | info
        leaves = self.observations.read(observation, info, self.all)

        # With same-step autoreset, an ended copy's info belongs to its reset, not its last step.
        is_final = ended & ("final_info" in info)
        sources = [(info, ~is_final & ~self.resetting), (info.get("final_info", {}), is_final)]
        executed = [entry for source in sources for entry in self.executed_in(*source)]
        for source in sources:
            self.tally.add(*source)

        if self.mode == "next_step":
            self.check_next_step(outcomes, info)
            outcomes["first"], outcomes["reward"][self.resetting] = self.resetting, 0
            self.resetting = ended
        elif not ended.any():
            self.latest = leaves
        elif self.mode == "disabled":
            self.latest = self.after_reset(leaves, ended)
        else:
            finals = self.final_observations(info, ended, outcomes)
            self.latest, leaves = leaves, with_rows(leaves, ended, finals)
        return Steps(outcomes, [leaf.tobytes() for leaf in leaves], self.tally.end(ended), executed)

    def outcomes_of(self, rewards: Any, terminated: Any, truncated: Any) -> Array:
        outcomes = np.zeros(self.count, OUTCOME)
        outcomes["copy"] = np.arange(self.count)
        given = {"reward": rewards, "terminated": terminated, "truncated": truncated}
        for name, value in given.items():
            column = to_numpy(value)
            if column.dtype.kind not in "biuf" or column.size != self.count:
                raise BadValue(f"{name} is {value!r:.60}, not one for each of {self.count} copies")
            outcomes[name] = column = column.ravel()
            if name != "reward" and (outcomes[name] != column).any():
                raise BadValue(f"{name} is {value!r:.60}, not True or False")
        if not np.abs(outcomes["reward"]).max() <= LARGEST_FLOAT32:
            raise BadValue("a reward is NaN or infinity")
        return outcomes

    def check_next_step(self, outcomes: Array, info: dict[str, Any]) -> None:
        """Raises an error if the simulator does not really reset on the next step. A wrapper may
        change a reset's reward, so a nonzero reward counts only if the user set the mode."""
        resets = outcomes[self.resetting]
        if (
            (resets["terminated"] | resets["truncated"]).any()
            or (not self.is_declared and resets["reward"].any())
            or any(name in info for name in FINAL_OBSERVATION)
        ):
            raise BadValue("it does not reset on the next step; its autoreset_mode is wrong")

    def after_reset(self, leaves: list[Array], ended: Array) -> list[Array]:
        observation, info = checked_reset(self.env.reset(options={"reset_mask": ended.copy()}))
        for reader, leaf in zip(self.observations.readers, leaves, strict=True):
            if reader.key != INFO_MASK and (reader.read(observation, ~ended) != leaf[~ended]).any():
                raise BadValue("reset() has changed copies that its reset_mask leaves out")
        return with_rows(leaves, ended, self.observations.read(observation, info, ended))

    def final_observations(
        self, info: dict[str, Any], ended: Array, outcomes: Array
    ) -> list[Array]:
        """Returns the ended copies' final observations, or their previous observations if the info
        has none. That is harmless for a termination, which does not bootstrap. A truncation would
        bootstrap from the wrong observation, so it is marked `unseen` and not trained on."""
        final = next((info[name] for name in FINAL_OBSERVATION if name in info), None)
        if final is None:
            outcomes["unseen"] = ended & ~outcomes["terminated"]
            self.warn_of_lost_finals()
            return [leaf[ended] for leaf in self.latest]
        if is_list(final):
            each = [self.observations.read(final[i], self.no_mask()) for i in np.flatnonzero(ended)]
            return [np.stack(rows) for rows in zip(*each, strict=True)]
        return self.observations.read(final, self.no_mask(self.count), ended)

    def warn_of_lost_finals(self) -> None:
        if not self.has_warned:
            print(
                f"reverie: {self.name} gives no info['final_obs'], so a terminal step repeats the "
                "observation before it, and the last step before a time limit is not learned from",
                file=sys.stderr,
            )
        self.has_warned = True

    def executed_in(
        self, info: Mapping[str, Any], chosen: Array
    ) -> Iterator[tuple[int, dict[str, list[float]]]]:
        for name in EXECUTED:
            if info.get(name) is None:
                continue
            rows = chosen & to_numpy(info.get(f"_{name}", True))
            copies, readers = np.flatnonzero(rows).tolist(), self.actions.readers
            if is_list(batch := info[name]):
                parts = {r.key: [r.read(batch[copy]) for copy in copies] for r in readers}
            else:
                parts = {r.key: list(r.read(batch, rows)) for r in readers}
            for row, copy in enumerate(copies):
                yield copy, {key: values[row].ravel().tolist() for key, values in parts.items()}


def is_list(batch: Any) -> bool:
    """Returns whether `batch` holds one object per copy, rather than arrays with a leading axis."""
    return isinstance(batch, list) or (isinstance(batch, np.ndarray) and batch.dtype == object)


def with_rows(leaves: list[Array], chosen: Array, rows: list[Array]) -> list[Array]:
    changed = [leaf.copy() for leaf in leaves]
    for leaf, new in zip(changed, rows, strict=True):
        leaf[chosen] = new
    return changed
