"""One table of a study folder, read as people save it or refused with the place of the fault."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

import polars as pl

from dejagaze.shared.errors import InputError
from dejagaze.shared.storage.new_paths import replaced_file
from dejagaze.shared.storage.text import HEAD_BYTES, find_header, open_bytes, plain_utf8

SUFFIXES = (".csv", ".csv.gz", ".parquet")
MAX_TABLE_BYTES = 8_000_000_000
UNKNOWN = ["", "na", "n/a", "#n/a", "nan", "null", "none", "."]
ANSWERS = {
    **dict.fromkeys(("1", "1.0", "1,0", "true", "yes", "y", "old", "seen"), 1),
    **dict.fromkeys(("0", "0.0", "0,0", "false", "no", "n", "new", "unseen"), 0),
}
UNGROUP = "save the numbers without thousands separators"
POINT_GROUPED = r"^-?[1-9]\d{0,2}\.\d{3}$"
FORMULA_START = r"[=+\-@\t\r]"
LINE = "\0line"


def read_table(
    path: Path, types: Mapping[str, pl.DataType], *, required: Collection[str]
) -> pl.DataFrame:
    """All of `types` (null where absent), then the file's other columns as they are."""
    try:
        parquet = path.suffix.lower() == ".parquet"
        table = _read_parquet(path) if parquet else _read_csv(path, types, required)
        return typed_table(path, table, types, required=required)
    except (OSError, csv.Error, pl.exceptions.PolarsError) as error:
        raise InputError(f"{path}: cannot be read: {str(error).splitlines()[0]}") from error


def typed_table(
    path: Path, table: pl.DataFrame, types: Mapping[str, pl.DataType], *, required: Collection[str]
) -> pl.DataFrame:
    """The second half of `read_table`, for cells from `path` with their numbers under `LINE`."""
    table = table.rename(
        {name: plain_name(name) for name in table.columns if plain_name(name) in types}
    )
    if missing := [name for name in required if name not in table.columns]:
        raise InputError(f"{path}: no column {missing[0]!r}; it needs {', '.join(required)}")
    present = {name: kind for name, kind in types.items() if name in table.columns}
    cells = Cells(path, table, present)
    return table.select(
        *(
            cells.convert(name, kind, name in required)
            if name in present
            else pl.lit(None, kind).alias(name)
            for name, kind in types.items()
        ),
        pl.exclude(*types, LINE),
    )


def write_table(table: pl.DataFrame, path: Path) -> None:
    """Write a CSV file in which a spreadsheet takes no text for a formula."""
    with replaced_file(path) as draft:
        defused(table).write_csv(draft)


def defused(table: pl.DataFrame) -> pl.DataFrame:
    """A quote goes before any text or heading that a spreadsheet would take for a formula."""
    texts = [name for name, kind in table.schema.items() if kind in (pl.String, pl.Categorical)]
    table = table.with_columns(_defused(pl.col(name).cast(pl.String)) for name in texts)
    return table.rename(lambda name: re.sub(f"^(?='*{FORMULA_START})", "'", name))


def restored(table: pl.DataFrame) -> pl.DataFrame:
    """The inverse of `defused`."""
    table = table.with_columns(
        cells.str.replace(f"^'('*{FORMULA_START})", "${1}")
        for cells in table.select(pl.col(pl.String))
        if cells.str.starts_with("'").any()
    )
    return table.rename(lambda name: re.sub(f"^'(?='*{FORMULA_START})", "", name))


def _defused(text: pl.Expr) -> pl.Expr:
    # Text that already looks defused gets one more quote, so that reading undoes exactly this.
    risky = text.str.contains(f"^'*{FORMULA_START}") & text.cast(pl.Float64, strict=False).is_null()
    return pl.when(risky).then(text.str.replace("^", "'")).otherwise(text)


def plain_name(column: str) -> str:
    return "_".join(column.lower().split())


def _read_parquet(path: Path) -> pl.DataFrame:
    return pl.read_parquet(path, glob=False).with_row_index(LINE, offset=1)


def _read_csv(
    path: Path, types: Mapping[str, pl.DataType], required: Collection[str]
) -> pl.DataFrame:
    content = plain_utf8(_whole_file(path), path)
    head = content[:HEAD_BYTES].decode(errors="ignore")
    found = find_header(head, lambda cells: len({*map(plain_name, cells)} & {*types}))
    if found is None:
        raise InputError(f"{path}: no header row; it needs the columns {', '.join(required)}")
    title_rows, separator, header = found
    names = Counter(plain_name(name) for name in header if name.strip())
    if twice := [name for name, count in names.items() if count > 1]:
        raise InputError(f"{path}: two columns are named {twice[0]!r}; rename one")
    read = partial(pl.read_csv, separator=separator, skip_lines=title_rows, infer_schema=False)
    try:
        table = _with_plain_numbers(read, content, types)
    except pl.exceptions.ComputeError:
        _name_ragged_line(content.decode(), separator, title_rows, len(header), path)
        raise
    unnamed = [name for name, cell in zip(table.columns, header, strict=True) if not cell.strip()]
    filled = (
        cells.str.strip_chars() != "" if cells.dtype == pl.String else cells.is_not_null()
        for cells in table
    )
    return (
        table.with_row_index(LINE, offset=title_rows + 2)
        .filter(pl.any_horizontal(filled))
        .drop(name for name in unnamed if table[name].null_count() == table.height)
        .pipe(restored)
    )


def _whole_file(path: Path) -> bytes:
    content = io.BytesIO()
    with open_bytes(path) as file:
        while content.write(file.read(1 << 24)):
            if content.tell() > MAX_TABLE_BYTES:
                raise InputError(f"{path}: over the limit of 8 GB for CSV; save it as Parquet")
    return content.getvalue()


def _with_plain_numbers(
    read: Callable[..., pl.DataFrame], content: bytes, types: Mapping[str, pl.DataType]
) -> pl.DataFrame:
    """Numbers as numbers, if all are plain: far less work. Else `Cells` gets them as text."""
    with suppress(pl.exceptions.PolarsError):
        first = read(content[: content.rfind(b"\n", 0, HEAD_BYTES) + 1])
        numbers = {
            # Only whole numbers are safe where a point may yet turn out to group thousands.
            cells.name: pl.Int64 if _may_be_grouped(cells.str.strip_chars()) else pl.Float64
            for cells in first
            if types.get(plain_name(cells.name)) in (pl.Int64, pl.Float64)
        }
        return read(content, schema_overrides=numbers)
    return read(content)


def _may_be_grouped(text: pl.Series) -> bool:
    return text.str.contains(rf"{POINT_GROUPED}|^-?\d{{1,3}}$|^\D*$").all()


def _name_ragged_line(text: str, separator: str, title_rows: int, width: int, path: Path) -> None:
    rows = csv.reader(text.split("\n")[title_rows:], delimiter=separator)
    for row in rows:
        if len(row) > width:
            raise InputError(
                f"{path}, line {title_rows + rows.line_num}: {len(row)} cells under {width} "
                f"headings; quote any cell that holds {separator!r}"
            )


class Cells:
    """Turns columns into their types, and names the first cell that will not turn."""

    def __init__(
        self,
        path: Path,
        table: pl.DataFrame,
        types: Mapping[str, pl.DataType],
        *,
        decimal_commas: bool = False,
    ) -> None:
        """`decimal_commas`: an earlier part of the same file has shown that it uses them."""
        self.path, self.table = path, table
        numbers = [
            table[name]
            for name, kind in types.items()
            if kind == pl.Float64 and table[name].dtype == pl.String
        ]
        self.decimal_commas = decimal_commas
        if not decimal_commas and any(one.str.contains(",", literal=True).any() for one in numbers):
            self.decimal_commas = True
            self._refuse_unclear_commas(numbers)

    def convert(self, name: str, kind: pl.DataType, required: bool = False) -> pl.Series:
        cells = self.table[name]
        if kind == pl.String:
            values = self._text(cells, required)
        elif kind == pl.Int8:
            values = self._answers(cells)
        else:
            values = self._numbers(cells)
        if kind == pl.Int64:
            whole = (values == values.round()) & (values.abs() < 2**53)
            self.refuse(~whole, cells, "is not a whole number")
        if required and kind != pl.Float64:
            self.refuse(values.is_null(), cells, "is empty; fill it in or delete the row")
        return values.cast(kind)

    def _text(self, cells: pl.Series, required: bool) -> pl.Series:
        text = cells.cast(pl.String).str.strip_chars()
        # A participant may well be called NA.
        return text.replace([""] if required else ["", "NA", "N/A", "#N/A"], None)

    def _answers(self, cells: pl.Series) -> pl.Series:
        words = cells.cast(pl.String).str.strip_chars().str.to_lowercase()
        self.refuse(
            ~words.is_in([*ANSWERS, *UNKNOWN]), cells, "is not 1 or 0, yes or no, old or new"
        )
        return words.replace_strict(ANSWERS, default=None, return_dtype=pl.Int8)

    def _numbers(self, cells: pl.Series) -> pl.Series:
        if cells.dtype.is_numeric():
            values = cells.cast(pl.Float64)
        else:
            text = cells.cast(pl.String).str.strip_chars()
            if self.decimal_commas:
                text = text.str.replace(",", ".", literal=True)
            else:
                self._refuse_thousands_points(text)
            values = text.cast(pl.Float64, strict=False)
            if values.null_count() > text.null_count():
                unread = values.is_null() & ~text.str.to_lowercase().is_in(UNKNOWN)
                self.refuse(unread, cells, "is not a plain number")
        self.refuse(values.is_infinite(), cells, "is not a finite number")
        return values.fill_nan(None)

    def _refuse_thousands_points(self, text: pl.Series) -> None:
        """Whatever writes 1.250 for one and a quarter also writes 830.000, and never 830."""
        if _may_be_grouped(text.head(100)) and _may_be_grouped(text):
            padded = text.str.contains(POINT_GROUPED) & text.str.ends_with("0")
            if padded.any() and text.str.contains(r"^-?\d+$").any():
                self.refuse(padded, text, f"may hold a decimal or a thousands point; {UNGROUP}")

    def _refuse_unclear_commas(self, columns: list[pl.Series]) -> None:
        grouped = r"^\s*-?[1-9]\d{0,2}(,\d{3})+\s*$"
        has_comma = [cells.str.contains(",", literal=True) for cells in columns]
        surely_decimal = any(
            (comma & ~cells.str.contains(grouped)).any()
            for cells, comma in zip(columns, has_comma, strict=True)
        )
        for cells, comma in zip(columns, has_comma, strict=True):
            if surely_decimal:
                problem = f"has a point where other cells have a decimal comma; {UNGROUP}"
                self.refuse(cells.str.contains(r"\d\.\d"), cells, problem)
            else:
                self.refuse(comma, cells, f"may hold a decimal or a thousands comma; {UNGROUP}")

    def refuse(self, wrong: pl.Series, cells: pl.Series, problem: str) -> None:
        if wrong.any():
            row = wrong.arg_true()[0]
            place = "row" if self.path.suffix == ".parquet" else "line"
            value = "" if cells[row] is None else f" {str(cells[row]).strip()[:40]!r}"
            raise InputError(
                f"{self.path}, {place} {self.table[LINE][row]}: {cells.name}{value} {problem}"
            )
