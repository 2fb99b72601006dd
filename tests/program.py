"""Runs the `reverie` program, as a user's script would."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import yaml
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
SMALL = {word.split("=")[0]: yaml.safe_load(word.split("=")[1]) for word in TINY}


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


def faulty(**faults):
    """The variables under which the program meets those of checkpoint/file_faults.cpp."""
    library = Path(shutil.which("reverie")).with_name("libfile_faults.so")
    chosen = {f"FAULT_{name.upper()}": str(value) for name, value in faults.items()}
    return os.environ | chosen | {"LD_PRELOAD": f"{os.environ.get('LD_PRELOAD', '')} {library}"}


def files_in(folder):
    """Their contents, by their paths in it."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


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
