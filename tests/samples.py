"""Finds other projects' published data sets, and says where to get one that is missing."""

import os
from pathlib import Path

import pytest

RAY = "github.com/GeneDer/ray at feaf00d0a00e4564f1c8a60fa4ebf6c911692a92"  # A fork of Ray.
AGILERL = "github.com/AgileRL/AgileRL at 549d85e488d478a734fe3fe4e3413720f60066c1"
IMITATION = "github.com/HumanCompatibleAI/imitation at e5ef18806c449ca47153b494a02471c5e2ae3a14"
BASELINES = "github.com/hill-a/stable-baselines at 259f27868f0d727d990f50e04da6e3a5d5367582"
ROBOT = "github.com/YifanTian07/G1-policy-train at d1d3bb45f16a99eb3220c88b4f84f6c92d306f88"
PENDULUM, CARTPOLE = "rllib/tests/data/pendulum", "rllib/tests/data/cartpole"

# By its path in the folder of samples: each one's repository, and what to take from there.
SOURCES = {
    "rllib-parquet-rows/cartpole-v1_large": (RAY, f"{CARTPOLE}/cartpole-v1_large"),
    "rllib-parquet-rows/pendulum-v1_enormous": (RAY, f"{PENDULUM}/pendulum-v1_enormous"),
    "rllib-parquet-rows/pendulum-v1_large": (RAY, f"{PENDULUM}/pendulum-v1_large"),
    "rllib-json-rows/cartpole-v1.json": (RAY, f"{CARTPOLE}/cartpole-v1.jsonl/1_000000_000000.json"),
    "rllib-samplebatch-json/cartpole-large.json": (RAY, f"{CARTPOLE}/large.json"),
    "rllib-samplebatch-json/cartpole-small.json": (RAY, f"{CARTPOLE}/small.json"),
    "rllib-samplebatch-json/pendulum-large.json": (RAY, f"{PENDULUM}/large.json"),
    "rllib-samplebatch-json/pendulum-small.json": (RAY, f"{PENDULUM}/small.json"),
    "rllib-samplebatch-json/pendulum_expert_sac_50eps.json": (
        RAY,
        f"the file in {PENDULUM}/pendulum_expert_sac_50eps.zip",
    ),
    "rllib-samplebatch-json/pendulum_medium_sac_50eps.zip": (
        RAY,
        f"{PENDULUM}/pendulum_medium_sac_50eps.zip",
    ),
    "rllib-samplebatch-json/pendulum_replay_first400.json": (
        RAY,
        f"the first 400 lines of the file in {PENDULUM}/pendulum_replay_v1.1.0.zip",
    ),
    "minari/D4RL/door/human-v2": (AGILERL, "tests/assets/minari_cache/D4RL/door/human-v2"),
    "d4rl-flat/pendulum_v1.1.0.h5": (AGILERL, "data/pendulum/pendulum_v1.1.0.h5"),
    "other-tools/imitation-npz/pendulum.npz": (
        IMITATION,
        "tests/testdata/expert_models/pendulum_0/rollouts/final.npz",
    ),
    "other-tools/stable-baselines-npz/expert_pendulum.npz": (
        BASELINES,
        "stable_baselines/gail/dataset/expert_pendulum.npz",
    ),
    "other-tools/lerobot-v2": (
        ROBOT,
        "only meta/info.json, data/chunk-000/episode_0000{29,30,31}.parquet and "
        "videos/chunk-000/observation.images.cam_high/episode_000029.mp4, with their folders,",
    ),
}


def sample(name):
    """Its path. Without it the test is skipped, or fails if REVERIE_SAMPLES promised it."""
    repository, part = SOURCES[name]
    chosen = os.environ.get("REVERIE_SAMPLES")
    path = Path(chosen or Path(__file__).parents[2] / "shared/data").absolute() / name
    if not path.exists():
        advice = f"Copy {part} from {repository} to {path}. REVERIE_SAMPLES moves the samples."
        (pytest.fail if chosen else pytest.skip)(f"A public data set is missing. {advice}")
    return path
