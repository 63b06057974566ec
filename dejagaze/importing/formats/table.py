"""The table of formats, and how a file's content picks one."""

import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from dejagaze.importing.formats.any_table import ANY_TABLE
from dejagaze.importing.formats.bids import is_bids_gaze, read_bids
from dejagaze.importing.formats.data_viewer import FIXATION_REPORT, SAMPLE_REPORT
from dejagaze.importing.formats.eyelink_asc import is_asc, read_asc
from dejagaze.importing.formats.gazepoint import GAZEPOINT, GAZEPOINT_FIXATIONS
from dejagaze.importing.formats.pupil_labs import CORE_FIXATIONS, CORE_GAZE, NEON_SURFACE
from dejagaze.importing.formats.pygaze import PYGAZE_EYETRIBE, PYGAZE_TOBII
from dejagaze.importing.formats.scene_camera import (
    PUPIL_CORE_SCENE,
    PUPIL_NEON_SCENE,
    TOBII_GLASSES,
)
from dejagaze.importing.formats.smi import BEGAZE_FIXATIONS, BEGAZE_SAMPLES, IDF_EVENTS, IDF_SAMPLES
from dejagaze.importing.formats.tobii_pro_lab import PRO_LAB
from dejagaze.importing.formats.tobii_sdk import SDK
from dejagaze.importing.formats.tobii_studio import STUDIO
from dejagaze.importing.formats.xdf import XDF_MAGIC, read_xdf
from dejagaze.importing.layout import TableLayout
from dejagaze.importing.options import Options, squeezed
from dejagaze.importing.reading import Reading
from dejagaze.importing.table_reader import first_rows, read_layout
from dejagaze.importing.table_rows import NUMBER
from dejagaze.shared.errors import InputError
from dejagaze.shared.storage.cells import UNKNOWN
from dejagaze.shared.storage.text import (
    MAX_TITLE_ROWS,
    Header,
    find_header,
    open_bytes,
    read_head,
    split_cells,
)

Reader = Callable[[Path, Path, Options], Reading]
"""Takes the file, a folder for its gaze to wait in, and the options."""

# The first that fits is taken.
READERS: tuple[tuple[Callable[[Path, str], bool], Reader], ...] = (
    (is_asc, read_asc),
    (is_bids_gaze, read_bids),
)
LAYOUTS = (
    CORE_FIXATIONS,
    NEON_SURFACE,
    PUPIL_CORE_SCENE,
    PUPIL_NEON_SCENE,
    TOBII_GLASSES,
    CORE_GAZE,
    PYGAZE_TOBII,
    PYGAZE_EYETRIBE,
    IDF_SAMPLES,
    IDF_EVENTS,
    BEGAZE_SAMPLES,
    BEGAZE_FIXATIONS,
    STUDIO,
    PRO_LAB,
    SDK,
    FIXATION_REPORT,
    SAMPLE_REPORT,
    GAZEPOINT_FIXATIONS,
    GAZEPOINT,
    ANY_TABLE,
)
BINARY = {
    b"SR_RESEARCH": "an EyeLink EDF file; convert it with edf2asc",
    b"PK\x03\x04": "a workbook or a ZIP archive; save or unpack it as CSV or TSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook; save it as CSV",
    b"PAR1": "a Parquet table; save it as CSV, or put it in a study folder",
    b"SQLite format": "a recording; other commands take it as it is, and `export` makes tables",
    b"\x89HDF": "an HDF5 file; save its gaze as CSV",
    b"MATLAB": "a MATLAB file; save its gaze as CSV",
    b"\x80\x04\x95": "a Python pickle; save its gaze as CSV",
    b"\x93NUMPY": "a NumPy array; save its gaze as CSV",
}
OTHER_TEXT = {
    r"\s*(\[\s*)*\{\s*\"": "JSON; save its gaze as CSV, with a row for each sample",
    r"\s*<(\?xml|REC )": "XML; save its gaze as CSV, with a row for each sample",
}
BY_SUFFIX = {".idf": "an SMI IDF file; export it as text with the IDF Converter or BeGaze"}


def reader_for(path: Path, options: Options) -> Reader:
    with open_bytes(path) as file:
        start = file.read(20)
    if start.startswith(XDF_MAGIC):
        return read_xdf
    other = [hint for magic, hint in BINARY.items() if start.startswith(magic)]
    other += filter(None, [BY_SUFFIX.get(path.suffix.lower())])
    head = "" if other else read_head(path)
    other += [hint for pattern, hint in OTHER_TEXT.items() if re.match(pattern, head)]
    if other:
        raise InputError(f"{path}: is {other[0]}")
    header = _numbered_header(head, options)
    for fits, reader in READERS:
        if header is None and fits(path, head):
            return reader
    header = header or _header(path, head, options)
    rows = first_rows(header, head)
    layout = next(
        layout
        for layout in LAYOUTS
        if layout.fits(header.cells, rows) and not _has_other_gaze(layout, options)
    )
    if layout.refusal:
        raise InputError(f"{path}: is a {layout.name} that {layout.refusal}")
    return partial(read_layout, layout, header)


def _has_other_gaze(layout: TableLayout, options: Options) -> bool:
    """A lab may have added gaze on the screen to a scene camera's table."""
    x = options.columns.get("x")
    return bool(layout.refusal and x and not re.fullmatch(layout.headings["x"], squeezed(x)))


def _header(path: Path, head: str, options: Options) -> Header:
    patterns = {text for layout in LAYOUTS for some in layout.patterns.values() for text in some}
    patterns |= {re.escape(squeezed(name)) for name in options.columns.values()}
    known = re.compile("|".join(patterns))
    is_known = cache(lambda cell: bool(known.fullmatch(squeezed(cell))))
    header = find_header(head, lambda cells: sum(map(is_known, cells)))
    if header:
        return header
    if not head.strip():
        raise InputError(f"{path}: is empty")
    if re.match(r"[-\d\s.,;|]+\n", head):
        raise InputError(
            f"{path}: has no headings; name its columns by number, as in --columns time=1,x=2,y=3"
        )
    raise InputError(
        f"{path}: no known format; for a table with headings, name them with "
        "--columns time=...,x=...,y=..."
    )


def _numbered_header(head: str, options: Options) -> Header | None:
    """Where `--columns` gives positions by number, the table begins with their first values."""
    given = [name for field, name in options.columns.items() if re.fullmatch(r"(\w+_)?[xy]", field)]
    if not given or not all(name.isdecimal() and int(name) for name in given):
        return None
    lines = head.split("\n")[: MAX_TITLE_ROWS + 1]
    for number, line in enumerate(lines):
        for separator in "\t;|, ":
            cells = split_cells(line.strip(" "), separator)
            own = [cell.strip().lower() for name in given for cell in cells[int(name) - 1 :][:1]]
            if len(own) < len(given) or not all(NUMBER.fullmatch(c) or c in UNKNOWN for c in own):
                continue
            if not any(map(NUMBER.fullmatch, cells)):  # a title, which a spreadsheet padded
                continue
            if cells == [str(at) for at in range(len(cells))]:  # pandas' headings, which are names
                return None
            above = split_cells(lines[number - 1], separator) if number else []
            width = max(len(split_cells(row.strip(" "), separator)) for row in lines[number:])
            numbers = [f"column {at + 1}" for at in range(width)]
            return Header(number - 1, separator, above if len(above) == width else numbers)
    return None
