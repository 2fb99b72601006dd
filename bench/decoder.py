"""Times updates on images, alternately with and without the image decoder, on all cores."""

import argparse
import statistics

from command import print_head, print_row, run_json

PIXELS = ("reverie", "bench", "--obs=64x64x3", "--actions=discrete:6", "--json")
AGENTS = {
    "recipe 2025 at 1m": ("recipe=2025", "model_size=1m"),
    "`quick`": ("--preset=quick",),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench decoder", description=__doc__)
    parser.add_argument("--turns", type=int, default=3, help="runs per variant")
    parser.add_argument("--updates", type=int, default=5, help="timed updates per run")
    args = parser.parse_args()

    def seconds(words: tuple[str, ...], decodes: bool) -> float:
        run = run_json(*PIXELS, *words, f"decode_images={decodes}", f"--updates={args.updates}")
        return float(run["seconds_per_update"])

    print_head("agent", "with the decoder", "without", "speed-up")
    for name, words in AGENTS.items():
        turns = [(seconds(words, True), seconds(words, False)) for _ in range(args.turns)]
        with_decoder, without = map(statistics.median, zip(*turns, strict=True))
        print_row(
            name, f"{with_decoder:.3f} s", f"{without:.3f} s", f"{with_decoder / without:.2f}x"
        )


if __name__ == "__main__":
    main()
