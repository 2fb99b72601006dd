"""The script that starts a worker. The other modules arrive over the socket, so Reverie does not
have to be installed for the worker's interpreter."""

import sys

# The working folder may be untrusted, so it is searched only for a module that the user names.
if __name__ == "__main__" and sys.path[0] == "":
    del sys.path[0]

import json
import linecache
import os
import select
import signal
import time
import types

PACKAGE = "reverie_worker"
SOCKET = 3
SECONDS_TO_CLOSE = 1
PIP_NAMES = {
    "ale_py": "ale-py",
    "cv2": "opencv-python",
    "dm_control": "dm-control",
    "gymnasium_robotics": "gymnasium-robotics",
    "PIL": "pillow",
    "yaml": "pyyaml",
}


def refusal(error: ModuleNotFoundError) -> str:
    module = (error.name or "").split(".")[0]
    return (
        f"{sys.executable} has no module '{error.name}'; `pip install "
        f"{PIP_NAMES.get(module, module)}` there, or pick another interpreter with python=PATH"
    )


def guard() -> None:
    """Forks a watchdog that kills the worker and its children once the parent is gone. A thread
    would not work, since a hung environment may hold the GIL."""
    if os.fork() != 0:
        return
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.closerange(0, SOCKET)
    hang_up = select.poll()
    hang_up.register(SOCKET, select.POLLHUP)
    hang_up.poll()
    time.sleep(0.1)  # Give an idle worker, which also sees the hang-up, time to start closing.
    os.killpg(0, signal.SIGTERM)
    time.sleep(SECONDS_TO_CLOSE)
    os.killpg(0, signal.SIGKILL)


def main() -> None:
    guard()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # So that close() is still called.
    os.set_inheritable(SOCKET, False)
    incoming, outgoing = os.fdopen(SOCKET, "rb"), os.fdopen(SOCKET, "wb", closefd=False)
    sources = json.loads(incoming.read(int.from_bytes(incoming.read(8), "little")))
    try:
        if sys.version_info[:2] < (3, 10):  # noqa: UP036
            sys.exit(f"{sys.executable} is older than Python 3.10")
        sys.modules[PACKAGE] = types.ModuleType(PACKAGE)
        for name, source in sources.items():
            file = f"<reverie>/{name}.py"
            linecache.cache[file] = (len(source), None, source.splitlines(True), file)
            module = sys.modules[f"{PACKAGE}.{name}"] = types.ModuleType(f"{PACKAGE}.{name}")
            module.__package__ = PACKAGE
            exec(compile(source, file, "exec"), vars(module))
        sys.modules[f"{PACKAGE}.serving"].serve(incoming, outgoing)
    except ModuleNotFoundError as error:
        reply = b"\1" + refusal(error).encode()
        outgoing.write(len(reply).to_bytes(8, "little") + reply)
        outgoing.flush()
    except ConnectionError:
        pass  # The parent has stopped listening.


if __name__ == "__main__":
    main()
