"""From the measures of each fixation to the values of a list of features."""

import math
from collections.abc import Iterable

import numpy as np

from dejagaze.shared.compiled import compiled
from dejagaze.shared.gaze.arrays import Floats, Integers
from dejagaze.shared.gaze.features import MEASURES
from dejagaze.shared.methods.default.catalogue import BAND_COUNT, BANDS, WHOLE, Feature
from dejagaze.shared.methods.default.likeness import LIKENESS_MEASURES

_STATISTICS = ("mean", "sd", "sum", "min", "max", "last", "nth", "cell")
_MEAN, _SD, _SUM, _MIN, _MAX, _LAST, _NTH, _CELL = range(len(_STATISTICS))
_STATISTIC, _MEASURE, _PLACE, _OTHER, _OTHER_PLACE, _FIRST = range(len(Feature._fields))
_ROWS = {name: row for row, name in enumerate((*MEASURES, *LIKENESS_MEASURES))}
_CENTRES = np.array([BANDS.get(name, (math.nan,) * BAND_COUNT) for name in _ROWS])


def layout_of(features: Iterable[Feature]) -> Integers:
    """The features as numbers, one a row, for `summarise`."""
    rows = [
        (
            _STATISTICS.index(one.statistic),
            _ROWS[one.measure],
            one.place,
            _ROWS[one.other or one.measure],
            one.other_place,
            one.first,
        )
        for one in features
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
