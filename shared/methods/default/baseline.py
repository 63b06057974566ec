"""The person's baseline: how their earlier viewings differed from other people's, without labels.

It only ever shifts this viewing's features, ahead of a linear model. With no memory effect the
shifted features average zero at every point of a session, so they cannot tell the time.
"""

import math

import numpy as np

from dejagaze.shared.compiled import compiled
from dejagaze.shared.gaze.arrays import Floats, Integers
from dejagaze.shared.methods.default.deviations import Singles, counted_moments, limited

# The variance between people over that within one, as assumed before any are compared.
PRIOR_RATIO = 0.1
_TOTAL, _COUNT = range(2)


class Baseline:
    """One person's running means, kept with river."""

    def __init__(self, ratios: Floats, spread: Floats) -> None:
        from river.stats import Sum  # slow to import, and training does not need it

        self._ratios, self._spread = ratios.astype(np.float32), spread.astype(np.float32)
        # One statistic over all features: one for each would take longer than the prediction.
        self._sums = Sum()
        self._terms = np.empty((2, len(ratios)), np.float32)
        self.shift = np.zeros(len(ratios), np.float32)
        """What to take from each feature of the next viewing."""

    def update(self, residuals: Singles) -> None:
        _terms(residuals, self._spread, self._terms)
        self._sums.update(self._terms)
        self.shift = np.empty_like(self.shift)
        _shrink(self._sums.get(), self._ratios, self.shift)


def variance_ratios(residuals: Singles, people: Integers) -> Floats:
    """For each feature, the variance between people over that within one."""
    by_person = np.array([counted_moments(residuals[rows]) for rows in _sessions(people)])
    counts, means, variances = by_person.transpose(1, 0, 2)
    # One-way analysis of variance, with each person weighted by their count.
    total, present = counts.sum(axis=0), np.count_nonzero(counts, axis=0)
    within = (counts * variances).sum(axis=0) / np.maximum(total - present, 1)
    grand_mean = (counts * means).sum(axis=0) / total
    excess = (counts * (means - grand_mean) ** 2).sum(axis=0) - (present - 1) * within
    between = np.maximum(excess, 0) / total
    measured = np.divide(between, within, out=np.zeros_like(within), where=within > 0)
    ratios: Floats = measured + PRIOR_RATIO / present
    return ratios


def session_shifts(residuals: Singles, people: Integers, ratios: Floats, spread: Floats) -> Singles:
    """For all training viewings at once, the `Baseline.shift` that each would have met."""
    shifts = np.empty(residuals.shape, np.float32)
    single_ratios, single_spread = ratios.astype(np.float32), spread.astype(np.float32)
    for rows in _sessions(people):
        totals, counts = np.zeros((2, len(ratios)), np.float32)
        _play(residuals[rows], single_ratios, single_spread, totals, counts, shifts[rows])
    return shifts


@compiled
def _play(
    session: Singles,
    ratios: Singles,
    spread: Singles,
    totals: Singles,
    counts: Singles,
    out: Singles,
) -> None:
    for i in range(len(session)):
        for j in range(len(ratios)):
            out[i, j] = _shrunk(totals[j], counts[j], ratios[j])
        for j in range(len(ratios)):
            totals[j] += limited(session[i, j], spread[j])
            counts[j] += np.float32(0) if math.isnan(session[i, j]) else np.float32(1)


@compiled
def _terms(residuals: Singles, spread: Singles, out: Singles) -> None:
    """What one viewing adds to each feature's total and count."""
    for j in range(len(spread)):
        out[_TOTAL, j], out[_COUNT, j] = (
            limited(residuals[j], spread[j]),
            not math.isnan(residuals[j]),
        )


@compiled
def _shrink(sums: Singles, ratios: Singles, out: Singles) -> None:
    for j in range(len(ratios)):
        out[j] = _shrunk(sums[_TOTAL, j], sums[_COUNT, j], ratios[j])


@compiled
def _shrunk(total: np.float32, count: np.float32, ratio: np.float32) -> np.float32:
    """Empirical Bayes: a mean of few viewings, or of a feature that people share, counts little."""
    return total * ratio / (count * ratio + np.float32(1))


def _sessions(people: Integers) -> list[slice]:
    starts = [0, *(np.flatnonzero(np.diff(people)) + 1).tolist()]
    return [slice(*bounds) for bounds in zip(starts, [*starts[1:], len(people)], strict=True)]
