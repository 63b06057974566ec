"""Reads any format that a `Layout` describes."""

import math
import re
from pathlib import Path
from statistics import median

import polars as pl

from dejagaze.importing.layout import TableLayout, column_named, eyes_with_gaze
from dejagaze.importing.messages import is_calibration, splits_at
from dejagaze.importing.options import EYES, KEY_FIELDS, Options, size_in, squeezed
from dejagaze.importing.reading import PICTURE, VARIABLE, Event, Reading, Run
from dejagaze.importing.runs import RunFinder
from dejagaze.importing.table_rows import TableRows
from dejagaze.importing.units import time_unit_ms
from dejagaze.shared.errors import InputError
from dejagaze.shared.gaze.geometry import ScreenTable
from dejagaze.shared.storage.cells import UNKNOWN
from dejagaze.shared.storage.tables import read_table
from dejagaze.shared.storage.text import Header, read_head, split_cells

MAX_REPEATED_SHARE = 0.75
MIN_TELLING_ROWS = 10
OTHER_UNIT_RATIO = 200
MIN_X_MM = 20.0  # nearer the edge, rounding spoils the ratio of pixels to millimetres
MAX_UNTIMED_FIXATIONS = 300  # in a typical viewing; more rows than this are samples
SNIFFED_ROWS = 20
STATED_SIZE = r"(?i)(?:Calibration Area|display resolution):\W*(\d+)\D+(\d+)"
STATED_GEOMETRY = r"Stimulus Dimension \[mm\]:\W*(\d+).*\n.*Head Distance \[mm\]:\W*([1-9]\d*)"


def read_layout(
    layout: TableLayout, header: Header, path: Path, spool: Path, options: Options
) -> Reading:
    reading = Reading(path=path, format=layout.name, spool=spool, coordinates=layout.coordinates)
    reading.trial_times = layout.trial_times
    head = read_head(path)
    columns = _gaze_columns(reading, layout.find(path, header.cells, options.columns), header)
    columns |= _variable_columns(reading, layout, header, head, columns, options)
    finder, scales, durations = RunFinder(reading, splits_at(options)), [], []
    for rows in TableRows(reading, layout, header, columns):
        finder.add(rows.rename({"onset": "time"}, strict=False))
        scales += _px_per_degree(rows)
        if "duration" in columns:
            durations += rows.select(pl.col("duration").median()).drop_nulls().to_series().to_list()
    if not reading.runs:
        raise InputError(f"{path}: no rows of gaze under its headings; export it again with gaze")
    if reading.timed:
        heading = header.cells[columns.get("time", columns.get("onset", 0))].strip()
        step = _typical_step(reading, reading.runs, heading)
        reading.time_unit_ms = time_unit_ms(reading, heading, step, layout.time_unit, options)
    elif not durations and median(run.rows for run in reading.runs) > MAX_UNTIMED_FIXATIONS:
        raise InputError(f"{path}: no time column; name it with --columns time=...")
    if durations:
        heading, typical = header.cells[columns["duration"]].strip(), median(durations)
        reading.duration_unit_ms = time_unit_ms(
            reading, heading, typical, layout.time_unit, options
        )
    reading.size_px = _screen_size(path, reading.runs)
    reading.px_per_degree = median(scales) if scales else None
    _note_title_facts(reading, layout, header, head)
    _name_images(reading, layout)
    _add_event_file(reading, layout)
    if layout.coordinates is None:
        used = [field for field in columns if not field.startswith(VARIABLE)]
        pairs = (f"{field}={header.cells[columns[field]].strip()}" for field in used)
        reading.facts.insert(0, f"columns {','.join(pairs)}")
    return reading


def first_rows(header: Header, head: str) -> list[list[str]]:
    lines = head.split("\n")[header.title_rows + 1 :][:SNIFFED_ROWS]
    return [split_cells(line, header.separator) for line in lines]


def _variable_columns(
    reading: Reading,
    layout: TableLayout,
    header: Header,
    head: str,
    columns: dict[str, int],
    options: Options,
) -> dict[str, int]:
    """Those asked for, and those that may turn out to hold one value a viewing."""
    asked = set()
    for name in options.variables:
        try:
            asked.add(column_named(reading.path, name, header.cells, "--labels or --columns"))
        except InputError:
            # Otherwise a message may give it.
            if not ({"message", "event"} & {*columns} or layout.event_files or "MSG" in head):
                raise
    used = {at for field, at in columns.items() if not field.startswith(("message", "period"))}
    rows = first_rows(header, head)

    def is_kept(at: int, heading: str) -> bool:
        values = {row[at] for row in rows if at < len(row)}
        is_measure = reading.table == "samples" and 2 * len(values) > SNIFFED_ROWS
        fits = layout.variables and re.fullmatch(layout.variables, squeezed(heading))
        return at in asked or bool(fits and at not in used and not is_measure)

    variables: dict[str, int] = {}
    for at, heading in enumerate(header.cells):
        if is_kept(at, heading):
            variables.setdefault(VARIABLE + heading.strip(), at)
    return variables


def _gaze_columns(reading: Reading, found: dict[str, int], header: Header) -> dict[str, int]:
    """Each eye's own position if the file has it, and either samples' or fixations' times."""
    used = eyes_with_gaze(found)
    if not used:
        raise InputError(
            f"{reading.path}, line {header.title_rows + 1}: no gaze position on the screen among "
            "the headings; export it, or name it with --columns x=...,y=..."
        )
    unused = {eye + axis for eye in EYES if eye not in used for axis in "xy"}
    if used == [""] and "pupil" not in found:
        pupils = [at for field, at in found.items() if field.endswith("_pupil")]
        found |= {"pupil": pupils[0]} if pupils else {}
    if "time" in found and "duration" in found and "onset" not in found:
        raise InputError(
            f"{reading.path}: has both a time and a duration column; for fixations give --columns "
            f"onset={header.cells[found['time']]}, and for samples rename the duration"
        )
    if "time" in found:
        unused |= {"onset", "duration"}
    elif found.keys() & {"onset", "duration"} or (used == [""] and found.keys() & {*KEY_FIELDS}):
        reading.table, reading.timed = "fixations", "onset" in found
        if not found.keys() & {"onset", "duration"}:
            reading.cautions.append(
                "has no times, so each row was taken for a fixation; for samples give "
                "--columns time=COLUMN"
            )
    else:
        raise InputError(f"{reading.path}: no time column; name it with --columns time=...")
    return {field: at for field, at in found.items() if field not in unused}


def _typical_step(reading: Reading, runs: list[Run], heading: str) -> float | None:
    place = f"{reading.path}: {heading!r}"
    rows = sum(run.rows - 1 for run in runs)
    if rows >= MIN_TELLING_ROWS and sum(run.repeats for run in runs) > MAX_REPEATED_SHARE * rows:
        raise InputError(
            f"{place} mostly repeats or goes back, as after a spreadsheet rounded or sorted it; "
            "export the file again, or name another column with --columns time=..."
        )
    steps = [run.step for run in runs if run.step]
    if not steps:
        return None
    typical = median(steps)
    for run in runs:
        ratio = (run.step or typical) / typical
        if run.rows >= MIN_TELLING_ROWS and max(ratio, 1 / ratio) > OTHER_UNIT_RATIO:
            raise InputError(f"{place} has another unit from line {run.line}; split the file there")
    return typical


def _px_per_degree(rows: pl.DataFrame) -> list[float]:
    """Tobii gives gaze in millimetres too, and the eye's distance from the screen."""
    scales = []
    for eye in EYES:
        names = [f"{eye}x", f"{eye}x_mm", f"{eye}distance_mm"]
        if set(names) <= set(rows.columns):
            x, x_mm, distance_mm = map(pl.col, names)
            scale = (x / x_mm * distance_mm).filter((x_mm > MIN_X_MM) & (distance_mm > 0))
            scales.append(rows.select(scale.median() * math.radians(1)).item())
    return [scale for scale in scales if scale]


def _note_title_facts(reading: Reading, layout: TableLayout, header: Header, head: str) -> None:
    """From lines such as `Participant:<tab>P01` above the headings, and from PyGaze's report."""
    title = "\n".join(head.split("\n")[: max(header.title_rows, 0)])
    pairs = re.findall(r"(?m)^([^:\t\n]+):[\t,;]([^\t,;\n]*\w[^\t,;\n]*)", title.replace('"', ""))
    found = layout.find(reading.path, [name for name, _ in pairs], {})
    stated = {field: pairs[at][1].strip() for field, at in found.items()}
    reading.participant, reading.recording = stated.get("participant"), stated.get("recording")
    size = re.search(STATED_SIZE, head)
    resolution = "x".join(size.groups()) if size else stated.get("resolution", "")
    reading.size_px = reading.size_px or size_in(resolution)
    if reading.size_px and (geometry := re.search(STATED_GEOMETRY, title)):
        width_mm, distance_mm = map(float, geometry.groups())
        screen = ScreenTable(*reading.size_px, width_mm=width_mm, distance_mm=distance_mm)
        reading.px_per_degree = screen.resolve(reading.path).px_per_degree if width_mm else None


def _name_images(reading: Reading, layout: TableLayout) -> None:
    has_media = any(run.image for run in reading.runs)
    no_image = {*layout.no_image, *UNKNOWN}
    if any(re.search(PICTURE, name) for name in {run.image or "" for run in reading.runs}):
        no_image |= {"0", "0.0", "-1"}  # among file names, these are no pictures' numbers
    for run in reading.runs:
        stimulus = run.values.get("stimulus")
        if stimulus and (not has_media or is_calibration(stimulus)):
            run.image = stimulus
        if run.image and " ".join(run.image.lower().split()) in no_image:
            run.image = None


def _add_event_file(reading: Reading, layout: TableLayout) -> None:
    """Pupil Labs keeps messages in a table of their own, with the lab's variables beside them."""
    folder = reading.path.absolute().parent
    path = next(filter(Path.is_file, (folder / name for name in layout.event_files)), None)
    if path is None:
        return
    times = dict.fromkeys(("timestamp", "timestamp_[ns]"), pl.Float64())
    texts = dict.fromkeys(("label", "name"), pl.String())
    table = read_table(path, times | texts, required=[])
    table = table.drop("index", "duration", "type", "recording id", strict=False)
    table = table.select(pl.coalesce(*times), pl.coalesce(*texts), pl.exclude(*times, *texts))
    for time, text, *values in table.drop_nulls(table.columns[:2]).sort(pl.first()).rows():
        reading.events.append(Event("message", time, text))
        for name, value in zip(table.columns[2:], values, strict=True):
            reading.events += [Event("variable", time, name, value=value)] * bool(value)
    reading.facts.append(f"messages come from {path.name}")


def _screen_size(path: Path, runs: list[Run]) -> tuple[int, int] | None:
    names = "resolution", "screen_width", "screen_height"
    stated = {tuple(map(run.values.get, names)) for run in runs}
    sizes = {size_in(text or f"{width or 0:g}x{height or 0:g}") for text, width, height in stated}
    known = sorted(size for size in sizes if size)
    if len(known) > 1:
        listed = " and ".join(f"{width}x{height}" for width, height in known)
        raise InputError(f"{path}: holds screens of {listed}; export and import them apart")
    return known[0] if known else None
