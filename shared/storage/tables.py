"""One table of a study folder, read as people save it or refused with the place of the fault."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

import polars as pl

from dejagaze.shared.errors import InputError
from dejagaze.shared.storage.cells import LINE, Cells, may_be_grouped
from dejagaze.shared.storage.new_paths import replaced_file
from dejagaze.shared.storage.text import (
    HEAD_BYTES,
    MAX_SWELLING,
    SMALL_BYTES,
    find_header,
    plain_utf8,
    read_whole,
    swollen,
)

SUFFIXES = (".csv", ".csv.gz", ".parquet")
MAX_PARQUET_CELLS = 2_000_000_000
FORMULA_START = r"[=+\-@\t\r]"


def read_table(
    path: Path,
    types: Mapping[str, pl.DataType],
    *,
    required: Collection[str],
    with_lines: bool = False,
) -> pl.DataFrame:
    """All of `types` (null where absent), then the file's other columns as they are.

    `with_lines` adds the column `LINE`, which has each row's place in the file.
    """
    try:
        parquet = path.suffix.lower() == ".parquet"
        table = _read_parquet(path) if parquet else _read_csv(path, types, required)
        typed = typed_table(path, table, types, required=required)
        return typed.with_columns(table[LINE]) if with_lines else typed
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
    stored = pl.scan_parquet(path, glob=False)
    cells = stored.select(pl.len()).collect().item() * len(stored.collect_schema())
    if cells > MAX_PARQUET_CELLS:
        raise InputError(f"{path}: over the limit of {MAX_PARQUET_CELLS:,} cells; split the study")
    if cells > max(SMALL_BYTES, MAX_SWELLING * path.stat().st_size):  # at a byte a cell
        raise swollen(path)
    return stored.collect().with_row_index(LINE, offset=1)


def _read_csv(
    path: Path, types: Mapping[str, pl.DataType], required: Collection[str]
) -> pl.DataFrame:
    content = plain_utf8(read_whole(path), path)
    head = content[:HEAD_BYTES].decode(errors="ignore")
    found = find_header(head, lambda cells: len({*map(plain_name, cells)} & {*types}))
    if found is None:
        wanted = (
            "the columns " + ", ".join(required)
            if required
            else f"headings, such as {next(iter(types))}"
        )
        raise InputError(f"{path}: no header row; it needs {wanted}")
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


def _with_plain_numbers(
    read: Callable[..., pl.DataFrame], content: bytes, types: Mapping[str, pl.DataType]
) -> pl.DataFrame:
    """Numbers as numbers, if all are plain: far less work. Else `Cells` gets them as text."""
    with suppress(pl.exceptions.PolarsError):
        first = read(content[: content.rfind(b"\n", 0, HEAD_BYTES) + 1])
        numbers = {
            # Only whole numbers are safe where a point may yet turn out to group thousands.
            cells.name: pl.Int64 if may_be_grouped(cells.str.strip_chars()) else pl.Float64
            for cells in first
            if types.get(plain_name(cells.name)) in (pl.Int64, pl.Float64)
        }
        return read(content, schema_overrides=numbers)
    return read(content)


def _name_ragged_line(text: str, separator: str, title_rows: int, width: int, path: Path) -> None:
    rows = csv.reader(text.split("\n")[title_rows:], delimiter=separator)
    for row in rows:
        if len(row) > width:
            raise InputError(
                f"{path}, line {title_rows + rows.line_num}: {len(row)} cells under {width} "
                f"headings; quote any cell that holds {separator!r}"
            )
