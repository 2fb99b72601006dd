"""Sets up the author's 2025 DreamerV3 code (JAX). As a script, times whole updates.

Run it with an interpreter that has that code's requirements, and the checkout on PYTHONPATH. The
agent computes in float32 on a CPU, and in bfloat16 (the author's default) on a GPU.
"""

import argparse
import json
import resource
import statistics
import tempfile
import time
from importlib import resources
from typing import Any

import elements
import jax
import numpy as np
from dreamerv3.agent import Agent
from ruamel.yaml import YAML

WARM_UPS = 3
ON_CPU = {"jax.platform": "cpu", "jax.compute_dtype": "float32"}
ON_GPU = {"jax.platform": "cuda", "jax.compute_dtype": "bfloat16", "jax.prealloc": False}


def configure(changes: dict[str, Any], size: str = "1m") -> Any:
    """Returns the agent's settings with `changes` applied, whose keys may be regular expressions.

    The default platform is the CPU.
    """
    named = YAML(typ="safe").load((resources.files("dreamerv3") / "configs.yaml").read_text())
    config = elements.Config(named["defaults"]).update(named[f"size{size}"])
    config = config.update(ON_CPU | changes)
    shared = {key: config[key] for key in config if not isinstance(config[key], dict)}
    return elements.Config(**config.agent, **shared, jax=config.jax)


def with_flags(observation: dict[str, Any]) -> dict[str, Any]:
    flags = {f"is_{name}": elements.Space(bool) for name in ("first", "last", "terminal")}
    return observation | flags | {"reward": elements.Space(np.float32)}


def allow_jit_options_by_position() -> None:
    """Patches jax.jit to accept the positional options that the author's code passes.

    Recent versions of JAX accept these options only by keyword.
    """
    names = ("in_shardings", "out_shardings", "static_argnums", "static_argnames", "donate_argnums")
    jit = jax.jit
    jax.jit = lambda f, *given, **named: jit(f, **dict(zip(names, given, strict=False)), **named)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--updates", type=int, default=5)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--size", default="1m")
    parser.add_argument(
        "--pixels", action="store_true", help="observe 64x64x3 images instead of vectors of size 24"
    )
    args = parser.parse_args()

    allow_jit_options_by_position()
    on_gpu = args.device == "cuda"
    config = configure({"logdir": tempfile.gettempdir()} | (ON_GPU if on_gpu else {}), args.size)
    # By default, the agent would also compile its reports and run the profiler.
    config = elements.Config({**config.flat, "jax.precompile": False, "jax.profiler": False})
    seen = elements.Space(np.uint8, (64, 64, 3)) if args.pixels else elements.Space(np.float32, 24)
    actions = {"action": elements.Space(np.float32, 6, -1, 1)}
    agent = Agent(with_flags({"seen": seen}), actions, config)
    rng = np.random.default_rng(0)
    slots = (config.batch_size, config.batch_length + config.replay_context)

    def draw(space: Any) -> Any:
        if space is seen and args.pixels:
            return rng.integers(0, 256, slots + space.shape, np.uint8)
        size = 1 if space.dtype == np.float32 else 0
        return (size * rng.uniform(-1, 1, slots + space.shape)).astype(space.dtype)

    batch = {key: draw(space) for key, space in agent.spaces.items()}
    carry, seconds = agent.init_train(config.batch_size), []
    stream = iter(agent.stream([batch] * 2 * (WARM_UPS + args.updates)))
    # As in the author's training loop, each call starts an update and waits for the previous one.
    for _ in range(WARM_UPS + args.updates):
        start = time.perf_counter()
        carry, _, _ = agent.train(carry, next(stream))
        seconds.append(time.perf_counter() - start)
    carry[1]["deter"].block_until_ready()

    result = {
        "seconds_per_update": statistics.median(seconds[WARM_UPS:]),
        "peak_rss_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6,
    }
    if on_gpu:
        result["peak_gpu_mb"] = jax.devices()[0].memory_stats()["peak_pool_bytes"] / 1e6
    print(json.dumps(result))


if __name__ == "__main__":
    main()
