"""The training viewings of each image, held against those of its references."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from dejagaze.shared.compiled import compiled
from dejagaze.shared.gaze.arrays import Integers
from dejagaze.shared.methods.default.deviations import Singles, limited
from dejagaze.shared.methods.default.likeness import (
    POINT_PROGRESS,
    POINT_X,
    POINT_Y,
    ROWS,
    SEEN_LIKENESS,
    TYPICALITY,
    likeness,
)
from dejagaze.shared.methods.default.references import References, choose_references
from dejagaze.shared.methods.default.summaries import summarise
from dejagaze.shared.methods.method import TrainingSet

# An image's mean is pulled to the study's mean as if by this many more viewings.
PRIOR_VIEWINGS = 4


class Points(NamedTuple):
    """The `reference_points` of several viewings, side by side."""

    joined: Singles
    bounds: Integers
    """Where each viewing's begin, and the last one's end."""

    def of(self, viewings: Integers) -> "Points":
        starts = self.bounds[viewings]
        counts = self.bounds[viewings + 1] - starts
        bounds = np.append(0, counts.cumsum())
        columns = np.arange(bounds[-1]) + (starts - bounds[:-1]).repeat(counts)
        return Points(self.joined.take(columns, axis=1), bounds)


class Image:
    def __init__(self, rows: Integers, references: References, points: Points) -> None:
        self._rows, self._references, self._points = rows, references, points
        self.pool_rows = rows[references.pool]
        self._pool = points.of(self.pool_rows)
        self.per_class = references.per_class

    def liken(self, layout: Integers, table: Singles) -> None:
        """Put its viewings' likeness features into their rows of `table`."""
        signs = self._references.signs
        _liken(*self._points, *self._pool, signs, self.per_class, layout, self._rows, table)

    def take_means(self, residuals: Singles, spread: Singles, wanted: Singles) -> Singles:
        """Take from each of its rows the mean of that row's references. Returns a stranger's."""
        weights: Singles = wanted / np.float32(2 * self.per_class + PRIOR_VIEWINGS)
        _, _, signs, stranger_signs = self._references
        shift = np.zeros_like(spread)
        _take_means(
            residuals, self._rows, self.pool_rows, signs, stranger_signs, spread, weights, shift
        )
        return shift

    def strangers_points(self) -> tuple[Singles, Singles]:
        """With their signs."""
        joined, bounds = self._pool
        signs = self._references.stranger_signs.repeat(bounds[1:] - bounds[:-1])
        used = signs != 0
        return joined.compress(used, axis=1), signs[used]


def images_with_norms(training: TrainingSet, points: Points) -> dict[str, Image]:
    """Those that enough people viewed in both classes."""
    rows_of = defaultdict(list)
    for row, viewing in enumerate(training.viewings):
        rows_of[viewing.image].append(row)
    random = np.random.default_rng(training.seed)
    images = {}
    for name, listed in rows_of.items():
        rows = np.array(listed)
        if references := choose_references(training.people[rows], training.labels[rows], random):
            images[name] = Image(rows, references, points)
    return images


@compiled
def _liken(
    points: Singles,
    bounds: Integers,
    pool: Singles,
    pool_bounds: Integers,
    signs: Singles,
    per_class: int,
    layout: Integers,
    rows: Integers,
    table: Singles,
) -> None:
    point_signs = np.empty(pool.shape[1], np.float32)
    for viewing in range(len(rows)):
        for other in range(signs.shape[1]):
            if viewing == 0 or signs[viewing, other] != signs[viewing - 1, other]:
                for j in range(pool_bounds[other], pool_bounds[other + 1]):
                    point_signs[j] = signs[viewing, other]
        row = rows[viewing]
        measures = np.empty((ROWS, bounds[row + 1] - bounds[row] + 1))
        measures[TYPICALITY, 0] = measures[SEEN_LIKENESS, 0] = math.nan
        for i in range(1, measures.shape[1]):
            point = bounds[row] + i - 1
            x, y = points[POINT_X, point], points[POINT_Y, point]
            measures[TYPICALITY, i], measures[SEEN_LIKENESS, i] = likeness(
                x, y, points[POINT_PROGRESS, point], pool, point_signs, per_class
            )
        values = summarise(measures, layout)
        for j in range(len(values)):
            table[row, j] = values[j]


@compiled
def _take_means(
    residuals: Singles,
    rows: Integers,
    pool_rows: Integers,
    signs: Singles,
    stranger_signs: Singles,
    spread: Singles,
    weights: Singles,
    shift: Singles,
) -> None:
    """A person's references are a stranger's but for a few, so only those few are summed anew."""
    shares = np.empty((len(pool_rows), len(shift)), np.float32)
    for other in range(len(pool_rows)):
        row, used = pool_rows[other], abs(stranger_signs[other])
        for j in range(len(shift)):
            shares[other, j] = limited(residuals[row, j], spread[j]) * weights[j]
            shift[j] += used * shares[other, j]
    for viewing in range(len(rows)):
        row = rows[viewing]
        for j in range(len(shift)):
            residuals[row, j] -= shift[j]
        for other in range(len(pool_rows)):
            change = abs(signs[viewing, other]) - abs(stranger_signs[other])
            if change != 0:
                for j in range(len(shift)):
                    residuals[row, j] -= change * shares[other, j]
