"""The check of every import's result. A viewing that cannot be right is excluded, unlabelled."""

from collections.abc import Sequence

import polars as pl

from dejagaze.importing.reading import Reading
from dejagaze.reports.tables import counted

TOO_SHORT = "too short to be a viewing"
CLOCK_GOES_BACK = "the clock goes back"
IN_A_CORNER = "gaze stays in one corner"
HINTS = {
    TOO_SHORT: "check --onset, --offset and the image column",
    CLOCK_GOES_BACK: "if it is two viewings, give the table a trial column",
    IN_A_CORNER: "check --screen and --coordinates",
}
MAX_GLITCH_MS = 2.0
# Far shorter than the rest, and too short for a fixation.
MIN_SHARE_OF_TYPICAL, MAX_STRAY_MS = 0.05, 50.0
MIN_CORNER_SHARE, MIN_CORNER_POINTS = 0.9, 10


def doubts(readings: Sequence[Reading], viewings: pl.DataFrame, counts: pl.DataFrame) -> pl.Series:
    """Why each viewing cannot be used, or null. `counts` comes from `write_gaze`."""
    showings = [(reading, showing) for reading in readings for showing in reading.showings]
    table = counts.with_columns(
        viewings["duration_ms"],
        file=pl.Series([str(reading.path) for reading, _ in showings]),
        line=pl.Series([showing.line for _, showing in showings]),
        steps_back=pl.Series([showing.clock_goes_back for _, showing in showings]),
    )
    duration, found, cornered = pl.col("duration_ms"), pl.col("found"), pl.col("in_corner")
    stray = (duration < duration.median() * MIN_SHARE_OF_TYPICAL) & (duration < MAX_STRAY_MS)
    one_sample = (pl.col("rows") <= 1) & (readings[0].table == "samples")
    throughout = cornered.sum().over("file") > MIN_CORNER_SHARE * found.sum().over("file")
    in_corner = (cornered > MIN_CORNER_SHARE * found) & (throughout | (found >= MIN_CORNER_POINTS))
    table = table.with_columns(
        doubt=pl.when(one_sample | (duration <= MAX_GLITCH_MS) | stray)
        .then(pl.lit(TOO_SHORT))
        .when("steps_back")
        .then(pl.lit(CLOCK_GOES_BACK))
        .when(in_corner)
        .then(pl.lit(IN_A_CORNER))
    )
    by_path = {str(reading.path): reading for reading in readings}
    doubted = table.drop_nulls("doubt").group_by("file", "doubt", maintain_order=True)
    for file, doubt, count, line in doubted.agg(pl.len(), pl.col("line").first()).rows():
        place = f", the first at line {line}" if line else ""
        by_path[file].cautions.append(
            f"excluded {counted(count, 'viewing')}{place}, with no label: {doubt}; {HINTS[doubt]}"
        )
    return table["doubt"]
