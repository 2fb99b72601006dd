"""The look that the manual's pictures share."""

from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1]

plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "reverie"})
plt.rcParams.update({"axes.spines.top": False, "axes.spines.right": False})


def save(figure: Figure, name: str) -> None:
    """Writes a picture of the manual. The same figure always gives the same bytes."""
    figure.savefig(DOCS / f"pictures/{name}.svg", metadata={"Date": None, "Creator": None})
