"""A study for sharing. Only what is known to be harmless stays: a filter would miss names."""

import re
import socket
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from msgspec import structs

from dejagaze.shared.errors import InputError, suggest
from dejagaze.shared.gaze.arrays import SAMPLE_COLUMNS
from dejagaze.shared.gaze.geometry import Item
from dejagaze.shared.storage.page_columns import LIVE_TYPES
from dejagaze.shared.storage.study import FIXATION_TYPES, KEY, SAMPLE_TYPES, VIEWING_TYPES, Study
from dejagaze.shared.terminal import caution

# A device's clock may be the time of day.
HARMLESS = {*VIEWING_TYPES, *FIXATION_TYPES, *SAMPLE_TYPES, *SAMPLE_COLUMNS, "relevant", "target"}
HARMLESS -= {"device_time_ms"}
REASONS = ("aborted", "excluded")
WITHHELD = "reason withheld"
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_YEAR = r"(19|20)\d\d"
_DATES = (
    rf"{_YEAR}[-_./]?(0\d|1[0-2])[-_./]?[0-3]\d",
    rf"{_YEAR}[-./]\d\d?[-./]\d\d?",
    rf"\d\d?[-_./]\d\d?[-_./]{_YEAR}(?!\d)",
    r"\d\d?[./]\d\d?[./]\d\d(?!\d)",
    rf"\d\d?[-_ .]*{_MONTH}[-_ ,]*{_YEAR}",
    rf"{_MONTH}[-_ ]+\d\d?[-_ ,]+([\d:]+ )?{_YEAR}",
    r"1\d{9}(\d{3})?(?!\d)",  # Unix time
)
DATE = rf"(?<!\d)({'|'.join(_DATES)})"
PATH = r"\\|(^|\s)(/|~|\.\./|[a-z]:/)|://|(^|/)(home|users)/"
HOST = r"@|\.(local|lan|com|org|net|edu)\b|(?<![\d.])(\d{1,3}\.){3}\d{1,3}(?!\d)"


def anonymised(study: Study, keep: Sequence[str], seed: int | None) -> tuple[Study, pl.DataFrame]:
    """The study, and the old and new ids. Picture files are left out for their metadata."""
    tables = [one for one in (study.viewings, study.fixations, study.samples) if one is not None]
    columns = list(dict.fromkeys(name for table in tables for name in table.columns))
    telling = _telling(study.participants)
    for name in keep:
        if name not in columns:
            raise InputError(f"{study.name}: no column {name!r} to keep; {suggest(name, columns)}")
        cells = [table[name].cast(pl.String).unique() for table in tables if name in table.columns]
        if found := next(filter(telling.search, [name, *pl.concat(cells).drop_nulls()]), None):
            raise InputError(
                f"{study.name}: {name!r} holds {found!r}, which may be a date, a path, a host or "
                "an id; leave it out of --keep"
            )
    # Elsewhere than beside our own live result, `item` is a lab's column and may hold anything.
    harmless = HARMLESS | (set(LIVE_TYPES) if set(LIVE_TYPES) <= set(columns) else set())
    if dropped := [name for name in columns if name not in harmless and name not in keep]:
        caution(f"Left out of the anonymous export: {', '.join(dropped)}. --keep keeps a column.")
    ids = _new_ids(study.participants, seed)
    items = [item.name for stimulus in study.stimuli.values() for item in stimulus.items]
    targets = study.viewings.get_column("target", default=pl.Series(dtype=pl.String)).cast(
        pl.String
    )
    names = {
        "participant": ids,
        "image": _plain_names([*study.viewings["image"], *study.stimuli], "image", telling),
        "category": _plain_names(study.viewings["category"].drop_nulls(), "category", telling),
        "target": _plain_names([*items, *targets.drop_nulls()], "item", telling),
    }
    if "item" in harmless:
        names["item"] = names["target"]

    def cleaned(table: pl.DataFrame) -> pl.DataFrame:
        table = table[[name for name in table.columns if name not in dropped]]
        own = set(table.columns)
        return table.with_columns(
            *(pl.col(one).cast(pl.String).replace(names[one]) for one in own & names.keys()),
            *(
                pl.when(pl.col(one).is_not_null()).then(pl.lit(WITHHELD)).alias(one)
                for one in own & {*REASONS} - {*keep}
            ),
        ).sort(KEY, maintain_order=True)

    stimuli = {
        names["image"][image]: structs.replace(
            one,
            category=names["category"].get(one.category or ""),
            items=tuple(Item(names["target"][item.name], item.box) for item in one.items),
        )
        for image, one in study.stimuli.items()
    }
    shared = replace(
        study,
        name="study",
        viewings=cleaned(study.viewings),
        fixations=None if study.fixations is None else cleaned(study.fixations),
        samples=None if study.samples is None else cleaned(study.samples),
        stimuli=dict(sorted(stimuli.items())),
        image_files={},
    )
    return shared, pl.DataFrame({"participant": list(ids), "shared_as": list(ids.values())})


def _telling(participants: Sequence[str]) -> re.Pattern[str]:
    """Matches text that may tell who, when or where. Short or numeric ids would match anything."""
    words = [
        one for one in (*participants, socket.gethostname()) if len(one) > 2 and not one.isdigit()
    ]
    named = [rf"(?<![a-z0-9]){re.escape(word)}(?![a-z0-9])" for word in words]
    return re.compile("|".join([DATE, PATH, HOST, *named]), re.IGNORECASE)


def _new_ids(participants: Sequence[str], seed: int | None) -> dict[str, str]:
    """In random order, and never an id that somebody had."""
    prefix = "anon"
    while any(one.startswith(prefix) for one in participants):
        prefix += "x"
    numbers = np.random.default_rng(seed).permutation(len(participants)) + 1
    digits = max(3, len(str(len(participants))))
    return {one: f"{prefix}{n:0{digits}}" for one, n in zip(participants, numbers, strict=True)}


def _plain_names(names: Iterable[str], kind: str, telling: re.Pattern[str]) -> dict[str, str]:
    """A name stays if harmless. Else it loses its folders, or if that is not enough, all."""
    unique = sorted(set(names))
    plain = {name: name for name in unique if not telling.search(name)}
    taken, count = set(plain), 0
    for name in unique:
        if name not in plain:
            new = re.split(r"[\\/]", name)[-1] if re.search(r"\.[a-zA-Z]+$", name) else ""
            new = "" if telling.search(new) else new
            while not new or new in taken:
                new = f"{kind}-{(count := count + 1)}"
            plain[name] = new
            taken.add(new)
    return plain
