"""The six measures of Nishimura 2015, 3.2.5.4, and the contrasts that could explain a change."""

from collections.abc import Callable

import numpy as np
import polars as pl

from dejagaze.analysis.inference import Entry, LeftOutError, paired_tests
from dejagaze.analysis.layouts import Layouts
from dejagaze.evaluation.folds import first_and_second_viewings
from dejagaze.shared.gaze.area_measures import SIX_MEASURES, six_measures

_SEEN, _PHASE = pl.col("seen"), pl.col("phase")


def measured_viewings(layouts: Layouts) -> pl.DataFrame:
    """Every viewing in order, with the six measures where it has enough gaze."""
    dataset = layouts.dataset
    values = np.full((dataset.table.height, len(SIX_MEASURES)), np.nan)
    for row, viewing in layouts.viewings.items():
        count = layouts.areas(layouts.layout_of(row)).count
        values[row] = six_measures(
            viewing.fixations, layouts.sequence(row), count, dataset.setup.screen
        )
    usable = np.isin(np.arange(len(values)), list(layouts.viewings))
    return dataset.table.select(
        "participant", "image", "category", "seen", "phase", usable=pl.Series(usable)
    ).hstack(pl.DataFrame(values, SIX_MEASURES, orient="row"))


def effect(viewings: pl.DataFrame, name: str) -> Entry:
    rows = CONTRASTS[name](viewings).filter("usable")
    measures = paired_tests(rows, SIX_MEASURES)
    if not measures:
        raise LeftOutError("nobody has viewings with enough gaze on both sides of the contrast")
    return {"viewings": rows.height, "measures": measures}


def _recognition(viewings: pl.DataFrame) -> pl.DataFrame:
    pairs = viewings.filter(first_and_second_viewings())
    if pairs.is_empty():
        raise LeftOutError("nobody has both an unseen and a seen viewing of one image")
    return _whole_pairs(pairs, "image").with_columns(side=_SEEN)


def _old_new(viewings: pl.DataFrame) -> pl.DataFrame:
    phased = viewings["phase"].count() > 0
    rows = (viewings.filter(_PHASE == "test") if phased else viewings).drop_nulls("seen")
    if rows["seen"].n_unique() < 2:
        where = "the test phase" if phased else "the data"
        raise LeftOutError(f"{where} does not hold both seen and unseen viewings")
    return rows.with_columns(side=_SEEN)


def _similarity(viewings: pl.DataFrame) -> pl.DataFrame:
    if not viewings["category"].count():
        raise LeftOutError("the images have no categories")
    rows = viewings.filter(_SEEN == 0, pl.col("category").is_not_null()).with_columns(
        side=pl.int_range(pl.len()).over("participant", "category")
    )
    return _whole_pairs(rows.filter(pl.col("side") < 2), "category")


def _task(viewings: pl.DataFrame) -> pl.DataFrame:
    rows = viewings.filter(_SEEN == 0).drop_nulls("phase")
    if "study" not in rows["phase"]:
        raise LeftOutError("no viewing is marked as of the study phase")
    if "test" not in rows["phase"]:
        raise LeftOutError("no image is new at test")
    in_both_phases = _PHASE.n_unique().over("participant", "category") == 2
    return rows.filter(in_both_phases).with_columns(side=(_PHASE == "test").cast(pl.Int8))


def _whole_pairs(rows: pl.DataFrame, pair: str) -> pl.DataFrame:
    return rows.filter(pl.col("usable").sum().over("participant", pair) == 2)


# Each picks viewings and gives them a `side`: 0 for the first group, 1 for the second.
CONTRASTS: dict[str, Callable[[pl.DataFrame], pl.DataFrame]] = {
    "old_new": _old_new,
    "recognition": _recognition,
    "similarity": _similarity,
    "task": _task,
}
