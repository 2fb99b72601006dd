"""What we draw and log, opened with TensorBoard's reader, Pillow, and HTML and XML parsers."""

import io
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageSequence
from program import metrics, refusal, result, train
from safetensors.numpy import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

pytestmark = pytest.mark.slow

ODDITIES = Path(__file__).parent / "oddities.py"
REPORTS = ("report_images_and_videos", "report_dream_data", "report_individual_batch_item_stats")


def frames(source):
    return [
        np.array(frame.convert("RGB"), int) for frame in ImageSequence.Iterator(Image.open(source))
    ]


@pytest.fixture(scope="module")
def recall(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recall")
    words = ("env_config.delay=20", "training_ratio=8", "log_every_steps=50", "stop.env_steps=170")
    train(folder, "Recall-v0", *words, *(f"{name}=true" for name in REPORTS))
    result("resume", folder, "stop.env_steps=280")
    return folder


def test_an_agent_without_dreams_reports_one_as_long_as_a_row(tmp_path):
    words = ("horizon_H=0", "training_ratio=8", "stop.env_steps=170")
    train(tmp_path, "Pendulum-v1", *words, *(f"{name}=true" for name in REPORTS))
    dream = load_file(tmp_path / "reports/dream.safetensors")
    assert len(dream["rewards_dreamed_t0_to_H_BxT"]) == 16


def test_a_model_that_draws_no_images_still_dreams_and_reports(tmp_path):
    run = tmp_path / "run"
    words = ("decode_images=false", "training_ratio=8", "stop.env_steps=170")
    train(run, "Recall-v0", *words, *(f"{name}=true" for name in REPORTS))
    assert "has no image" in refusal("dream", run, "--out", tmp_path / "dream.gif")
    result("dream", run, "--out", tmp_path / "dream.svg")
    assert "reward" in (tmp_path / "dream.svg").read_text()
    result("report", run, "--out", tmp_path / "report.html")
    assert "Image embedding" in (tmp_path / "report.html").read_text()


def test_tensorboard_reads_every_scalar_picture_and_histogram(recall):
    events = EventAccumulator(str(recall)).Reload()
    logged = [row for row in metrics(recall) if "WORLD_MODEL_L_total" in row]
    shown = events.Scalars("WORLD_MODEL_L_total")
    assert [event.step for event in shown] == [row["env_steps"] for row in logged]
    assert [e.value for e in shown] == pytest.approx([row["WORLD_MODEL_L_total"] for row in logged])
    assert len(events.Scalars("DREAM_rewards_mse")) == 2

    for tag, steps in ("reconstruction", 16), ("dream", 6):
        assert len(events.Images(f"{tag}/image")) == 2
        video = events.Images(f"{tag}/video")[-1]
        pictures = frames(io.BytesIO(video.encoded_image_string))
        assert (len(pictures), pictures[0].shape) == (steps, (video.height, video.width, 3))

    stats = load_file(recall / "reports/item_stats.safetensors")
    assert stats["WORLD_MODEL_L_decoder_B_T"].shape == (4, 16)
    assert stats["WORLD_MODEL_L_decoder_B_T"].mean() == pytest.approx(
        logged[-1]["WORLD_MODEL_L_decoder"], 1e-5
    )
    for name in ("ACTOR_logp_actions_dreamed", "ACTOR_scaled_advantages", "VALUE_TARGETS_symlog"):
        values = stats[f"{name}_H_BxT"]
        histogram = events.Histograms(f"{name}_H_BxT")[-1].histogram_value
        assert (values.shape, sum(histogram.bucket), histogram.max) == ((5, 64), 320, values.max())


def test_a_dreams_picture_has_truth_dream_and_error(recall, tmp_path):
    words = ("dream", recall, "--horizon", 7, "--actions", "replayed", "--out")
    for name in ("dream.safetensors", "dream.png", "dream.gif"):
        result(*words, tmp_path / name)
    dreamed = load_file(tmp_path / "dream.safetensors")["observations_dreamed_t0_to_H_BxT"][:, 0]
    (sheet,), animation = frames(tmp_path / "dream.png"), frames(tmp_path / "dream.gif")
    assert len(animation) == 8
    bars = []
    for step, frame in enumerate(animation):
        row = sheet[132 * step :][:128]
        truth, dream, error = (row[::4, left : left + 128 : 4] for left in (0, 132, 264))
        np.testing.assert_array_equal(dream, dreamed[step])
        np.testing.assert_array_equal(error, abs(truth - dream))
        assert abs(frame - row).mean() < 8
        bars.append((truth[-1, :, 1] == 255).sum())
    assert bars == sorted(set(bars))  # The bar that counts the delay grows.


def test_vectors_are_plotted(tmp_path):
    train(tmp_path, "Pendulum-v1", "stop.updates=1")
    result("dream", tmp_path, "--horizon", 10, "--out", tmp_path / "dream.svg")
    lines = ElementTree.parse(tmp_path / "dream.svg").findall(".//{*}polyline")
    assert [len(set(line.get("points").split())) for line in lines] == [11] * 4 * 3
    assert ".gif, .png" in refusal("dream", tmp_path, "--out", tmp_path / "dream.avi")


@pytest.mark.parametrize("env", ["Pendulum-v1", "CartPole-v1", "FrozenLake-v1", "Recall-v0"])
def test_built_in_tasks_can_be_filmed(tmp_path, env):
    train(tmp_path, env, "stop.updates=0", "max_episode_steps=20")
    filmed = result("eval", tmp_path, "--episodes", 3, "--video", tmp_path / "a.gif")
    assert filmed == result("eval", tmp_path, "--episodes", 3)
    pictures = frames(tmp_path / "a.gif")
    assert any((picture != pictures[0]).any() for picture in pictures)
    if env == "CartPole-v1":
        assert len(pictures) == filmed["returns"][0] + 1


def test_a_python_environment_is_filmed_by_its_own_render(tmp_path):
    train(
        tmp_path,
        f"{ODDITIES}:Drawn",
        "stop.updates=0",
        "max_episode_steps=5",
        "evaluation_interval=0",
    )
    result("eval", tmp_path, "--episodes", 1, "--video", tmp_path / "a.gif")
    assert [picture.mean() for picture in frames(tmp_path / "a.gif")] == [0, 1, 2, 3, 4, 5]
    words = ("eval", tmp_path, "--env", f"{ODDITIES}:Constant", "--video", tmp_path / "b.gif")
    assert "render_mode" in refusal(*words)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.text += text


def test_a_report_stands_alone_and_keeps_users_text_as_text(recall, tmp_path):
    name = "<script>'&\"x"
    runs = [tmp_path / f"{name}{seed}" for seed in range(2)]
    for seed, folder in enumerate(runs):
        train(folder, "CartPole-v1", f"seed={seed}", "evaluation_interval=5", "stop.updates=20")
        config = folder / "config.yaml"
        config.write_text(config.read_text().replace("env: CartPole-v1", "env: <b>Pole"))
    page = Page(result("report", *runs, recall, "--out", tmp_path / "report.html")["file"])
    assert not {"script", "b", "link"} & {tag for tag, _ in page.tags}
    assert f"{name}1" in page.text
    assert "<b>Pole (2 runs)" in page.text
    (source,) = (attributes["src"] for _, attributes in page.tags if "src" in attributes)
    assert source.startswith("data:image/gif;base64,R0lGODlh")

    scores = np.array([[r["eval_return"] for r in metrics(f) if "eval_return" in r] for f in runs])
    band, line = (
        next(a["points"] for t, a in page.tags if t == tag) for tag in ("polygon", "polyline")
    )
    heights = [float(point.split(",")[1]) for point in f"{band} {line}".split()]
    values = [*scores.min(0), *scores.max(0)[::-1], scores.mean(0)[0], *scores.mean(0)]
    assert np.corrcoef(heights, values)[0, 1] < -0.9999
    assert "not a run folder" in refusal("report", recall / "checkpoints")
