"""The columns that dejagaze adds to the viewings of pages, and to no others."""

from collections.abc import Sequence

import msgspec
import polars as pl

PAGE_TYPES: dict[str, pl.DataType] = {
    "relevant": pl.Int8(),
    "target": pl.String(),
    "pictures": pl.String(),
}
LIVE_TYPES: dict[str, pl.DataType] = {"p_relevant": pl.Float64(), "item": pl.String()}


def pictures_cell(pictures: Sequence[str]) -> str | None:
    """A JSON list, since a file's name may hold any separator."""
    return msgspec.json.encode(pictures).decode() if pictures else None


def pictures_in_cell(cell: object) -> tuple[str, ...]:
    """None from a lab's own column of this name."""
    try:
        return msgspec.json.decode(str(cell), type=tuple[str, ...])
    except msgspec.DecodeError:
        return ()
