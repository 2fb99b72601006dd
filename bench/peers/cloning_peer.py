"""RLlib's Pendulum cloning example as a plain PyTorch and Gymnasium script.

It does what the `pendulum-bc` preset does: the same network, batches, updates and evaluations.
"""

import json
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pyarrow.parquet
import torch

UPDATES, BATCH, EVALUATION_INTERVAL, EPISODES = 350, 1024, 3, 5
SCALE, OFFSET = [0.60157, 0.37370, 2.12381], [0.70540, 0.03046, -0.06332]


def evaluate(policy: torch.nn.Module, env: gymnasium.Env[np.ndarray, np.ndarray]) -> float:
    total = 0.0
    for _ in range(EPISODES):
        observation, done = env.reset()[0], False
        while not done:
            stored = (torch.from_numpy(observation) - policy.offset) / policy.scale
            action = 2 * policy(stored)[:1].numpy().clip(-1, 1)
            observation, reward, terminated, truncated, _info = env.step(action)
            total, done = total + float(reward), terminated or truncated
    return total / EPISODES


def main() -> None:
    files = [str(path) for path in sorted(Path(sys.argv[1]).glob("*.parquet"))]
    table = pyarrow.parquet.read_table(files, columns=["obs", "actions"])
    observations = torch.tensor(table["obs"].to_pylist())
    actions = torch.tensor(table["actions"].to_pylist()).clamp(-2, 2) / 2

    linear, tanh = torch.nn.Linear, torch.nn.Tanh
    policy = torch.nn.Sequential(linear(3, 256), tanh(), linear(256, 256), tanh(), linear(256, 2))
    policy.scale, policy.offset = torch.tensor(SCALE), torch.tensor(OFFSET)
    optimizer = torch.optim.Adam(policy.parameters(), lr=8e-4)
    env = gymnasium.make("Pendulum-v1")
    for update in range(1, UPDATES + 1):
        rows = torch.randint(len(actions), (BATCH,))
        mean, log_std = policy(observations[rows]).chunk(2, dim=1)
        loss = -torch.distributions.Normal(mean, log_std.exp()).log_prob(actions[rows]).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if update % EVALUATION_INTERVAL == 0 or update == UPDATES:
            with torch.inference_mode():
                mean_return = evaluate(policy, env)
    print(json.dumps({"updates": UPDATES, "eval_return": mean_return}))


if __name__ == "__main__":
    main()
