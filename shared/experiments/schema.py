"""The experiment file as users write it.

Their files must open for ever: a new key needs a default that keeps the old meaning. `FORMAT`
rises only when a meaning changes.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args

from msgspec import Meta, Struct, field

from dejagaze.shared.errors import InputError, suggest
from dejagaze.shared.experiments.exclusion import Exclusion
from dejagaze.shared.experiments.keys import Keys
from dejagaze.shared.experiments.phases import Name, PhaseSettings
from dejagaze.shared.gaze.geometry import Pixels, ScreenTable
from dejagaze.shared.storage.text import read_toml

FORMAT = 1
MAX_NAME_LENGTH = 200

Role = Literal["rotate", "old", "new"]


class _Table(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class ImagesTable(_Table, frozen=True):
    folder: str = "images"
    fit_width_px: Pixels | None = None
    fit_height_px: Pixels | None = None


class WindowTable(_Table, frozen=True):
    area_width_px: Pixels | None = None
    area_height_px: Pixels | None = None
    background: str = "black"


class CategoryTable(_Table, frozen=True):
    name: str
    role: Role = "rotate"


class SetupFile(_Table, frozen=True):
    """All but what is shown."""

    screen: ScreenTable
    window: WindowTable = WindowTable()
    images: ImagesTable = ImagesTable()
    keys: Keys = Keys()
    exclusion: Exclusion = field(name="exclude", default=Exclusion())
    format: Annotated[int, Meta(ge=1)] = FORMAT
    name: Name | None = None
    seed: int = 0
    groups: tuple[Name, ...] = ()


File = TypeVar("File", bound=SetupFile)
SINGLE_TABLES: dict[str, type[Struct]] = {
    "screen": ScreenTable,
    "window": WindowTable,
    "images": ImagesTable,
    "keys": Keys,
    "exclude": Exclusion,
}


def read_tables(file: Path, kind: type[File], phases: Iterable[type[PhaseSettings]] = ()) -> File:
    # Untyped first, so that a newer file is named as such and not by its first unknown key.
    raw = read_toml(file, dict[str, Any])
    if isinstance(version := raw.get("format"), int) and version > FORMAT:
        raise InputError(
            f"{file}: format {version} is newer than this dejagaze reads ({FORMAT}); upgrade it"
        )
    _check_spelling(raw, kind, phases, file)
    return read_toml(file, kind)


def _check_spelling(
    raw: dict[str, Any], whole: type[Struct], phases: Iterable[type[PhaseSettings]], file: Path
) -> None:
    """Offer the nearest key, kind or role, which the typed reader cannot."""

    def check_word(word: object, known: tuple[str, ...], what: str, place: str) -> None:
        if isinstance(word, str) and word not in known:
            raise InputError(f"{file}: {place}unknown {what} {word!r}; {suggest(word, known)}")

    def check_keys(table: object, kind: type[Struct], place: str) -> None:
        for key in table if isinstance(table, dict) else ():
            check_word(key, kind.__struct_encode_fields__, "key", place)

    def tables(name: str) -> list[tuple[str, dict[str, Any]]]:
        array = raw.get(name, [])
        if not isinstance(array, list) or not all(isinstance(table, dict) for table in array):
            raise InputError(f"{file}: {name}: head each one [[{name}]], in double brackets")
        return [(f"{name} {number}: ", dict(table)) for number, table in enumerate(array, 1)]

    check_keys(raw, whole, "")
    for name, kind in SINGLE_TABLES.items():
        check_keys(raw.get(name), kind, f"{name}: ")
    for place, table in tables("category"):
        check_keys(table, CategoryTable, place)
        check_word(table.get("role"), get_args(Role), "role", place)
    kinds = {str(kind.__struct_config__.tag): kind for kind in phases}
    for place, table in tables("phase"):
        if isinstance(tag := table.pop("kind", None), str):
            check_word(tag, tuple(kinds), "kind", place)
            check_keys(table, kinds[tag], place)
