"""Viewings from a table's runs: stretches of rows with one person, trial and image."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import polars as pl

from dejagaze.importing.layout import Layout
from dejagaze.importing.options import KEY_FIELDS, Options
from dejagaze.importing.reading import Reading, Showing
from dejagaze.shared.errors import InputError
from dejagaze.shared.gaze.geometry import Box
from dejagaze.shared.storage.cells import LINE
from dejagaze.shared.storage.study_folder import BOX

VARIABLE = "variable:"
# Samples may be a little out of order. A step back of more than this many is a new start.
RESTART_STEPS = 5
STRAY_ROWS = 2


@dataclass(kw_only=True)
class Run:
    number: int
    line: int
    rows: int
    first: float | None
    last: float | None
    step: float | None
    repeats: int
    """The rows that are no later than the one before."""
    marked: float | None
    """The time of a stimulus's start event just before it."""
    values: dict[str, Any]
    varying: set[str] = field(default_factory=set)

    @property
    def person(self) -> tuple[str | None, str | None]:
        return self.values.get("participant"), self.values.get("recording")

    def extend(self, rest: "Run") -> None:
        self.step = rest.step if rest.rows > self.rows or not self.step else self.step
        self.rows, self.repeats = self.rows + rest.rows, self.repeats + rest.repeats
        self.last = rest.last
        self.varying |= rest.varying
        for name, value in rest.values.items():
            if self.values.setdefault(name, value) != value and name.startswith(VARIABLE):
                self.varying.add(name.removeprefix(VARIABLE))


class RunFinder:
    def __init__(self, reading: Reading) -> None:
        self.runs: list[Run] = []
        self._reading = reading
        self._tail: pl.DataFrame | None = None

    def numbered(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The next rows of gaze, each with its `run`."""
        if "time" not in rows.columns:
            rows = rows.with_columns(time=pl.lit(None, pl.Float64))
        if self._tail is not None:
            rows = pl.concat([self._tail, rows])
        gaze_at = (~rows["starts"]).arg_true()
        carried = bool(self.runs)
        self._tail = rows[gaze_at[-1] :] if len(gaze_at) else rows
        time, starts = pl.col("time"), pl.col("starts")
        rows = rows.with_columns(marked=pl.when(starts).then(time).shift()).filter(~starts)
        step = time.diff()
        slack = step.filter(step > 0).median() * RESTART_STEPS
        back = step < (-slack if self._reading.table == "samples" else 0)
        keys = [pl.col(name) for name in KEY_FIELDS if name in rows.columns]
        begins = pl.any_horizontal(
            back.fill_null(False),
            pl.col("marked").is_not_null(),
            *(key.ne_missing(key.shift()) for key in keys),
        ) & (pl.int_range(pl.len()) > 0)
        rows = rows.with_columns(
            run=begins.cum_sum().cast(pl.Int64) + max(len(self.runs) - 1, 0),
            step=pl.when(~begins).then(step),
        ).slice(carried)
        self._note(rows)
        return rows

    def _note(self, rows: pl.DataFrame) -> None:
        variables = [name for name in rows.columns if name.startswith(VARIABLE)]
        facts = [
            name for name in rows.columns if name.startswith(("screen_", "box_", "resolution"))
        ]
        names = [*(name for name in KEY_FIELDS if name in rows.columns), *facts, *variables]
        # By position: a heading such as `^a$` would pass for a pattern.
        columns = [pl.nth(rows.columns.index(name)) for name in names]
        time, step = pl.col("time"), pl.col("step")
        summary = rows.group_by("run", maintain_order=True).agg(
            pl.col(LINE).first(),
            pl.len().alias("rows"),
            time.min().alias("first"),
            time.max().alias("last"),
            step.filter(step > 0).median(),
            (step <= 0).sum().alias("repeats"),
            pl.col("marked").first(),
            *(one.drop_nulls().first().alias(f"value {at}") for at, one in enumerate(columns)),
            *(
                (one.min() != one.max()).alias(f"varies {at}")
                for at, one in enumerate(columns[len(names) - len(variables) :])
            ),
        )
        for number, line, count, first, last, typical, repeats, marked, *rest in summary.rows():
            varies = zip(variables, rest[len(names) :], strict=True)
            run = Run(
                number=number,
                line=line,
                rows=count,
                first=first,
                last=last,
                step=typical,
                repeats=repeats,
                marked=marked,
                values={
                    name: one for name, one in zip(names, rest, strict=False) if one is not None
                },
                varying={name.removeprefix(VARIABLE) for name, does in varies if does},
            )
            if number < len(self.runs):
                self.runs[-1].extend(run)
            else:
                self.runs.append(run)


def showings_of(
    reading: Reading, runs: Sequence[Run], layout: Layout, options: Options, *, numbered: bool
) -> list[Showing]:
    """`numbered`: the table has a trial column, which then says what belongs together."""
    named = any("image" in run.values for run in runs)
    for run in runs:
        image = run.values.get("image", "")
        if " ".join(image.lower().split()) in layout.no_image or options.skips(image):
            run.values.pop("image", None)
    nameless = [run.line for run in runs if "participant" not in run.values]
    if 0 < len(nameless) < len(runs):
        raise InputError(f"{reading.path}, line {nameless[0]}: participant is empty; fill it in")
    marked = any("image" in run.values for run in runs)
    if named and not marked and options.skip:
        return []
    groups = _by_trial(reading, runs, marked) if numbered else _by_image(runs, marked)
    showings = [_showing(reading, shown, around) for shown, around in groups]
    # Where a trial has rows before its image, the image's first row is the onset on any clock.
    whole = not any(around for _, around in groups)
    restart = numbered and _times_restart([shown[0] for shown, _ in groups])
    if whole and (layout.trial_times or restart):
        reading.facts.append("times count from each viewing's onset")
        for showing in showings:
            showing.onset = 0.0
    elif reading.table == "fixations" and runs[0].first is not None:
        reading.facts.append("viewings begin with their first fixation")
    return showings


_Group = tuple[list[Run], list[Run]]
"""A viewing's runs, and those before and after it whose gaze goes with it."""


def _by_trial(reading: Reading, runs: Sequence[Run], marked: bool) -> list[_Group]:
    trials = defaultdict(list)
    for run in runs:
        if "trial" in run.values:
            trials[(*run.person, run.values["trial"])].append(run)
    groups = []
    for (participant, _, trial), own in trials.items():
        shown = [run for run in own if "image" in run.values or not marked]
        for before, run in pairwise(shown):
            in_order = before.last is not None and run.first is not None and before.last < run.first
            if not in_order or before.values.get("image") != run.values.get("image"):
                whose = f" of participant {participant!r}" if participant else ""
                raise InputError(
                    f"{reading.path}, line {run.line}: trial {trial}{whose} starts again or shows "
                    "a second image; sort the rows by time, name the block with --columns "
                    "recording=..., or leave an image out with --skip"
                )
        if shown:
            groups.append((shown, [run for run in own if marked and "image" not in run.values]))
    return groups


def _by_image(runs: Sequence[Run], marked: bool) -> list[_Group]:
    """Gaze between images goes with the next one, and after the last with that one."""
    groups: list[_Group] = []
    for recording in _recordings(runs):
        own: list[_Group] = []
        waiting: list[Run] = []
        for run in recording:
            image = run.values.get("image")
            before = own[-1][0][-1] if own and not waiting else None
            if marked and image is None:
                waiting.append(run)
            # A start event can be logged a row after the image's name first stands.
            elif before and before.values.get("image") == image and before.rows <= STRAY_ROWS:
                own[-1][0].append(run)
            else:
                own.append(([run], waiting))
                waiting = []
        if own:
            own[-1][1].extend(waiting)
        groups += own
    return groups


def _recordings(runs: Sequence[Run]) -> list[list[Run]]:
    recordings = [[runs[0]]]
    for before, run in pairwise(runs):
        if run.person != before.person or _restarts(before, run):
            recordings.append([])
        recordings[-1].append(run)
    return recordings


def _restarts(before: Run, run: Run) -> bool:
    return (run.first or 0) < (before.last or 0) - RESTART_STEPS * (before.step or 0)


def _showing(reading: Reading, shown: list[Run], around: list[Run]) -> Showing:
    run = shown[0]
    for rest in shown[1:]:
        run.extend(rest)
    values = run.values
    sampled = reading.table == "samples" and run.last is not None and run.step is not None
    box = [values[f"box_{side}"] for side in BOX if f"box_{side}" in values]
    return Showing(
        onset=run.first if run.marked is None else run.marked,
        offset=(run.last or 0) + (run.step or 0) if sampled else None,
        **{name: values.get(name) for name in KEY_FIELDS},
        box=Box(*box) if len(box) == len(BOX) and min(box[2:]) > 0 else None,
        variables={
            name.removeprefix(VARIABLE): value
            for name, value in values.items()
            if name.startswith(VARIABLE)
        },
        line=run.line,
        spans=[(one.number, -math.inf) for one in (*shown, *around)],
    )


def _times_restart(trials: Sequence[Run]) -> bool:
    """Whether each trial has its own clock, which starts at or near zero."""
    spans = [
        (one.first, one.last) for one in trials if one.first is not None and one.last is not None
    ]
    near_zero = sum(first <= max(last - first, 0) / 2 for first, last in spans)
    return 2 * near_zero > len(spans)
