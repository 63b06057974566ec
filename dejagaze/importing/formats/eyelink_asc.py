"""EyeLink's ASC text, from edf2asc. Samples are parsed in bulk, and only messages one by one."""

import re
import statistics
from pathlib import Path

import numpy as np
import polars as pl

from dejagaze.importing.formats.eyelink_trials import Event, find_showings
from dejagaze.importing.options import Options
from dejagaze.importing.reading import MEASURES, Reading, share_out
from dejagaze.shared.errors import InputError
from dejagaze.shared.storage.cells import LINE, Cells
from dejagaze.shared.storage.text import read_blocks

SAMPLE_FIELDS = ("time", *(f"{eye}_{name}" for eye in ("left", "right") for name in MEASURES))
FIXATION_FIELDS = ("time", "duration", *MEASURES)
NUMBER = r"-?\d+(?:[.,]\d+)?"
RESTART_MS = 1000  # a step back in time of this much starts another recording
TIMED = re.compile(rf"(MSG|START|END)\s+({NUMBER})\s*(.*)")
SCREEN = re.compile(r"(GAZE|DISPLAY)_COORDS[\s=]+" + r"[\s,]+".join([r"(-?\d+(?:\.\d+)?)"] * 4))


def is_asc(path: Path, head: str) -> bool:
    mark = r"^(\*\* (CONVERTED FROM|TYPE: EDF)|START\s+\d+\s+(LEFT|RIGHT)|MSG\s+\d+ \S)"
    return re.search(mark, head, re.MULTILINE) is not None


def read_asc(path: Path, spool: Path, options: Options) -> Reading:
    reading = Reading(path=path, format="EyeLink ASC", spool=spool, coordinates="pixels")
    parser = _Parser(reading)
    for block in read_blocks(path):
        parser.feed(block)
    if not parser.has_samples:
        parser.use_fixations()
    for run, events in enumerate(parser.runs):
        showings = find_showings(reading, events, options)
        share_out(run, showings)
        reading.showings += showings
    reading.px_per_degree = statistics.median(parser.resolutions or [0]) or None
    reading.facts.append("times are in milliseconds")
    return reading


class _Parser:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.runs: list[list[Event]] = [[]]
        self.resolutions: list[float] = []
        self.has_samples = False
        self._fixations: list[tuple[int, int, list[str]]] = []
        self._lines = 0
        self._eyes = 0  # none between recording blocks
        self._origin = (0.0, 0.0)
        self._has_gaze_coords = False
        self._last_ms = -1.0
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
        states = [(0, len(self.runs) - 1, self._eyes)]
        for line, text in lines.filter(~is_sample).rows():
            self._note(line, text)
            if (state := (len(self.runs) - 1, self._eyes)) != states[-1][1:]:
                states.append((line, *state))
        if rest[:1].isdigit() and len(rest.split()) <= len(MEASURES) * self._eyes:
            self.reading.cautions.append("its last line is cut off, and was left out")
            samples = samples.head(-1)
        starts, runs, eyes = np.array(states).T
        at = np.searchsorted(starts, samples[LINE].to_numpy()) - 1
        self._add_samples(samples.with_columns(run=runs[at], eyes=eyes[at]).filter(eyes[at] > 0))

    def _note(self, line: int, text: str) -> None:
        if match := TIMED.match(text):
            self._note_event(Event(match[1], _number(match[2]), match[3].strip(), line))
        elif text.startswith("SAMPLES"):
            words = text.split()
            self._refuse_other_system(f"line {line}: the samples", "".join(words[1:2]))
            self._eyes = len({"LEFT", "RIGHT"} & set(words)) or self._eyes
        elif text.startswith("EVENTS"):
            self._event_system = "".join(text.split()[1:2])
        elif text.startswith("EFIX") and not self.has_samples:
            self._fixations.append((line, len(self.runs) - 1, text.split()))

    def _note_event(self, event: Event) -> None:
        if self.runs[-1] and event.time_ms < self.runs[-1][-1].time_ms - RESTART_MS:
            self.runs.append([])
        self.runs[-1].append(event)
        if event.kind == "START":
            self._eyes = len({"LEFT", "RIGHT"} & set(event.text.split())) or 1
        elif event.kind == "END":
            self._eyes = 0
            if match := re.search(rf"RES\s+({NUMBER})", event.text):
                self.resolutions.append(_number(match[1]))
        elif (match := SCREEN.search(event.text)) and (
            match[1] == "GAZE" or not self._has_gaze_coords
        ):
            self._has_gaze_coords = match[1] == "GAZE"
            left, top, right, bottom = map(float, match.groups()[1:])
            self._origin = left, top
            # Scripts give either the last pixel or the size, and screens have even sizes.
            width, height = (round(span + 1) // 2 * 2 for span in (right - left, bottom - top))
            if min(width, height) <= 0:
                raise InputError(
                    f"{self.reading.path}, line {event.line}: {match[1]}_COORDS do not run "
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
        text = pl.col("text")
        if not samples["text"].str.contains("\t", literal=True).all():
            text = text.str.replace_all(r"\s+", "\t")
        binocular = pl.col("eyes") == 2
        fields = SAMPLE_FIELDS if samples.select(binocular.any()).item() else SAMPLE_FIELDS[:4]
        cells = samples.with_columns(
            text.str.split_exact("\t", len(fields) - 1).struct.rename_fields(fields)
        ).unnest("text")
        # With one eye, what follows its pupil is velocity, flags or the head target.
        cells = cells.with_columns(pl.when(binocular).then(pl.col(name)) for name in fields[4:])
        rows = self._numbers(cells, fields)
        # At 2000 Hz, whole milliseconds stand twice.
        time = pl.col("time")
        repeated = time == time.shift(fill_value=self._last_ms)
        self._last_ms = rows["time"][-1]
        self.reading.add_gaze(rows.with_columns(time + 0.5 * repeated))

    def use_fixations(self) -> None:
        """For a file of events only: the tracker's fixations, of each run's first eye."""
        eyes: dict[int, str] = {}
        rows = [
            (line, run, words[2], *words[4:8])
            for line, run, words in self._fixations
            if len(words) >= 8 and eyes.setdefault(run, words[1]) == words[1]
        ]
        if rows:
            self._refuse_other_system(f"line {rows[0][0]}: the fixations", self._event_system)
            self.reading.table = "fixations"
            cells = pl.DataFrame(rows, [LINE, "run", *FIXATION_FIELDS], orient="row")
            self.reading.add_gaze(self._numbers(cells, FIXATION_FIELDS))

    def _numbers(self, cells: pl.DataFrame, fields: tuple[str, ...]) -> pl.DataFrame:
        reader = Cells(self.reading.path, cells, dict.fromkeys(fields, pl.Float64()))
        rows = cells.select("run", *(reader.convert(name, pl.Float64()) for name in fields))
        left, top = self._origin
        return rows.with_columns(pl.col("^.*x$") - left, pl.col("^.*y$") - top)


def _number(text: str) -> float:
    return float(text.replace(",", "."))
