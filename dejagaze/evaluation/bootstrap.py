"""Uncertainty from resampling participants, since one person's viewings are not independent."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from dejagaze.shared.gaze.arrays import Floats

RESAMPLES = 2000
CONFIDENCE = 0.95


def resample_people(people: int, seed: int) -> Floats:
    """How often each person counts: once in row 0, the data itself, then in each resample."""
    counts = np.random.default_rng(seed).multinomial(people, np.full(people, 1 / people), RESAMPLES)
    return np.vstack([np.ones(people), counts])


def interval(estimates: Floats, people: int) -> list[float] | None:
    """The expanded percentile interval (Hesterberg 2015).

    The plain one is too narrow for few people. `estimates` follows the rows of `resample_people`.
    """
    resampled = estimates[1:][~np.isnan(estimates[1:])]
    if people < 2 or not len(resampled):
        return None
    tail = special.ndtr(_expansion(people) * special.stdtrit(people - 1, (1 - CONFIDENCE) / 2))
    return [float(bound) for bound in np.quantile(resampled, [tail, 1 - tail])]


def p_of_no_difference(differences: Floats, people: int) -> float:
    """Two-sided, from a t with the bootstrap's standard error."""
    resampled = differences[1:][~np.isnan(differences[1:])]
    if people < 2 or not len(resampled) or not resampled.std():
        return 1.0 if differences[0] == 0 else math.nan
    t = abs(differences[0]) / (resampled.std() * _expansion(people))
    return float(2 * special.stdtr(people - 1, -t))


def permutation_p(observed: float, null: Floats) -> float:
    """One-sided. The real labelling counts as one of the permutations, so p is never 0."""
    return (1 + int(np.count_nonzero(~(null < observed)))) / (1 + len(null))


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrected for the number of tests. A NaN is no test."""
    values = np.array(p_values, float)
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    values[order] = np.maximum.accumulate(values[order] * np.arange(len(order), 0, -1))
    return [float(p) for p in np.minimum(values, 1.0)]


def _expansion(people: int) -> float:
    return math.sqrt(people / (people - 1))
