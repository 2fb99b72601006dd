"""What the worker's interpreter is started with. The other modules arrive over the socket, so
nothing of Reverie has to be installed there."""

import ctypes
import json
import linecache
import os
import signal
import sys
import types

SOCKET = 3
PR_SET_PDEATHSIG = 1
PACKAGES = {
    "ale_py": "ale-py",
    "dm_control": "dm-control",
    "gymnasium_robotics": "gymnasium-robotics",
}


def refusal(error: ModuleNotFoundError) -> str:
    module = (error.name or "").split(".")[0]
    return (
        f"{sys.executable} has no module '{error.name}'; `pip install "
        f"{PACKAGES.get(module, module)}` there, or pick another interpreter with python=PATH"
    )


def main() -> None:
    # The kernel ends this process with its parent, even while an environment hangs.
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != int(sys.argv.pop()):
        return
    os.set_inheritable(SOCKET, False)
    incoming, outgoing = os.fdopen(SOCKET, "rb"), os.fdopen(SOCKET, "wb", closefd=False)
    sources = json.loads(incoming.read(int.from_bytes(incoming.read(8), "little")))
    try:
        if sys.version_info[:2] < (3, 10):  # noqa: UP036
            sys.exit(f"{sys.executable} is older than Python 3.10")
        for name, source in sources.items():
            file = f"<reverie>/{name}.py"
            linecache.cache[file] = (len(source), None, source.splitlines(True), file)
            module = sys.modules[name] = types.ModuleType(name)
            exec(compile(source, file, "exec"), vars(module))
        sys.modules["reverie_worker"].serve(incoming, outgoing)
    except ModuleNotFoundError as error:
        reply = b"\1" + refusal(error).encode()
        outgoing.write(len(reply).to_bytes(8, "little") + reply)
        outgoing.flush()
    except ConnectionError:
        pass  # The parent has stopped listening.


if __name__ == "__main__":
    main()
