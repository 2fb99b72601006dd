"""The entry point of the `reverie` command, which replaces this process with the compiled program.

This module is outside the package, so that the command starts without importing NumPy.
"""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    program = Path(__file__).parent / "reverie" / "bin" / "reverie"
    os.environ.setdefault("REVERIE_PYTHON", sys.executable)
    # Python ignores SIGPIPE, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(program, ["reverie", *sys.argv[1:]])
