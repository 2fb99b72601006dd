"""What a release has stored opens whole. stored/VERSION is never written again."""

import json
import shutil
import zlib
from pathlib import Path

import numpy as np
import pyarrow.parquet
import pytest
import yaml
from program import files_in, manifest, metrics, refusal, result, run, weights

import reverie

pytestmark = pytest.mark.slow

STORED = Path(__file__).parent / "stored" / "0.1"
EXPECTED = json.loads((STORED / "expected.json").read_text())  # As the release itself gave them.
DATA = {"bc": "minari", "marwil": "steps.parquet"}
each_run = pytest.mark.parametrize("name", EXPECTED["runs"])


def rewrite_manifest(path, change):
    stored = json.loads(path.read_text())
    del stored["checksum"]
    change(stored)
    stored["checksum"] = zlib.crc32(json.dumps(stored, separators=(",", ":")).encode())
    path.write_text(json.dumps(stored))


def as_if_defaults_had_changed(folder):
    """A run stores the defaults of its day for the settings that it has no use for. These are no
    longer today's, for any kind of run."""
    former = {"intrinsic_rewards_scale": 0.7, "curiosity_lr": 0.5, "data.replay_share": 0.9}
    config = yaml.safe_load((folder / "config.yaml").read_text())
    unused = {"beta": 3} if config["algorithm"] != "marwil" else {"horizon_H": 99}
    config["data"]["replay_share"] = former["data.replay_share"]
    config |= {name: value for name, value in (former | unused).items() if "." not in name}
    (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    for path in folder.glob("checkpoints/step-*/manifest.json"):
        rewrite_manifest(path, lambda stored: stored["config"].update(former | unused))


@pytest.fixture(params=["same-defaults", "other-defaults"])
def released(request, name, tmp_path):
    folder = shutil.copytree(STORED / name, tmp_path / name, symlinks=True)
    if request.param == "other-defaults":
        as_if_defaults_had_changed(folder)
    return folder


def check_acts_as_it_did(policy, name):
    expected = EXPECTED["runs"][name]
    actions = [policy.act(np.float32(seen)) for seen in expected["observations"]]
    assert np.array(actions) == pytest.approx(np.array(expected["actions"]), abs=1e-5)


@each_run
def test_a_run_acts_and_scores_as_it_did(released, name):
    expected = EXPECTED["runs"][name]
    check_acts_as_it_did(reverie.load(released, "latest").policy("deterministic"), name)
    returns = reverie.load(released, "latest").evaluate(3, env=expected["env"])
    assert returns == pytest.approx(expected["returns"], rel=1e-3)
    best = (released / "checkpoints/best").resolve()
    assert manifest(released, best.name)["updates"] == expected["best_updates"]
    assert best.name in run("export", released, "--out", released / "policy.onnx").stdout
    assert "<polyline" in Path(result("report", released)["file"]).read_text()


@each_run
def test_a_run_resumes_as_if_it_had_not_stopped(released, name, tmp_path):
    before, old = manifest(released), files_in(released / "checkpoints")
    rows, best = metrics(released), manifest(released, "best")["merit"]
    words = [f"stop.updates={before['updates'] + 2}"]
    words += [f"data.path={STORED / DATA[name]}"] if name in DATA else []
    again = tmp_path / "again"
    anew = ("train", "--config", released / "config.yaml", "stop.env_steps=null", "--out", again)
    done = run("resume", released, *words)
    assert (done.returncode, "warning" in done.stderr.split("resumes")[1]) == (0, False)
    assert manifest(released)["updates"] == before["updates"] + 2
    assert metrics(released)[: len(rows)] == rows
    assert manifest(released, "best")["merit"] >= best
    assert old.items() <= files_in(released / "checkpoints").items()
    if name in DATA:  # When playing, another CPU's rounding soon leads to other episodes.
        if name == "marwil":  # The release took a cut-off for an end, so both must here.
            table = pyarrow.parquet.read_table(STORED / DATA[name]).to_pandas()
            table["terminateds"] |= table.pop("truncateds")
            table.to_parquet(tmp_path / "ended.parquet")
            words[-1] = f"data.path={tmp_path / 'ended.parquet'}"
            released = shutil.copytree(STORED / name, tmp_path / "ended", symlinks=True)
            result("resume", released, *words, "--same-task")
        result(*anew, *words)
        for key, values in weights(again).items():
            resumed = np.frombuffer(weights(released)[key], np.float32)
            assert resumed == pytest.approx(np.frombuffer(values, np.float32), abs=1e-4)
    else:
        result(*anew, *words)
        last = metrics(released)[-1]
        assert last["replay_size_timesteps"] == last["env_steps"]


def test_its_best_does_not_outlive_a_later_change_to_the_data(tmp_path):
    folder = shutil.copytree(STORED / "marwil", tmp_path / "run", symlinks=True)
    data = shutil.copy(STORED / "steps.parquet", tmp_path)
    result("resume", folder, f"data.path={data}", "stop.updates=31")
    table = pyarrow.parquet.read_table(data)
    pyarrow.parquet.write_table(table.slice(0, len(table) // 2), data)
    result("resume", folder, "--same-task", "lr=1", "stop.updates=33")
    assert manifest(folder, "best")["updates"] > 31
    assert manifest(folder, "best")["merit"] < manifest(folder, "step-000000030")["merit"]


def test_every_setting_has_a_value_in_a_released_run():
    """One that is added later takes its default there, which must then do what the release did.
    If it does not, give stored configs the old value in config_io.cpp."""
    added_with_the_old_behaviour_as_default = {"offline", "data.decimal", "least_image_values"}
    added_with_the_old_behaviour_as_default |= {"hindsight_share", "decode_images"}
    added_with_the_old_behaviour_as_default |= {"brighten_images", "data.image_size"}
    added_with_the_old_behaviour_as_default |= {"memory_units", "max_seq_len", "action_chunk"}
    added_with_the_old_behaviour_as_default |= {"average_weights", "expectile", "control_rate"}
    added_with_the_old_behaviour_as_default |= {"autoreset_mode", "evaluation_config"}
    known = manifest(STORED / "bc")["config"].keys() | added_with_the_old_behaviour_as_default
    known |= {"find_action_mask", "imitation_scale"}  # As the next test shows.
    assert result("config").keys() <= known


def test_changed_defaults_and_retired_settings_keep_their_meaning(tmp_path):
    folder = shutil.copytree(STORED / "bc", tmp_path / "run", symlinks=True)
    path = folder / "checkpoints/latest/manifest.json"
    rewrite_manifest(path, lambda stored: stored["config"].update({"data.dones": "truncated"}))
    found = reverie.load(folder, "latest").config
    assert (found["find_action_mask"], found["data.clip_actions"]) == (False, False)
    assert found["data.columns"] == {"truncateds": "dones"}

    config = yaml.safe_load((STORED / "recipe-2023/config.yaml").read_text()) | {"env": ""}
    config["data"] |= {"path": ["a.csv"], "dones": "truncated"}
    (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    found = result("config", "--config", folder / "config.yaml")
    assert found["data.held_out"]["value"] == found["imitation_scale"]["value"] == 0
    assert found["data.columns"]["value"] == {"truncateds": "dones"}


def test_a_config_that_it_wrote_out_still_serves(tmp_path):
    file = shutil.copy(STORED / "recipe-2025/config.yaml", tmp_path / "mine.yaml")
    assert result("config", "--config", file)["recipe"]["value"] == 2025


@each_run
def test_a_policy_file_acts_as_it_did(name):
    check_acts_as_it_did(reverie.Policy(STORED / f"{name}.safetensors"), name)


@pytest.mark.parametrize("name", EXPECTED["data"])
def test_recorded_data_reads_as_it_did(name):
    found = result("data", "inspect", STORED / name)
    assert {key: found[key] for key in EXPECTED["data"][name]} == pytest.approx(
        EXPECTED["data"][name]
    )


def test_a_manifest_from_before_the_release_is_refused(tmp_path):
    folder = shutil.copytree(STORED / "marwil", tmp_path / "run", symlinks=True)
    rewrite_manifest(
        folder / "checkpoints/latest/manifest.json", lambda stored: stored.pop("layouts")
    )
    assert "layouts" in refusal("eval", folder)
