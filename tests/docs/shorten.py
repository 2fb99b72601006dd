"""Adds settings that cut training short. As a script, it stands in front of the command."""

import os
import sys

SHORT = ["stop.updates=8", "evaluation_duration=1"]
SMALL = ["model_size=nano", "batch_length_T=8", "horizon_H=3", "prefill_steps=200", "device=cpu"]


def for_new_run(words, has_env):
    short = SHORT if has_env else SHORT[:1]  # Without an environment, nothing is evaluated.
    return short + ([] if "clone" in words else SMALL)


def the_package():
    from reverie._loading import core

    training = core.Training

    def shortened(env, presets, file, settings, out, resumed, *flags):
        more = SHORT if resumed else for_new_run(presets, bool(env))
        return training(env, presets, file, settings + more, out, resumed, *flags)

    core.Training = shortened


if __name__ == "__main__":
    words = sys.argv[1:]
    has_env = words[2:3] != ["--data"]
    more = {"train": for_new_run(words, has_env), "resume": SHORT}.get(words[1], [])
    os.execv(words[0], words + more)
