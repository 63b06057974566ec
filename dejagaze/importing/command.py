"""Lab files to a study folder."""

import gc
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from dejagaze.feedback import working
from dejagaze.importing.checks import doubts
from dejagaze.importing.cutting import cut_viewings
from dejagaze.importing.formats.bids import eye_files, is_bids_gaze
from dejagaze.importing.formats.eyelink_asc import recording_date
from dejagaze.importing.formats.table import reader_for
from dejagaze.importing.gaze_table import write_gaze
from dejagaze.importing.labels import label_column, labelled
from dejagaze.importing.messages import is_calibration
from dejagaze.importing.options import Options, parse_columns, parse_screen
from dejagaze.importing.own_exports import is_own_bids, read_own_bids, tally_of
from dejagaze.importing.pictures import pictures_in, with_pictures
from dejagaze.importing.reading import Reading
from dejagaze.importing.screen import GivenScreen
from dejagaze.importing.summary import Imported
from dejagaze.importing.units import COORDINATES, TIME_UNITS_MS
from dejagaze.importing.viewings import name_participants, name_showings, viewings_table
from dejagaze.inputs import Location, read_study
from dejagaze.shared.errors import InputError, suggest
from dejagaze.shared.gaze.geometry import Stimulus
from dejagaze.shared.storage.new_paths import new_folder, refuse_used_folder
from dejagaze.shared.storage.study import Study
from dejagaze.shared.storage.study_folder import (
    checked_viewings,
    fill_study_folder,
    is_study_folder,
    write_study_folder,
)
from dejagaze.shared.terminal import caution

GAZE_FILE = re.compile(r"(?i)[^.~].*\.(asc|csv|tsv|txt|xdf|xls)(\.gz)?")


def import_files(
    files: Location | Sequence[Location],
    out: Location,
    *,
    screen: str | tuple[int, int] | None = None,
    px_per_degree: float | None = None,
    width_mm: float | None = None,
    distance_mm: float | None = None,
    columns: str | Mapping[str, str] | None = None,
    labels: Location | None = None,
    images: Location | None = None,
    participant: str | None = None,
    id_pattern: str | None = None,
    skip: str | Sequence[str] = (),
    onset: str | None = None,
    offset: str | None = None,
    time_unit: str | None = None,
    coordinates: str | None = None,
) -> Imported:
    """Write files, or folders of them, as one study folder. docs/importing.md has the options.

    The result prints as what was understood, and can be passed on as DATA.
    """
    folder = Path(out)
    refuse_used_folder(folder)
    paths = [Path(file) for file in ([files] if isinstance(files, str | os.PathLike) else files)]
    source = None if labels is None else os.fspath(labels)
    given = GivenScreen(parse_screen(screen), px_per_degree, width_mm, distance_mm)
    options = Options(
        columns=parse_columns(columns),
        label_column=label_column(source),
        time_unit=_chosen(time_unit, TIME_UNITS_MS, "--time-unit"),
        coordinates=_chosen(coordinates, COORDINATES, "--coordinates"),
        skip=(skip,) if isinstance(skip, str) else tuple(skip),
        onset=onset,
        offset=offset,
    )
    pictures = None if images is None else Path(images)
    if pictures:
        pictures_in(pictures)  # a fault in it shows before any long reading
    try:
        re.compile(id_pattern or "")
    except re.error as error:
        raise InputError(f"--id-pattern {id_pattern}: {error}; correct the expression") from error
    if any(is_own_bids(path) or (path.is_dir() and is_study_folder(path)) for path in paths):
        if participant or id_pattern or replace(options, label_column=None) != Options():
            raise InputError(
                f"{paths[0]}: is a study already; of the options only --labels and --images apply"
            )
        imported = _import_study(paths, folder, source, pictures)
    else:
        found = _gaze_files(paths, source)
        with (
            _collector_paused(),
            new_folder(folder) as draft,
            TemporaryDirectory(dir=draft) as spool,
        ):
            readings = _read_all(found, Path(spool), options)
            name_participants(readings, participant, id_pattern)
            imported = _write(readings, draft, given, options, source, pictures)
        imported = replace(imported, folder=folder)
    for text in imported.cautions():
        caution(f"{text}.")
    return imported


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Viewings are many small objects with no cycles, and searching them is a third of the work."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _chosen(name: str | None, known: Mapping[str, object], option: str) -> str | None:
    if name is not None and name not in known:
        raise InputError(f"{option} {name}: unknown; {suggest(name, known)}")
    return name


def _gaze_files(paths: Sequence[Path], labels: str | None) -> list[Path]:
    """In the order given. Within a folder they go by date, or else by name with 2 before 10."""
    files = []
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        if not path.is_dir():
            files.append(path)
            continue
        inside = sorted(
            path.rglob("*"), key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), str(file))
        )
        inside = [file for file in inside if file.is_file() and GAZE_FILE.fullmatch(file.name)]
        if (path / "dataset_description.json").exists() or any(map(is_bids_gaze, inside)):
            raw = [file for file in inside if "derivatives" not in file.relative_to(path).parts]
            inside = list(filter(is_bids_gaze, raw))
        inside = [file for file in inside if not labels or file.resolve() != Path(labels).resolve()]
        if not inside:
            raise InputError(f"{path}: holds no gaze files; name the files themselves")
        dates = [recording_date(file) if ".asc" in file.name.lower() else None for file in inside]
        if all(dates):
            inside.sort(key=dict(zip(inside, filter(None, dates), strict=True)).__getitem__)
        files += inside
    if not files:
        raise InputError("FILE: nothing to import; name at least one file")
    # A BIDS recording's eyes are read together, and no file is read twice.
    firsts = [eye_files(file)[0] if is_bids_gaze(file) else file for file in files]
    return list({file.resolve(): file for file in firsts}.values())


def _read_all(files: Sequence[Path], spool: Path, options: Options) -> list[Reading]:
    readings: list[Reading] = []
    with working("Reading", len(files)) as advance:
        for number, path in enumerate(files):
            (own := spool / str(number)).mkdir()
            reading = reader_for(path, options)(path, own, options)
            if reading.runs:
                cut_viewings(reading, options)
                name_showings(reading, options)
            if not reading.showings:
                raise InputError(f"{path}: {_why_no_viewing(reading, options)}, or leave it out")
            if readings and reading.table != readings[0].table:
                raise InputError(
                    f"{path}: holds {reading.table}, and {files[0]} holds {readings[0].table}; "
                    "import one kind"
                )
            readings.append(reading)
            advance()
    return readings


def _why_no_viewing(reading: Reading, options: Options) -> str:
    shown = {run.image for run in reading.runs if run.image}
    if shown and all(map(is_calibration, shown)):
        return "holds only the calibration, and no viewing; export the whole recording"
    if reading.runs and options.onset:
        return f"holds no viewing, as no {options.onset!r} lies within its gaze; correct --onset"
    hint = "correct --skip" if options.skip else "export it again with samples or fixations"
    return f"holds no viewing with gaze; {hint}"


def _write(
    readings: list[Reading],
    draft: Path,
    given: GivenScreen,
    options: Options,
    labels: str | None,
    pictures: Path | None,
) -> Imported:
    first = readings[0]
    screen = given.resolve(readings)
    viewings = viewings_table(readings, options)
    with working("Writing"):
        tally, counts = write_gaze(
            readings, viewings, screen, options, draft / f"{first.table}.csv"
        )
    doubt = doubts(readings, viewings, counts)
    viewings = viewings.with_columns(excluded=doubt)
    showings = [showing for reading in readings for showing in reading.showings]
    notes: list[str] = []
    if labels:
        passed_over = [showing.passed_over for showing in showings]
        viewings, notes = labelled(viewings, labels, first.path, passed_over)
    viewings = viewings.with_columns(
        seen=pl.when(doubt.is_null()).then("seen"), excluded=doubt.fill_null(viewings["excluded"])
    )
    viewings, image_files = with_pictures(viewings, pictures) if pictures else (viewings, {})
    boxes = zip(viewings["image"], showings, strict=True)
    study = Study(
        name=first.path.name,
        screen=screen,
        viewings=checked_viewings(viewings, first.path),
        stimuli={
            image: Stimulus(box=shown.box) for image, shown in boxes if shown.box and shown.image
        },
        image_files=image_files,
    )
    fill_study_folder(study, draft)
    notes += [f"{reading.path}: {text}" for reading in readings for text in _cautions(reading)]
    for note in notes:
        caution(f"{note}.")
    return Imported(
        folder=draft,
        formats=[reading.format for reading in readings],
        facts=[fact for reading in readings for fact in reading.facts],
        screen=screen,
        viewings=study.viewings,
        table=first.table,
        tally=tally,
    )


def _cautions(reading: Reading) -> list[str]:
    """Of those that differ only in their numbers, the first stands for all."""
    alike = defaultdict(list)
    for text in dict.fromkeys(reading.cautions):
        alike[re.sub(r"[\d,]+", "", text)].append(text)
    return [first + f" (and {len(more):,} more)" * bool(more) for first, *more in alike.values()]


def _import_study(
    paths: Sequence[Path], folder: Path, labels: str | None, pictures: Path | None
) -> Imported:
    bids = any(map(is_own_bids, paths))
    if len(paths) > 1 and (bids or not all(map(is_study_folder, paths))):
        raise InputError(f"{paths[0]} and {paths[1]}: are of different kinds; import them apart")
    study = read_own_bids(paths[0]) if bids else read_study(paths)
    if labels:
        viewings, notes = labelled(study.viewings, labels, paths[0])
        study = replace(study, viewings=checked_viewings(viewings, paths[0]))
        for note in notes:
            caution(f"{note}.")
    if pictures:
        image_files = with_pictures(study.viewings, pictures)[1]
        study = replace(study, image_files={**study.image_files, **image_files})
    with working("Writing"):
        write_study_folder(study, folder)
    table, tally = tally_of(study)
    return Imported(
        folder=folder,
        formats=["BIDS export of dejagaze" if bids else "study folder"] * len(paths),
        facts=["the screen is the study's own"],
        screen=study.screen,
        viewings=study.viewings,
        table=table,
        tally=tally,
        simulated=study.simulated,
    )
