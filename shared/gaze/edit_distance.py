"""The likeness of two scanpaths as strings of areas: one minus the normalised edit distance."""

import math

import numpy as np

from dejagaze.shared.compiled import compiled
from dejagaze.shared.gaze.arrays import Floats, Integers


@compiled
def uniform_costs(count: int) -> Floats:
    return 1.0 - np.eye(count)


@compiled
def weighted_costs(centres: Floats, cost_per_px: float) -> Floats:
    """A substitution costs in proportion to the Euclidean distance between the areas' centres."""
    costs = np.zeros((len(centres), len(centres)))
    for i in range(len(centres)):
        for j in range(i):
            dx, dy = centres[i, 0] - centres[j, 0], centres[i, 1] - centres[j, 1]
            costs[i, j] = costs[j, i] = cost_per_px * math.sqrt(dx * dx + dy * dy)
    return costs


@compiled
def similarity(first: Integers, second: Integers, costs: Floats) -> float:
    """With `costs[a, b]` to substitute b for a, and 1 to insert or delete.

    The distance is divided by the longer length. Identical strings give 1, and the result falls
    below 0 only where a substitution costs more than 1.
    """
    row = np.empty(len(second) + 1)
    for j in range(len(row)):
        row[j] = j
    for i in range(len(first)):
        diagonal, row[0] = row[0], i + 1.0
        for j in range(len(second)):
            best = min(diagonal + costs[first[i], second[j]], row[j + 1] + 1.0, row[j] + 1.0)
            diagonal, row[j + 1] = row[j + 1], best
    return 1.0 - float(row[-1]) / max(len(first), len(second), 1)
