"""The training viewings' features, each less what other people did on the same image."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dejagaze.shared.compiled import compiled
from dejagaze.shared.gaze.arrays import Floats, Integers
from dejagaze.shared.gaze.features import fixation_measures
from dejagaze.shared.gaze.geometry import Screen
from dejagaze.shared.methods.default.catalogue import CATALOGUE, Feature
from dejagaze.shared.methods.default.deviations import Singles, bounded, known_or_zero, moments
from dejagaze.shared.methods.default.likeness import (
    POINT_PROGRESS,
    POINT_X,
    POINT_Y,
    ROWS,
    SEEN_LIKENESS,
    TYPICALITY,
    likeness,
    reference_points,
)
from dejagaze.shared.methods.default.references import References, choose_references
from dejagaze.shared.methods.default.summaries import layout_of, summarise
from dejagaze.shared.methods.method import Parameters, TrainingSet, Viewing

# An image's mean is pulled to the study's mean as if by this many more viewings.
PRIOR_VIEWINGS = 4
# Added to the variance of a count of fixations, so that a rare cell is not blown up.
CELL_VARIANCE = 0.5
MIN_VARIANCE = 1e-9

_FEATURES = list(CATALOGUE.values())
_IS_LIKENESS = np.array([feature.is_likeness for feature in _FEATURES])
_OWN_LAYOUT = layout_of(feature for feature in _FEATURES if not feature.is_likeness)
_LIKENESS_LAYOUT = layout_of(feature for feature in _FEATURES if feature.is_likeness)


class ImageNorms(NamedTuple):
    """What a stranger's viewing of one image is held against."""

    points: Singles
    signs: Singles
    per_class: int
    shift: Singles
    """Each feature's mean on this image, less its mean in the study."""

    @classmethod
    def unknown(cls, feature_count: int) -> "ImageNorms":
        no_points = np.empty((3, 0), np.float32)
        return cls(no_points, np.empty(0, np.float32), 0, np.zeros(feature_count, np.float32))


class Normed(NamedTuple):
    features: list[Feature]
    """Those of the catalogue that vary in this data."""
    centre: Floats
    spread: Floats
    images: Parameters
    residuals: Singles
    """(viewings, features): less the centre and the image's shift; NaN where missing."""


class _Own(NamedTuple):
    """All of a viewing that depends on no other viewing."""

    points: Singles
    values: Singles
    """Of the features but those of likeness."""


class _Image(NamedTuple):
    rows: Integers
    references: References
    points: Singles
    """Those of all its viewings."""
    counts: Integers
    """Of each viewing's points."""
    pool_points: Singles
    owners: Integers
    """For each of the pool's points, its viewing's place in the pool."""


def fit_norms(training: TrainingSet) -> Normed:
    screen = training.conditions.screen
    own = [one.derived.get("default") or _derive(one, screen) for one in training.viewings]
    images = _images(training, own)
    values = np.concatenate([one.values for one in own]).reshape(len(own), -1)
    likened = np.full((len(own), len(_LIKENESS_LAYOUT)), np.nan, np.float32)
    for rows, (per_class, _, signs, _), points, counts, pool_points, owners in images.values():
        point_signs = signs.take(owners, axis=1)
        _liken(points, counts, pool_points, point_signs, per_class, _LIKENESS_LAYOUT, rows, likened)
    centre, variance = np.hstack([moments(values), moments(likened)])

    places = np.argsort(np.argsort(_IS_LIKENESS, kind="stable"))  # of each feature in `centre`
    varies = variance[places] > MIN_VARIANCE
    features = [feature for feature, kept in zip(_FEATURES, varies, strict=True) if kept]
    columns = places[varies]
    is_cell = np.array([feature.statistic == "cell" for feature in features], bool)
    centre, spread = centre[columns], np.sqrt(variance[columns] + CELL_VARIANCE * is_cell)
    residuals = np.empty((len(own), len(features)), np.float32)
    _join(values, likened, columns, centre.astype(np.float32), residuals)

    # Others' seen_likeness was worked out with this person's labels, so it gets no image mean.
    label_free = np.array([feature.measure != "seen_likeness" for feature in features], np.float32)
    stored = {}
    for name, (rows, references, _, _, pool_points, owners) in images.items():
        shares = known_or_zero(bounded(residuals[rows[references.pool]], spread))
        shares *= label_free / (2 * references.per_class + PRIOR_VIEWINGS)
        residuals[rows] -= np.abs(references.signs) @ shares
        signs = references.stranger_signs[owners]
        stored[name] = ImageNorms(
            points=pool_points.compress(signs != 0, axis=1),
            signs=signs[signs != 0],
            per_class=references.per_class,
            shift=np.abs(references.stranger_signs) @ shares,
        )._asdict()
    return Normed(features, centre, spread, stored, residuals)


def _derive(viewing: Viewing, screen: Screen) -> _Own:
    measures = fixation_measures(viewing.fixations, screen)
    own = _Own(reference_points(measures), summarise(measures, _OWN_LAYOUT).astype(np.float32))
    viewing.derived["default"] = own
    return own


def _images(training: TrainingSet, own: Sequence[_Own]) -> dict[str, _Image]:
    """Those that enough people viewed in both classes."""
    rows_of = defaultdict(list)
    for row, viewing in enumerate(training.viewings):
        rows_of[viewing.image].append(row)
    points_of = [one.points for one in own]
    all_counts = np.array([points.shape[1] for points in points_of])
    random = np.random.default_rng(training.seed)
    images = {}
    for name, listed in rows_of.items():
        rows = np.array(listed)
        if references := choose_references(training.people[rows], training.labels[rows], random):
            points = np.concatenate([points_of[row] for row in listed], axis=1)
            counts, places = all_counts[rows], np.full(len(rows), -1)
            places[references.pool] = np.arange(len(references.pool))
            owners = places.repeat(counts)
            pool_points = points.compress(owners >= 0, axis=1)
            images[name] = _Image(
                rows, references, points, counts, pool_points, owners[owners >= 0]
            )
    return images


@compiled
def _liken(
    points: Singles,
    counts: Integers,
    pool_points: Singles,
    signs: Singles,
    per_class: int,
    layout: Integers,
    rows: Integers,
    out: Singles,
) -> None:
    """The likeness features of all viewings of one image, into their `rows` of `out`."""
    point = 0
    for viewing in range(len(rows)):
        measures = np.empty((ROWS, counts[viewing] + 1))
        measures[TYPICALITY, 0] = measures[SEEN_LIKENESS, 0] = math.nan
        for i in range(1, counts[viewing] + 1):
            x, y = points[POINT_X, point], points[POINT_Y, point]
            measures[TYPICALITY, i], measures[SEEN_LIKENESS, i] = likeness(
                x, y, points[POINT_PROGRESS, point], pool_points, signs[viewing], per_class
            )
            point += 1
        values = summarise(measures, layout)
        for j in range(len(values)):
            out[rows[viewing], j] = values[j]


@compiled
def _join(left: Singles, right: Singles, columns: Integers, centre: Singles, out: Singles) -> None:
    """Some `columns` of two tables set side by side, less their `centre`, in one pass."""
    width = left.shape[1]
    for i in range(len(out)):
        for j in range(len(columns)):
            column = columns[j]
            value = left[i, column] if column < width else right[i, column - width]
            out[i, j] = value - centre[j]
