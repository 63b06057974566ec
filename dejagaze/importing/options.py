"""What the user says about the files, for whatever they do not say themselves."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from dejagaze.importing.reading import composed, spellings
from dejagaze.shared.errors import InputError, suggest
from dejagaze.shared.storage.text import read_toml

EYES = ("", "left_", "right_")
GAZE_FIELDS = (
    "time",
    "onset",
    "duration",
    *(eye + name for eye in EYES for name in ("x", "y", "pupil", "valid")),
    "left_code",
    "right_code",
    "message",
)
KEY_FIELDS = ("participant", "recording", "trial", "image")
VIEWING_FIELDS = ("seen", "response", "rt_ms", "shown_ms", "phase", "category")
FIELDS = (*KEY_FIELDS, *GAZE_FIELDS, *VIEWING_FIELDS)
SHOWN_BEFORE = "repeat"


@dataclass(frozen=True, kw_only=True)
class Options:
    columns: Mapping[str, str] = field(default_factory=dict)
    """From a name in `FIELDS` to the file's own name for it."""
    label_column: str | None = None
    time_unit: str | None = None
    coordinates: str | None = None
    skip: tuple[str, ...] = ()
    onset: str | None = None
    offset: str | None = None

    @property
    def variables(self) -> list[str]:
        """The columns that were asked for and hold one value a viewing."""
        mapped = [name for ours, name in self.columns.items() if ours in VIEWING_FIELDS]
        return [*mapped, *filter(None, [self.label_column])]

    @property
    def asked(self) -> list[str]:
        """Also those for the participant and the image, which a message may give."""
        keys = [self.columns.get("participant"), self.columns.get("image")]
        return [*self.variables, *filter(None, keys)]

    def asks_for(self, variable: str) -> bool:
        return squeezed(variable).removeprefix("column") in map(squeezed, self.asked)

    def skips(self, image: str) -> bool:
        return any(
            fnmatchcase(spelling, composed(pattern).casefold().replace("\\", "/"))
            for pattern in self.skip
            for spelling in spellings(image)
        )


def squeezed(heading: str) -> str:
    """A heading less its case, spaces and marks, which spreadsheets, R and pandas all change."""
    return re.sub(r"[\W_]", "", re.sub("[\u00b5\u03bc]", "u", composed(heading).casefold()))


def parse_columns(columns: str | Mapping[str, str] | None) -> dict[str, str]:
    """From `x=GazeX,y=GazeY`, or from a TOML file of such pairs."""
    if isinstance(columns, str) and "=" not in columns:
        if not Path(columns).is_file():
            raise InputError(f"--columns {columns}: give pairs such as x=GazeX, or a TOML file")
        columns = read_toml(Path(columns), dict[str, str])
    elif isinstance(columns, str):
        pairs = (pair.partition("=") for pair in re.split(r",(?=[^,=]*=)", columns))
        columns = {ours: theirs for ours, _, theirs in pairs}
    parsed = {}
    for name, theirs in (columns or {}).items():
        ours = name.strip().lower()
        ours = ours if ours in FIELDS else ours.removesuffix("_ms")
        if ours not in FIELDS:
            hint = suggest(ours, FIELDS)
            raise InputError(f"--columns: {name!r} is not ours, in OURS=YOURS; {hint}")
        parsed[ours] = theirs.strip()
    return parsed


def parse_screen(screen: str | tuple[int, int] | None) -> tuple[int, int] | None:
    if screen is None:
        return None
    size = size_in(screen if isinstance(screen, str) else "x".join(map(str, screen)))
    if size is None:
        raise InputError(f"--screen {screen}: give the size in pixels, such as 1920x1080")
    return size


def size_in(text: str) -> tuple[int, int] | None:
    match = re.fullmatch(r"\s*([1-9]\d{1,4})\s*[xX\u00d7*,]\s*([1-9]\d{1,4})\s*", text)
    return (int(match[1]), int(match[2])) if match else None
