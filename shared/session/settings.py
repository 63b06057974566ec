"""A session's settings: the defaults, then `dejagaze.toml`, then `DEJAGAZE_*`, then options."""

import math
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from dejagaze.shared.bus.topology import PORT_COUNT
from dejagaze.shared.errors import InputError, suggest
from dejagaze.shared.gaze.detection.presets import PRESETS
from dejagaze.shared.storage.text import explain, read_toml

FILE = Path("dejagaze.toml")
PREFIX = "DEJAGAZE_"
RESOLVED = "_DEJAGAZE_SETTINGS"
SIMULATED_RATE_HZ = 300.0
GRID = "(?!1x1$)([1-9]|10)x([1-9]|10)"

CHOICES = {
    "detector": tuple(PRESETS),
    "tracker": ("simulated", "tobii", "lsl", "mouse"),
    "lsl_units": ("pixels", "normalised"),
}

Text = Annotated[str, Meta(min_length=1)]


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    experiment: Text | None = None
    """None: the demo."""
    participant: Annotated[str, Meta(min_length=1, max_length=100)] | None = None
    """None: the next free id."""
    group: Annotated[str, Meta(min_length=1, max_length=100)] | None = None
    tracker: str = "simulated"
    address: Text | None = None
    """Which tracker: a Tobii's address or an LSL stream's name. None: the only one found."""
    lsl_channels: dict[str, str | int] = {}
    """From a field such as `left_x` to a channel's label or index. Empty: as the stream says."""
    lsl_units: str | None = None
    """None: as the stream says."""
    display: Annotated[int, Meta(ge=0, le=15)] = 0
    """Which screen the participant looks at."""
    replay: Text | None = None
    """Data to play in place of an experiment and a tracker."""
    where: tuple[Text, ...] = ()
    exclude: tuple[Text, ...] = ()
    """These two select from that data."""
    search: Text | None = None
    """A folder of pictures to search in place of an experiment. The next three go with it."""
    pages: Annotated[int, Meta(ge=1, le=10_000)] = 25
    grid: str = "2x2"
    relevant: Text | None = None
    """The sub-folder that the simulated searcher looks for."""
    model: tuple[Text, ...] = ()
    """The first is the main one."""
    out: Text = "recordings"
    speed: Annotated[float, Meta(ge=0.01)] | Literal["max"] = 1.0
    rate_hz: Annotated[float, Meta(ge=30, le=2000)] | None = None
    """None: a device's own rate."""
    effect: Annotated[float, Meta(ge=0, le=10)] = 1.0
    detector: str | None = None
    """None: the main model's, or else `default`."""
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    port: Annotated[int, Meta(ge=1024, le=65536 - PORT_COUNT)] = 24600
    sets: Text | None = None
    """The column that groups viewings into sets of pictures, each with a running verdict."""
    resume: bool = False
    """Go on with this participant's interrupted session, under the settings that it had."""

    @property
    def lockstep(self) -> bool:
        """Whether gaze is played, and so is the session's clock, rather than measured."""
        return self.replay is not None or self.tracker == "simulated"

    @property
    def real_gaze(self) -> bool:
        return self.tracker not in ("simulated", "mouse")

    @property
    def columns_and_rows(self) -> tuple[int, int]:
        columns, rows = map(int, self.grid.split("x"))
        return columns, rows

    @property
    def simulated_rate_hz(self) -> float:
        return self.rate_hz or SIMULATED_RATE_HZ

    @property
    def speed_factor(self) -> float:
        return math.inf if self.speed == "max" else self.speed

    def with_absolute_paths(self) -> "Settings":
        return msgspec.structs.replace(
            self,
            experiment=self.experiment and _absolute(self.experiment),
            replay=self.replay and _absolute(self.replay),
            search=self.search and _absolute(self.search),
            model=tuple(map(_absolute, self.model)),
            out=_absolute(self.out),
        )


def load_settings(options: Mapping[str, object] | None = None) -> Settings:
    """`options` that are None leave the setting as it is."""
    if options is None and RESOLVED in os.environ:
        return msgspec.json.decode(os.environ[RESOLVED], type=Settings)
    values: dict[str, object] = {}
    for name, value in (read_toml(FILE, dict[str, Any]) if FILE.exists() else {}).items():
        values[name] = checked(name, value, f"{FILE}: {name}")
    for variable, text in os.environ.items():
        if variable.startswith(PREFIX) and text:
            name = variable.removeprefix(PREFIX).lower()
            value = text.split(os.pathsep) if name == "model" else text
            values[name] = checked(name, value, variable)
    for name, option in (options or {}).items():
        if option is not None:
            values[name] = checked(name, option, f"--{name.replace('_', '-')}")
    return msgspec.convert(values, Settings).with_absolute_paths()


def handed_down(settings: Settings) -> dict[str, str]:
    """The variables that give a child process exactly these settings."""
    return {RESOLVED: msgspec.json.encode(settings).decode()}


def checked(name: str, value: object, place: str) -> Any:
    """One setting in its proper type, or an error that says where it was set."""
    if name not in Settings.__struct_fields__:
        raise InputError(f"{place}: no such setting; {suggest(name, Settings.__struct_fields__)}")
    given = _paths_as_text(value)
    if name in ("model", "where", "exclude") and isinstance(given, str):
        given = [given]
    if name == "where" and isinstance(given, Mapping):
        given = [f"{column}={cell}" for column, cell in given.items()]
    if name == "speed" and value != "max":
        given = _number(value, place)
    if name == "lsl_channels" and isinstance(value, str):
        given = _pairs(value, place)
    try:
        typed = getattr(msgspec.convert({name: given}, Settings, strict=False), name)
    except msgspec.ValidationError as error:
        raise InputError(f"{place} is {value!r}: {explain(error).partition(': ')[2]}") from error
    if name in CHOICES and typed not in CHOICES[name]:
        raise InputError(f"{place} is {value!r}: {suggest(typed, CHOICES[name])}")
    if name == "grid" and not re.fullmatch(GRID, typed):
        raise InputError(f"{place} is {value!r}: give columns and rows of 1 to 10, such as 3x2")
    return typed


def _paths_as_text(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_paths_as_text(part) for part in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _number(speed: object, place: str) -> float | str:
    try:
        factor = float(str(speed))
    except ValueError:
        raise InputError(f"{place} is {speed!r}: give a number such as 2, or max") from None
    return "max" if factor == math.inf else factor


def _pairs(text: str, place: str) -> dict[str, str]:
    pairs = [part.partition("=") for part in text.split(",")]
    if not all(name.strip() and value.strip() for name, _, value in pairs):
        raise InputError(f"{place} is {text!r}: give pairs such as x=0,y=1")
    return {name.strip(): value.strip() for name, _, value in pairs}


def _absolute(path: str) -> str:
    return str(Path(path).expanduser().absolute())
