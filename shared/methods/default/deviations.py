"""Arithmetic on feature values, one feature a column, in which NaN means missing."""

import math

import numpy as np
from numpy.typing import NDArray

from dejagaze.shared.compiled import compiled
from dejagaze.shared.gaze.arrays import Floats
from dejagaze.shared.methods.linear import MAX_DEVIATION

Singles = NDArray[np.float32]
"""Half the memory and time of Floats, for tables that grow with the study."""


@compiled
def limited(deviation: np.float32, spread: np.float32) -> np.float32:
    """Within MAX_DEVIATION spreads. A missing value is what was expected."""
    limit = np.float32(MAX_DEVIATION) * spread
    low = deviation if deviation > -limit else -limit
    return np.float32(0) if math.isnan(deviation) else (low if low < limit else limit)


@compiled
def standardise(table: Singles, spread: Singles) -> None:
    """In place, as `linear.log_odds` reads them."""
    for i in range(len(table)):
        for j in range(len(spread)):
            table[i, j] = limited(table[i, j], spread[j]) / spread[j]


def moments(values: Singles) -> tuple[Floats, Floats]:
    """The mean and variance of each column's known values; 0 where there are none."""
    _, mean, variance = counted_moments(values)
    return mean, variance


def counted_moments(values: Singles) -> tuple[Floats, Floats, Floats]:
    """The number of each column's known values, and their `moments`."""
    sums = np.zeros((3, values.shape[1]))
    _add_powers(values, *sums)
    counts, (mean, mean_square) = sums[0], sums[1:] / np.maximum(sums[0], 1)
    variance = mean_square - mean**2
    # What is left of a constant is the rounding of its sums.
    return counts, mean, np.where(variance > 1e-10 * mean_square, variance, 0.0)


@compiled
def _add_powers(values: Singles, counts: Floats, totals: Floats, squares: Floats) -> None:
    for i in range(len(values)):
        for j in range(len(counts)):
            missing = math.isnan(values[i, j])
            value = 0.0 if missing else np.float64(values[i, j])
            counts[j] += 0.0 if missing else 1.0
            totals[j] += value
            squares[j] += value * value
