"""Draws the README's picture, from the folder that `./dev bench suite` wrote."""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt
from style import save

TASKS = {
    "swingup": ("DeepMind Control cartpole swingup", 800),
    "lunar-lander": ("LunarLander", 200),
}
LOWEST_RETURN = -300  # An untrained lander scores far lower, which would flatten the curves.
COLOURS = {"quick": "C0", "PPO": "C1", "SAC": "C2", "DQN": "C4"}


def draw(results: Path) -> None:
    figure, panels = plt.subplots(1, len(TASKS), figsize=(9, 3.2), layout="constrained")
    for axes, (task, (title, threshold)) in zip(panels, TASKS.items(), strict=True):
        for agent, colour in COLOURS.items():
            is_ours = agent == "quick"
            label = "Reverie" if is_ours else f"Stable-Baselines3 {agent}"
            for index, file in enumerate(sorted(results.glob(f"{task} {agent} [0-9]*.json"))):
                _, seconds, returns = zip(*json.loads(file.read_text())["curve"], strict=True)
                minutes = [second / 60 for second in seconds]
                style = (
                    {"linewidth": 1.8, "zorder": 3} if is_ours else {"linewidth": 1, "alpha": 0.7}
                )
                axes.plot(minutes, returns, colour, label=None if index else label, **style)
        axes.axhline(threshold, color="grey", linestyle=":")
        axes.set(title=title, xlabel="minutes of one CPU core", ylabel="return", xlim=(0, None))
        axes.set_ylim(bottom=max(axes.get_ylim()[0], LOWEST_RETURN))
    lines = {
        line.get_label(): line for axes in panels for line in axes.get_legend_handles_labels()[0]
    }
    figure.legend(handles=list(lines.values()), loc="outside lower center", ncols=4, frameon=False)
    save(figure, "comparison")


if __name__ == "__main__":
    draw(Path(sys.argv[1]))
