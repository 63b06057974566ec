"""Klami et al. 2008: the features of its table 2, and linear discriminant analysis."""

from collections.abc import Sequence

import numpy as np

from dejagaze.shared.gaze.arrays import DURATION, Floats
from dejagaze.shared.gaze.geometry import Stimulus
from dejagaze.shared.gaze.items import OUTSIDE, fixated_items
from dejagaze.shared.methods.method import (
    UNLABELLED,
    Method,
    Parameters,
    TrainingSet,
    UnsupportedDataError,
    Viewing,
)
from dejagaze.shared.methods.relevance.choice import softmax
from dejagaze.shared.methods.relevance.item import ItemMethod


def klami_features(viewing: Viewing) -> Floats:
    """Total, number and mean length of fixations; moves between pictures; pictures fixated; and
    the number of fixations in each picture. With four pictures, that makes nine."""
    if "klami" not in viewing.derived:
        items = fixated_items(viewing.fixations, viewing.stimulus)
        visited = items[items != OUTSIDE]
        counts = np.bincount(visited, minlength=len(viewing.stimulus.items))
        total_s = np.nansum(viewing.fixations[:, DURATION]) / 1000
        moves, fixated = np.count_nonzero(np.diff(visited)), np.count_nonzero(counts)
        whole = [total_s, len(items), total_s / len(items), moves, fixated]
        viewing.derived["klami"] = np.concatenate([whole, counts])
    features: Floats = viewing.derived["klami"]
    return features


class _Discriminant(Method):
    @classmethod
    def fit(cls, training: TrainingSet) -> Parameters:
        # Slow to import, and scoring does not need it.
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

        rows = np.flatnonzero(training.labels != UNLABELLED)
        viewings, labels = [training.viewings[row] for row in rows.tolist()], training.labels[rows]
        if len(sizes := {len(viewing.stimulus.items) for viewing in viewings}) > 1:
            counts = f"{min(sizes)} {'and' if len(sizes) == 2 else 'to'} {max(sizes)}"
            raise UnsupportedDataError(f"klami needs one number of items a page, not {counts}")
        features = np.array([klami_features(viewing) for viewing in viewings])
        classes, first = np.unique(labels, return_index=True)
        varies = (features != features[first[np.searchsorted(classes, labels)]]).any()
        if len(classes) < 2 or not varies:
            raise UnsupportedDataError("klami needs two classes or more, and pages that differ")
        with np.errstate(invalid="ignore"):  # where the classes have the same means
            fitted = LinearDiscriminantAnalysis().fit(features, labels)
        weights, bias = fitted.coef_, fitted.intercept_
        if len(classes) == 2:  # scikit-learn then gives only the second against the first
            weights, bias = np.vstack([0 * weights, weights]), np.array([0, *bias])
        return {"items": next(iter(sizes)), "classes": classes, "weights": weights, "bias": bias}

    def refusal(self, stimulus: Stimulus) -> str | None:
        trained, shown = self.parameters["items"], len(stimulus.items)
        return None if trained == shown else f"trained on pages of {trained} items, not of {shown}"

    def _posterior(self, viewing: Viewing) -> Floats:
        fitted = self.parameters
        return softmax(fitted["weights"] @ klami_features(viewing) + fitted["bias"])


class KlamiPage(_Discriminant):
    def score(self, viewing: Viewing) -> float:
        return float(self._posterior(viewing)[1])


class KlamiItem(_Discriminant, ItemMethod):
    def score_items(self, viewing: Viewing, *, finished: bool) -> Sequence[float]:
        items = np.zeros(self.parameters["items"])
        items[self.parameters["classes"]] = self._posterior(viewing)
        return [float(p_item) for p_item in items]
