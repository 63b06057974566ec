import math
from collections import Counter

import numpy as np
import pytest
from hmmlearn.hmm import GaussianHMM
from scipy.stats import multivariate_normal
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from dejagaze.shared.gaze.areas.mean_shift import MeanShiftAreas
from dejagaze.shared.gaze.geometry import Screen, Stimulus
from dejagaze.shared.methods.linear import log_odds
from dejagaze.shared.methods.method import (
    ScoringContext,
    TrainingSet,
    UnsupportedDataError,
    Viewing,
)
from dejagaze.shared.methods.thesis.grouped import MIN_SLOPE, calibrate
from dejagaze.shared.methods.thesis.groups import Trace, training_groups
from dejagaze.shared.tasks.seen import SEEN, THESIS_METHODS

SCREEN = Screen(1000, 800, 35.0)
CONDITIONS = ScoringContext(SCREEN, None)
PLACES = np.array([[100.0, 100.0], [300.0, 100.0], [100.0, 500.0], [700.0, 600.0]])
AREAS = MeanShiftAreas(PLACES, PLACES, np.arange(4))
NAMES = [*THESIS_METHODS, "entropy"]


def viewing_of(xy, image="image", category=None, duration_ms=200.0):
    fixations = np.full((len(xy), 5), np.nan)
    fixations[:, 1], fixations[:, 2:4] = duration_ms, xy
    fixations[:, 0] = np.cumsum(fixations[:, 1] + 30) - fixations[:, 1]
    return Viewing(image, Stimulus(category=category), fixations)


def trace(string):
    """A, B, C and D are the four PLACES."""
    return Trace(viewing_of(PLACES[["ABCD".index(letter) for letter in string]]), AREAS, SCREEN)


def class_score(name, references, string):
    method = SEEN.method(name)
    return method.class_score(
        method.fit_class([trace(letters) for letters in references], 0), trace(string)
    )


def counterbalanced(people, *, effect, images=6, category="all", seed=0):
    """With the effect, seen images get short looks at two places, and unseen ones a tour."""
    random = np.random.default_rng(seed)
    viewings, persons, labels = [], [], []
    for person in range(people):
        for image in range(images):
            seen = (person + image) % 2
            knows = seen and effect
            path = random.integers(2, size=6) if knows else np.arange(10) % 4
            xy = random.normal(PLACES[path], 15)
            durations = random.uniform(100, 200 if knows else 400, len(xy))
            viewings.append(viewing_of(xy, f"image-{image}", category, durations))
            persons.append(person)
            labels.append(seen)
    return TrainingSet(viewings, np.array(persons), np.array(labels), CONDITIONS, seed)


def fitted(name, training):
    method = SEEN.method(name)
    return method(method.fit(training), CONDITIONS)


def test_first_order_chain_on_paper():
    # From A: B twice and C once. From B: A once.
    expected = math.log(2.01 / 3.04) + math.log(0.01 / 1.04)
    assert class_score("mc1", ["ABAB", "AC"], "ABC") == pytest.approx(expected)


def test_second_order_chain_on_paper():
    # After AB: A once and C once. BC was never followed by anything.
    expected = math.log(1.01 / 2.04) + math.log(1 / 4)
    assert class_score("mc2", ["ABABC"], "ABCD") == pytest.approx(expected)


@pytest.mark.parametrize("name", ["uc-ia", "uc-pa"])
def test_uniform_similarity_on_paper(name):
    assert class_score(name, ["ABCD", "AC"], "ABC") == pytest.approx([(3 / 4 + 2 / 3) / 2])


@pytest.mark.parametrize("name", ["ws-ia", "ws-pa"])
def test_weighted_similarity_on_paper_for_each_of_the_thesis_alphas(name):
    # A and B are 200 px apart.
    assert class_score(name, ["AC", "BC"], "AC") == pytest.approx([0.95, 0.875, 0.75])


def test_remembered_pairs_give_what_new_ones_give():
    method, asked = SEEN.method("ws-pa"), trace("ABCA")
    method.class_score(method.fit_class([trace("DD"), trace("AB")], 0), asked)
    model = method.fit_class([trace(letters) for letters in ("CAB", "AB", "CAB")], 0)
    assert (
        method.class_score(model, asked).tolist()
        == method.class_score(model, trace("ABCA")).tolist()
    )


def test_clusters_count_the_likeliest_and_are_never_narrower_than_the_floor():
    at_centre = multivariate_normal([0, 0], 50 * np.eye(2)).logpdf([0, 0])
    expected = 2 * at_centre - 200**2 / (2 * 50)  # B is nearest to A
    assert class_score("dcs", ["AC", "CA"], "AB") == pytest.approx(expected)


def test_entropy_is_compared_by_absolute_difference():
    # One fixation has no transition, so its matrix is uniform, with an entropy of 1.
    cycle = -(1.01 / 1.04 * math.log(1.01 / 1.04, 4) + 0.03 / 1.04 * math.log(0.01 / 1.04, 4))
    assert class_score("entropy", ["A", "ABCDA"], "B") == pytest.approx(-(1 - cycle) / 2)


@pytest.mark.parametrize("name", ["hmmm", "hmmd"])
def test_hidden_markov_models_score_as_hmmlearn_does(name):
    method = SEEN.method(name)
    [group] = training_groups(counterbalanced(4, effect=True)).values()
    model = method.fit_class(group.classes.unseen, 0)
    theirs = GaussianHMM(group.areas.count)
    theirs.startprob_, theirs.transmat_ = model["start"], model["transitions"]
    theirs.means_, theirs.covars_ = model["means"], model["variances"]
    for member in (group.classes.seen[0], group.classes.unseen[0]):
        assert method.class_score(model, member) == pytest.approx(
            theirs.score(method.observed(member))
        )


def test_joining_scanpaths_teaches_their_starts_and_no_transition_between_them():
    model = SEEN.method("hmmm").fit_class([trace("ABAB")] * 30 + [trace("CB")] * 10, 0)
    assert model["start"] == pytest.approx([0.75, 0, 0.25, 0], abs=0.01)
    assert model["transitions"][1] == pytest.approx([1, 0, 0, 0], abs=0.01)


def test_a_hidden_markov_model_survives_a_fixation_far_from_every_state():
    stray = Trace(viewing_of([[90_000.0, 0.0]]), AREAS, SCREEN)
    method = SEEN.method("hmmm")
    model = method.fit_class([trace("D" * 30)] * 100 + [stray], 0)
    assert math.isfinite(method.class_score(model, trace("DD")))


def test_logistic_regression_agrees_with_scikit_learn():
    training = counterbalanced(8, effect=False)
    steps = [np.diff(viewing.fixations[:, 2:4], axis=0) for viewing in training.viewings]
    lengths = [[np.linalg.norm(step, axis=1).mean()] for step in steps]
    theirs = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-8))
    expected = theirs.fit(lengths, training.labels).predict_proba(lengths)[:, 1]
    method = fitted("msl", training)
    assert [method.score(viewing) for viewing in training.viewings] == pytest.approx(
        expected, abs=1e-3
    )


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("category", ["all", None])
def test_a_plain_effect_is_found_in_new_people(name, category):
    method = fitted(name, counterbalanced(9, effect=True, images=4, category=category))
    new = counterbalanced(4, effect=True, images=4, category=category, seed=1)
    scores = np.array([method.score(viewing) for viewing in new.viewings])
    assert roc_auc_score(new.labels, scores) > 0.9
    assert scores[new.labels == 0].mean() < 0.4 < 0.6 < scores[new.labels == 1].mean()


@pytest.mark.parametrize("name", NAMES)
def test_how_often_an_image_was_seen_is_not_learnt(name):
    """Everyone looks at an image alike, and one image is mostly seen and the other mostly not."""
    paths = {"often": PLACES[[0, 1, 0, 1, 2]], "seldom": PLACES[[3, 2, 3, 0, 3, 3, 1]]}
    viewings = [viewing_of(xy, image, "all") for _ in range(24) for image, xy in paths.items()]
    labels = np.array([[person % 4 > 0, person % 4 == 0] for person in range(24)], int).ravel()
    method = fitted(name, TrainingSet(viewings, np.arange(48) // 2, labels, CONDITIONS, 0))
    assert [method.score(viewing) for viewing in viewings[:2]] == pytest.approx(
        [0.5, 0.5], abs=0.02
    )


def test_classes_are_balanced_by_image_and_inner_folds_hold_people_out():
    training = counterbalanced(7, effect=False)
    person_of = dict(zip(training.viewings, training.people, strict=True))
    [group] = training_groups(training).values()
    assert set(Counter(member.viewing.image for member in group.classes.seen).values()) == {3}
    assert sum(len(held_out) for _, held_out in group.inner_folds) == len(group.examples)
    for (unseen, seen), held_out in group.inner_folds:
        assert [member.viewing.image for member in unseen] == [
            member.viewing.image for member in seen
        ]
        inside = {person_of[member.viewing] for member in unseen + seen}
        assert inside.isdisjoint(example.person for example in held_out)


def test_calibration_picks_the_telling_setting_and_finds_the_true_odds():
    random = np.random.default_rng(0)
    labels = (np.arange(9000) % 3 == 0).astype(int)
    # Unit normals one apart: with equal priors the log odds are x - 0.5.
    evidence = random.normal(size=(9000, 3)) + labels[:, None] * [0.3, 1.0, -2.0]
    chosen = calibrate(evidence, labels)
    odds = [log_odds(chosen["calibration"], np.array([x])) for x in (0.5, 1.5)]
    assert chosen["setting"] == 1
    assert odds == pytest.approx([0, 1], abs=0.08)


def test_calibration_never_turns_the_evidence_round():
    labels = np.arange(100) % 2
    assert calibrate(-labels[:, None] * 1.0, labels)["calibration"]["weights"] == [MIN_SLOPE]


def test_an_unknown_image_gets_the_pooled_model_or_the_prior():
    training = counterbalanced(6, effect=True, category=None)
    unknown = viewing_of(training.viewings[1].fixations[:, 2:4], "unknown")
    assert fitted("msl", training).score(unknown) > 0.6
    assert fitted("mc1", training).score(unknown) == 0.5


def test_images_that_never_change_class_support_the_logistic_methods_only():
    one_person = counterbalanced(1, effect=True, images=20)
    assert fitted("msl", one_person).score(one_person.viewings[1]) > 0.6
    with pytest.raises(UnsupportedDataError, match="seen in some"):
        fitted("mc1", one_person)


def test_two_people_are_too_few_to_calibrate():
    with pytest.raises(UnsupportedDataError, match="too few people"):
        fitted("mc1", counterbalanced(2, effect=True))
