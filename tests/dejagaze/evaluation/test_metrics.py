from itertools import product

import numpy as np
import pytest
from sklearn import metrics as reference

from dejagaze.evaluation.bootstrap import (
    holm,
    interval,
    p_of_no_difference,
    permutation_p,
    resample_people,
)
from dejagaze.evaluation.metrics import (
    Scored,
    by_coverage,
    by_threshold,
    calibration,
    compute_metrics,
    confusion,
    plain_metrics,
)


def scored(p_seen, labels):
    zeros = np.zeros(len(labels), int)
    return Scored.of(np.array(p_seen), np.array(labels), zeros, zeros)


@pytest.fixture
def tied():
    """Five people and six images, with many equal probabilities."""
    random = np.random.default_rng(0)
    labels = random.integers(0, 2, 200)
    p_seen = (0.7 * random.random(200) + 0.3 * labels).round(1)
    return Scored.of(p_seen, labels, random.integers(0, 5, 200), random.integers(0, 6, 200))


@pytest.mark.parametrize("weights", [[1, 1, 1, 1, 1], [3, 0, 1, 0, 1]])
def test_a_resample_scores_as_scikit_learn_does_on_the_repeated_people(tied, weights):
    rows = np.repeat(np.arange(len(tied)), np.array(weights)[tied.people])
    truth, p_seen, images = tied.labels[rows], tied.probability[rows], tied.images[rows]
    called = p_seen > 0.5
    pairs = [
        np.sign(p_seen[one] - p_seen[other]) / 2 + 0.5
        for one, other in product(np.flatnonzero(truth), np.flatnonzero(1 - truth))
        if images[one] == images[other]
    ]

    ours = compute_metrics(tied, np.array([weights], float))

    assert {name: one[0] for name, one in ours.items()} == pytest.approx(
        {
            "accuracy": reference.accuracy_score(truth, called),
            "balanced_accuracy": reference.balanced_accuracy_score(truth, called),
            "sensitivity": reference.recall_score(truth, called),
            "specificity": reference.recall_score(truth, called, pos_label=0),
            "precision": reference.precision_score(truth, called),
            "auc": reference.roc_auc_score(truth, p_seen),
            "auc_within_image": np.mean(pairs),
            "brier": reference.brier_score_loss(truth, p_seen),
        }
    )


def test_the_confusion_matrix_has_seen_as_positive():
    counts = confusion(scored([0.9] * 3 + [0.1] * 7, [1, 0, 0, 1, 1, 1, 0, 0, 0, 0]))
    assert counts == {
        "true_positive": 1,
        "false_positive": 2,
        "false_negative": 3,
        "true_negative": 4,
    }


def test_with_one_class_the_auc_is_undefined_and_accuracy_is_not():
    found = plain_metrics(scored([0.9, 0.2, np.nan, 0.9], [1, 1, 1, -1]))
    assert np.isnan([found["auc"], found["specificity"]]).all()
    assert found["accuracy"] == 0.5


def test_the_curves_of_a_case_worked_on_paper():
    four = scored([0.95, 0.75, 0.25, 0.42], [1, 1, 0, 1])
    assert [tuple(point.values()) for point in by_coverage(four)] == [
        (1.0, 0.75),
        (0.75, 1.0),
        (0.25, 1.0),
    ]
    accuracies = {point["threshold"]: point["accuracy"] for point in by_threshold(four)}
    assert [accuracies[at] for at in (0.1, 0.3, 0.5, 0.8)] == [0.75, 1.0, 0.75, 0.5]
    assert calibration(scored([0.92, 1.0, 0.0], [0, 1, 0])) == [
        {"p_seen": 0.0, "share_seen": 0.0, "viewings": 1},
        {"p_seen": 0.96, "share_seen": 0.5, "viewings": 2},
    ]


def test_intervals_cover_and_tests_keep_their_level_with_eight_people():
    random, weights = np.random.default_rng(0), resample_people(8, 0)
    means = [weights @ random.normal(size=8) / 8 for _ in range(1000)]
    covered = [low < 0 < high for low, high in (interval(one, 8) for one in means)]
    assert 0.92 <= np.mean(covered) <= 0.97
    assert 0.03 <= np.mean([p_of_no_difference(one, 8) < 0.05 for one in means]) <= 0.07


def test_holm_and_the_permutation_p_on_paper():
    assert holm([0.04, np.nan, 0.01, 0.03]) == pytest.approx(
        [0.06, np.nan, 0.03, 0.06], nan_ok=True
    )
    assert permutation_p(0.7, np.array([0.5, 0.7, 0.6])) == 0.5
