"""The `reverie` command of the Python package. It stands outside the package, since importing that
would load PyTorch for nothing."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    program = Path(__file__).parent / "reverie" / "bin" / "reverie"
    os.environ.setdefault("REVERIE_PYTHON", sys.executable)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would too.
    os.execv(program, ["reverie", *sys.argv[1:]])
