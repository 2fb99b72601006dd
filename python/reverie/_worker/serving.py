"""Plays some environments for the parent process. src/env/python/worker.cpp has the protocol."""

from __future__ import annotations

import json
import random
import signal
import struct
import traceback
from collections import defaultdict
from typing import Any, BinaryIO

import gymnasium as gym
import numpy as np
from gymnasium.error import DependencyNotInstalled

from .arguments import EnvContext, decode
from .goals import goal_fault, goal_rewards, goal_spaces
from .identity import (
    code_of,
    identity_of,
    running_normalizer,
    solved_return,
    time_limit_of,
)
from .loading import make
from .outcomes import checked_reset, checked_step, numbers_in
from .spaces import INFO_MASK, Actions, BadValue, InputError, Observations, nesting_of

DONE, WRONG_INPUT, FAILED = b"\0", b"\1", b"\2"
SKIP, SEEDED = 0, 2
LENGTH = struct.Struct("<Q")
RESET = struct.Struct("<BQ")
SIDES = struct.Struct("<qq")
OUTCOME = struct.Struct("<d??Q")


class Player:
    """One environment, with its checks, its time limit and its episode's info."""

    def __init__(self, env: gym.Env[Any, Any], setup: dict[str, Any]) -> None:
        self.env = env
        self.name = setup["env"]
        self.limit = setup["max_episode_steps"]
        self.wants_hindsight = setup["wants_hindsight"] and bool(goal_spaces(env))
        self.actions = Actions(self.env.action_space, setup["normalize_actions"])
        if wrapper := running_normalizer(env, of_rewards=False):
            raise InputError(
                f"{wrapper} keeps running statistics, which the policy would not have later; take "
                "it out, and set standardize_obs=true"
            )
        choices = setup["obs_keys"]
        self.observations = Observations(env.observation_space, choices, self.actions)
        has_mask = any("order" in leaf for leaf in self.observations.layout.values())
        if (
            setup["find_action_mask"]
            and not has_mask
            and INFO_MASK not in choices
            and self.offers_mask()
        ):
            choices = choices | {INFO_MASK: "mask"}
            self.observations = Observations(env.observation_space, choices, self.actions)
        self.reads_offered_mask = choices.get(INFO_MASK, "ignore") != "ignore"
        self.episodes = self.steps = 0
        self.infos: dict[str, list[float]] = defaultdict(list)

    def offers_mask(self) -> bool:
        if not self.actions.mask_order:
            return False
        if self.env.has_wrapper_attr("action_masks"):
            return True
        try:
            return "action_mask" in checked_reset(self.env.reset(seed=0))[1]
        except Exception:  # The first episode will meet it too, and report it.
            return False

    def with_mask(self, info: dict[str, Any], has_ended: bool = False) -> dict[str, Any]:
        if not self.reads_offered_mask or "action_mask" in info:
            return info
        if has_ended:  # No action follows.
            return {"action_mask": np.zeros(len(self.actions.mask_order))}
        if not self.env.has_wrapper_attr("action_masks"):
            raise BadValue("the info has no action_mask; find_action_mask=false does without one")
        masks = self.env.get_wrapper_attr("action_masks")
        return {"action_mask": masks() if callable(masks) else masks}

    def describe(self) -> dict[str, Any]:
        nesting = {
            "observation": nesting_of(self.env.observation_space, "observation"),
            "action": nesting_of(self.env.action_space, "action"),
        }
        return {
            "sent": {reader.key: reader.dtype for reader in self.observations.readers},
            "names": self.observations.names,
            "layouts": {
                "observation": self.observations.layout,
                "action": self.actions.layout,
                "nesting": json.dumps(nesting),
            },
            "time_limit": self.limit or time_limit_of(self.env),
            "frames_per_second": self.env.metadata.get("render_fps"),
            "solved_return": solved_return(self.env, self.limit),
            "identity": identity_of(self.env),
            "reward_normalizer": running_normalizer(self.env, of_rewards=True),
            "code": code_of(self.env, self.name),
            "goal_fault": goal_fault(self.env) if self.wants_hindsight else None,
        }

    def reset(self, seed: int | None) -> bytes:
        self.episodes += 1
        self.steps = 0
        self.infos.clear()
        observation, info = checked_reset(self.env.reset(seed=seed))
        return self.observations.encode(observation, self.with_mask(info))

    def step(self, action: Any) -> bytes:
        self.steps += 1
        observation, reward, terminated, truncated, info = checked_step(self.env.step(action))
        for name, value in numbers_in(info):
            self.infos[name].append(value)
        truncated = truncated or self.steps == self.limit
        summary = json.dumps(self.summary()).encode() if terminated or truncated else b""
        outcome = OUTCOME.pack(reward, terminated, truncated, len(summary))
        info = self.with_mask(info, terminated or truncated)
        return self.observations.encode(observation, info) + outcome + summary

    def summary(self) -> dict[str, float]:
        means = {f"info/{name}": sum(values) / len(values) for name, values in self.infos.items()}
        success = self.infos.get("is_success") or self.infos.get("success")
        return means | ({"success_rate": float(success[-1] != 0)} if success else {})


class Worker:
    def __init__(self) -> None:
        self.players: list[Player] = []
        self.current: Player | None = None  # None while the environments are being made.

    def make(self, setup: dict[str, Any]) -> gym.Env[Any, Any]:
        names = ("env", "env_config", "action_repeat", "max_episode_steps", "renders")
        return make(*(setup[name] for name in names))

    def seed_globals(self, seed: int) -> None:
        """Some environments draw from the global generators."""
        random.seed(seed)
        np.random.seed(seed)

    def open(self, request: bytes) -> bytes:
        setup = json.loads(request[1:])
        for copy in range(setup["first"], setup["first"] + setup["count"]):
            context = EnvContext(decode(setup["env_config"]), copy, setup["copies"])
            self.players.append(Player(self.make(setup | {"env_config": context}), setup))
        return json.dumps([player.describe() for player in self.players]).encode()

    def reset(self, request: bytes) -> bytes:
        replies = []
        for player, (flag, seed) in zip(self.players, RESET.iter_unpack(request[1:]), strict=True):
            if flag == SKIP:
                continue
            seed %= 2**31  # Many simulators take no more.
            if self.current is None:
                self.seed_globals(seed)
            self.current = player
            replies.append(player.reset(seed if flag == SEEDED else None))
        return b"".join(replies)

    def step(self, request: bytes) -> bytes:
        replies, offset = [], 1
        for player in self.players:
            offset += 1
            if request[offset - 1] != SKIP:
                self.current = player
                replies.append(player.step(player.actions.decode(request, offset)))
                offset += player.actions.record.itemsize
        return b"".join(replies)

    def render(self, request: bytes) -> bytes:
        env = self.players[0].env
        picture = np.asarray(env.render() if env.render_mode == "rgb_array" else None)
        if picture.ndim != 3 or picture.shape[2] < 3:
            return SIDES.pack(0, 0)
        return SIDES.pack(*picture.shape[:2]) + picture[..., :3].astype(np.uint8).tobytes()

    def score_goals(self, request: bytes) -> bytes:
        try:
            return goal_rewards(self.players[0].env, np.frombuffer(request[1:], "f4")).tobytes()
        except Exception as error:
            raise BadValue(
                f"compute_reward failed on goals in hindsight, with {error!r}; hindsight_share=0 "
                "does without them"
            ) from error

    def close(self) -> None:
        for player in self.players:
            player.env.close()

    def answer(self, request: bytes) -> bytes:
        try:
            handlers = {
                b"O": self.open,
                b"R": self.reset,
                b"S": self.step,
                b"V": self.render,
                b"G": self.score_goals,
            }
            return DONE + handlers[request[:1]](request)
        except Exception as error:
            return self.explain(error)

    def explain(self, error: Exception) -> bytes:
        if isinstance(error, ModuleNotFoundError) and self.current is None:
            raise error  # The boot script names what to install.
        message = " ".join(str(error).split())
        if not isinstance(error, (InputError, BadValue, DependencyNotInstalled)):
            traceback.print_exception(error)
            message = f"the environment raised {type(error).__name__}: {message}"
        if (player := self.current) is None:
            return WRONG_INPUT + message.encode(errors="replace")
        when = f"at step {player.steps}" if player.steps else "at the reset (step 0)"
        return FAILED + f"{when} of episode {player.episodes}: {message}".encode(errors="replace")


def serve(incoming: BinaryIO, outgoing: BinaryIO) -> None:
    """Answers until the parent hangs up."""
    worker = Worker()
    try:
        while header := incoming.read(LENGTH.size):
            reply = worker.answer(incoming.read(*LENGTH.unpack(header)))
            outgoing.write(LENGTH.pack(len(reply)) + reply)
            outgoing.flush()
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        worker.close()
