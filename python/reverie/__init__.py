"""DreamerV3 and behaviour cloning, on any Gymnasium environment.

A `Trainer` trains an agent, and `load` opens one that was trained. Either can evaluate it, dream
with it, and give or export its `Policy`. A wrong argument, setting or file raises `BadInput`, and
a failure while running raises `RuntimeError`.
"""

from ._agent import Agent, import_rllib, load
from ._data import DataSet
from ._episodes import Episode
from ._loading import VERSION as __version__
from ._policy import Policy
from ._trainer import Trainer
from ._values import BadInput

__all__ = [
    "Agent",
    "BadInput",
    "DataSet",
    "Episode",
    "Policy",
    "Trainer",
    "__version__",
    "import_rllib",
    "load",
]
