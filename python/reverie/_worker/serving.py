"""Runs environments for the parent process. src/env/python/worker.cpp describes the protocol."""

from __future__ import annotations

import base64
import json
import pickle
import random
import signal
import struct
import sys
import traceback
from typing import Any, BinaryIO

import gymnasium as gym
import numpy as np
from gymnasium.error import DependencyNotInstalled

from .arguments import EnvContext, decode
from .arrays import to_numpy
from .batched import BatchPlayer, batch_attributes
from .goals import goal_rewards
from .loading import make, make_by
from .playing import LENGTH, Player, Steps
from .single import SinglePlayer
from .spaces import BadValue, InputError

DONE, WRONG_INPUT, FAILED = b"\0", b"\1", b"\2"
SKIP, SEEDED = 0, 2
RESET = np.dtype([("flag", "u1"), ("seed", "<u8")])
SIDES = struct.Struct("<qq")


def unpickled(text: str) -> Any:
    """Unpickles the class, function or registered id that the training program sent."""
    folders, pickled = pickle.loads(base64.b64decode(text))
    sys.path[:0] = [folder for folder in folders if folder not in sys.path]
    maker = pickle.loads(pickled)
    if not isinstance(maker, gym.envs.registration.EnvSpec):
        return maker
    gym.registry[maker.id] = maker
    return maker.id


class Worker:
    def __init__(self, maker: Any = None) -> None:
        self.maker = maker  # Overrides the environment that the settings name.
        self.envs: list[Any] = []
        self.singles: list[SinglePlayer] = []
        self.batch: BatchPlayer | None = None  # Used instead of `singles`.
        self.current: Player | None = None  # None while the environments are being made.

    def make(self, setup: dict[str, Any], copy: int) -> Any:
        arguments = EnvContext(decode(setup["env_config"]), setup["first"] + copy, setup["copies"])
        repeat, renders, size = setup["action_repeat"], setup["renders"], setup["size"]
        if callable(self.maker):
            env = make_by(self.maker, setup["env"], arguments, repeat, renders, size)
        else:
            name = self.maker or setup["env"]
            env = make(name, arguments, repeat, setup["max_episode_steps"], renders, size)
        if self.maker and any(env.unwrapped is other.unwrapped for other in self.envs):
            raise InputError(f"{setup['env']} must make a new environment at each call")
        self.envs.append(env)
        return env

    def seed_globals(self, seed: int) -> None:
        """Seeds the global random generators, which some environments use."""
        random.seed(seed)
        np.random.seed(seed)

    def open(self, request: bytes) -> bytes:
        setup = json.loads(request)
        if setup["pickled"]:
            self.maker = unpickled(setup["pickled"])
        for copy in range(setup["count"]):
            env = self.make(setup, copy)
            if attributes := batch_attributes(env):
                self.batch = BatchPlayer(env, attributes, setup)
                return json.dumps([self.batch.describe()]).encode()
            self.singles.append(SinglePlayer(env, setup, copy))
        return json.dumps([player.describe() for player in self.singles]).encode()

    def reset(self, request: bytes) -> bytes:
        resets = np.frombuffer(request, RESET)
        chosen, is_seeded = resets["flag"] != SKIP, resets["flag"] == SEEDED
        seeds = resets["seed"] % 2**31  # Many simulators reject larger seeds.
        if self.current is None:
            self.seed_globals(int(seeds[chosen][0]))
        if batch := self.batch:
            self.current = batch
            starts = batch.restart(int(seeds[0])) if is_seeded[0] else batch.starts(chosen)
            return starts.encode()
        answers, rows = Steps([], []), []
        for copy in np.flatnonzero(chosen):
            self.current = player = self.singles[copy]
            rows.append(player.reset(int(seeds[copy]) if is_seeded[copy] else None, answers))
        return with_leaves(answers, rows)

    def step(self, request: bytes) -> bytes:
        if batch := self.batch:
            return batch.step(batch.actions.decode(request[batch.count :], batch.count)).encode()
        players = [p for p, flag in zip(self.singles, request, strict=False) if flag != SKIP]
        actions = players[0].actions.decode(request[len(self.singles) :], len(players))
        answers, rows = Steps([], []), []
        for row, player in enumerate(players):
            self.current = player
            rows.append(player.step(player.actions.one(actions, row), answers))
        return with_leaves(answers, rows)

    def render(self, request: bytes) -> bytes:
        env = self.envs[0]
        frames = env.render() if env.render_mode == "rgb_array" else None
        picture = to_numpy(frames[0] if self.batch and isinstance(frames, list | tuple) else frames)
        picture = picture[0] if self.batch and picture.ndim == 4 else picture
        if picture.ndim != 3 or picture.shape[2] < 3:
            return SIDES.pack(0, 0)
        return SIDES.pack(*picture.shape[:2]) + picture[..., :3].astype(np.uint8).tobytes()

    def score_goals(self, request: bytes) -> bytes:
        try:
            return goal_rewards(self.envs[0], np.frombuffer(request, "f4")).tobytes()
        except Exception as error:
            raise BadValue(
                f"compute_reward failed on relabelled goals with {error!r}; hindsight_share=0 "
                "turns relabelling off"
            ) from error

    def close(self) -> None:
        for env in self.envs:
            env.close()

    def answer(self, request: bytes) -> bytes:
        try:
            handlers = {
                b"O": self.open,
                b"R": self.reset,
                b"S": self.step,
                b"V": self.render,
                b"G": self.score_goals,
            }
            return DONE + handlers[request[:1]](request[1:])
        except Exception as error:
            return self.explain(error)

    def explain(self, error: Exception) -> bytes:
        if isinstance(error, ModuleNotFoundError) and self.current is None:
            raise error  # The boot script names what to install.
        message = " ".join(str(error).split())
        if not isinstance(error, (InputError, BadValue, DependencyNotInstalled)):
            traceback.print_exception(error)
            message = f"the environment raised {type(error).__name__}: {message}"
        if self.current is None:
            return WRONG_INPUT + message.encode(errors="replace")
        return FAILED + f"{self.current.position()}: {message}".encode(errors="replace")


def with_leaves(answers: Steps, rows: list[list[bytes]]) -> bytes:
    answers.leaves = [b"".join(leaf) for leaf in zip(*rows, strict=True)]
    return answers.encode()


def serve(incoming: BinaryIO, outgoing: BinaryIO) -> None:
    """Answers requests until the parent closes the connection."""
    worker = Worker()
    try:
        while header := incoming.read(LENGTH.size):
            reply = worker.answer(incoming.read(*LENGTH.unpack(header)))
            outgoing.write(LENGTH.pack(len(reply)) + reply)
            outgoing.flush()
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        worker.close()
