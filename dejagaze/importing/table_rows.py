"""A table of any size, block by block, as rows of gaze with their faults mended or named."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from dejagaze.importing.layout import TableLayout
from dejagaze.importing.options import EYES, KEY_FIELDS
from dejagaze.importing.reading import PICTURE, Event, Reading
from dejagaze.shared.errors import InputError
from dejagaze.shared.storage.cells import LINE, UNKNOWN, Cells
from dejagaze.shared.storage.text import Header, read_blocks, split_cells

EXACT = ("time", "onset", "duration", *(eye + axis for eye in EYES for axis in "xy"))
# Columns that only hint at the geometry, so that an odd cell in them stops nothing.
LOOSE = re.compile(r".*_mm|screen_.*|box_.*|period_.*")
FLAGS = {
    **dict.fromkeys(("valid", "true", "1", "1.0", "1,0", "yes"), True),
    **dict.fromkeys(("invalid", "false", "0", "0.0", "0,0", "no"), False),
}
# Tobii's advice is to drop codes of 2 and over.
CODES = {f"{code}{end}": code < 2 for code in range(5) for end in ("", ".0", ",0")}
MIN_CONFIDENCE = 0.6
NUMBER = re.compile(r"\s*-?\d+([.,]\d*)?([eE][-+]?\d+)?\s*")
PAIR = r"^\s*[(\[]\s*([^\s,;]+)[\s,;]+([^\s,;)\]]+)\s*[)\]]\s*$"
OVERFLOW = "overflow"


@dataclass
class TableRows:
    reading: Reading
    layout: TableLayout
    header: Header
    columns: Mapping[str, int]
    """The column of each field that is wanted."""
    decimal_commas: bool = False
    _last_message: str | None = None

    def __iter__(self) -> Iterator[pl.DataFrame]:
        """Rows of gaze. The messages among them go to the reading's events."""
        line, skipped = 1, self.header.title_rows + 1
        held = ""
        for block in read_blocks(self.reading.path):
            block, held = held + block, ""
            quoted = self._is_quoted(block)
            if quoted and block.endswith("\n") and block.count('"') % 2 and len(block) < 1 << 26:
                held = block  # it ends within a quoted cell
                continue
            if skipped:
                *above, block = (block + "\n" * (block.count("\n") < skipped)).split("\n", skipped)
                line, skipped = line + len(above), 0
            if self.header.separator == " ":
                block = re.sub(r"(?m)^[ \t]+|[ \t]+(?=[ \t]|$)", "", block).replace("\t", " ")
            cells = self._cells(self._whole_rows(self._less_messages(block, line)), line, quoted)
            line += cells.height
            yield self._gaze(cells)
        if held:
            raise self._unreadable(line)

    def _is_quoted(self, block: str) -> bool:
        """Trackers write tabs and never quote, so there a lone quote is a key that was pressed."""
        if '"' not in block:
            return False
        return self.header.separator != "\t" or bool(re.search(r'(?m)(^|\t)"[^"\t]+"(\t|$)', block))

    def _less_messages(self, block: str, line: int) -> str:
        """Message rows do not follow the headings. An empty line is left in the place of each."""
        mark = self.layout.message_mark
        if not mark or "message" in self.columns or not re.search(mark, block):
            return block
        lines = block.split("\n")
        keys = [self.columns.get(name) for name in KEY_FIELDS]  # MSG may be someone's initials
        for at in pl.Series(lines).str.contains(mark).arg_true():
            cells = lines[at].rstrip(self.header.separator).split(self.header.separator)
            if any(cell == mark and column not in keys for column, cell in enumerate(cells[:2])):
                self._note_message_row(cells, line + at)
                lines[at] = ""
        return "\n".join(lines)

    def _note_message_row(self, cells: list[str], line: int) -> None:
        numbers = [at for at, cell in enumerate(cells[:-1]) if NUMBER.fullmatch(cell)]
        if not numbers:  # it was logged before the first sample
            return
        own = self.columns.get("time", self.columns.get("onset"))
        timed = own if own in numbers else numbers[0]
        first = next(
            (
                at
                for at in range(timed + 1, len(cells))
                if at not in numbers and cells[at] not in ("", self.layout.message_mark)
            ),
            len(cells),
        )
        participant, recording, trial = (
            cells[at] if (at := self.columns.get(name, first)) < first else None
            for name in KEY_FIELDS[:3]
        )
        text = self.header.separator.join(cells[first:]).strip().strip('"')
        time = float(cells[timed].replace(",", "."))
        key = participant, recording, trial
        self.reading.events.append(Event("message", time, text, line, key=key))

    def _whole_rows(self, block: str) -> str:
        if block.endswith("\n"):
            return block
        rest, _, last = block.rpartition("\n")
        before = rest.rstrip("\n").rpartition("\n")[2]
        width, last_width = (len(split_cells(row, self.header.separator)) for row in (before, last))
        short = last_width < min(width or len(self.header.cells), max(self.columns.values()) + 2)
        if last.strip() and (short or last.count('"') % 2):
            self.reading.cautions.append("its last row is cut off, and was left out")
            return rest + "\n"
        return block

    def _cells(self, block: str, line: int, quoted: bool) -> pl.DataFrame:
        width, mark = len(self.header.cells), self.header.separator
        numbered = mark.join(map(str, range(width + 1))) + "\n"
        try:
            cells = pl.read_csv(
                (numbered + block).encode(),
                separator=mark,
                quote_char='"' if quoted else None,
                columns=[str(at) for at in sorted({*self.columns.values(), width})],
                infer_schema=False,
                truncate_ragged_lines=True,
            )
        except pl.exceptions.PolarsError as error:
            raise self._unreadable(line) from error
        columns = {**self.columns, OVERFLOW: width}
        cells = cells.select(
            pl.col(str(at)).str.strip_chars().alias(field) for field, at in columns.items()
        )
        # A dash or a point for a position says that gaze was lost. Elsewhere it says nothing.
        cells = cells.select(
            pl.when(cell != "" if name in EXACT else ~cell.is_in(["", "-", "."])).then(cell)
            for name, cell in zip(columns, map(pl.nth, range(len(columns))), strict=True)
        )
        return cells.with_row_index(LINE, offset=line)

    def _unreadable(self, line: int) -> InputError:
        return InputError(
            f"{self.reading.path}, from line {line}: a quote is never closed; correct it"
        )

    def _gaze(self, cells: pl.DataFrame) -> pl.DataFrame:
        headings = [
            pl.col(name) == self.header.cells[at].strip() for name, at in self.columns.items()
        ]
        exact = [name for name in EXACT if name in self.columns]
        # A heading may hold the recording's date, so all but one repeated is a repeated header.
        is_heading = pl.sum_horizontal(headings) >= max(2, len(headings) - 1)
        # A tracker's report amid the samples fills the first column alone, with words.
        later = [name for name, at in self.columns.items() if at > 0]
        is_row = pl.any_horizontal(pl.col(*later, OVERFLOW).is_not_null())
        if self.columns.get("time") == 0:
            is_row |= pl.col("time").str.contains(r"^[-\d]")
        cells = self._of_kept_kind(cells.filter(is_row & ~is_heading))
        if (long := cells.drop_nulls(OVERFLOW)).height:
            raise InputError(
                f"{self.reading.path}, line {long[LINE][0]}: more cells than headings; "
                f"quote any cell that holds {self.header.separator!r}"
            )
        cells = cells.with_columns(self._unpaired(name) for name in exact if self._is_pair(name))
        reader = Cells(self.reading.path, cells, {})
        validity = [name for name in self.columns if name.endswith(("valid", "_code"))]
        loose = [name for name in self.columns if LOOSE.fullmatch(name) and ":" not in name]
        validity = [name for name in validity if ":" not in name]
        rows = cells.drop(OVERFLOW).with_columns(
            *self._numbers(cells, exact),
            *(_validity(reader, cells[name]) for name in validity),
            pl.col(loose)
            .str.replace(",", ".", literal=True)
            .cast(pl.Float64, strict=False)
            .fill_nan(None),
        )
        rows = rows.with_columns(is_gaze=self._is_gaze(cells, validity))
        if "time" in self.columns:
            untimed = pl.any_horizontal(pl.col("^(left_|right_)?x$").is_not_null())
            wrong = rows.select(untimed & pl.col("time").is_null()).to_series()
            reader.refuse(wrong, cells["time"], "is empty; fill it in or delete the row")
            rows = rows.drop_nulls("time")
        self._note_messages(rows)
        rows = rows.filter("is_gaze").with_columns(self._invalid_emptied(validity))
        if self.layout.repeats_rows and "onset" in self.columns:
            fixation = pl.struct(name for name in (*KEY_FIELDS, "onset") if name in self.columns)
            rows = rows.filter(fixation.is_first_distinct())
        return rows.drop(validity)

    def _of_kept_kind(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Where fixations are listed for each eye, those of one eye are enough."""
        if "kind" in self.columns:
            cells = cells.filter(pl.col("kind").str.contains(self.layout.kept_kind))
        if "eye" in self.columns:
            trial = [name for name in KEY_FIELDS[:3] if name in self.columns]
            cells = cells.filter(pl.col("eye").eq_missing(pl.col("eye").min().over(trial or 0)))
        return cells

    def _note_messages(self, rows: pl.DataFrame) -> None:
        """A marker that stands on many rows of gaze counts once."""
        names = ["message"] if "message" in self.columns else ["event", "event_value"]
        if names[0] not in self.columns or rows.is_empty():
            return
        words = pl.concat_str(
            [name for name in names if name in self.columns], separator=" ", ignore_nulls=True
        )
        text = rows.select(pl.when(pl.col(names[0]).is_not_null()).then(words)).to_series()
        before = pl.concat([pl.Series([self._last_message], dtype=pl.String), text.head(-1)])
        self._last_message = text[-1]
        is_new = text.ne_missing(before) | (text.is_not_null() & ~rows["is_gaze"])
        timed = next((name for name in ("time", "onset") if name in self.columns), LINE)
        cells = rows.select(
            pl.col(timed).alias("at"),
            pl.col(LINE),
            text.alias("text"),
            pl.when(before == before.shift()).then(before).alias("held"),
            *(
                pl.col(name) if name in self.columns else pl.lit(None).alias(name)
                for name in KEY_FIELDS[:3]
            ),
        )
        for time, line, message, held, *key in cells.filter(is_new).drop_nulls("at").rows():
            if (message or "").lower() not in ("0", "0.0", *UNKNOWN):
                mark = self.layout.between_messages
                self.reading.events += [
                    Event("message", time, part.strip(), line, key=tuple(key))
                    for part in (message.split(mark) if mark else [message])
                ]
            elif re.search(PICTURE, held or ""):  # its name stood for as long as it was shown
                self.reading.events.append(Event("clear", time, line=line, key=tuple(key)))

    def _numbers(self, cells: pl.DataFrame, exact: list[str]) -> list[pl.Series]:
        """Pairs are text to a spreadsheet, so they keep their points among decimal commas."""

        def converted(names: list[str], decimal_commas: bool) -> tuple[list[pl.Series], bool]:
            types = dict.fromkeys(names, pl.Float64())
            reader = Cells(self.reading.path, cells, types, decimal_commas=decimal_commas)
            return [reader.convert(name, pl.Float64()) for name in names], reader.decimal_commas

        pairs = [name for name in exact if self._is_pair(name)]
        plain = [name for name in exact if name not in pairs]
        numbers, self.decimal_commas = converted(plain, self.decimal_commas)
        # Tobii's pupils have three decimals, and may be the only numbers that have any.
        pointed = any(re.search(r"\.\d", cells[name].str.join(" ")[0]) for name in plain)
        pupils = [eye + "pupil" for eye in EYES if eye + "pupil" in self.columns]
        return numbers + converted(pairs, False)[0] + converted(pupils, not pointed)[0]

    def _is_pair(self, name: str) -> bool:
        return name[-1] in "xy" and self.columns.get(name[:-1] + "x") == self.columns.get(
            name[:-1] + "y"
        )

    def _unpaired(self, name: str) -> pl.Expr:
        """One half of a position written as `(x, y)`. Other text is left to be refused."""
        return pl.col(name).str.extract(PAIR, 1 + name.endswith("y")).fill_null(pl.col(name))

    def _is_gaze(self, cells: pl.DataFrame, validity: list[str]) -> pl.Expr:
        """A row with lost gaze is a sample. One for an event or another sensor is not."""
        measured = pl.any_horizontal(pl.col("^(left_|right_)?x$", *validity).is_not_null())
        if "sensor" in self.columns:
            return measured | pl.col("sensor").str.contains("(?i)eye.?tracker").fill_null(False)
        if "event" in self.columns:
            return measured if validity else measured | pl.col("event").is_null()
        is_gaze = measured | pl.any_horizontal(pl.col("^(time|onset|duration|x)$").is_not_null())
        if "message" in self.columns:
            # Lost samples may carry a word such as "blink", but seldom one of them alone.
            text = pl.col("message")
            alone = (
                text.is_not_null() & text.ne_missing(text.shift()) & text.ne_missing(text.shift(-1))
            )
            return is_gaze & cells.select(measured | ~alone).to_series()
        return is_gaze

    def _invalid_emptied(self, validity: list[str]) -> Iterator[pl.Expr]:
        for eye in EYES:
            own = [name for name in validity if name.startswith(eye)]
            own = ["valid"] if "valid" in validity and not (eye and own) else own
            if own and f"{eye}x" in self.columns:
                valid = pl.any_horizontal(pl.col(own)).fill_null(True)
                yield pl.when(valid).then(pl.col(f"{eye}x"))


def _validity(reader: Cells, cells: pl.Series) -> pl.Series:
    known = CODES if cells.name.endswith("_code") else FLAGS
    words = cells.str.to_lowercase()
    valid = words.replace_strict(known, default=None, return_dtype=pl.Boolean)
    if valid.null_count() == words.null_count():
        return valid
    problem = "is not 0 to 4"
    if known is FLAGS:
        confidence = words.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        confidence = confidence.set(~confidence.is_between(0, 1).fill_null(False), None)
        valid = valid.fill_null(confidence >= MIN_CONFIDENCE)
        problem = (
            "is not from 0 to 1; map Tobii's codes 0 to 4 with --columns "
            "left_code=...,right_code=..."
        )
    reader.refuse(valid.is_null() & ~words.is_in(UNKNOWN), cells, problem)
    return valid
