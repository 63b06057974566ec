"""The viewings table, from the showings of all files."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from operator import attrgetter
from pathlib import Path

import polars as pl

from dejagaze.importing.formats.any_table import KEYS
from dejagaze.importing.layout import column_named
from dejagaze.importing.messages import MENTIONED, ONSET_MESSAGE
from dejagaze.importing.options import KEY_FIELDS, VIEWING_FIELDS, Options, squeezed
from dejagaze.importing.reading import PICTURE, Reading, Showing, composed
from dejagaze.shared.errors import InputError
from dejagaze.shared.storage.cells import LINE, Cells
from dejagaze.shared.storage.study import KEY, VIEWING_TYPES
from dejagaze.shared.storage.study_folder import checked_viewings
from dejagaze.shared.storage.tables import plain_name

UNKNOWN_IMAGE = "unknown"
PHASES = {"study": "study", "encoding": "study", "learning": "study", "test": "test"}
PHASES |= dict.fromkeys(("recognition", "retrieval"), "test")


def name_participants(readings: Sequence[Reading], given: str | None, pattern: str | None) -> None:
    """`given` names everybody. Else `pattern` is sought in the file's own id, or in its name."""
    stems = [
        re.sub(r"(?i)(_all_gaze|_fixations)?(\.\w+)?(\.gz)?$", "", reading.path.name)
        for reading in readings
    ]
    alike = defaultdict(list)
    for reading, stem in zip(readings, stems, strict=True):
        alike[stem].append(reading.path)
    folders = dict(
        pair for paths in alike.values() if paths[1:] for pair in _telling_folders(paths)
    )
    for reading, stem in zip(readings, stems, strict=True):
        from_file = folders.get(reading.path, stem)
        if not given and any(showing.participant is None for showing in reading.showings):
            reading.facts.append("the participant's id comes from the file's name")
        for showing in reading.showings:
            name = composed(given or showing.participant or from_file)
            match = re.search(pattern or "(?s).+", name)
            if not match or not match[match.lastindex or 0]:
                raise InputError(
                    f"{reading.path}: --id-pattern finds no id in {name!r}; correct it"
                )
            showing.participant = match[match.lastindex or 0]


def _telling_folders(alike: Sequence[Path]) -> Iterator[tuple[Path, str]]:
    """Files of one name are named by the folders that differ most, the nearest of equals."""
    folders = [[folder.name for folder in file.absolute().parents] for file in alike]
    return zip(
        alike, max(zip(*folders, strict=False), key=lambda names: len({*names})), strict=True
    )


def name_showings(reading: Reading, options: Options) -> None:
    """Takes from a file's variables what no column of its own gave."""
    mentioned = [showing.variables.pop(MENTIONED, None) for showing in reading.showings]
    names = _variable_names(reading.showings)
    images = {showing.image for showing in reading.showings} - {None}
    # One name on all viewings, such as a screen recording's, gives way to names that differ.
    named = len(images) > 1 or bool(images and "image" in options.columns)
    for field in ("participant", "image"):
        known = any(getattr(showing, field) for showing in reading.showings)
        mapped, name = options.columns.get(field), None
        if mapped and reading.showings and (not known or squeezed(mapped) in map(squeezed, names)):
            name = names[column_named(reading.path, mapped, names, "--columns")]
        elif field == "image" and not named:
            name = _image_variable(reading, names, must_differ=known)
        if name:
            reading.facts.append(f"the {field} comes from {name!r}")
            named |= field == "image"
            for showing in reading.showings:
                setattr(showing, field, showing.variables.pop(name, None))
    named |= bool(images) and len({*mentioned} - {None}) < 2
    for showing, picture in zip(reading.showings, mentioned, strict=True):
        image = showing.image if named else picture
        showing.image = image and composed(image)
    reading.showings = [shown for shown in reading.showings if not options.skips(shown.image or "")]


def _variable_names(showings: Sequence[Showing]) -> list[str]:
    return list(dict.fromkeys(name for showing in showings for name in showing.variables))


def _image_variable(reading: Reading, names: Sequence[str], *, must_differ: bool) -> str | None:
    def values(name: str) -> list[str]:
        return [showing.variables.get(name) or "" for showing in reading.showings]

    def holds_pictures(name: str) -> bool:
        pictures = sum(bool(re.search(PICTURE, value)) for value in values(name))
        return name != ONSET_MESSAGE and 2 * pictures > len(reading.showings)

    found = [
        name for name in names if re.fullmatch(KEYS["image"].replace(" ", "|"), squeezed(name))
    ]
    found = found or list(filter(holds_pictures, names))
    differing = [name for name in found if len({*values(name)}) > 1]
    found = differing if differing or must_differ else found
    if len(found) > 1:
        raise InputError(
            f"{reading.path}: both {found[0]!r} and {found[1]!r} name images; "
            "choose with --columns image=..."
        )
    return found[0] if found else None


def viewings_table(readings: Sequence[Reading], options: Options) -> pl.DataFrame:
    """One row for each showing, in the readings' order."""
    _refuse_repeats(readings)
    table = pl.concat([_table(reading, options) for reading in readings], how="diagonal_relaxed")
    own = pl.col("source_trial").cast(pl.Float64, strict=False)
    # A file's own numbers stand where they are whole and tell all of a person's viewings apart.
    usable = (own == own.round()) & (own.abs() < 2**53) & own.is_unique()
    usable = usable.fill_null(False).all().over("participant")
    counted = pl.int_range(1, pl.len() + 1).over("participant")
    table = table.with_columns(
        trial=pl.when(usable).then(own.cast(pl.Int64, strict=False)).otherwise(counted),
        source_trial=pl.when(~usable).then("source_trial"),
    )
    if table["source_trial"].count():
        readings[0].cautions.append(
            "some people's trial numbers repeat or are not numbers, so their viewings were "
            "counted in the files' order; the old numbers are in source_trial"
        )
    absent = {name: kind for name, kind in VIEWING_TYPES.items() if name not in table.columns}
    table = table.with_columns(pl.lit(None, kind).alias(name) for name, kind in absent.items())
    others = [name for name in table.columns if name not in VIEWING_TYPES and table[name].count()]
    table, end = table[[*VIEWING_TYPES, *others]], 0
    if table["category"].count() or (table["duration_ms"] <= 0).any():
        for reading in readings:  # so that a fault is laid to the file that brings it
            checked(table.head(end := end + len(reading.showings)), reading.path)
    return table


def _refuse_repeats(readings: Sequence[Reading]) -> None:
    homes: dict[tuple[object, ...], Path] = {}
    identity = attrgetter(*KEY_FIELDS, "onset_ms", "offset_ms")
    for reading in readings:
        own = dict.fromkeys(
            identity(showing)
            for showing in reading.showings
            if showing.offset_ms < math.inf or showing.trial is not None
        )
        if own and own.keys() <= homes.keys():
            key = next(iter(own))
            raise InputError(
                f"{reading.path}: the trials of participant {key[0]!r} stand twice, here and in "
                f"{homes[key]}; leave one file out"
            )
        homes |= dict.fromkeys(own, reading.path)


def _table(reading: Reading, options: Options) -> pl.DataFrame:
    showings = reading.showings
    rows = [
        (
            showing.participant,
            showing.image or UNKNOWN_IMAGE,
            round(showing.offset_ms - showing.onset_ms, 3) or None
            if reading.timed and showing.offset_ms < math.inf
            else None,
            showing.trial,
            showing.recording,
            reading.path.name,
        )
        for showing in showings
    ]
    names = (KEY[0], "image", "duration_ms", "source_trial", "recording", "source_file")
    table = pl.DataFrame(
        rows, {name: VIEWING_TYPES.get(name, pl.String()) for name in names}, orient="row"
    )
    variables = {
        name: pl.Series(name, [showing.variables.get(name) for showing in showings], pl.String)
        for name in _variable_names(showings)
    }
    lines = pl.Series(LINE, [showing.line for showing in showings], pl.Int64)
    for field in VIEWING_FIELDS:
        asked = field in options.columns
        own = [name for name in variables if plain_name(name) == field]
        if asked:
            headings = list(variables)
            own = [
                headings[column_named(reading.path, options.columns[field], headings, "--columns")]
            ]
        if own and (asked or own[0] != options.label_column):
            try:
                table = table.with_columns(
                    _converted(reading.path, field, variables[own[0]], lines)
                )
                del variables[own[0]]
            except InputError:
                if asked:
                    raise
                reading.cautions.append(
                    f"{own[0]!r} has values of its own, and is kept as source_{field}"
                )
    taken = {*VIEWING_TYPES, *names}
    for name, cells in variables.items():
        name = next(free for free in column_names(name) if plain_name(free) not in taken)
        taken.add(plain_name(name))
        table = table.hstack([cells.alias(name)])
    return table


def column_names(variable: str) -> Iterator[str]:
    """What a lab's variable is called in `viewings`: the first of these that is free."""
    name = plain_name(variable)
    yield variable
    if not name.startswith("source_"):
        yield f"source_{name}"
    yield f"variable_{name}"
    yield from (f"variable_{name}_{number}" for number in count(2))


def checked(viewings: pl.DataFrame, path: Path) -> pl.DataFrame:
    """`checked_viewings`, for what came from `path`."""
    categories = viewings.drop_nulls("category").unique(["image", "category"], maintain_order=True)
    if (twice := categories.filter(pl.col("image").is_duplicated())).height:
        image = twice["image"][0]
        first, second = twice.filter(image=image)["category"][:2]
        raise InputError(
            f"{path}: gives {image!r} both the category {first!r} and {second!r}; an image has one"
        )
    return checked_viewings(viewings, path)


def _converted(path: Path, field: str, cells: pl.Series, lines: pl.Series) -> pl.Series:
    name = "duration_ms" if field == "shown_ms" else field
    reader = Cells(path, pl.DataFrame([cells, lines]), {cells.name: VIEWING_TYPES[name]})
    values = reader.convert(cells.name, VIEWING_TYPES[name]).alias(name)
    if field == "phase":
        values = values.str.to_lowercase()
        reader.refuse(~values.is_in(list(PHASES)), cells, "is not study or test")
        values = values.replace(PHASES)
    return values
