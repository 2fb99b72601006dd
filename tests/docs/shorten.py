"""Adds settings that cut training short. As a script, it stands in front of the command."""

import os
import sys

SHORT = ["stop.updates=8", "evaluation_duration=1"]
SMALL = ["model_size=nano", "batch_length_T=8", "horizon_H=3", "prefill_steps=200", "device=cpu"]


def for_new_run(words):
    return SHORT + ([] if "clone" in words else SMALL)


def the_package():
    from reverie._loading import core

    training = core.Training

    def shortened(env, presets, file, settings, out, resumed, *flags):
        more = SHORT if resumed else for_new_run(presets)
        if not env and not resumed:  # There is nothing to evaluate in.
            more.remove("evaluation_duration=1")
        return training(env, presets, file, settings + more, out, resumed, *flags)

    core.Training = shortened


if __name__ == "__main__":
    words = sys.argv[1:]
    more = {"train": for_new_run(words), "resume": SHORT}.get(words[1], [])
    if words[1:3] == ["train", "--data"]:  # There is nothing to evaluate in.
        more.remove("evaluation_duration=1")
    os.execv(words[0], words + more)
