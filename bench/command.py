"""Helpers for the benchmarks: running programs that print JSON, and printing Markdown tables."""

import json
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any


def run_json(*words: str | Path, env: Mapping[str, str] | None = None) -> dict[str, Any]:
    """Runs a command and returns the JSON object on the last line of its output.

    If the command fails, the benchmark exits with the command's error output.
    """
    done = subprocess.run(words, env=env, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(map(str, words))} failed:\n{done.stderr}")
    result: dict[str, Any] = json.loads(done.stdout.splitlines()[-1])
    return result


def settings(*words: str) -> dict[str, Any]:
    """Returns the value of every Reverie setting, given these command-line arguments."""
    return {
        key: row["value"] for key, row in run_json("reverie", "config", *words, "--json").items()
    }


def metrics(run: str | Path) -> list[dict[str, float]]:
    """Returns the rows of a run's metrics.jsonl."""
    return [json.loads(line) for line in Path(run, "metrics.jsonl").read_text().splitlines()]


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_head(*names: str, note: str = "") -> None:
    """Prints the processor's name, then the header of a Markdown table."""
    print(f"On {processor()}{note}.\n")
    print_row(*names)
    print("|---" * len(names) + "|", flush=True)


def processor() -> str:
    """Returns the CPU's name with its family and model, since a VM often has a generic name."""
    lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    facts = {key.strip(): value.strip() for key, _, value in lines}
    if "model name" not in facts:
        return "an unnamed processor"
    return f"{facts['model name']} (family {facts.get('cpu family')}, model {facts.get('model')})"
