"""What Dreamer makes of recorded data, judged by its policy."""

import demonstrations
import pytest
from program import refusal, result

pytestmark = pytest.mark.slow

LEDGE, CORRIDOR = (f"{demonstrations.__file__}:{name}" for name in ("Ledge", "Corridor"))
KINDS = pytest.mark.parametrize(
    "dreams", [(), ("horizon_H=3", "actor_lr=2e-3")], ids=["direct", "dreaming"]
)


def score(folder, env, *words):
    quick = ("--preset", "quick", "threads=1", "evaluation_interval=0", "--data", folder / "a.csv")
    out = folder / f"run-{len(list(folder.iterdir()))}"
    result("train", env, *quick, *words, "--out", out)
    return result("eval", out, "--episodes", 20)["mean_return"]


@KINDS
def test_on_data_alone_it_takes_the_best_that_was_tried_and_no_more(tmp_path, dreams):
    """The recorded player gets 0, and 3 at its very best. Beyond the ledge lies -10."""
    demonstrations.record_ledge(tmp_path / "a.csv")
    words = (LEDGE, "offline=true", f"stop.updates={2000 if dreams else 400}", *dreams)
    assert 1.5 < score(tmp_path, *words) < 3
    assert score(tmp_path, *words, "imitation_scale=1e-9") < -5


@KINDS
def test_it_starts_from_the_demonstrations(tmp_path, dreams):
    """Their rewards are taken out, so that imitation alone can lead to the corridor's end."""
    demonstrations.record_corridor(tmp_path / "a.csv")
    steps = (tmp_path / "a.csv").read_text()
    (tmp_path / "a.csv").write_text(steps.replace("\n1.0,", "\n0.0,"))
    words = (CORRIDOR, "prefill_steps=100", f"stop.updates={1500 if dreams else 150}", *dreams)
    assert score(tmp_path, *words) > 0.9
    assert score(tmp_path, *words, "imitation_scale=0") == 0


def test_it_outgrows_the_demonstrations(tmp_path):
    demonstrations.record_ledge(tmp_path / "a.csv")
    assert score(tmp_path, LEDGE, "env_config.edge=2", "stop.env_steps=6000") > 6


def test_a_critic_of_actions_is_not_let_loose_on_data_alone(tmp_path):
    words = ("--preset", "quick", "--data", "a.csv", "imitation_scale=0")
    assert "give horizon_H=10" in refusal("train", *words, cwd=tmp_path)
