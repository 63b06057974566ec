"""The viewings of a session as a table, whether it was recorded or simulated."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import polars as pl

from dejagaze.shared.storage.page_columns import LIVE_TYPES, PAGE_TYPES
from dejagaze.shared.storage.study import SESSION_TYPES, VIEWING_TYPES

OWN_COLUMNS = {*VIEWING_TYPES, *SESSION_TYPES, *PAGE_TYPES, *LIVE_TYPES}
UNNAMED_PHASES = ("collage", "search")


class Shown(NamedTuple):
    pictures: tuple[str, ...]
    time_s: float
    """On a clock that runs through all of the person's sessions."""


def viewings_table(
    rows: Sequence[dict[str, Any]], shown: Sequence[Shown], more_types: dict[str, pl.DataType]
) -> pl.DataFrame:
    """`shown` has an entry for each row, after those of any earlier sessions.

    A row holds the researcher's own columns under `variables`.
    """
    targets = [None] * (len(shown) - len(rows)) + [row.get("target") for row in rows]
    lags = list(_lags(shown, targets))[-len(rows) :]
    own = dict.fromkeys((name for row in rows for name in row["variables"]), pl.String())
    filled = [
        row
        | row["variables"]
        | lag
        | {"phase": None if row["phase"] in UNNAMED_PHASES else row["phase"]}
        for row, lag in zip(rows, lags, strict=True)
    ]
    return pl.from_dicts(filled, VIEWING_TYPES | more_types | SESSION_TYPES | own)


def _lags(shown: Sequence[Shown], targets: Iterable[str | None]) -> Iterator[dict[str, float]]:
    """Since the picture was last shown; of several, since the target was."""
    last: dict[str, int] = {}
    for place, ((pictures, time_s), target) in enumerate(zip(shown, targets, strict=True)):
        own = (
            pictures
            if len(pictures) == 1
            else [pictures[int(target) - 1]]
            if target and pictures
            else []
        )
        if own and (before := last.get(own[0])) is not None:
            yield {"lag": place - before, "delay_s": round(time_s - shown[before].time_s, 3)}
        else:
            yield {}
        last |= dict.fromkeys(pictures, place)
