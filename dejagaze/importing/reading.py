"""What every format's reader gives: gaze on disk, its runs of rows, and a list of timed events."""

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from dejagaze.shared.gaze.arrays import LEFT, POINT_COLUMNS, RIGHT, SAMPLE_COLUMNS, Floats
from dejagaze.shared.gaze.eyes import merge_into, no_disparity
from dejagaze.shared.gaze.geometry import Box

MEASURES = ("x", "y", "pupil")
PICTURE_SUFFIX = "png|jpe?g|bmp|gif|tiff?|webp"
PICTURE = rf"(?i)\.({PICTURE_SUFFIX})$"
VARIABLE = "variable:"
# Beyond any screen: EyeLink writes -32768 or 1e8 for lost gaze.
FAR_PX = 30_000
EVIDENCE_ROWS = 20_000

Key = tuple[str | None, str | None, str | None]
"""A participant, a recording and a trial."""


class Event(NamedTuple):
    """`messages.py` says what each message means, by adding events of the other kinds."""

    kind: Literal[
        "message",
        "start",  # of a block of recording
        "stop",
        "trial",
        "trial_end",
        "image",
        "clear",
        "onset",  # one that the file states, such as an interest period's
        "sync",  # one that counts only where no image has a time
        "variable",
        "condition",  # what looks like a variable, in a message of the lab's own
    ]
    time: float
    """In the file's unit, and in milliseconds once it is on a timeline."""
    text: str = ""
    line: int = 0
    until: float = math.inf
    """The end of an image or an onset, where the file states it."""
    value: str | None = None
    key: Key | None = None


@dataclass(kw_only=True, slots=True)
class Run:
    """Rows that follow each other, with one person, trial and image, and a clock that runs on."""

    line: int
    last_line: int
    rows: int
    first: float
    last: float
    step: float | None
    repeats: int
    """The rows that are no later than the one before."""
    key: Key
    image: str | None
    values: dict[str, Any]
    """Of its other columns."""
    varying: set[str] = field(default_factory=set)
    timeline: int = -1
    shift_ms: float = 0.0
    """What is added to its times, after the clock went back."""


@dataclass(kw_only=True, slots=True)
class Showing:
    """A viewing as the file has it."""

    timeline: int
    onset_ms: float
    offset_ms: float
    """Infinite if it is unknown."""
    line: int
    participant: str | None = None
    recording: str | None = None
    trial: str | None = None
    image: str | None = None
    box: Box | None = None
    variables: dict[str, str | None] = field(default_factory=dict)
    clock_goes_back: bool = False
    passed_over: set[str] = field(default_factory=set)
    """Images that were on the screen before it, and became no viewing."""


@dataclass(kw_only=True)
class Reading:
    path: Path
    format: str
    spool: Path
    """An empty folder, where gaze waits so that a file's size does not matter."""
    table: Literal["samples", "fixations"] = "samples"
    runs: list[Run] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    showings: list[Showing] = field(default_factory=list)
    """Cut from the runs and the events."""
    participant: str | None = None
    """Of the whole file, as is `recording`."""
    recording: str | None = None
    timed: bool = True
    """If not, the numbers of the lines stand in for times."""
    trial_times: bool = False
    """Whether times are known to count from each trial's start."""
    time_unit_ms: float = 1.0
    duration_unit_ms: float = 1.0
    coordinates: str | None = None
    """What the format says that positions are; a name in `units.COORDINATES`."""
    size_px: tuple[int, int] | None = None
    px_per_degree: float | None = None
    facts: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    positions: list[Floats] = field(default_factory=list)
    """Some rows of x and y from all over the file, as evidence of their unit."""
    _parts: int = 0
    _run: int | None = None
    _disparity: Floats = field(default_factory=no_disparity)

    def add_gaze(self, rows: pl.DataFrame) -> None:
        """Takes `run`, `time`, perhaps `duration`, and `MEASURES` bare or for either eye."""
        if rows.is_empty():
            return
        eyes = [eye for eye in ("left_", "right_") if f"{eye}x" in rows.columns] or [""]
        measured = [_measured(rows, eye) for eye in eyes]
        gaze = measured[0] if len(eyes) == 1 else self._merged(rows["run"], *measured)
        gaze = rows.select(pl.col("run").cast(pl.Int64), "^(time|duration)$").hstack(gaze)
        gaze.write_ipc(self.spool / f"{self._parts}.arrow", compression="lz4")
        self._parts += 1
        found = gaze.select("x", "y").drop_nulls()
        self.positions.append(found.gather_every(found.height // EVIDENCE_ROWS + 1).to_numpy())

    def gaze(self) -> Iterator[pl.DataFrame]:
        for part in range(self._parts):
            yield pl.read_ipc((self.spool / f"{part}.arrow").read_bytes())

    def _merged(self, runs: pl.Series, left: pl.DataFrame, right: pl.DataFrame) -> pl.DataFrame:
        """`merge_eyes` for each run, carried on where a run began in the rows before."""
        samples = np.zeros((len(runs), len(SAMPLE_COLUMNS)))
        for first, eye in ((LEFT, left), (RIGHT, right)):
            fields = eye.with_columns(valid=pl.col("x").is_not_null().cast(pl.Float64))
            samples[:, first : first + fields.width] = fields.to_numpy()
        points = np.empty((len(runs), len(POINT_COLUMNS)))
        start = 0
        for length, run in runs.rle().struct.unnest().rows():
            if run != self._run:
                self._run, self._disparity = run, no_disparity()
            rows = slice(start, start := start + length)
            merge_into(points[rows], samples[rows], 0.0, self._disparity)
        return pl.DataFrame(points[:, 1:], list(MEASURES), orient="row").fill_nan(None)


def _measured(rows: pl.DataFrame, eye: str) -> pl.DataFrame:
    """One eye's measures, empty where trackers write a code for loss."""
    x, y = pl.col(f"{eye}x"), pl.col(f"{eye}y")
    found = (x.abs() < FAR_PX) & (y.abs() < FAR_PX) & ~((x == y) & x.is_in([0.0, -1.0]))
    name = next((name for name in (f"{eye}pupil", "pupil") if name in rows.columns), None)
    pupil = pl.col(name) if name else pl.lit(None, pl.Float64)
    return rows.select(
        x=pl.when(found).then(x),
        y=pl.when(found).then(y),
        pupil=pl.when(found & (pupil > 0)).then(pupil),
    )


def composed(text: str) -> str:
    """In one Unicode form: macOS writes an accent apart from its letter, and Windows does not."""
    return unicodedata.normalize("NFC", text)


def file_name(path: str) -> str:
    return re.split(r"[\\/]", path.strip('"'))[-1]


def spellings(name: str) -> list[str]:
    """From the whole path to the file's name alone, and at last without its suffix."""
    parts = composed(name).casefold().replace("\\", "/").split("/")
    paths = ["/".join(parts[at:]) for at in range(len(parts))]
    return [*paths, re.sub(PICTURE, "", paths[-1])]
