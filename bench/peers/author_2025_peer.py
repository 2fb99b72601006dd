"""The author's DreamerV3 of 2025, in JAX. As a script, it times whole updates at size 1m.

Run it with an interpreter that has that code's requirements, and its checkout on PYTHONPATH.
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
import numpy as np
from dreamerv3.agent import Agent
from ruamel.yaml import YAML

WARM_UPS = 3


def configure(changes: dict[str, Any]) -> Any:
    """The agent's settings at size 1m, in float32 on the CPU. `changes` may hold patterns."""
    named = YAML(typ="safe").load((resources.files("dreamerv3") / "configs.yaml").read_text())
    config = elements.Config(named["defaults"]).update(named["size1m"])
    config = config.update({"jax.platform": "cpu", "jax.compute_dtype": "float32"} | changes)
    shared = {key: config[key] for key in config if not isinstance(config[key], dict)}
    return elements.Config(**config.agent, **shared, jax=config.jax)


def with_flags(observation: dict[str, Any]) -> dict[str, Any]:
    flags = {f"is_{name}": elements.Space(bool) for name in ("first", "last", "terminal")}
    return observation | flags | {"reward": elements.Space(np.float32)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--updates", type=int, default=5)
    args = parser.parse_args()

    config = configure({"logdir": tempfile.gettempdir()})
    observation = with_flags({"vector": elements.Space(np.float32, 24)})
    agent = Agent(observation, {"action": elements.Space(np.float32, 6, -1, 1)}, config)
    rng = np.random.default_rng(0)
    slots = (config.batch_size, config.batch_length + config.replay_context)

    def draw(space: Any) -> Any:
        size = 1 if space.dtype == np.float32 else 0
        return (size * rng.uniform(-1, 1, slots + space.shape)).astype(space.dtype)

    batches = [
        {k: draw(v) for k, v in agent.spaces.items()} for _ in range(WARM_UPS + args.updates)
    ]
    carry, seconds = agent.init_train(config.batch_size), []
    stream = iter(agent.stream(batches * 2))
    for _ in batches:
        start = time.perf_counter()
        carry, _, _ = agent.train(carry, next(stream))
        carry[1]["deter"].block_until_ready()
        seconds.append(time.perf_counter() - start)

    result = {
        "seconds_per_update": statistics.median(seconds[WARM_UPS:]),
        "peak_rss_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6,
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
