"""Episodes that a program holds as arrays."""

import weakref

import minari
import numpy as np
import pytest

import reverie
from reverie import Episode

CLONE = {"stop.updates": 2, "threads": 1}


def random_episode(seed, steps=6):
    rng = np.random.default_rng(seed)
    observations = {
        "camera": rng.integers(0, 256, (steps + 1, 16, 16, 3), np.uint8),
        "arm": (rng.normal(size=(steps + 1, 2)), rng.integers(0, 3, steps + 1)),
    }
    return Episode(observations, rng.normal(size=(steps, 2)), rng.normal(size=steps), seed == 1)


def test_they_come_back_and_are_saved(tmp_path):
    episodes = [random_episode(seed) for seed in range(12)]
    data = reverie.DataSet(episodes)
    data.save(tmp_path / "set")
    for kept in data, reverie.DataSet(tmp_path / "set"):
        for found, expected in zip(kept, episodes, strict=True):
            np.testing.assert_equal(vars(found), vars(expected) | {"truncated": found.truncated})
    theirs = minari.MinariDataset(tmp_path / "set/data")[10]
    np.testing.assert_equal(theirs.observations, episodes[10].observations)
    with pytest.raises(reverie.BadInput, match="exists already"):
        data.save(tmp_path / "set")


def test_rewards_and_the_final_observation_may_be_missing():
    data = reverie.DataSet(list(reverie.DataSet(Episode({".x": [[1.5], [2.5]]}, [0, 1]))))
    assert data[0].observations[".x"].tolist() == [[1.5], [2.5], [2.5]]
    assert not data[0].has_final_observation
    assert ["no rewards" in warning for warning in data.warnings] == [True]


def test_a_generators_episodes_are_not_kept():
    alive = weakref.WeakSet()

    def generate():
        for seed in range(20):
            assert len(alive) <= 3
            alive.add(episode := random_episode(seed))
            yield episode

    assert len(reverie.DataSet(generate())) == 20


@pytest.mark.parametrize("form", [list, iter, reverie.DataSet])
def test_they_train_as_their_files_do_and_the_run_resumes(tmp_path, form):
    episodes = [random_episode(seed) for seed in range(3)]
    reverie.DataSet(episodes).save(tmp_path / "set")
    (tmp_path / "run-data").mkdir()  # Someone else's.
    options = {"config": CLONE, "preset": "clone", "verbose": False}
    expected = reverie.Trainer(data=tmp_path / "set", out=tmp_path / "other", **options).fit()
    found = reverie.Trainer(data=form(episodes), out=tmp_path / "run", **options).fit()
    assert found["held_out_loss"] == expected["held_out_loss"]
    assert not any((tmp_path / "run-data").iterdir())
    resumed = reverie.Trainer.resume(tmp_path / "run", {"stop.updates": 3}, verbose=False)
    assert resumed.fit()["updates"] == 3


def test_the_trainers_settings_say_what_they_are(tmp_path):
    episodes = [Episode([0.5, 1.5, 2.5], [-7, 30])] * 2
    config = CLONE | {"action_bounds": [-10, 40]}
    reverie.Trainer(config=config, preset="clone", data=episodes, out=tmp_path / "a", verbose=False)
    with pytest.raises(reverie.BadInput, match="discrete or continuous"):
        reverie.Trainer(config=CLONE, preset="clone", data=episodes, out=tmp_path / "b")


def test_a_trainer_that_cannot_start_leaves_no_data(tmp_path):
    with pytest.raises(reverie.BadInput, match="no_such"):
        reverie.Trainer(config={"no_such": 1}, data=[random_episode(0)], out=tmp_path / "run")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ({"observations": [1.0]}, "episode 1: got a dict; expected a reverie.Episode"),
        (Episode([1.0] * 5, [0, 1]), "episode 1: it has 2 actions and 5 observations"),
        (Episode([1.0, np.nan], [0]), "^episode 1: row 1, column 'observations': it holds NaN"),
        (Episode([[1.0, 2.0]], [0]), "^episode 1: .*ragged"),
        (Episode(["up"], [0]), "episode 1: 'observations' .* expected numbers"),
        (Episode([1.0, 2.0], [0, 1], terminated=[False, True]), "one bool each"),
    ],
)
def test_faults_name_their_episode(second, cause):
    with pytest.raises(reverie.BadInput, match=cause):
        reverie.DataSet([Episode([1.0, 2.0], [0]), second])
