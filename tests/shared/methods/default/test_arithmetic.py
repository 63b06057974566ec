"""The quick forms against the plain ones."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from dejagaze.shared.methods.default.catalogue import WHOLE, stage_columns
from dejagaze.shared.methods.default.deviations import moments, standardise
from dejagaze.shared.methods.default.method import DefaultWithoutBaseline
from dejagaze.shared.methods.default.norms import fit_norms
from dejagaze.shared.methods.default.ridge import PENALTIES, fit_discriminant
from dejagaze.shared.methods.method import UNLABELLED, ScoringContext, TrainingSet


def standardised(deviations, spread):
    table = np.array([deviations], np.float32)
    standardise(table, spread.astype(np.float32))
    return table[0]


def test_moments_pass_over_missing_values_and_find_no_variance_in_a_constant():
    random = np.random.default_rng(0)
    values = random.normal([0, 300, 1234.567, np.nan], [1, 0.5, 0, 1], (5000, 4)).astype(np.float32)
    values[random.random(values.shape) < 0.3] = np.nan
    known = values[:, :3].astype(np.float64)
    mean, variance = moments(values)
    assert mean == pytest.approx([*np.nanmean(known, axis=0), 0])
    assert variance[:2] == pytest.approx(np.nanvar(known[:, :2], axis=0))
    assert variance[2:].tolist() == [0, 0]


def test_standardising_bounds_faults_and_takes_a_missing_value_as_expected():
    deviations = np.array([1, -99, np.inf, np.nan], np.float32)
    assert standardised(deviations, np.full(4, 2.0)).tolist() == [0.5, -5, 5, 0]


def test_the_discriminant_is_a_ridge_regression_with_an_intercept():
    random = np.random.default_rng(0)
    labels, scales = (random.random(600) < 0.3).astype(np.int64), np.array([1.0, 3, 1, 1])
    mixed = random.normal(0.5, 1, (600, 4)) @ random.normal(size=(4, 4)) + labels[:, None]
    blocks, alike = np.split(mixed.astype(np.float32), 5), np.split(np.ones(600), 5)
    weights = fit_discriminant(blocks, np.split(labels, 5), scales, alike).weights
    plain = [Ridge(penalty).fit(mixed * scales, labels).coef_ * scales for penalty in PENALTIES]
    assert any(weights / weights[0] == pytest.approx(ridge / ridge[0], rel=1e-4) for ridge in plain)


def test_a_viewing_has_the_same_features_in_training_as_when_scored(demo_dataset):
    """An unlabelled person is in no image's norms, and so meets those of a stranger."""
    viewings = demo_dataset.cropped(2000.0)
    labels = np.where(demo_dataset.people == 0, UNLABELLED, demo_dataset.labels())
    context = ScoringContext(demo_dataset.setup.screen, 2000.0)
    training = TrainingSet(viewings, demo_dataset.people, labels, context, 0)
    normed = fit_norms(training)
    method = DefaultWithoutBaseline(DefaultWithoutBaseline.fit(training), context)
    final = stage_columns(normed.features, WHOLE)
    assert any(feature.is_density for feature in normed.features[final])
    for row in np.flatnonzero(demo_dataset.people == 0):
        expected = standardised(normed.residuals[row, final], normed.spread[final])
        assert method.scaled_features(viewings[row]) == pytest.approx(expected, abs=1e-4)
