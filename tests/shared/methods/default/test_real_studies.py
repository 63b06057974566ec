"""Accuracy and calibration on public data, with people held out."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from dejagaze.evaluation.crossvalidation import cross_validate
from dejagaze.evaluation.folds import make_folds
from dejagaze.shared.gaze.arrays import DURATION, ONSET
from dejagaze.shared.methods.dataset import Dataset
from dejagaze.shared.methods.method import Viewing
from dejagaze.shared.methods.scoring import Scorer
from dejagaze.shared.methods.training import TrainingConfig, train_model
from dejagaze.shared.storage.data import load_data

COUNTS = (1, 2, 3, 5, 8, 9)


def aucs(folder, methods):
    dataset = Dataset(load_data([folder]))
    configs, labels = [TrainingConfig(method=name) for name in methods], dataset.labels()
    (result,) = cross_validate(dataset, configs, [(make_folds(dataset, 4), labels)], jobs=1)
    p_seen = np.array([one.probability for one in result.methods.values()])
    kept = ~np.isnan(p_seen).any(axis=0)
    return [roc_auc_score(labels[kept], of_method[kept]) for of_method in p_seen]


def calibration_error(outcomes):
    p_seen, labels = np.array(outcomes).T
    return np.abs(np.bincount((p_seen * 10).astype(int), p_seen - labels)).sum() / len(labels)


def test_image_norms_and_the_baseline_each_help(real_data):
    methods = ("logistic", "default-no-baseline", "default")
    logistic, without, with_baseline = aucs(real_data / "foulsham", methods)
    assert logistic + 0.01 < without < with_baseline - 0.01


def test_the_baseline_does_not_hurt_when_the_study_phase_comes_first(real_data):
    methods = ("default-no-baseline", "default")
    without, with_baseline = aucs(real_data / "foulsham-ordered", methods)
    assert with_baseline > without - 0.005


def test_the_negative_control_stays_at_chance(real_data):
    assert aucs(real_data / "ziman", ("default",)) == pytest.approx([0.5], abs=0.03)


def test_wynn_is_calibrated_after_each_fixation_after_a_second_and_at_the_end(real_data):
    dataset = Dataset(load_data([real_data / "wynn"]))
    labels = dataset.labels()
    outcomes = {moment: [] for moment in (*COUNTS, "1 s", "end")}
    for fold in make_folds(dataset, 2):
        model = train_model(dataset, TrainingConfig(method="default"), rows=fold.training)
        cropped = dataset.cropped(model.description.window_ms)
        scorers = {person: Scorer(model) for person in np.unique(dataset.people[fold.held_out])}
        for row in np.flatnonzero(fold.held_out):
            scorer, viewing = scorers[dataset.people[row]], cropped[row]
            if not isinstance(viewing, Viewing):
                continue
            fixations = viewing.fixations
            ended = np.count_nonzero(fixations[:, ONSET] + fixations[:, DURATION] <= 1000)
            for moment, count in [*zip(COUNTS, COUNTS, strict=True), ("1 s", ended)]:
                if 0 < count <= len(fixations):
                    score = scorer.running(viewing.image, viewing.stimulus, fixations[:count])
                    outcomes[moment].append((score.probability, labels[row]))
            outcomes["end"].append((scorer.final(viewing).probability, labels[row]))
    errors = {moment: calibration_error(outcome) for moment, outcome in outcomes.items()}
    assert max(errors.values()) <= 0.03, errors
