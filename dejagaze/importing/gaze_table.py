"""The samples or fixations table, written part by part from the readings' gaze."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dejagaze.importing.options import Options
from dejagaze.importing.reading import Reading
from dejagaze.importing.units import COORDINATES, coordinates
from dejagaze.shared.gaze.detection.rate import estimate_rate_hz
from dejagaze.shared.gaze.geometry import Screen
from dejagaze.shared.storage.study import FIXATION_TYPES, KEY, SAMPLE_TYPES
from dejagaze.shared.storage.tables import defused

RATE_ROWS = 20_000
DECIMALS = 4
COUNTS = ["rows", "found", "in_corner"]
"""Of the gaze within a viewing."""
CORNER_SHARE = 0.05


@dataclass
class Tally:
    """Counts of rows of gaze."""

    rows: int = 0
    lost: int = 0
    in_viewings: int = 0
    off_screen: int = 0
    strays: int = 0
    rates_hz: list[float] = field(default_factory=list)


def write_gaze(
    readings: Sequence[Reading],
    viewings: pl.DataFrame,
    screen: Screen,
    options: Options,
    path: Path,
) -> tuple[Tally, pl.DataFrame]:
    """`viewings` has a row for each showing, in the readings' order, as has the table of counts."""
    tally, first = Tally(), 0
    counts = np.zeros((viewings.height, len(COUNTS)), np.int64)
    sampled = readings[0].table == "samples"
    columns = list(SAMPLE_TYPES if sampled else FIXATION_TYPES)
    with path.open("wb") as file:
        file.write(f"{','.join(columns)}\n".encode())
        for reading in readings:
            own = viewings.slice(first, len(reading.showings)).select(*KEY, shown_ms="duration_ms")
            axes = COORDINATES[coordinates(reading, options)](screen.width_px, screen.height_px)
            spans = _spans(reading, defused(own).with_row_index("showing", first))
            first += own.height
            for part in reading.gaze():
                rows = _placed(reading, part, spans).with_columns(
                    *(
                        (pl.col(name) * scale + shift).round(DECIMALS)
                        for name, (scale, shift) in zip("xy", axes, strict=True)
                    ),
                    pl.col("pupil").round(DECIMALS),
                )
                tally.strays += part.height - rows.height
                _count(tally, counts, rows, screen, sampled)
                if not sampled:
                    length = (
                        pl.col("duration")
                        if "duration" in rows.columns
                        else pl.lit(None, pl.Float64)
                    )
                    rows = rows.with_columns(
                        onset_ms="time_ms", duration_ms=(length * reading.duration_unit_ms).round(3)
                    )
                rows.select(columns).write_csv(file, include_header=False)
    tally.in_viewings = int(counts[:, 0].sum())
    return tally, pl.DataFrame(counts, COUNTS, orient="row")


def _spans(reading: Reading, viewings: pl.DataFrame) -> pl.DataFrame:
    """As in a recording, each gets the gaze since the offset before it, and the last the rest."""
    rows = [(shown.timeline, shown.onset_ms, shown.offset_ms) for shown in reading.showings]
    types = {"timeline": pl.Int64, "onset": pl.Float64, "offset": pl.Float64}
    spans = pl.DataFrame(rows, types, orient="row").hstack(viewings).sort("timeline", "onset")
    before = pl.col("offset").shift(fill_value=-math.inf).over("timeline")
    return spans.with_columns(since=pl.min_horizontal(before, "onset"))


def _placed(reading: Reading, part: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
    """Each row beside the viewing that it goes with. Rows with none are left out."""
    first, last = part["run"][0], part["run"][-1]
    runs, at = reading.runs[first : last + 1], part["run"] - first
    own = pl.DataFrame([(run.timeline, run.shift_ms, run.first) for run in runs], orient="row")
    timelines, shifts_ms, firsts_ms = own[at].get_columns()
    since = (pl.col("time") * reading.time_unit_ms + shifts_ms).fill_null(firsts_ms)
    rows = part.with_columns(timeline=timelines, since=since)
    since, onset = pl.col("since"), pl.col("onset")
    rows = rows.sort("timeline", "since", maintain_order=True)
    rows = rows.join_asof(spans, on="since", by="timeline", check_sortedness=False)
    if reading.timed:
        time_ms = pl.when(pl.col("time").is_not_null()).then((since - onset).round(3))
        return rows.drop_nulls("showing").with_columns(time_ms=time_ms)
    # Without times, nothing would tell these rows from the viewing's own.
    rows = rows.filter(since >= onset, since < pl.col("offset"))
    return rows.with_columns(time_ms=pl.lit(None, pl.Float64))


def _count(
    tally: Tally, counts: NDArray[np.int64], rows: pl.DataFrame, screen: Screen, sampled: bool
) -> None:
    time_ms, x, y = pl.col("time_ms"), pl.col("x") / screen.width_px, pl.col("y") / screen.height_px
    outside = ((time_ms < 0) | (time_ms >= pl.col("shown_ms"))).fill_null(False)
    near_x, near_y = ((((axis - 0.5).abs() - 0.5).abs() < CORNER_SHARE) for axis in (x, y))
    tally.rows += rows.height
    tally.lost += rows["x"].null_count()
    tally.off_screen += rows.select((~(x.is_between(0, 1) & y.is_between(0, 1))).sum()).item()
    within = rows.select("showing", "x", in_corner=near_x & near_y).filter(
        rows.select(~outside).to_series()
    )
    sums = within.group_by("showing").agg(pl.len(), pl.col("x").count(), pl.col("in_corner").sum())
    sums = sums.sort("len", "showing", descending=[True, False])
    counts[sums["showing"].to_numpy()] += sums.drop("showing").to_numpy()
    if sampled and sums.height:
        times = rows.filter(showing=sums["showing"][0])["time_ms"].head(RATE_ROWS)
        if times.n_unique() > 1:
            tally.rates_hz.append(estimate_rate_hz(times.sort().to_numpy()))
