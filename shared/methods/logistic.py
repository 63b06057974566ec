"""Logistic regression on plain scanpath features, pooled over all images."""

import numpy as np

from dejagaze.shared.gaze.arrays import Floats
from dejagaze.shared.gaze.features import FEATURES, scanpath_features
from dejagaze.shared.gaze.geometry import Screen
from dejagaze.shared.methods.balance import balancing_weights
from dejagaze.shared.methods.linear import fit_linear, log_odds, probability
from dejagaze.shared.methods.method import (
    UNLABELLED,
    Method,
    Parameters,
    ScoringContext,
    TrainingSet,
    Viewing,
)

# Totals that only grow while a viewing is open, and so say nothing until it ends.
TOTALS = ("log_fixation_count", "fixated_s")
RIDGE = 10.0


class Logistic(Method):
    def __init__(self, parameters: Parameters, context: ScoringContext) -> None:
        super().__init__(parameters, context)
        names = parameters["features"]
        self._columns = np.array([FEATURES.index(name) for name in names])
        blanked = [np.inf if name in TOTALS else 1.0 for name in names]
        linear = parameters["linear"]
        self._without_totals = {**linear, "spread": linear["spread"] * blanked}

    @classmethod
    def fit(cls, training: TrainingSet) -> Parameters:
        rows = np.flatnonzero(training.labels != UNLABELLED)
        viewings = [training.viewings[row] for row in rows.tolist()]
        features = np.array([_features(viewing, training.context.screen) for viewing in viewings])
        labels = training.labels[rows]
        weights = balancing_weights(training.images[rows], labels, kept=np.zeros(len(rows), bool))
        return {
            "features": list(FEATURES),
            "linear": fit_linear(features, labels, ridge=RIDGE, row_weights=weights),
            "typical_count": float(np.median([len(viewing.fixations) for viewing in viewings])),
        }

    def score(self, viewing: Viewing) -> float:
        features = _features(viewing, self.context.screen)[self._columns]
        return probability(log_odds(self.parameters["linear"], features))

    def score_so_far(self, viewing: Viewing) -> float:
        features = _features(viewing, self.context.screen)[self._columns]
        prior = self._without_totals["bias"]
        # The features are means, and the evidence in a mean grows with the number of its terms.
        share = min(1.0, len(viewing.fixations) / self.parameters["typical_count"])
        return probability(prior + share * (log_odds(self._without_totals, features) - prior))


def _features(viewing: Viewing, screen: Screen) -> Floats:
    if "features" not in viewing.derived:
        viewing.derived["features"] = scanpath_features(viewing.fixations, screen)
    features: Floats = viewing.derived["features"]
    return features
