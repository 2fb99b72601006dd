"""Fails if a source includes from a folder above its own, or libtorch where it must not."""

import re
import sys
from pathlib import Path

# From the bottom up. docs/dev/architecture.md says what each holds.
LAYERS = [
    *("base", "kernels", "spaces", "config", "distributed", "env", "replay", "data", "report"),
    *("nn", "agents", "deploy", "checkpoint", "train", "api", "loader", "cli"),
]
WITH_LIBTORCH = {"nn", "agents"}
SOURCES = Path(__file__).parents[1] / "src"


def faults():
    for file in sorted(SOURCES.glob("*/**/*")):
        if file.suffix not in (".h", ".cpp", ".cu"):
            continue
        own = file.relative_to(SOURCES).parts[0]
        allowed = {"reverie", *LAYERS[: LAYERS.index(own) + 1]}
        for mark, folder in re.findall(r'#include (["<])(\w+)/', file.read_text()):
            is_libtorch = folder in ("ATen", "c10", "torch")
            if (mark == '"' and folder not in allowed) or (
                is_libtorch and own not in WITH_LIBTORCH
            ):
                yield f"{file}: {own}/ must not include from {folder}/"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or 0)
