"""What a user of the method can rely on. All gaze here is simulated."""

import math
from dataclasses import replace

import msgpack
import numpy as np
import pytest
from scipy.special import logit

from dejagaze.shared.gaze.arrays import DURATION, ONSET, PUPIL, X
from dejagaze.shared.gaze.geometry import Stimulus
from dejagaze.shared.methods.dataset import Dataset
from dejagaze.shared.methods.default import wording
from dejagaze.shared.methods.default.catalogue import CATALOGUE
from dejagaze.shared.methods.default.fitting import (
    default_baseline,
    session_shifts,
    variance_ratios,
)
from dejagaze.shared.methods.default.method import Default
from dejagaze.shared.methods.method import ScoringContext, TrainingSet, Viewing
from dejagaze.shared.methods.training import TrainingConfig, score_rows, train_model
from dejagaze.shared.storage.model_file import load_model, save_model


def blanked(viewing, columns):
    fixations = viewing.fixations.copy()
    fixations[:, columns] = np.nan
    return Viewing(viewing.image, viewing.stimulus, fixations)


def first(viewing, count):
    return Viewing(viewing.image, viewing.stimulus, viewing.fixations[:count])


ODDITIES = {
    "unknown image": lambda viewing: Viewing(f"new {id(viewing)}", Stimulus(), viewing.fixations),
    "no onsets": lambda viewing: blanked(viewing, [ONSET]),
    "positions only": lambda viewing: blanked(viewing, [ONSET, DURATION, PUPIL]),
    "one fixation": lambda viewing: first(viewing, 1),
    "a stare": lambda viewing: Viewing(
        viewing.image, viewing.stimulus, np.tile([0.0, 200, 9, 9, 3], (5, 1))
    ),
    "very many": lambda viewing: Viewing(
        viewing.image, viewing.stimulus, np.tile(viewing.fixations, (12, 1))
    ),
}


def assert_scores(method, viewings):
    for viewing in viewings:
        # Whatever the gaze, one viewing never gives certainty.
        assert 0.001 < method.score_so_far(viewing) < 0.999
        assert 0.001 < method.score(viewing) < 0.999
        assert np.isfinite(method.scaled_features(viewing)).all()
        assert all(math.isfinite(log_odds) for _, log_odds in method.explain(viewing))
        method.remember(viewing)


@pytest.mark.parametrize("oddity", ODDITIES)
def test_odd_viewings_are_scored_and_do_not_spoil_the_baseline(
    default_model, strangers_viewings, oddity
):
    odd = [ODDITIES[oddity](viewing) for viewing in strangers_viewings[:3]]
    assert_scores(default_model.for_one_person(), odd + strangers_viewings[3:6])


@pytest.mark.parametrize("oddity", ODDITIES)
@pytest.mark.parametrize(("people", "each"), [(1, 2), (2, 1), (1, 24), (6, 4)])
def test_odd_and_tiny_studies_train(demo_dataset, strangers_viewings, oddity, people, each):
    viewings = [ODDITIES[oddity](viewing) for viewing in strangers_viewings[: people * each]]
    rows = np.arange(len(viewings))
    context = ScoringContext(demo_dataset.setup.screen, None)
    fitted = Default.fit(TrainingSet(viewings, rows // each, rows % 2, context, 0))
    assert_scores(Default(fitted, context), viewings[:2] + strangers_viewings[-2:])


def test_a_saved_model_scores_the_same(default_model, demo_dataset, tmp_path):
    save_model(default_model, tmp_path / "default.model")
    loaded, rows = load_model(tmp_path / "default.model"), demo_dataset.people < 2
    assert score_rows(loaded, demo_dataset, rows) == score_rows(default_model, demo_dataset, rows)


def test_what_other_folds_derived_changes_no_bit(default_model, demo_study, demo_dataset):
    rows, config = demo_dataset.people < 20, TrainingConfig(method="default")
    fresh, reused = (
        msgpack.packb(
            train_model(dataset, config, rows=rows).parameters, default=np.ndarray.tobytes
        )
        for dataset in (Dataset(demo_study), demo_dataset)
    )
    assert fresh == reused


def test_running_scores_and_explanations_leave_no_trace(default_model, strangers_viewings):
    quiet, busy = default_model.for_one_person(), default_model.for_one_person()
    for viewing in strangers_viewings:
        for count in range(1, len(viewing.fixations) + 1):
            busy.score_so_far(first(viewing, count))
        busy.explain(viewing)
        assert busy.score(viewing) == quiet.score(viewing)
        quiet.remember(viewing)
        busy.remember(viewing)


def test_only_the_method_with_a_baseline_depends_on_earlier_viewings(
    default_model, demo_dataset, strangers_viewings
):
    config = TrainingConfig(method="default-no-baseline")
    without = train_model(demo_dataset, config, rows=demo_dataset.people >= 4)
    *earlier, last = strangers_viewings
    for model, depends in ((default_model, True), (without, False)):
        method = model.for_one_person()
        before = method.score(last), method.score_so_far(last)
        for viewing in earlier:
            method.remember(viewing)
        assert (method.score(last) != before[0]) is depends
        assert (method.score_so_far(last) != before[1]) is depends


def test_the_live_baseline_is_the_one_of_training():
    random = np.random.default_rng(0)
    residuals = (random.standard_t(2, (30, 4)) + 1).astype(np.float32)
    residuals[random.random(residuals.shape) < 0.3] = np.nan
    ratios, spread = np.array([0.01, 0.1, 1.0, 10.0]), np.ones(4)
    expected = session_shifts(residuals, np.repeat([0, 1], [10, 20]), ratios, spread)
    baseline = default_baseline(ratios, spread)
    live = [baseline.update(viewing) for viewing in residuals[10:-1]]
    assert np.array_equal([np.zeros(4), *live], expected[10:])


def test_variance_between_people_is_recovered():
    random = np.random.default_rng(0)
    people = np.repeat(np.arange(1000), 10)
    offsets = random.normal(0, [0.0, 1.0, 2.0], (1000, 3))
    residuals = (offsets[people] + random.normal(0, 2, (len(people), 3))).astype(np.float32)
    assert variance_ratios(residuals, people) == pytest.approx([0, 0.25, 1], rel=0.15, abs=0.02)


def test_the_reasons_add_up_to_the_score(default_model, strangers_viewings, monkeypatch):
    method, viewing = default_model.for_one_person(), strangers_viewings[0]
    few = method.explain(viewing)
    monkeypatch.setattr(wording, "MAX_REASONS", len(wording.TOPICS))
    every = method.explain(viewing)
    assert few == sorted(every, key=lambda reason: -abs(reason[1]))[:3]
    bias = default_model.parameters["stages"][0]["bias"]
    assert bias + sum(moved for _, moved in every) == pytest.approx(logit(method.score(viewing)))


@pytest.mark.parametrize(("stretch", "words"), [(0.1, "shorter"), (4.0, "longer")])
def test_a_reason_says_which_way_the_gaze_differed(
    default_model, strangers_viewings, stretch, words
):
    *earlier, last = strangers_viewings
    fixations = last.fixations.copy()
    fixations[:, X : X + 2] = (960, 540) + stretch * (fixations[:, X : X + 2] - (960, 540))
    method, viewing = default_model.for_one_person(), replace(last, fixations=fixations)
    assert f"{words} saccades than usual" in dict(method.explain(viewing))
    for before in earlier:
        method.remember(before)
    moved = dict(method.explain(viewing))[f"{words} saccades than usual for this person"]
    assert (moved > 0) is (stretch > 1)  # simulated memory lengthens saccades


def test_every_feature_has_words():
    told = {measure for topic in wording.TOPICS for measure in topic.measures}
    assert told == {feature.measure for feature in CATALOGUE.values()}
    assert {topic.headline for topic in wording.TOPICS} <= CATALOGUE.keys()
