import numpy as np
import polars as pl
import pytest

from dejagaze.evaluation.folds import choose_labels, make_folds
from dejagaze.inputs import read_study
from dejagaze.shared.methods.dataset import Dataset


@pytest.fixture(scope="module")
def dataset(cohort):
    return Dataset(read_study(cohort))


@pytest.mark.parametrize("hold_out_images", [False, True])
@pytest.mark.parametrize("count", [None, 2, 4])
def test_each_viewing_is_held_out_once_and_its_person_never_trains(dataset, count, hold_out_images):
    folds = make_folds(dataset, count, hold_out_images=hold_out_images)

    assert (sum(fold.held_out.astype(int) for fold in folds) == 1).all()
    assert len({fold.number for fold in folds}) == (count or 6)
    for fold in folds:
        training, held_out = (
            dataset.table.filter(fold.training),
            dataset.table.filter(fold.held_out),
        )
        assert not set(training["participant"]) & set(held_out["participant"])
        assert bool(set(training["image"]) & set(held_out["image"])) != hold_out_images
        assert set(training["category"]) == set(dataset.table["category"])


def test_by_default_only_the_test_phase_is_judged(dataset):
    labels = choose_labels(dataset, "seen", None, 0)
    assert np.array_equal(labels.judged >= 0, dataset.table["phase"] == "test")


def test_the_thesis_protocol_judges_pairs_and_trains_on_equal_classes(dataset):
    labels = choose_labels(dataset, "seen", "thesis", 0)

    pairs = (
        dataset.table.filter(labels.judged >= 0)
        .group_by("participant", "image")
        .agg("phase", "seen")
    )
    assert pairs.height == 6 * 8
    assert pairs.select("phase", "seen").unique().rows() == [(["study", "test"], [0, 1])]
    training = dataset.table.filter(labels.training >= 0)
    assert set(training.group_by("participant", "category").agg(pl.mean("seen"))["seen"]) == {0.5}
    assert set(training.filter(seen=0)["phase"]) == {"study", "test"}


def test_a_shuffle_stays_within_each_person(dataset):
    labels = choose_labels(dataset, "seen", None, 0)

    shuffled = labels.shuffled(dataset.people, np.random.default_rng(0))

    assert np.array_equal(shuffled.training, shuffled.judged)
    assert np.array_equal(shuffled.judged < 0, labels.judged < 0)
    for person in range(6):
        before, after = (one.judged[dataset.people == person] for one in (labels, shuffled))
        assert sorted(before) == sorted(after)
        assert list(before) != list(after)
