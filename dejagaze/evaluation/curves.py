"""Accuracy as the threshold or the coverage changes, and calibration."""

import numpy as np

from dejagaze.evaluation.metrics import Scored
from dejagaze.evaluation.tasks import TERMS, Terms

STEPS = 20
CALIBRATION_BINS = 10

Curve = list[dict[str, float]]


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


def calibration(scored: Scored, terms: Terms = TERMS["seen"]) -> Curve:
    """The share that was seen, relevant or right, in bins of equal width."""
    bins = np.minimum(scored.probability * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return [
        {
            terms.probability: float(scored.probability[inside].mean()),
            f"share_{terms.positive}": float(scored.truth[inside].mean()),
            "viewings": int(inside.sum()),
        }
        for inside in (bins == one for one in np.unique(bins))
    ]


def calibration_error(scored: Scored) -> float:
    """The expected calibration error: the mean gap of those bins, weighted by their viewings."""
    gaps = (abs(one["p_seen"] - one["share_seen"]) * one["viewings"] for one in calibration(scored))
    return sum(gaps) / max(len(scored), 1)
