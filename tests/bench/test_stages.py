"""Tests that each stage of `./dev check-gpu` reports its result, even if other stages fail."""

import time
from pathlib import Path

from stages import Report, Stage


def shell(name, script, seconds=60, **options):
    return Stage(name, seconds, ("bash", "-c", script), **options)


def test_no_failure_costs_another_stage_its_result(tmp_path):
    report = Report(tmp_path)
    stages = [
        shell("fails", "echo no GPU >&2; exit 3"),
        shell("hangs", f"sleep 600 & echo $! > {tmp_path}/child; echo so far; wait", seconds=1),
        Stage("is missing", 60, ("no-such-program",)),
        shell("talks nonsense", "echo many", describe=lambda text: str(int(text))),
        shell("reads", f"grep -c FAILED {report.results}", describe=str.strip),
    ]
    report.run(stages, total_seconds=120)

    results = [row.split(" | ")[2] for row in report.results.read_text().splitlines()[3:]]
    assert results[:2] == ["FAILED: status 3: no GPU |", "FAILED: stopped after 1 s |"]
    assert results[4] == "4 |"  # The four failures were written before this stage began.
    assert report.failed == [stage.name for stage in stages[:4]]
    assert "so far\n" in report.log.read_text()
    child = Path("/proc", (tmp_path / "child").read_text().strip(), "cmdline")
    assert not child.exists() or not child.read_text()


def test_the_whole_has_a_time_limit_too(tmp_path):
    report, start = Report(tmp_path), time.monotonic()
    report.run([shell("long", "sleep 600", 600), shell("late", "true")], total_seconds=0.2)
    assert time.monotonic() - start < 60
    assert report.results.read_text().endswith("| late | 0 s | FAILED: no time was left |\n")
