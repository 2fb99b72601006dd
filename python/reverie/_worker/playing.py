"""Code that is shared by single environments and batched simulators."""

from __future__ import annotations

import json
import struct
from dataclasses import dataclass, field
from typing import Any

import gymnasium as gym
import numpy as np

from .identity import code_of, identity_of, running_normalizer, solved_return, time_limit_of
from .names import INFO_MASK
from .outcomes import checked_reset
from .spaces import Actions, InputError, Observations, nesting_of

LENGTH = struct.Struct("<Q")
OUTCOME = np.dtype(
    [("copy", "<i8"), ("reward", "<f8")]
    + [(flag, "?") for flag in ("first", "terminated", "truncated", "unseen")]
)


@dataclass
class Steps:
    """The results of a reset or step of some copies. src/env/python/worker.cpp has the encoding."""

    outcomes: Any  # Records with OUTCOME's fields.
    leaves: list[bytes]
    infos: list[tuple[int, dict[str, float]]] = field(default_factory=list)
    executed: list[tuple[int, dict[str, list[float]]]] = field(default_factory=list)

    def encode(self) -> bytes:
        notes = b""
        if self.infos or self.executed:
            notes = json.dumps({"infos": self.infos, "executed": self.executed}).encode()
        rows = [LENGTH.pack(len(self.outcomes)), np.asarray(self.outcomes, OUTCOME).tobytes()]
        return b"".join([*rows, *self.leaves, LENGTH.pack(len(notes)), notes])


def summary_of(means: dict[str, float], lasts: dict[str, float]) -> dict[str, float]:
    """Returns an episode's info metrics, from the mean and the last value of each info entry."""
    summary = {f"info/{name}": mean for name, mean in means.items()}
    success = lasts.get("is_success", lasts.get("success"))
    return summary if success is None else summary | {"success_rate": float(success != 0)}


class Player:
    """An environment, with the objects that read its observations and build its actions."""

    def __init__(
        self, env: Any, observed: gym.Space[Any], acted: gym.Space[Any], setup: dict[str, Any]
    ) -> None:
        self.env, self.name, self.limit = env, setup["env"], setup["max_episode_steps"]
        self.nesting = {
            "observation": nesting_of(observed, "observation"),
            "action": nesting_of(acted, "action"),
        }
        self.actions = Actions(acted, setup["normalize_actions"])
        if wrapper := running_normalizer(env, of_rewards=False):
            raise InputError(
                f"{wrapper} keeps running statistics, which are not saved with the policy; "
                "remove the wrapper, and set standardize_obs=true"
            )
        choices = setup["obs_keys"]
        self.observations = Observations(observed, choices, self.actions)
        has_mask = any("order" in leaf for leaf in self.observations.layout.values())
        if (
            setup["find_action_mask"]
            and not has_mask
            and INFO_MASK not in choices
            and self.actions.mask_order
            and self.offers_mask()
        ):
            choices = choices | {INFO_MASK: "mask"}
            self.observations = Observations(observed, choices, self.actions)
        self.reads_offered_mask = choices.get(INFO_MASK, "ignore") != "ignore"

    def offers_mask(self) -> bool:
        try:
            return "action_mask" in checked_reset(self.env.reset(seed=0))[1]
        except Exception:  # The first episode will hit the same error and report it.
            return False

    def no_mask(self, *batch: int) -> dict[str, Any]:
        """Returns an info with a placeholder mask, for a final observation, which needs no
        action."""
        return {"action_mask": np.zeros((*batch, len(self.actions.mask_order)))}

    def describe(self) -> dict[str, Any]:
        return {
            "sent": {reader.key: reader.dtype for reader in self.observations.readers},
            "names": self.observations.names,
            "layouts": {
                "observation": self.observations.layout,
                "action": self.actions.layout,
                "nesting": json.dumps(self.nesting),
            },
            "time_limit": self.limit or time_limit_of(self.env),
            "frames_per_second": self.env.metadata.get("render_fps"),
            "solved_return": solved_return(self.env, self.limit),
            "identity": identity_of(self.env),
            "reward_normalizer": running_normalizer(self.env, of_rewards=True),
            "code": code_of(self.env, self.name),
            "goal_fault": None,
            "batch": None,
        }

    def position(self) -> str:
        """Returns the current step and episode, for error messages."""
        raise NotImplementedError
