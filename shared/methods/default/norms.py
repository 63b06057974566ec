"""The training viewings' features, each less what other people did on the same image."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dejagaze.shared.compiled import compiled
from dejagaze.shared.gaze.arrays import Floats, Integers
from dejagaze.shared.gaze.features import fixation_measures
from dejagaze.shared.gaze.geometry import Screen
from dejagaze.shared.methods.default.catalogue import CATALOGUE, Feature
from dejagaze.shared.methods.default.deviations import Singles, moments
from dejagaze.shared.methods.default.images import Points, images_with_norms
from dejagaze.shared.methods.default.likeness import reference_points
from dejagaze.shared.methods.default.summaries import layout_of, summarise
from dejagaze.shared.methods.method import Parameters, TrainingSet, Viewing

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
    is_reference: NDArray[np.bool_]
    """For each viewing, whether it is in its image's norms."""


class _Own(NamedTuple):
    """All of a viewing that depends on no other viewing."""

    points: Singles
    values: Singles
    """Of the features but those of likeness."""


def fit_norms(training: TrainingSet) -> Normed:
    screen = training.context.screen
    own = [one.derived.get("default") or _derive(one, screen) for one in training.viewings]
    points = [one.points for one in own]
    bounds = np.cumsum([0, *(one.shape[1] for one in points)])
    images = images_with_norms(training, Points(np.concatenate(points, axis=1), bounds))
    values = np.concatenate([one.values for one in own]).reshape(len(own), -1)
    likened = np.full((len(own), len(_LIKENESS_LAYOUT)), np.nan, np.float32)
    for image in images.values():
        image.liken(_LIKENESS_LAYOUT, likened)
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
    stored, single_spread = {}, spread.astype(np.float32)
    is_reference = np.zeros(len(own), bool)
    for name, image in images.items():
        is_reference[image.pool_rows] = True
        shift = image.take_means(residuals, single_spread, label_free)
        stored[name] = ImageNorms(*image.strangers_points(), image.per_class, shift)._asdict()
    return Normed(features, centre, spread, stored, residuals, is_reference)


def _derive(viewing: Viewing, screen: Screen) -> _Own:
    measures = fixation_measures(viewing.fixations, screen)
    own = _Own(reference_points(measures), summarise(measures, _OWN_LAYOUT).astype(np.float32))
    viewing.derived["default"] = own
    return own


@compiled
def _join(left: Singles, right: Singles, columns: Integers, centre: Singles, out: Singles) -> None:
    """Some `columns` of two tables set side by side, less their `centre`, in one pass."""
    width = left.shape[1]
    for i in range(len(out)):
        for j in range(len(columns)):
            column = columns[j]
            value = left[i, column] if column < width else right[i, column - width]
            out[i, j] = value - centre[j]
