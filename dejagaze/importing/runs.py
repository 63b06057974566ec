"""Splits rows of gaze into runs, so that viewings can be cut without the rows in memory."""

import re
from itertools import compress

import numpy as np
import polars as pl

from dejagaze.importing.options import KEY_FIELDS
from dejagaze.importing.reading import VARIABLE, Reading, Run
from dejagaze.shared.storage.cells import LINE

# Samples may be a little out of order. A step back of more than this many is the clock's.
MAX_STEPS_OUT_OF_ORDER = 5
KEYS = (*KEY_FIELDS, "stimulus", "period", "period_start", "marks")
FACTS = ("screen_", "box_", "resolution", "period_end", "period_zero")


class RunFinder:
    def __init__(self, reading: Reading, splits: re.Pattern[str] | None = None) -> None:
        """A message that fits `splits` begins a new run."""
        self._reading, self._splits = reading, splits
        self._split_lines: list[int] = []
        self._events = 0
        self._tail: pl.DataFrame | None = None

    def add(self, rows: pl.DataFrame) -> None:
        """Takes the next rows, with `LINE` and what `Reading.add_gaze` takes but for `run`."""
        if rows.is_empty():
            return
        if not self._reading.timed:
            rows = rows.with_columns(time=pl.col(LINE).cast(pl.Float64))
        rows = self._marked(rows)
        keys = [name for name in KEYS if name in rows.columns]
        own = rows.select("time", *keys)
        both = own if self._tail is None else pl.concat([self._tail, own])
        self._tail = own.tail(1)
        step = pl.col("time").diff()
        slack = step.filter(step > 0).median().fill_null(0) * MAX_STEPS_OUT_OF_ORDER
        back = step < (-slack if self._reading.table == "samples" else 0)
        changes = (pl.col(key).ne_missing(pl.col(key).shift()) for key in keys)
        begins = pl.any_horizontal(back.fill_null(False), *changes) & (pl.int_range(pl.len()) > 0)
        numbers = both.with_columns(begins=begins).select(
            run=pl.col("begins").cum_sum().cast(pl.Int64) + max(len(self._reading.runs) - 1, 0),
            step=pl.when(~pl.col("begins")).then(step),
        )
        rows = rows.hstack(numbers.tail(rows.height)).with_columns(pl.col("run").set_sorted())
        if (rows["step"] < 0).any():
            self._reading.cautions.append("some rows are a little out of order, and were sorted")
        self._note(rows, keys)
        self._reading.add_gaze(rows)

    def _marked(self, rows: pl.DataFrame) -> pl.DataFrame:
        if self._splits is None:
            return rows
        new, self._events = self._reading.events[self._events :], len(self._reading.events)
        self._split_lines += sorted(event.line for event in new if self._splits.search(event.text))
        marks = np.searchsorted(self._split_lines, rows[LINE].to_numpy(), side="right")
        return rows.with_columns(marks=marks)

    def _note(self, rows: pl.DataFrame, keys: list[str]) -> None:
        variables = [name for name in rows.columns if name.startswith(VARIABLE)]
        others = [name for name in keys if name not in (*KEY_FIELDS, "marks")]
        names = [*others, *(name for name in rows.columns if name.startswith(FACTS)), *variables]
        # By position: a heading such as `^a$` would pass for a pattern.
        columns = [pl.nth(rows.columns.index(name)) for name in names]
        time, step = pl.col("time"), pl.col("step")
        summary = rows.group_by("run", maintain_order=True).agg(
            pl.col(LINE).first(),
            pl.col(LINE).last().alias("last line"),
            pl.len().alias("rows"),
            time.min().fill_null(0.0).alias("first"),
            time.max().fill_null(0.0).alias("last"),
            step.filter(step > 0).median(),
            (step <= 0).sum().alias("repeats"),
            *(pl.first(name) if name in keys else pl.lit(None).alias(name) for name in KEY_FIELDS),
            *(cells.drop_nulls().first().alias(f"value {at}") for at, cells in enumerate(columns)),
            *(
                (cells.min() != cells.max()).alias(f"varies {at}")
                for at, cells in enumerate(columns[len(names) - len(variables) :])
            ),
        )
        runs = self._reading.runs
        for number, line, last_line, count, first, last, typical, repeats, *rest in summary.rows():
            participant, recording, trial, image, *rest = rest
            values = zip(names, rest, strict=False)
            run = Run(
                line=line,
                last_line=last_line,
                rows=count,
                first=first,
                last=last,
                step=typical,
                repeats=repeats,
                key=(participant, recording, trial),
                image=image,
                values={name: value for name, value in values if value is not None},
                varying=set(compress(variables, rest[len(names) :])),
            )
            if number < len(runs):
                _extend(runs[-1], run)
            else:
                runs.append(run)


def _extend(run: Run, rest: Run) -> None:
    run.step = rest.step if rest.rows > run.rows or not run.step else run.step
    run.rows, run.repeats = run.rows + rest.rows, run.repeats + rest.repeats
    run.last, run.last_line = max(run.last, rest.last), rest.last_line
    run.varying |= rest.varying | merge_values(run.values, rest.values)


def merge_values(values: dict[str, object], more: dict[str, object]) -> set[str]:
    """Adds `more` to `values`, and gives the variables in which they differ."""
    if not values:
        values |= more
        return set()
    differing = {name for name, value in more.items() if values.setdefault(name, value) != value}
    return {name for name in differing if name.startswith(VARIABLE)}
