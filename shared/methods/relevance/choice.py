"""A conditional logit: one set of weights scores every item, and a page's items compete."""

from collections.abc import Sequence

import numpy as np

from dejagaze.shared.gaze.arrays import Floats, Integers
from dejagaze.shared.methods.linear import MAX_DEVIATION, softmax
from dejagaze.shared.methods.method import Parameters

FIRST_PENALTY = 30.0
STEPS, SETTLING_STEPS = 12, 3
# A measure that hardly varies in training, such as a time that few pages reach, gets no weight.
MIN_SPREAD = 1e-4


def fit_choice(pages: Sequence[Floats], targets: Integers) -> Parameters:
    """Each page is (items, features), centred on its mean item.

    The ridge penalty maximises the evidence (MacKay's update), so it needs no inner folds.
    """
    sizes = np.array([len(page) for page in pages])
    starts = np.cumsum(sizes) - sizes
    rows = np.concatenate(pages)
    spread = np.sqrt((rows**2).mean(axis=0))
    spread[spread < MIN_SPREAD] = np.inf
    rows = np.clip(rows / spread, -MAX_DEVIATION, MAX_DEVIATION)
    chosen = rows[starts + targets].sum(axis=0)
    weights, penalty = np.zeros(len(spread)), FIRST_PENALTY
    for step in range(STEPS):
        scores = rows @ weights
        odds = np.exp(scores - np.maximum.reduceat(scores, starts).repeat(sizes))
        weighted = rows * (odds / np.add.reduceat(odds, starts).repeat(sizes))[:, None]
        expected = np.add.reduceat(weighted, starts)
        curvature = weighted.T @ rows - expected.T @ expected
        covariance = np.linalg.inv(curvature + penalty * np.eye(len(weights)))
        weights = weights + covariance @ (chosen - expected.sum(axis=0) - penalty * weights)
        if SETTLING_STEPS <= step < STEPS - SETTLING_STEPS:
            determined = len(weights) - penalty * np.trace(covariance)
            penalty = (determined + 1) / (weights @ weights + 1 / FIRST_PENALTY)
    return {"spread": spread, "weights": weights}


def choice_probabilities(choice: Parameters, page: Floats) -> Floats:
    rows = np.clip(page / choice["spread"], -MAX_DEVIATION, MAX_DEVIATION)
    return softmax(rows @ choice["weights"])
