"""Runs the `reverie` program, as a user's script would."""

import json
import subprocess
from pathlib import Path

from safetensors.numpy import load_file

# The settings of RLlib's own DreamerV3 test, on one thread and with short evaluations.
TINY = (
    "model_size=nano",
    "batch_size_B=4",
    "batch_length_T=16",
    "horizon_H=5",
    "training_ratio=64",
    "evaluation_duration=2",
    "threads=1",
)


def run(*words, **options):
    return subprocess.run(
        ["reverie", *map(str, words)], capture_output=True, text=True, check=False, **options
    )


def start(*words):
    return subprocess.Popen(["reverie", *map(str, words)], stderr=subprocess.PIPE, text=True)


def result(*words, **options):
    """The one JSON object of a command that must succeed."""
    done = run(*words, "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def refusal(*words, **options):
    """The one line of a command that must be refused."""
    done = run(*words, timeout=120, **options)
    assert (done.returncode, done.stdout) == (2, ""), done.stderr
    assert len(done.stderr.splitlines()) == 1, done.stderr
    return done.stderr


def peak_megabytes(*words):
    """A small process stands between, since a child's peak starts from its parent's size."""
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = ["python", "-c", measure, "reverie", *map(str, words)]
    return int(subprocess.check_output(command).split()[-1]) * 1024 / 1e6


def train(out, env, *settings):
    return result("train", env, *TINY, *settings, "--out", out)


def metrics(folder):
    return [json.loads(line) for line in (Path(folder) / "metrics.jsonl").read_text().splitlines()]


def manifest(folder, which="latest"):
    return json.loads((Path(folder) / "checkpoints" / which / "manifest.json").read_text())


def weights(folder, which="latest"):
    arrays = load_file(Path(folder) / "checkpoints" / which / "weights.safetensors")
    return {name: array.tobytes() for name, array in arrays.items()}
