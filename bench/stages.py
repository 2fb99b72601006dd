"""Runs commands in sequence with time limits. One that fails or hangs does not stop the rest."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


class StageError(Exception):
    """Raised when a stage has no result. The message gives the reason in a few words."""


@dataclass(frozen=True)
class Stage:
    name: str
    seconds: float
    words: Sequence[str | Path]
    # Turns the command's standard output into a short result, or raises StageError.
    describe: Callable[[str], str] = lambda _: "passed"
    env: Mapping[str, str] = field(default_factory=dict)


def execute(stage: Stage, seconds: float, log: Path) -> str:
    """Runs a stage and returns its stdout. Appends its stderr, then its stdout, to the log."""
    if seconds <= 0:
        raise StageError("no time was left")
    with log.open("a") as errors, tempfile.TemporaryFile("w+", errors="replace") as output:
        print(f"== {stage.name}:", *stage.words, file=errors, flush=True)
        env = {**os.environ, **stage.env}
        with subprocess.Popen(
            stage.words, stdout=output, stderr=errors, env=env, start_new_session=True
        ) as process:
            try:
                status = process.wait(seconds)
            except subprocess.TimeoutExpired:
                status = None
            finally:
                if process.returncode is None:
                    os.killpg(process.pid, signal.SIGKILL)
        output.seek(0)
        errors.write(text := output.read())
    if status is None:
        raise StageError(f"stopped after {seconds:.0f} s")
    if status != 0:
        last = log.read_text(errors="replace").strip().splitlines()[-1]
        raise StageError(f"status {status}: {last[:200]}")
    return text


class Report:
    """A table of results that gains a row as each stage ends.

    The table is printed and appended to results.md. The stages' output goes to log.txt.
    """

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.results, self.log = folder / "results.md", folder / "log.txt"
        self.failed: list[str] = []

    def write(self, text: str) -> None:
        print(text, flush=True)
        with self.results.open("a") as file:
            print(text, file=file)

    def run(self, stages: Sequence[Stage], total_seconds: float) -> None:
        end = time.monotonic() + total_seconds
        self.write("\n| stage | took | result |\n|---|---|---|")
        for stage in stages:
            start = time.monotonic()
            try:
                result = stage.describe(execute(stage, min(stage.seconds, end - start), self.log))
            except (StageError, OSError, ValueError, LookupError) as error:
                result = f"FAILED: {error}"
                self.failed.append(stage.name)
            self.write(f"| {stage.name} | {time.monotonic() - start:.0f} s | {result} |")
