"""Logistic regression: fitted by scikit-learn, and scored without it, which is 100 times faster."""

import math

import numpy as np

from dejagaze.shared.compiled import compiled
from dejagaze.shared.gaze.arrays import Floats, Integers
from dejagaze.shared.methods.method import Parameters

# Beyond this many standard deviations a value is a tracker fault, not evidence.
MAX_DEVIATION = 5.0
SUREST = 1e-6


def fit_linear(
    features: Floats, labels: Integers, *, ridge: float = 1.0, row_weights: Floats | None = None
) -> Parameters:
    """Fit on standardised features. A missing value counts as the training mean."""
    centre = known_means(features)
    deviations = np.where(np.isnan(features), 0.0, features - centre)
    spread = np.sqrt(known_means((features - centre) ** 2))
    spread[spread < 1e-9] = np.inf  # a constant feature then adds nothing, whatever it is later
    standard = np.clip(deviations / spread, -MAX_DEVIATION, MAX_DEVIATION)
    weights, bias = _solve(standard, labels, ridge, row_weights)
    return {"centre": centre, "spread": spread, "weights": weights, "bias": bias}


def _solve(
    standard: Floats, labels: Integers, ridge: float, row_weights: Floats | None
) -> tuple[Floats, float]:
    from sklearn.linear_model import LogisticRegression  # slow to import; scoring never needs it

    # The solver starts from even odds, and takes it for a failure if nothing is better.
    errors = (labels - 0.5) * (1 if row_weights is None else row_weights)
    if np.isclose(errors.sum(), 0) and np.allclose(errors @ standard, 0):
        return np.zeros(standard.shape[1]), 0.0
    fitted = LogisticRegression(C=1 / ridge, solver="newton-cholesky")
    fitted.fit(standard, labels, sample_weight=row_weights)
    return np.ascontiguousarray(fitted.coef_[0]), float(fitted.intercept_[0])


def known_means(features: Floats) -> Floats:
    """Of each column's known values; 0 where there are none."""
    known = ~np.isnan(features)
    means: Floats = np.where(known, features, 0.0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    return means


def log_odds(linear: Parameters, features: Floats) -> float:
    evidence = _evidence(features, linear["centre"], linear["spread"], linear["weights"])
    return float(linear["bias"] + evidence)


def probability(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)


def logit(probability: float) -> float:
    probability = min(max(probability, SUREST), 1 - SUREST)
    return math.log(probability / (1 - probability))


@compiled
def deviation(value: float, centre: float, spread: float) -> float:
    """In standard deviations, within MAX_DEVIATION. A missing value counts as the centre."""
    if math.isnan(value):
        return 0.0
    return min(max((value - centre) / spread, -MAX_DEVIATION), MAX_DEVIATION)


@compiled
def _evidence(features: Floats, centre: Floats, spread: Floats, weights: Floats) -> float:
    total = 0.0
    for i in range(len(features)):
        total += weights[i] * deviation(features[i], centre[i], spread[i])
    return total
