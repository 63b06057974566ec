"""The options `--where` and `--exclude`, as one condition on the viewings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from dejagaze.shared.errors import InputError, suggest
from dejagaze.shared.storage.tables import plain_name

Where = str | Sequence[str] | Mapping[str, object] | None
"""`COLUMN=VALUE`, several of those, or a value or a list of values for each column."""
Ids = str | Sequence[str] | None


@dataclass(frozen=True)
class Selection:
    where: Where = None
    exclude: Ids = None

    def __bool__(self) -> bool:
        return bool(self.where or self.exclude)

    def condition(self, viewings: pl.DataFrame, name: str) -> pl.Expr:
        """Values of one column are alternatives. One that no viewing has is taken for a slip."""
        condition = pl.lit(True)
        for column, values in self._wanted().items():
            spelt = {plain_name(known): known for known in viewings.columns}
            if (found := spelt.get(plain_name(column))) is None:
                hint = suggest(column, viewings.columns)
                raise InputError(f"{name}: --where names no column {column!r}; {hint}")
            condition &= pl.any_horizontal(_equals(viewings[found], text, name) for text in values)
        known = viewings["participant"].unique(maintain_order=True).to_list()
        for participant in _listed(self.exclude):
            if participant not in known:
                hint = suggest(participant, known)
                raise InputError(f"{name}: no participant {participant!r} to exclude; {hint}")
            condition &= pl.col("participant") != participant
        return condition

    def _wanted(self) -> dict[str, list[str]]:
        if isinstance(self.where, Mapping):
            return {column: _listed(values) for column, values in self.where.items()}
        wanted: dict[str, list[str]] = {}
        for text in _listed(self.where):
            column, equals, value = text.partition("=")
            if not equals:
                raise InputError(f"--where is {text!r}; write COLUMN=VALUE, such as group=older")
            wanted.setdefault(column.strip(), []).append(value.strip())
        return wanted


EVERYTHING = Selection()


def _listed(values: object) -> list[str]:
    many = values if isinstance(values, list | tuple | set) else [] if values is None else [values]
    return [str(int(value) if isinstance(value, bool) else value) for value in many]


def _equals(cells: pl.Series, text: str, name: str) -> pl.Expr:
    """An empty value stands for an empty cell."""
    kind = pl.Float64 if cells.dtype.is_numeric() else pl.String
    cell = pl.col(cells.name)
    matches = cell.cast(kind) == pl.lit(text).cast(kind, strict=False) if text else cell.is_null()
    if not cells.to_frame().select(matches.any()).item():
        hint = suggest(text, cells.drop_nulls().unique().sort().cast(pl.String))
        raise InputError(f"{name}: no viewing has the {cells.name} {text!r}; {hint}")
    return matches.fill_null(False)
