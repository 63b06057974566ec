"""The features of the default method: each is one statistic of a measure of each fixation.

Models store their names, so a released name keeps its meaning, and a measure keeps its bands.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from dejagaze.shared.compiled import compiled
from dejagaze.shared.gaze.arrays import Floats, Integers
from dejagaze.shared.gaze.features import DISTANCE_FLOOR_DEG, GAP_FLOOR_MS, MEASURES
from dejagaze.shared.methods.default.density import DENSITY_MEASURES

WHOLE = 0
"""In place of a count of fixations: all that there are."""
# An open viewing has a model for each of these counts, which serves until the next is reached.
RUNNING_COUNTS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 19, 24, 30)


def _logs(*values: float, floor: float) -> tuple[float, ...]:
    return tuple(math.log(value + floor) for value in values)


# The centres of four overlapping bands. A value between two centres counts partly in both.
BANDS: dict[str, tuple[float, ...]] = {
    "log_order": _logs(2, 3, 5, 11, floor=0),
    "log_previous_duration": _logs(100, 200, 320, 600, floor=1),
    "log_saccade": _logs(0.5, 2, 5, 12, floor=DISTANCE_FLOOR_DEG),
    "log_novelty": _logs(0.3, 1, 3, 8, floor=DISTANCE_FLOOR_DEG),
    "log_gap": _logs(15, 35, 60, 150, floor=GAP_FLOOR_MS),
    "turn_cosine": (-1, -0.6, 0.6, 1),
    "horizontal": (0, 0.7, 0.95, 1),
    "centre_distance_deg": (1, 3, 7, 13),
    "step_x_deg": (-6, -1.5, 1.5, 6),
    "step_y_deg": (-5, -1, 1, 5),
}
BAND_COUNT = 4


class Feature(NamedTuple):
    statistic: str
    measure: str
    place: int = 0
    """For `nth`, which fixation, from 0. For `cell`, which band of `measure`."""
    other: str | None = None
    """For `cell`, which counts the fixations that lie in a band of each of two measures."""
    other_place: int = 0
    first: int = WHOLE
    """Of the first so many fixations, and missing where there are fewer."""

    @property
    def name(self) -> str:
        place = f"[{self.place}]" if self.statistic in ("nth", "cell") else ""
        other = f" {self.other}[{self.other_place}]" if self.other else ""
        first = f" of first {self.first}" if self.first else ""
        return f"{self.statistic} {self.measure}{place}{other}{first}"

    @property
    def is_density(self) -> bool:
        return self.measure in DENSITY_MEASURES


def _each(statistic: str, *measures: str) -> list[Feature]:
    return [Feature(statistic, measure) for measure in measures]


def _opening(count: int, *measures: str) -> list[Feature]:
    return [Feature("nth", measure, place) for measure in measures for place in range(count)]


def _table(measure: str, other: str) -> list[Feature]:
    bands = range(BAND_COUNT)
    return [Feature("cell", measure, band, other, across) for band in bands for across in bands]


# None of these grows with the count, so one model serves several counts.
_RUNNING = [
    *_each("mean", "log_duration", "log_saccade", "saccade_deg", "turn_cosine", "horizontal"),
    *_each("mean", "centre_distance_deg", "x_deg", "y_deg", "log_novelty", "is_revisit"),
    *_each("mean", "saccade_ms", "is_long_gap", "log_pupil_change", *DENSITY_MEASURES),
    *_each("sd", "log_duration", "x_deg", "y_deg"),
    *_opening(1, "log_duration"),
]
_FINAL = [
    *_RUNNING,
    *_each("mean", "is_short", "log_gap"),
    *_each("sd", "log_saccade", "centre_distance_deg"),
    *_each("sum", "duration_s", "saccade_deg", "log_novelty", "seen_likeness"),
    *_each("min", "log_duration", "log_saccade", "centre_distance_deg"),
    *_each("max", "log_duration", "log_saccade", "centre_distance_deg"),
    *_each("last", "log_order", "log_duration", "log_saccade", "centre_distance_deg"),
    *_each("last", "log_novelty", "log_pupil_change"),
    *_opening(5, "log_duration", "log_saccade", "centre_distance_deg"),
    *_opening(3, "x_deg", "y_deg", "log_gap", "turn_cosine", "log_novelty"),
    *_table("log_saccade", "log_order"),
    *_table("log_saccade", "log_previous_duration"),
    *_table("log_saccade", "turn_cosine"),
    *_table("log_saccade", "horizontal"),
    *_table("log_gap", "log_order"),
    *_table("log_gap", "log_saccade"),
    *_table("log_novelty", "log_order"),
    *_table("log_novelty", "centre_distance_deg"),
    *_table("centre_distance_deg", "log_order"),
    *_table("step_x_deg", "step_y_deg"),
]
_SO_FAR = [feature._replace(first=count) for count in RUNNING_COUNTS for feature in _RUNNING]

CATALOGUE = {feature.name: feature for feature in (*_FINAL, *_SO_FAR)}
"""Those of the finished viewing, then those of each running count in turn."""


def stage_columns(features: Sequence[Feature], first: int) -> slice:
    """Where those of the first so many fixations lie among features in the catalogue's order."""
    firsts = [feature.first for feature in features]
    return slice(bisect_left(firsts, first), bisect_right(firsts, first))


_STATISTICS = ("mean", "sd", "sum", "min", "max", "last", "nth", "cell")
_MEAN, _SD, _SUM, _MIN, _MAX, _LAST, _NTH, _CELL = range(len(_STATISTICS))
_STATISTIC, _MEASURE, _PLACE, _OTHER, _OTHER_PLACE, _FIRST = range(len(Feature._fields))
_ROWS = {name: row for row, name in enumerate((*MEASURES, *DENSITY_MEASURES))}
_CENTRES = np.array([BANDS.get(name, (math.nan,) * BAND_COUNT) for name in _ROWS])


def layout_of(features: Iterable[Feature]) -> Integers:
    """The features as numbers, one a row, for `summarise`."""
    rows = [
        (
            _STATISTICS.index(feature.statistic),
            _ROWS[feature.measure],
            feature.place,
            _ROWS[feature.other or feature.measure],
            feature.other_place,
            feature.first,
        )
        for feature in features
    ]
    return np.array(rows, np.int64).reshape(-1, len(Feature._fields))


def of_whole(layout: Integers) -> Integers:
    """The same statistics, of however many fixations there are."""
    whole = layout.copy()
    whole[:, _FIRST] = WHOLE
    return whole


@compiled
def summarise(measures: Floats, layout: Integers) -> Floats:
    """One value for each row of `layout`; NaN where no fixation has the measure."""
    values = np.empty(len(layout))
    available = measures.shape[1]
    for f in range(len(layout)):
        statistic, row, other = layout[f, _STATISTIC], layout[f, _MEASURE], layout[f, _OTHER]
        start, stop = 0, available if layout[f, _FIRST] == WHOLE else layout[f, _FIRST]
        if stop > available:
            stop = 0
        elif statistic == _LAST:
            start = stop - 1
        elif statistic == _NTH:
            start = layout[f, _PLACE]
            stop = start + 1 if start < stop else 0
        count, total, squares, extreme = 0, 0.0, 0.0, math.nan
        for i in range(start, stop):
            value = measures[row, i]
            if math.isnan(value) or math.isnan(measures[other, i]):
                continue
            if statistic == _CELL:
                value = _share(value, row, layout[f, _PLACE])
                value *= _share(measures[other, i], other, layout[f, _OTHER_PLACE])
            if count == 0 or (value < extreme if statistic == _MIN else value > extreme):
                extreme = value
            count, total, squares = count + 1, total + value, squares + value * value
        if count == 0:
            values[f] = math.nan
        elif statistic == _MEAN:
            values[f] = total / count
        elif statistic == _SD:
            values[f] = math.sqrt(abs(squares - total * total / count) / count)
        else:
            values[f] = total if statistic in (_SUM, _CELL) else extreme
    return values


@compiled
def _share(value: float, row: int, band: int) -> float:
    """1 at the band's centre, falling to 0 at the next. The outer bands are open-ended."""
    centre = _CENTRES[row, band]
    neighbour = band - 1 if value < centre else band + 1
    if neighbour < 0 or neighbour == BAND_COUNT:
        return 1.0
    share: float = 1 - (value - centre) / (_CENTRES[row, neighbour] - centre)
    return share if share > 0 else 0.0
