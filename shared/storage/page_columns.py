"""The columns that the viewings of pages have, and by which they are known."""

from collections.abc import Mapping, Sequence

import msgspec
import polars as pl

from dejagaze.shared.gaze.geometry import Stimulus
from dejagaze.shared.storage.tables import plain_name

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


def shows_several(viewings: pl.DataFrame) -> pl.Series:
    """Whether each viewing is known to be of several pictures."""
    return column_text(viewings, "pictures").str.starts_with('["').fill_null(False)


def column_text(viewings: pl.DataFrame, column: str) -> pl.Series:
    """Pooled studies may each spell the heading in their own way."""
    found = [
        pl.col(heading).cast(pl.String)
        for heading in viewings.columns
        if plain_name(heading) == column
    ]
    cells = pl.coalesce(*found, pl.lit(None, pl.String)).str.strip_chars()
    return viewings.with_columns(cells.alias(column))[column]


def target_item(target: str | None, items: Sequence[str]) -> str | None:
    """The item that a cell names. A column of whole numbers with gaps is often saved as 1.0."""
    return next(
        (name for name in (target, (target or "").removesuffix(".0")) if name in items), None
    )


def holds_pages(viewings: pl.DataFrame, stimuli: Mapping[str, Stimulus]) -> bool:
    """A heading alone does not tell: a study of memory may have a `target` of its own."""
    if viewings["seen"].count():
        return False
    if {*PAGE_TYPES, *LIVE_TYPES} <= {*viewings.columns} or shows_several(viewings).all():
        return True
    targets = viewings.select("image", column_text(viewings, "target")).drop_nulls().unique()
    return column_text(viewings, "relevant").count() > 0 and any(
        target_item(target, [item.name for item in stimuli.get(image, Stimulus()).items])
        for image, target in targets.iter_rows()
    )
