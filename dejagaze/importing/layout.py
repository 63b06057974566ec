"""A format that is a table with headings: which heading holds what."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from dejagaze.importing.options import EYES, VIEWING_FIELDS, squeezed
from dejagaze.shared.errors import InputError, suggest


@dataclass(frozen=True, kw_only=True)
class TableLayout:
    """Patterns match whole headings as `squeezed` leaves them."""

    name: str
    signature: str
    """A heading that only this format has, at least beside one that fits `needs`."""
    needs: str = ".*"
    headings: Mapping[str, str]
    """By field, patterns apart by spaces, the best first. `{eye}` stands for left and right,
    and `{e}` for l and r.

    Beside `options.FIELDS` there are: `event` and `event_value`, for rows that hold no gaze;
    `sensor`; `kind` and `eye`, which pick rows; `stimulus`, which stands in for `image`; an
    interest period's `period`, `period_start`, `period_end` and `period_zero`; `resolution`,
    `screen_width` and `screen_height`; `box_left` and its like; and `left_x_mm` and
    `left_distance_mm`.
    """
    time_unit: str | None = None
    coordinates: str | None = None
    no_image: tuple[str, ...] = ()
    """What stands in the image column, in lower case, while none is shown."""
    kept_kind: str = ""
    """A pattern for the `kind` of the rows that hold gaze."""
    message_mark: str | None = None
    """What stands in the first or second cell of a message's row."""
    between_messages: str | None = None
    """What stands between several messages in one cell."""
    repeats_rows: bool = False
    """Whether a fixation may have several rows."""
    event_files: tuple[str, ...] = ()
    """Where the maker puts the table of messages, from the folder of the gaze."""
    refusal: str | None = None
    """Why the format's own `x` cannot be used."""
    variables: str | None = None
    """The further columns to keep, if they hold one value a viewing."""
    distinct: str | None = None
    """A column whose values never repeat, where another format has the same headings."""
    trial_times: bool = False
    """Whether times are known to count from each trial's start."""

    @property
    def patterns(self) -> dict[str, list[str]]:
        return {
            field.replace("{eye}", eye): patterns.format(eye=eye, e=eye[0]).split()
            for field, patterns in self.headings.items()
            for eye in ("left", "right")
        }

    def fits(self, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
        names = [squeezed(heading) for heading in headings]
        if self.distinct:
            at = names.index(self.distinct) if self.distinct in names else len(names)
            values = [row[at] for row in rows if at < len(row)]
            if not 1 < len(values) == len(set(values)):
                return False
        patterns = self.signature, self.needs
        return all(any(re.fullmatch(pattern, name) for name in names) for pattern in patterns)

    def find(
        self, path: Path, headings: Sequence[str], mapped: Mapping[str, str]
    ) -> dict[str, int]:
        """Each field's column. What the user mapped goes before the format's own."""
        names = [squeezed(heading) for heading in headings]
        asked = {
            field: _column_named_or_numbered(path, name, headings)
            for field, name in mapped.items()
            if field not in VIEWING_FIELDS
        }
        found = {}
        for field, patterns in self.patterns.items():
            hits = [
                at
                for pattern in patterns
                for at, name in enumerate(names)
                if re.fullmatch(pattern, name)
            ]
            if hits and hits[0] not in asked.values():
                found[field] = hits[0]
        if "x" in asked:
            found = {field: at for field, at in found.items() if not re.match(r"\w+t_[xy]$", field)}
        if asked.keys() & {"onset", "duration"} and "time" not in asked:
            found.pop("time", None)
        return found | asked


def eyes_with_gaze(fields: Collection[str]) -> list[str]:
    """Each eye that has both x and y, or else the eyes' mean, if that has."""
    whole = [eye for eye in EYES if f"{eye}x" in fields and f"{eye}y" in fields]
    return [eye for eye in whole if eye] or whole


def _column_named_or_numbered(path: Path, name: str, headings: Sequence[str]) -> int:
    if name not in headings and name.isdecimal() and 1 <= int(name) <= len(headings):
        return int(name) - 1
    return column_named(path, name, headings, "--columns")


def column_named(path: Path, name: str, headings: Sequence[str], option: str) -> int:
    exact = [at for at, heading in enumerate(headings) if heading.strip() == name]
    spellings = squeezed(name), f"column{name}"
    alike = exact or [at for at, heading in enumerate(headings) if squeezed(heading) in spellings]
    if not alike:
        hint = suggest(name, headings) if headings else "it has no such variables"
        raise InputError(f"{path}: no column {name!r}, which {option} names; {hint}")
    if len(alike) > 1:
        raise InputError(f"{path}: two columns are named {name!r}; rename one")
    return alike[0]
