"""The participant's baseline, as `default` sets it up."""

import numpy as np

from dejagaze.shared.gaze.arrays import Floats, Integers
from dejagaze.shared.methods.default.deviations import Singles, counted_moments
from dejagaze.shared.methods.linear import MAX_DEVIATION
from dejagaze.shared.methods.participant_baseline import ParticipantBaseline

# The variance between people over that within one, as assumed before any are compared.
PRIOR_RATIO = 0.1


def default_baseline(ratios: Floats, spread: Floats) -> ParticipantBaseline:
    return ParticipantBaseline(between=ratios, limit=MAX_DEVIATION * spread.astype(np.float32))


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
    """The baseline that each training viewing would have met in its session."""
    baseline, shifts = default_baseline(ratios, spread), np.empty_like(residuals)
    for rows in _sessions(people):
        baseline.replay(residuals[rows], shifts[rows])
    return shifts


def _sessions(people: Integers) -> list[slice]:
    starts = [0, *(np.flatnonzero(np.diff(people)) + 1).tolist()]
    return [slice(*bounds) for bounds in zip(starts, [*starts[1:], len(people)], strict=True)]
