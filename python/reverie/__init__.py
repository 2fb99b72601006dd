"""DreamerV3 and imitation learning for any Gymnasium environment.

`Trainer` trains an agent, and `load` opens a trained one as an `Agent`. Both can evaluate the
agent, show what its world model predicts, and export its `Policy`. `DataSet` reads recorded
episodes.

An invalid argument, setting or file raises `BadInput`. A failure while running raises
`RuntimeError`.
"""

import importlib
from typing import TYPE_CHECKING

from ._built import VERSION as __version__
from ._episodes import Episode
from ._evaluation import Evaluation
from ._policy import Policy
from ._values import BadInput

# These need PyTorch and Gymnasium, so they are imported when they are first used.
_LATER = {
    "Agent": "._agent",
    "DataSet": "._data",
    "Trainer": "._trainer",
    "import_rllib": "._agent",
    "load": "._agent",
}

if TYPE_CHECKING:
    from ._agent import Agent, import_rllib, load
    from ._data import DataSet
    from ._trainer import Trainer
else:

    def __getattr__(name: str) -> object:
        if name not in _LATER:
            raise AttributeError(f"module 'reverie' has no attribute '{name}'")
        return getattr(importlib.import_module(_LATER[name], __name__), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LATER})


__all__ = [
    "Agent",
    "BadInput",
    "DataSet",
    "Episode",
    "Evaluation",
    "Policy",
    "Trainer",
    "__version__",
    "import_rllib",
    "load",
]
