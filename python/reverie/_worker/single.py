"""Runs one copy of an environment that is not batched."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import gymnasium as gym

from .goals import goal_fault, goal_spaces
from .names import EXECUTED
from .outcomes import checked_reset, checked_step, numbers_in
from .playing import Player, Steps, summary_of
from .spaces import BadValue


class SinglePlayer(Player):
    """Runs one environment copy, enforces its time limit and accumulates its episode's info.
    `reset` and `step` append their results to the worker's `answers`."""

    def __init__(self, env: gym.Env[Any, Any], setup: dict[str, Any], copy: int) -> None:
        super().__init__(env, env.observation_space, env.action_space, setup)
        self.copy = copy
        self.wants_hindsight = setup["wants_hindsight"] and bool(goal_spaces(env))
        self.episodes = self.steps = 0
        self.infos: dict[str, list[float]] = defaultdict(list)

    def offers_mask(self) -> bool:
        return self.env.has_wrapper_attr("action_masks") or super().offers_mask()

    def describe(self) -> dict[str, Any]:
        fault = goal_fault(self.env) if self.wants_hindsight else None
        return super().describe() | {"goal_fault": fault}

    def position(self) -> str:
        when = f"at step {self.steps}" if self.steps else "at the reset (step 0)"
        return f"{when} of episode {self.episodes}"

    def reset(self, seed: int | None, answers: Steps) -> list[bytes]:
        self.episodes += 1
        self.steps = 0
        self.infos.clear()
        observation, info = checked_reset(self.env.reset(seed=seed))
        answers.outcomes.append((self.copy, 0.0, True, False, False, False))
        return self.leaves_of(observation, info, has_ended=False)

    def step(self, action: Any, answers: Steps) -> list[bytes]:
        self.steps += 1
        observation, reward, terminated, truncated, info = checked_step(self.env.step(action))
        truncated = truncated or self.steps == self.limit
        answers.outcomes.append((self.copy, reward, False, terminated, truncated, False))
        for name, value in numbers_in(info):
            self.infos[name].append(value)
        if terminated or truncated:
            means = {name: sum(values) / len(values) for name, values in self.infos.items()}
            lasts = {name: values[-1] for name, values in self.infos.items()}
            answers.infos.append((self.copy, summary_of(means, lasts)))
        for name in EXECUTED:
            if (executed := info.get(name)) is not None:
                parts = {r.key: r.read(executed).ravel().tolist() for r in self.actions.readers}
                answers.executed.append((self.copy, parts))
        return self.leaves_of(observation, info, terminated or truncated)

    def leaves_of(self, observation: Any, info: dict[str, Any], has_ended: bool) -> list[bytes]:
        if self.reads_offered_mask and "action_mask" not in info:
            info = self.no_mask() if has_ended else self.asked_mask()
        return [leaf.tobytes() for leaf in self.observations.read(observation, info)]

    def asked_mask(self) -> dict[str, Any]:
        if not self.env.has_wrapper_attr("action_masks"):
            raise BadValue("the info has no action_mask; find_action_mask=false turns masks off")
        masks = self.env.get_wrapper_attr("action_masks")
        return {"action_mask": masks() if callable(masks) else masks}
