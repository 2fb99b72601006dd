"""Loads the compiled core, which works only with the libtorch that it was built for."""

import re
import sys

from ._built import TORCH_VERSION

__all__ = ["core"]

ADVICE = (
    f"install torch=={TORCH_VERSION}, or build Reverie again with "
    "`pip install --force-reinstall --no-deps --no-cache-dir` and its source"
)

try:
    import torch  # Imported first, so that it loads the libtorch that the core needs.
except ImportError as error:
    raise ImportError(f"Reverie needs PyTorch for all but Policy ({error}); {ADVICE}") from None
if re.findall(r"\d+", torch.__version__)[:3] != TORCH_VERSION.split("."):
    raise ImportError(
        f"this Reverie was built for PyTorch {TORCH_VERSION}, but has found {torch.__version__}; "
        + ADVICE
    )
try:
    from . import _core as core
except ImportError as error:
    raise ImportError(
        f"this Reverie was built with other libraries than those here ({error}); {ADVICE}"
    ) from None

core.set_default_python(sys.executable)
