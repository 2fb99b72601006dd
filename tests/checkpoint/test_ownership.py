"""A run deletes and overwrites only what it wrote, and writes only to its own folder."""

import json
import os
import random
import resource
import shutil
import signal
import time
from pathlib import Path

import pytest
from program import (
    SMALL,
    TINY,
    faulty,
    files_in,
    manifest,
    metrics,
    refusal,
    result,
    run,
    start,
    train,
    weights,
)

import reverie

pytestmark = pytest.mark.slow

WORLDS = Path(__file__).parent / "worlds.py"
BUSY = ("prefill_steps=10", "checkpoint_every_steps=10", "log_every_steps=5", "checkpoints_kept=1")
BUSY += ("evaluation_interval=7", "training_ratio=16", "max_episode_steps=10")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    words = ("recipe=2025", "report_individual_batch_item_stats=true", "stop.env_steps=60")
    train(folder, "Pendulum-v1", *BUSY, *words)
    return folder


def put(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def test_files_that_only_look_like_ours_stay(copy, tmp_path):
    latest = (copy / "checkpoints/latest").resolve()
    shutil.copytree(latest, f"{latest}-keep")
    shutil.copytree(latest, copy / "checkpoints/step-000000001")
    train(tmp_path / "other", "Pendulum-v1", "stop.env_steps=65")
    shutil.copytree(tmp_path / "other/checkpoints/latest", copy / "checkpoints/step-000000065")
    for name in (
        "checkpoints/latest/notes.txt",
        "checkpoints/step-000000070/model.pt",
        "checkpoints/download.partial",
        "config.yaml.partial",
        "replay/0/context/notes.txt",
        "replay/0/context/1/notes.txt",
        "reports/item_stats.safetensors",
    ):
        put(copy / name)
    theirs = {
        name: content
        for name, content in files_in(copy).items()
        if content == b"mine" or any(part in name for part in (latest.name, "0001/", "0065/"))
    }
    assert "from " + latest.name in run("resume", copy, "stop.env_steps=100").stderr
    assert theirs.items() <= files_in(copy).items()
    assert manifest(copy)["env_steps"] == 100
    assert not (copy / "checkpoints/step-000000090").exists()  # Ours still go.
    assert (copy / "reports/item_stats-2.safetensors").exists()


def test_a_folder_called_best_stays_if_it_is_not_a_checkpoint(copy):
    (copy / "checkpoints/best").unlink()
    put(copy / "checkpoints/best/model.pt")
    result("resume", copy, "stop.env_steps=80")
    assert (copy / "checkpoints/best/model.pt").read_text() == "mine"
    assert result("eval", copy)["episodes"] == 10


@pytest.mark.parametrize("left_out", [("step-*",), ("step-*", "*.yaml", "reverie.json")])
def test_a_copy_with_only_best_and_latest_goes_on_exactly(trained, copy, tmp_path, left_out):
    bare = shutil.copytree(trained, tmp_path / "bare", ignore=shutil.ignore_patterns(*left_out))
    for folder in (copy, bare):
        result("resume", folder, "stop.env_steps=70")
    for which in ("latest", "best"):
        assert weights(bare, which) == weights(copy, which)
    assert metrics(bare)[:11] == metrics(trained)[:11]


@pytest.mark.parametrize("has_record", [True, False])
def test_a_run_that_has_lost_its_checkpoints_does_not_start_again(copy, has_record):
    shutil.rmtree(copy / "checkpoints")
    if not has_record:
        (copy / "reverie.json").unlink()
    before = files_in(copy)
    assert "no checkpoint to resume from" in refusal("resume", copy)
    assert files_in(copy) == before


def test_rows_after_the_checkpoint_and_the_users_own_lines_are_kept(trained, copy):
    later = json.dumps(metrics(trained)[-1] | {"env_steps": 65}) + "\n# A note.\n"
    with (copy / "metrics.jsonl").open("a") as file:
        file.write(later)
    put(copy / "metrics.dropped.jsonl", "earlier\n")
    result("resume", copy)
    assert metrics(copy) == metrics(trained)
    assert (copy / "metrics.dropped.jsonl").read_text() == "earlier\n" + later


def test_metrics_go_on_in_a_file_that_an_editor_has_replaced(tmp_path):
    settings = SMALL | {"log_every_steps": 1}
    with reverie.Trainer("CartPole-v1", settings, out=tmp_path, verbose=False) as trainer:
        trainer.train()
        shutil.copy(tmp_path / "metrics.jsonl", tmp_path / "edited")
        (tmp_path / "edited").rename(tmp_path / "metrics.jsonl")
        trainer.train()
    assert [row["env_steps"] for row in metrics(tmp_path)] == list(range(1, 66))


def test_comments_in_the_config_are_kept(copy):
    text = "# Tuned by hand.\n" + (copy / "config.yaml").read_text()
    put(copy / "config.yaml", text)
    result("resume", copy)
    assert (copy / "config.yaml").read_text() == text
    for steps in (62, 64):
        result("resume", copy, f"stop.env_steps={steps}")
    assert [path.read_text() for path in copy.glob("config.earlier*")] == [text]


@pytest.mark.parametrize("head", ["", "format_version: 1\n"])
def test_a_project_is_not_taken_for_a_run(tmp_path, head):
    put(tmp_path / "config.yaml", head + "env: CartPole-v1\nstop: {updates: 1}\n")
    put(tmp_path / "metrics.jsonl", '{"env_steps": 100}\n')
    put(tmp_path / "checkpoints/best/model.pt")
    before = files_in(tmp_path)
    assert "not a run folder" in refusal("resume", tmp_path)
    assert "resume" not in refusal("train", "CartPole-v1", "--out", tmp_path).split(" contains ")[1]
    assert files_in(tmp_path) == before


def test_a_report_replaces_only_a_report(copy):
    assert result("report", copy) == result("report", copy)
    put(copy / "report.html", "<html>My own.")
    assert "--out" in refusal("report", copy)
    assert (copy / "report.html").read_text() == "<html>My own."


@pytest.mark.parametrize("name", ["metrics.jsonl", "replay/0/00000000.bin"])
def test_nothing_is_written_through_a_link_to_another_file(copy, tmp_path, name):
    elsewhere = (copy / name).rename(tmp_path / "elsewhere")
    (copy / name).symlink_to(elsewhere)
    before = elsewhere.read_bytes()
    assert name in run("resume", copy, "stop.env_steps=80").stderr.splitlines()[-1]
    assert elsewhere.read_bytes() == before


def test_what_a_trainer_saves_stays(tmp_path):
    settings = SMALL | {"checkpoints_kept": 1, "checkpoint_every_steps": 1}
    with reverie.Trainer("CartPole-v1", settings, out=tmp_path / "run", verbose=False) as trainer:
        trainer.train()
        saved = [trainer.save(), trainer.save(tmp_path / "far/away")]
        returns = trainer.evaluate()
        with pytest.raises(reverie.BadInput, match="exists already"):
            trainer.save(tmp_path / "far")
        for _ in range(3):
            trainer.train()
    assert len(list(tmp_path.glob("run/checkpoints/step-*"))) == 2
    assert saved[1] == tmp_path / "far/away"
    for folder in saved:
        assert (reverie.load(folder).evaluate() == returns).all()


def paused_in_training(folder, *words):
    process = start("train", "CartPole-v1", *TINY, *BUSY, *words, "--out", folder)
    record = folder / "reverie.json"
    while not (record.exists() and json.loads(record.read_text())["has_saved"]):
        assert process.poll() is None
        time.sleep(0.002)
    process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
    return process


@pytest.mark.parametrize("fate", ["moved", "deleted"])
def test_a_process_follows_its_folder_or_stops(tmp_path, fate):
    folder = tmp_path / "run"
    with paused_in_training(folder, "stop.env_steps=400") as old:
        try:
            folder.rename(tmp_path / "moved") if fate == "moved" else shutil.rmtree(folder)
            train(folder, "CartPole-v1", "seed=2", "stop.updates=1")
            new = files_in(folder)
        finally:
            old.send_signal(signal.SIGCONT)
        messages = old.stderr.read()
    assert files_in(folder) == new
    assert "/proc" not in messages
    if fate == "moved":
        assert (old.returncode, manifest(tmp_path / "moved")["env_steps"]) == (0, 400)
    else:
        assert (old.returncode, "deleted" in messages) == (1, True)


def test_an_emptied_folder_is_still_locked_and_stays_empty(tmp_path):
    with paused_in_training(tmp_path, "stop.env_steps=400") as old:
        try:
            for path in tmp_path.iterdir():
                shutil.rmtree(path) if path.is_dir() else path.unlink()
            assert "another process" in refusal("train", "CartPole-v1", "--out", tmp_path)
        finally:
            old.send_signal(signal.SIGCONT)
        old.stderr.read()
    assert old.returncode == 1
    assert not (tmp_path / "reverie.json").exists()


def test_a_trainer_follows_its_folder_but_not_its_name(tmp_path):
    def trainer():
        return reverie.Trainer("CartPole-v1", SMALL, out=tmp_path / "run", verbose=False)

    with trainer() as old:
        (tmp_path / "run").rename(tmp_path / "moved")
        old.train()
    assert (old.run_dir, manifest(old.run_dir)["updates"]) == (tmp_path / "moved", 1)
    shutil.rmtree(old.run_dir)
    trainer().close()
    (tmp_path / "run").rename(old.run_dir)  # Another run, with the very same settings.
    with pytest.raises(reverie.BadInput, match="deleted or replaced"):
        old.train()


def test_a_file_system_needs_no_links(tmp_path):
    words = ("train", "Pendulum-v1", *TINY, *BUSY)
    result(*words, "stop.env_steps=60", "--out", tmp_path / "usual")
    result(*words, "stop.env_steps=31", "--out", tmp_path / "bare", env=faulty(no_links=1))
    result("resume", tmp_path / "bare", "stop.env_steps=60", env=faulty(no_links=1))
    assert not any(path.is_symlink() for path in tmp_path.glob("bare/**/*"))
    for which in ("best", "latest"):
        usual, bare = (
            result("eval", tmp_path / r, "--checkpoint", which) for r in ("usual", "bare")
        )
        assert usual == bare


@pytest.mark.parametrize("name", ["metrics.jsonl", "060/manifest", "060/state", "0/00000000.bin"])
def test_a_failed_read_is_not_taken_for_damage(copy, name):
    def stored():
        return {path: data for path, data in files_in(copy).items() if "tfevents" not in path}

    result("resume", copy)  # It notes its new place.
    before = stored()
    done = run("resume", copy, env=faulty(reading=name))
    assert done.returncode != 0
    assert "Input/output error" in done.stderr.splitlines()[-1]
    assert stored() == before


def test_a_start_that_fails_at_any_point_leaves_the_folder_free(tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    words = ("train", f"{WORLDS}:Pay", *TINY, "stop.updates=1", "--out", tmp_path)
    assert run(*words, preexec_fn=limit_files).returncode == 1
    for change in (1, 3, 5, 8):
        assert run(*words, env=faulty(kill_at=change)).returncode == 137
    assert "robot is off" in run(*words, env=os.environ | {"WORLDS_BREAK_AT": "0"}).stderr
    assert result(*words)["updates"] == 1
    assert "already holds a run" in refusal(*words)


def test_the_weights_are_rescued_when_the_replay_cannot_be_saved(copy):
    trainer = reverie.Trainer.resume(copy, {"stop.env_steps": 69}, verbose=False)
    shutil.rmtree(copy / "replay")
    put(copy / "replay")
    with pytest.raises(RuntimeError, match=r"newest weights are in .*rescued-") as failure:
        trainer.fit()
    rescued = Path(str(failure.value).split()[-1])
    assert manifest(copy, rescued.name)["updates"] > manifest(copy)["updates"]
    assert result("eval", rescued)["episodes"] == 10


@pytest.mark.parametrize(("name", "is_whole"), [("0/00000000.bin", False), (".partial/", True)])
def test_a_rescue_does_not_rest_on_a_replay_whose_writing_has_failed(copy, name, is_whole):
    done = run("resume", copy, "stop.env_steps=61", env=faulty(syncing=name))
    assert (done.returncode, "Input/output error" in done.stderr) == (1, True)
    assert manifest(copy)["env_steps"] == (61 if is_whole else 60)
    assert (copy / "checkpoints/rescued-000000061").exists() != is_whole


@pytest.mark.parametrize("where", ["path", "setting", "folder"])
def test_text_that_cannot_be_stored_is_refused_before_training(tmp_path, where):
    latin = os.fsdecode("é".encode("latin-1"))
    here = tmp_path / (latin if where == "folder" else "plain")
    name = f"{latin if where == 'path' else 'a'}.csv"
    put(here / name, "obs,action\n0.5,0\n1.5,1\n")
    words = ["train", "--data", name, "algorithm=bc", "stop.updates=1", "--out", tmp_path / "run"]
    words += [f"data.columns.actions={latin}"] if where == "setting" else []
    assert "UTF-8" in refusal(*words, cwd=here, errors="replace")
    assert not (tmp_path / "run").exists()


class History:
    """Does things to a run at random, and knows what must have survived them."""

    def __init__(self, top, seed):
        self.top, self.dice, self.count = top, random.Random(seed), 0
        self.folder = self.new_place()
        self.files = {}  # The user's, by their paths in the run.
        self.saved = {}  # The weights in what save(path) wrote.
        self.newest, self.best = 0, -float("inf")
        train(
            self.folder,
            "Pendulum-v1",
            *BUSY,
            f"recipe={self.dice.choice((2023, 2025))}",
            "stop.env_steps=20",
        )

    def new_place(self):
        self.count += 1
        return self.top / f"place-{self.count}"

    def further(self):
        return {"stop.env_steps": self.newest + self.dice.randint(0, 25)}

    def resume(self, **more):
        reverie.Trainer.resume(self.folder, self.further() | more, verbose=False).fit()

    def prune(self):
        self.resume(checkpoints_kept=self.dice.randint(1, 3))

    def kill(self):
        faults = faulty(kill_at=self.dice.randint(1, 70))
        done = run("resume", self.folder, f"stop.env_steps={self.newest + 25}", env=faults)
        assert done.returncode in (0, 137), done.stderr

    def train(self):
        assert "already holds a run" in refusal("train", "CartPole-v1", "--out", self.folder)

    def move(self):
        self.folder = self.folder.rename(self.new_place())

    def copy(self):
        left_out = self.dice.choice([(), ("latest", "best"), ("reverie.json",), ("replay",)])
        self.folder = shutil.copytree(
            self.folder,
            self.new_place(),
            symlinks=self.dice.random() < 0.5,
            ignore=shutil.ignore_patterns(*left_out),
            ignore_dangling_symlinks=True,
        )
        self.files = {
            name: data for name, data in self.files.items() if not name.startswith(left_out)
        }

    def add_file(self):
        folders = [self.folder, *sorted(path for path in self.folder.rglob("*") if path.is_dir())]
        folders = [f for f in folders if f.resolve() == f and not {"latest", "best"} & set(f.parts)]
        names = ("notes.txt", "a.partial", f"step-{self.newest + 10:09}/model.pt", "0", "best-1/x")
        path = self.dice.choice(folders) / self.dice.choice(names)
        if not path.exists() and (path.name != "0" or path.parent.name != "replay"):
            put(path, f"file {len(self.files)}")
            self.files[str(path.relative_to(self.folder))] = path.read_bytes()

    def save(self):
        with reverie.Trainer.resume(self.folder, verbose=False) as trainer:
            trainer.train()
            inside, outside = trainer.save(), trainer.save(self.new_place())
        arrays = (outside / "weights.safetensors").read_bytes()
        self.files[f"checkpoints/{inside.name}/weights.safetensors"] = self.saved[outside] = arrays

    def check(self):
        assert self.files.items() <= files_in(self.folder).items()
        for folder, arrays in self.saved.items():
            assert (folder / "weights.safetensors").read_bytes() == arrays
        latest, best = (
            json.loads(
                (reverie.load(self.folder, which)._player().folder() / "manifest.json").read_text()
            )
            for which in ("latest", "best")
        )
        steps = [row["env_steps"] for row in metrics(self.folder)]
        assert steps == sorted(set(steps))
        assert set(range(5, latest["env_steps"] + 1, 5)) <= set(steps)
        scores = [
            r.get("eval_return", self.best)
            for r in metrics(self.folder)
            if r["env_steps"] < latest["env_steps"]
        ]
        assert latest["env_steps"] >= self.newest
        assert best["merit"] >= max(self.best, *scores)
        self.newest, self.best = latest["env_steps"], best["merit"]


@pytest.mark.parametrize("seed", range(int(os.environ.get("REVERIE_HISTORIES", 4))))
def test_no_history_loses_a_users_file_or_the_newest_or_best_weights(tmp_path, seed):
    history = History(tmp_path, seed)
    deeds = (
        "train",
        "kill",
        "kill",
        "copy",
        "move",
        "add_file",
        "add_file",
        "save",
        "resume",
        "prune",
    )
    history.check()
    for deed in history.dice.choices(deeds, k=30):
        print(deed, history.folder)
        getattr(history, deed)()
        history.check()
