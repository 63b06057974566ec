"""EyeLink's ASC text, from edf2asc. Samples are parsed in bulk, and only messages one by one."""

import math
import re
import statistics
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl

from dejagaze.importing.options import Options
from dejagaze.importing.reading import MEASURES, Event, Reading
from dejagaze.importing.runs import RunFinder
from dejagaze.shared.errors import InputError
from dejagaze.shared.storage.cells import LINE, Cells
from dejagaze.shared.storage.text import read_blocks, read_head

SAMPLE_FIELDS = ("time", *(f"{eye}_{name}" for eye in ("left", "right") for name in MEASURES))
FIXATION_FIELDS = ("time", "duration", *MEASURES)
NUMBER = r"-?\d+(?:[.,]\d+)?"
MAX_STEP_MS = 100  # EyeLink drops no samples, so a longer step lies between blocks of recording
DELAYED = re.compile(r"(-?\d+)\s+(\D.*)")
# A time, then three measures or more, and flags: three for one eye, and five for two.
SAMPLE = rf"(?m)^\d[\d.]*((?:[ \t]+(?:{NUMBER}|\.)(?=\s)){{3,}})(?:[ \t]+([.A-Z]{{3,5}})(?=\s))?"
TIMED = re.compile(rf"(MSG|START|END)\s+({NUMBER})\s*(.*)")
SCREEN = re.compile(r"(GAZE|DISPLAY)_COORDS[\s=]+" + r"[\s,]+".join([r"(-?\d+(?:\.\d+)?)"] * 4))


def is_asc(path: Path, head: str) -> bool:
    mark = r"^(\*\* (CONVERTED FROM|TYPE: EDF)|START\s+\d+\s+(LEFT|RIGHT)|MSG\s+\d+ \S|EFIX [LR] )"
    sample = re.match(SAMPLE, head)
    bare = sample is not None and bool(sample[2] or ".asc" in path.name.lower())
    return bare or re.search(mark, head, re.MULTILINE) is not None


def recording_date(path: Path) -> datetime | None:
    if match := re.search(r"(?m)^\*\* DATE: \w+ (.+)", read_head(path)):
        with suppress(ValueError):
            return datetime.strptime(match[1].strip(), "%b %d %H:%M:%S %Y")
    return None


def read_asc(path: Path, spool: Path, options: Options) -> Reading:
    reading = Reading(path=path, format="EyeLink ASC", spool=spool, coordinates="pixels")
    parser = _Parser(reading, _eyes_without_header(read_head(path)))
    for block in read_blocks(path):
        parser.feed(block)
    if not parser.has_samples:
        parser.use_fixations()
    reading.px_per_degree = statistics.median(parser.resolutions or [0]) or None
    reading.facts.append("times are in milliseconds")
    return reading


def _eyes_without_header(head: str) -> int:
    """Of samples that no START line comes before, as from `edf2asc -s`."""
    sample = re.search(SAMPLE, head.partition("\nSTART")[0])
    if sample is None or head.startswith("START"):
        return 0
    return 1 + (len(sample[2]) == 5 if sample[2] else len(sample[1].split()) >= 6)


class _Parser:
    def __init__(self, reading: Reading, eyes: int) -> None:
        self.reading = reading
        self.resolutions: list[float] = []
        self.has_samples = False
        self._finder = RunFinder(reading)
        self._fixations: list[tuple[int, list[str]]] = []
        self._lines = 0
        self._eyes = eyes  # none between recording blocks
        self._has_blocks = False
        self._first_eye = ""
        self._origin = (0.0, 0.0)
        self._has_gaze_coords = False
        self._last_ms = -math.inf
        self._event_system = "GAZE"

    def feed(self, block: str) -> None:
        lines = pl.DataFrame({"text": [block]}).select(pl.col("text").str.split("\n").explode())
        # Nothing follows the last line feed, unless the file was cut off within a line.
        rest = lines["text"][-1]
        lines = lines if rest else lines.head(-1)
        lines = lines.with_row_index(LINE, offset=self._lines + 1)
        self._lines += lines.height
        is_sample = pl.col("text").is_between(pl.lit("0"), pl.lit(":"), closed="left")
        samples = lines.filter(is_sample)
        states = [(0, self._eyes)]
        for line, text in lines.filter(~is_sample).rows():
            self._note(line, text)
            if self._eyes != states[-1][1]:
                states.append((line, self._eyes))
        if rest[:1].isdigit() and len(rest.split()) <= len(MEASURES) * self._eyes:
            self.reading.cautions.append("its last line is cut off, and was left out")
            samples = samples.head(-1)
        starts, eyes = np.array(states).T
        eyes = eyes[np.searchsorted(starts, samples[LINE].to_numpy()) - 1]
        self._add_samples(samples.with_columns(eyes=eyes).filter(eyes > 0))

    def _note(self, line: int, text: str) -> None:
        if match := TIMED.match(text):
            self._note_event(match[1], _number(match[2]), match[3].strip(), line)
        elif text.startswith("SAMPLES"):
            words = text.split()
            self._refuse_other_system(f"line {line}: the samples", "".join(words[1:2]))
            self._eyes = len({"LEFT", "RIGHT"} & set(words)) or self._eyes
        elif text.startswith("EVENTS"):
            self._event_system = "".join(text.split()[1:2])
        elif text.startswith("EFIX") and not self.has_samples:
            words = text.split()
            self._first_eye = self._first_eye or "".join(words[1:2])
            if len(words) >= 8 and words[1] == self._first_eye:
                self._fixations.append((line, words))

    def _note_event(self, word: str, time_ms: float, text: str, line: int) -> None:
        if word == "START":
            self.reading.events.append(Event("start", time_ms, line=line))
            eyes = {"LEFT", "RIGHT"} & set(text.split())
            self._eyes, self._has_blocks = len(eyes) or 1, True
            self._first_eye = self._first_eye if len(eyes) == 2 else ""
        elif word == "END":
            self.reading.events.append(Event("stop", time_ms, line=line))
            self._eyes = 0
            if match := re.search(rf"RES\s+({NUMBER})", text):
                self.resolutions.append(_number(match[1]))
        else:
            # A message that begins with a number tells of something that many milliseconds before.
            if match := DELAYED.fullmatch(text):
                time_ms, text = time_ms - int(match[1]), match[2]
            self.reading.events.append(Event("message", time_ms, text, line))
            self._note_screen(text, line)

    def _note_screen(self, text: str, line: int) -> None:
        if (match := SCREEN.search(text)) and (match[1] == "GAZE" or not self._has_gaze_coords):
            self._has_gaze_coords = match[1] == "GAZE"
            left, top, right, bottom = map(float, match.groups()[1:])
            self._origin = left, top
            # Scripts give either the last pixel or the size, and screens have even sizes.
            width, height = (round(span + 1) // 2 * 2 for span in (right - left, bottom - top))
            if min(width, height) <= 0:
                raise InputError(
                    f"{self.reading.path}, line {line}: {match[1]}_COORDS do not run "
                    "rightwards and downwards; convert the positions, and import them as a table"
                )
            self.reading.size_px = width, height

    def _refuse_other_system(self, what: str, system: str) -> None:
        if system != "GAZE":
            unit = "head-referenced" if system == "HREF" else "camera"
            raise InputError(
                f"{self.reading.path}, {what} are in {unit} units ({system}), not screen pixels; "
                "convert the EDF file again with edf2asc -sg -eg"
            )

    def _add_samples(self, samples: pl.DataFrame) -> None:
        if samples.is_empty():
            return
        self.has_samples = True
        fields = SAMPLE_FIELDS if (samples["eyes"] == 2).any() else SAMPLE_FIELDS[:4]
        rows = self._numbers(_sample_cells(samples, fields), fields)
        # At 2000 Hz, whole milliseconds stand twice.
        time = pl.col("time")
        repeated = time == time.shift(fill_value=self._last_ms)
        if not self._has_blocks:
            self._note_gaps(rows)
        self._last_ms = rows["time"][-1]
        self._finder.add(rows.with_columns(time + 0.5 * repeated))

    def _note_gaps(self, rows: pl.DataFrame) -> None:
        """They stand for the START and END lines that the file lacks."""
        times = rows.select(LINE, "time", before=pl.col("time").shift(fill_value=self._last_ms))
        gaps = times.filter(pl.col("time") - pl.col("before") > MAX_STEP_MS)
        for line, time_ms, before_ms in gaps.rows():
            self.reading.events += [Event("stop", before_ms + 1, line=line - 1)] * (before_ms > 0)
            self.reading.events.append(Event("start", time_ms, line=line))

    def use_fixations(self) -> None:
        """For a file of events only: the tracker's fixations, of one eye."""
        rows = [(line, words[2], *words[4:8]) for line, words in self._fixations]
        if rows:
            self._refuse_other_system(f"line {rows[0][0]}: the fixations", self._event_system)
            self.reading.table = "fixations"
            cells = pl.DataFrame(rows, [LINE, *FIXATION_FIELDS], orient="row")
            self._finder.add(self._numbers(cells, FIXATION_FIELDS))

    def _numbers(self, cells: pl.DataFrame, fields: tuple[str, ...]) -> pl.DataFrame:
        reader = Cells(self.reading.path, cells, dict.fromkeys(fields, pl.Float64()))
        rows = cells.select(LINE, *(reader.convert(name, pl.Float64()) for name in fields))
        left, top = self._origin
        return rows.with_columns(pl.col("^.*x$") - left, pl.col("^.*y$") - top)


def _sample_cells(samples: pl.DataFrame, fields: tuple[str, ...]) -> pl.DataFrame:
    """Numbers, if they are as edf2asc writes them, which is far less work. Else text."""
    try:
        cells = pl.read_csv(
            ("\t".join(fields) + "\n" + samples["text"].str.join("\n")).cast(pl.Binary).item(),
            quote_char=None,
            separator="\t",
            schema_overrides=dict.fromkeys(fields, pl.Float64()),
            null_values="   .",
            truncate_ragged_lines=True,
        )
    except pl.exceptions.PolarsError:
        words = samples["text"].str.replace_all(r"\s+", "\t").str.split_exact("\t", len(fields) - 1)
        cells = words.struct.rename_fields(fields).struct.unnest()
    # With one eye, what follows its pupil is velocity, flags or the head target.
    other_eye = (pl.when(samples["eyes"] == 2).then(pl.col(name)) for name in fields[4:])
    return cells.with_columns(samples[LINE], *other_eye)


def _number(text: str) -> float:
    return float(text.replace(",", "."))
