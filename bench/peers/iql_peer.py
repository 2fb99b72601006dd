"""Times d3rlpy's IQL on a CSV file of Pendulum steps. As for Reverie, sampling is timed too."""

import json
import sys
import time

import d3rlpy
import numpy as np

WARM_UP = 20


def main() -> None:
    steps, updates = np.genfromtxt(sys.argv[1], delimiter=",", names=True), int(sys.argv[2])
    data = d3rlpy.dataset.MDPDataset(
        observations=np.stack([steps[f"obs_{i}"] for i in range(3)], 1).astype(np.float32),
        actions=steps["action_0"][:, None].astype(np.float32) / 2,
        rewards=steps["reward"].astype(np.float32),
        terminals=np.zeros(len(steps)),
        timeouts=np.arange(len(steps)) % 200 == 199,
    )
    iql = d3rlpy.algos.IQLConfig(batch_size=256).create()
    iql.build_with_dataset(data)
    for count in WARM_UP, updates:
        start = time.perf_counter()
        for _ in range(count):
            iql.update(data.sample_transition_batch(256))
    print(json.dumps({"seconds_per_update": (time.perf_counter() - start) / updates}))


if __name__ == "__main__":
    main()
