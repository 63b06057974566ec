"""Stored models name their features, so these values must never change."""

import hashlib
import math

import numpy as np
import pytest

from dejagaze.shared.gaze.features import fixation_measures
from dejagaze.shared.gaze.geometry import Screen
from dejagaze.shared.methods.default.catalogue import BANDS, CATALOGUE, layout_of, summarise
from dejagaze.shared.methods.default.density import (
    DENSITY_RATIO,
    TYPICALITY,
    reference_points,
    with_densities,
)
from dejagaze.shared.methods.default.norms import ImageNorms

SCREEN = Screen(200, 200, 10.0)
# From the centre: 5 degrees to the right, then 2 down.
PATH = np.array([[0, 99, 100, 100, 3], [130, 199, 150, 100, 3], [500, 399, 150, 120, 3]], float)


def values_of(fixations):
    image = ImageNorms.unknown(0)
    measures = with_densities(fixation_measures(fixations, SCREEN), image.points, image.signs, 0)
    values = summarise(measures, layout_of(CATALOGUE.values()))
    return dict(zip(CATALOGUE, values.tolist(), strict=True))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("mean saccade_deg", 3.5),
        ("sum saccade_deg", 7),
        ("sd x_deg", np.std([0, 5, 5])),
        ("min log_duration", math.log(100)),
        ("max log_duration", math.log(400)),
        ("last log_order", math.log(3)),
        ("nth log_duration[1]", math.log(200)),
        ("nth log_duration[3]", math.nan),
        ("mean saccade_deg of first 2", 5),
        ("mean saccade_deg of first 4", math.nan),
        ("mean typicality", math.nan),
        ("cell log_saccade[2] horizontal[3]", 1),
        ("cell log_saccade[1] horizontal[0]", 1),
        ("cell log_saccade[1] horizontal[3]", 0),
        ("cell step_x_deg[3] step_y_deg[1]", 3.5 / 4.5 / 2),
    ],
)
def test_a_feature_has_the_value_that_its_name_says(name, expected):
    assert values_of(PATH)[name] == pytest.approx(expected, nan_ok=True)


def test_a_table_counts_each_saccade_once():
    cells = [value for name, value in values_of(PATH).items() if name.startswith("cell step_x")]
    assert sum(cells) == pytest.approx(2)


def test_a_table_of_an_unrecorded_measure_is_missing_and_not_empty():
    positions_only = PATH * [np.nan, np.nan, 1, 1, 1]
    assert math.isnan(values_of(positions_only)["cell log_gap[0] log_order[0]"])


def test_the_first_fixations_have_the_features_that_they_had_while_the_viewing_was_open():
    closed, still_open = values_of(PATH), values_of(PATH[:2])
    names = [name for name in CATALOGUE if name.endswith(" of first 2")]
    assert names
    np.testing.assert_array_equal(
        [closed[name] for name in names],
        [still_open[name.removesuffix(" of first 2")] for name in names],
    )


def test_the_bands_are_the_released_ones():
    text = repr({name: [round(band, 6) for band in bands] for name, bands in BANDS.items()})
    assert hashlib.sha256(text.encode()).hexdigest()[:12] == "c3fff5509e84"


def test_density_falls_with_distance_and_with_lag():
    own = fixation_measures(PATH[:2], SCREEN)
    two_degrees_off, later = PATH[:2].copy(), PATH[:2].copy()
    two_degrees_off[1, 2] += 20
    later[0, 1] += 280
    points = np.hstack(
        [
            reference_points(fixation_measures(scanpath, SCREEN))
            for scanpath in (two_degrees_off, later)
        ]
    )
    seen, unseen = (1 - (2 / 4) ** 2) ** 4, (1 - (1 / (1.4 + 0.85 * 99 / 280)) ** 2) ** 4
    densities = with_densities(own, points, np.array([1, -1], np.float32), 1)
    assert np.isnan(densities[[TYPICALITY, DENSITY_RATIO], 0]).all()
    assert densities[[TYPICALITY, DENSITY_RATIO], 1] == pytest.approx(
        np.log([(seen + unseen) / 2 + 0.01, (seen + 0.5) / (unseen + 0.5)]), abs=2e-3
    )
