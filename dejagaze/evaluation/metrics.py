"""How well probabilities match labels. Label 1, such as *seen*, is the positive class.

Each metric is made from sums for each participant, so that a bootstrap resample is a weighted sum
and not another pass over the viewings.
"""

import math
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from dejagaze.shared.gaze.arrays import Floats, Integers, Mask
from dejagaze.shared.methods.method import UNLABELLED
from dejagaze.shared.tasks.seen import SEEN
from dejagaze.shared.tasks.task import Task

THRESHOLD = 0.5
CONFUSION = ("true_negative", "false_positive", "false_negative", "true_positive")


_Scored = TypeVar("_Scored", bound="Scored")
STEPS = 20
CALIBRATION_BINS = 10

Curve = list[dict[str, float]]


@dataclass(frozen=True)
class Scored:
    """Labelled viewings. One with no prediction counts as wrong, and as a tie in the AUC."""

    probability: Floats
    labels: Integers
    people: Integers
    images: Integers
    rows: Integers
    """Where each is in the dataset."""

    @staticmethod
    def of(probability: Floats, labels: Integers, people: Integers, images: Integers) -> "Scored":
        """Those that have both a label and a prediction."""
        return labelled(probability, labels, people, images).answered()

    def where(self: _Scored, kept: Mask) -> _Scored:
        return type(self)(*(values[kept] for values in vars(self).values()))

    def answered(self: _Scored) -> _Scored:
        return self.where(~np.isnan(self.probability))

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def people_count(self) -> int:
        return len(np.unique(self.people))

    @property
    def truth(self) -> Floats:
        """1 where what the probability is of was so."""
        return self.labels.astype(np.float64)

    @property
    def sureness(self) -> Floats:
        return np.abs(self.probability - THRESHOLD)

    def correct(self, threshold: float = THRESHOLD) -> Floats:
        right = (self.probability > threshold) == self.labels
        return np.asarray(right & ~np.isnan(self.probability), np.float64)


@dataclass(frozen=True)
class Choices(Scored):
    """Pages with a target. A label is its place, and the probability that of the item chosen."""

    right: Floats

    @property
    def truth(self) -> Floats:
        return self.right

    @property
    def sureness(self) -> Floats:
        return self.probability

    def correct(self, threshold: float = THRESHOLD) -> Floats:
        return self.right


def labelled(predictions: Floats, labels: Integers, people: Integers, images: Integers) -> Scored:
    """`predictions` holds a probability for each row, or one for each item of each row."""
    known, about = labels != UNLABELLED, (labels, people, images, np.arange(len(labels)))
    if predictions.ndim == 1:
        return Scored(predictions, *about).where(known)
    probability = predictions.max(axis=1)
    right = (predictions.argmax(axis=1) == labels) & ~np.isnan(probability)
    return Choices(probability, *about, right.astype(np.float64)).where(known)


def compute_metrics(scored: Scored, weights: Floats) -> dict[str, Floats]:
    """Each metric for each row of `weights`, which says how often each person counts."""
    people = weights.shape[1]
    if isinstance(scored, Choices):
        right, pages = (
            np.bincount(scored.people, counted, people) for counted in (scored.right, None)
        )
        return {"accuracy": ratio(weights @ right, weights @ pages)}
    tn, fp, fn, tp = (weights @ confusion_by_person(scored, people)).T
    errors = np.nan_to_num(scored.probability, nan=THRESHOLD) - scored.labels
    squared_errors = np.bincount(scored.people, errors**2, people)
    sensitivity, specificity = ratio(tp, tp + fn), ratio(tn, tn + fp)
    return {
        "accuracy": ratio(tp + tn, tp + tn + fp + fn),
        "balanced_accuracy": (sensitivity + specificity) / 2,
        "sensitivity": sensitivity,
        "specificity": specificity,
        "precision": ratio(tp, tp + fp),
        "auc": _auc(replace(scored, images=np.zeros_like(scored.images)), weights),
        "auc_within_image": _auc(scored, weights),
        "brier": ratio(weights @ squared_errors, tp + tn + fp + fn),
    }


def plain_metrics(scored: Scored) -> dict[str, float]:
    """With no resampling, who viewed what does not matter, and one tally serves for all."""
    pooled = replace(scored, people=np.zeros_like(scored.people))
    return {
        name: float(values[0]) for name, values in compute_metrics(pooled, np.ones((1, 1))).items()
    }


def confusion(scored: Scored) -> dict[str, int]:
    counts = np.bincount(_outcomes(scored), minlength=len(CONFUSION))
    return dict(zip(CONFUSION, counts.tolist(), strict=True))


def confusion_by_person(scored: Scored, people: int) -> Integers:
    cells = scored.people * len(CONFUSION) + _outcomes(scored)
    return np.bincount(cells, minlength=people * len(CONFUSION)).reshape(people, -1)


def accuracy_over(scored: Scored, groups: Integers) -> dict[str, float]:
    """The unweighted mean and the sample SD of the groups' accuracies."""
    _, group = np.unique(groups, return_inverse=True)
    return mean_and_sd(np.bincount(group, scored.correct()) / np.bincount(group))


def mean_and_sd(values: Floats) -> dict[str, float]:
    known = values[~np.isnan(values)]
    return {
        "mean": float(known.mean()) if len(known) else math.nan,
        "sd": float(known.std(ddof=1)) if len(known) > 1 else math.nan,
        "count": len(known),
    }


def ratio(part: Floats, whole: Floats) -> Floats:
    """NaN where there is no whole."""
    return np.asarray(np.divide(part, whole, out=np.full(part.shape, np.nan), where=whole > 0))


def _outcomes(scored: Scored) -> Integers:
    return 2 * scored.labels + np.where(scored.correct(), scored.labels, 1 - scored.labels)


def _auc(scored: Scored, weights: Floats) -> Floats:
    """The share of pairs from both classes and one image that are in order; a tie is half."""
    people, answered = weights.shape[1], scored.answered()
    wins, pairs = _pairs_in_order(answered, people)
    if len(answered) < len(scored):
        _, all_pairs = _pairs_in_order(replace(scored, probability=np.zeros(len(scored))), people)
        wins, pairs = wins + (all_pairs - pairs) / 2, all_pairs
    return ratio(((weights @ wins) * weights).sum(1), ((weights @ pairs) * weights).sum(1))


def _pairs_in_order(scored: Scored, people: int) -> tuple[Floats, Floats]:
    """Those in order and all pairs, by the viewer of the one and of the other."""
    strata = scored.images
    values, ranks = np.unique(scored.probability, return_inverse=True)
    # One sorted key holds both, so that a binary search counts within a stratum.
    keys = strata * len(values) + ranks
    order = np.argsort(keys)
    seen, unseen = order[scored.labels[order] == 1], order[scored.labels[order] == 0]
    start = strata[seen] * len(values)
    bounds = np.searchsorted(keys[unseen], [start, keys[seen], keys[seen] + 1, start + len(values)])
    viewers, unseen_viewers = scored.people[seen], scored.people[unseen]
    wins, pairs = np.zeros((2, people, people))
    for person in np.unique(unseen_viewers):
        first, below, not_above, last = np.append(0, np.cumsum(unseen_viewers == person))[bounds]
        wins[person] = np.bincount(viewers, (below + not_above) / 2 - first, people)
        pairs[person] = np.bincount(viewers, last - first, people)
    return wins, pairs


def by_threshold(scored: Scored) -> Curve:
    """For description only: a threshold picked from this curve is fitted to the test folds."""
    return [
        {"threshold": step / STEPS, "accuracy": float(scored.correct(step / STEPS).mean())}
        for step in range(1, STEPS if len(scored) else 0)
    ]


def by_coverage(scored: Scored) -> Curve:
    """Accuracy on the surest share of the viewings. Equally sure ones go in or out together."""
    if not len(scored):
        return []
    sureness, correct = scored.sureness, scored.correct()
    cuts = np.unique(np.quantile(sureness, np.arange(STEPS) / STEPS, method="higher"))
    return [
        {"coverage": float(kept.mean()), "accuracy": float(correct[kept].mean())}
        for kept in (sureness >= cut for cut in cuts)
    ]


def calibration(scored: Scored, task: Task = SEEN) -> Curve:
    """The share that was seen, relevant or right, in bins of equal width."""
    bins = np.minimum(scored.probability * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return [
        {
            task.probability_column: float(scored.probability[inside].mean()),
            f"share_{task.positive}": float(scored.truth[inside].mean()),
            "viewings": int(inside.sum()),
        }
        for inside in (bins == number for number in np.unique(bins))
    ]


def calibration_error(scored: Scored) -> float:
    """The expected calibration error: the mean gap of those bins, weighted by their viewings."""
    gaps = (
        abs(point["p_seen"] - point["share_seen"]) * point["viewings"]
        for point in calibration(scored)
    )
    return sum(gaps) / max(len(scored), 1)
