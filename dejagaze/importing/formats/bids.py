"""BIDS eye tracking: a physio table without headings for each eye, with sidecars and events."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from dejagaze.importing.layout import column_named
from dejagaze.importing.options import Options
from dejagaze.importing.reading import Event, Reading
from dejagaze.importing.runs import RunFinder
from dejagaze.importing.units import TIME_UNITS_MS, UNIT_NAMES, time_unit_ms
from dejagaze.shared.errors import InputError
from dejagaze.shared.gaze.geometry import ScreenTable
from dejagaze.shared.storage.cells import LINE, Cells
from dejagaze.shared.storage.tables import read_table
from dejagaze.shared.storage.text import decode, explain, plain_utf8, read_whole

GAZE_COLUMNS = {
    "timestamp": "time",
    "x_coordinate": "x",
    "y_coordinate": "y",
    "pupil_size": "pupil",
}
MAX_SIDECAR_BYTES = 10_000_000
IMAGE_COLUMNS = ["stim_file", "image"]
ORIGINS = {("left", "top"): "pixels", ("bottom", "left"): "bottom-left"}


class _Presentation(msgspec.Struct, rename="pascal"):
    screen_resolution: tuple[int, int] | str = "n/a"
    screen_size: tuple[float, float] | str = "n/a"
    screen_distance: float | tuple[float, float, float] | str = "n/a"
    screen_origin: tuple[str, str] = ("top", "left")


class _Events(msgspec.Struct, rename="pascal"):
    stimulus_presentation: _Presentation = msgspec.field(default_factory=_Presentation)


class _Column(msgspec.Struct, rename="pascal"):
    units: str = ""


class _Physio(msgspec.Struct):
    columns: list[str] = msgspec.field(name="Columns")
    start_s: float = msgspec.field(name="StartTime", default=0.0)
    system: str = msgspec.field(name="SampleCoordinateSystem", default="gaze-on-screen")
    timestamp: _Column = msgspec.field(default_factory=_Column)
    x_coordinate: _Column = msgspec.field(default_factory=_Column)


def is_bids_gaze(path: Path, head: str = "") -> bool:
    """Its table has no headings, so the content that tells it is the sidecar's."""
    named = re.search(r"_physio\.tsv(\.gz)?$", path.name) is not None
    return named and "x_coordinate" in sidecar(path).get("Columns", ())


def eye_files(path: Path) -> list[Path]:
    """The files of all eyes of the same recording."""
    alike = path.parent.glob(re.sub(r"_recording-[^_]+", "_recording-*", path.name))
    return sorted(filter(is_bids_gaze, alike)) or [path]


def sidecar(path: Path) -> dict[str, Any]:
    """By the inheritance principle: what lies nearer the file overrides."""
    merged: dict[str, Any] = {}
    for file in _inherited(path, path.name.partition(".")[0].rpartition("_")[2] + ".json"):
        text = decode(read_whole(file, MAX_SIDECAR_BYTES), file)
        try:
            merged |= msgspec.json.decode(text, type=dict[str, Any])
        except msgspec.DecodeError as error:
            raise InputError(f"{file}: {explain(error)}; correct the JSON") from error
    return merged


def _inherited(path: Path, ending: str) -> Iterator[Path]:
    entities = set(path.name.split("_")[:-1])
    folders = []
    for folder in path.absolute().parents[:4]:
        folders.append(folder)
        if (folder / "dataset_description.json").exists():
            break
    for folder in reversed(folders):
        for file in sorted(folder.glob(f"*{ending}"), key=lambda file: len(file.name)):
            *own, suffix = file.name.split("_")
            if suffix == ending and set(own) <= entities:
                yield file


def read_cells(path: Path, columns: list[str]) -> pl.DataFrame:
    """A physio table as text, with the numbers of its lines."""
    content = ("\t".join(columns) + "\n").encode() + plain_utf8(read_whole(path), path)
    try:
        cells = pl.read_csv(content, separator="\t", infer_schema=False, null_values="n/a")
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"{path}: its cells do not fit the sidecar's Columns; correct either"
        ) from error
    return cells.with_row_index(LINE, offset=1).filter(pl.nth(1).ne(columns[0]))


def read_bids(path: Path, spool: Path, options: Options) -> Reading:
    reading = Reading(path=path, format="BIDS eye tracking", spool=spool)
    events = path.with_name(re.sub(r"(_recording-[^_]+)?_physio\..*", "_events.tsv", path.name))
    try:
        # A third file would be the two eyes' mean.
        eyes = [(file, msgspec.convert(sidecar(file), _Physio)) for file in eye_files(path)[:2]]
        shown = msgspec.convert(sidecar(path) | sidecar(events), _Events).stimulus_presentation
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: in its sidecars, {explain(error)}") from error
    _note_screen(reading, shown, eyes[0][1], options)
    rows, *other = (_read_eye(reading, file, physio, options) for file, physio in eyes)
    if other:
        left, right = (
            eye.select(
                "time",
                pl.exclude("time").name.prefix(side),
                nth=pl.int_range(pl.len()).over("time"),
            )
            for side, eye in (("left_", rows), ("right_", other[0]))
        )
        rows = left.join(right, on=["time", "nth"], how="full", coalesce=True).sort("time", "nth")
    RunFinder(reading).add(rows.with_row_index(LINE, offset=1))
    if files := list(_inherited(events, "events.tsv")):
        reading.events = _events(files[-1], options)
    reading.participant = dict(re.findall(r"([a-z]+)-([^_]+)_", path.name)).get("sub")
    reading.recording = re.sub(r"^sub-[^_]+_|_events.tsv", "", events.name)
    return reading


def _note_screen(reading: Reading, shown: _Presentation, physio: _Physio, options: Options) -> None:
    unit = physio.x_coordinate.units.lower()
    if physio.system != "gaze-on-screen":
        raise InputError(
            f"{reading.path}: gaze is {physio.system}; only gaze-on-screen can be used"
        )
    origin = tuple(sorted(shown.screen_origin))
    if not options.coordinates and (origin not in ORIGINS or re.match("deg|rad|[cm]?m$", unit)):
        raise InputError(
            f"{reading.path}: positions are in {unit or 'no stated unit'} from the "
            f"{' '.join(shown.screen_origin)}; say how to read them with --coordinates"
        )
    if unit.startswith(("pixel", "px")) or origin != ("left", "top"):
        reading.coordinates = ORIGINS.get((origin[0], origin[1]))
    size, distance = shown.screen_size, shown.screen_distance
    if isinstance(shown.screen_resolution, str):
        return
    reading.size_px = shown.screen_resolution
    if not isinstance(size, str) and not isinstance(distance, str) and size[0] > 0:
        distance_m = math.hypot(*distance) if isinstance(distance, tuple) else distance
        table = ScreenTable(
            *reading.size_px, width_mm=size[0] * 1000, distance_mm=distance_m * 1000
        )
        reading.px_per_degree = table.resolve(reading.path).px_per_degree


def _read_eye(reading: Reading, path: Path, physio: _Physio, options: Options) -> pl.DataFrame:
    """Times in milliseconds on the events' clock."""
    if missing := [name for name in list(GAZE_COLUMNS)[:3] if name not in physio.columns]:
        raise InputError(f"{path}: its sidecar's Columns lack {missing[0]!r}")
    cells = read_cells(path, physio.columns)
    types = {name: pl.Float64() for name in GAZE_COLUMNS if name in physio.columns}
    reader = Cells(path, cells, types)
    rows = pl.DataFrame({GAZE_COLUMNS[name]: reader.convert(name, types[name]) for name in types})
    stated = physio.timestamp.units.lower()
    unit = next((name for name in TIME_UNITS_MS if stated in (name, UNIT_NAMES[name])), None)
    time = pl.col("time")
    step = rows.select(time.diff().filter(time.diff() > 0).median()).item()
    unit_ms = time_unit_ms(reading, "timestamp", step, unit, options)
    return rows.with_columns(((time - time.first()) * unit_ms + physio.start_s * 1000).round(3))


def _events(path: Path, options: Options) -> list[Event]:
    """Viewings are the events that name an image; where none does, those that last."""
    types = {"onset": pl.Float64(), "duration": pl.Float64()}
    events = read_table(path, types, required=["onset"]).drop_nulls("onset").sort("onset")
    events = events.with_columns(pl.col(pl.String).replace("n/a", None))
    column = next((name for name in IMAGE_COLUMNS if name in events.columns), None)
    if "image" in options.columns:
        at = column_named(path, options.columns["image"], events.columns, "--columns")
        column = events.columns[at]
    onset, duration = pl.col("onset"), pl.col("duration")
    offset = pl.when(duration > 0).then(onset + duration).otherwise(onset.shift(-1))
    rows = events.select(
        (onset * 1000).round(3),
        (offset * 1000).round(3).alias("offset"),
        (pl.col(column) if column else pl.lit(None)).alias("image"),
        duration,
    ).rows()
    variables = events.drop("onset", "duration", *filter(None, [column])).cast(pl.String).to_dicts()
    found = []
    for (start, end, image, length), own in zip(rows, variables or [{}] * len(rows), strict=True):
        until = math.inf if end is None else end
        if message := own.get(options.columns.get("message", "trial_type")):
            found.append(Event("message", start, message))
        if image or (length and not column):
            found.append(Event("image" if image else "onset", start, image or "", until=until))
            found += [Event("variable", start, name, value=value) for name, value in own.items()]
    return found
