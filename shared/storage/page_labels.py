"""The columns of the viewings that hold the label of a task.

They are read only when a task needs them: a study of memory may have its own columns so named.
"""

from collections.abc import Mapping

import polars as pl

from dejagaze.shared.errors import InputError
from dejagaze.shared.gaze.geometry import Stimulus
from dejagaze.shared.storage.cells import ANSWERS, UNKNOWN
from dejagaze.shared.storage.page_columns import column_text, target_item
from dejagaze.shared.storage.study import KEY
from dejagaze.shared.tasks.page import PAGE
from dejagaze.shared.tasks.task import Task


def binary_labels(viewings: pl.DataFrame, task: Task, name: str) -> pl.Series:
    """1, 0 or null."""
    no, yes = task.classes
    meanings = ANSWERS | {no.lower(): 0, yes.lower(): 1}
    words = column_text(viewings, task.label).str.to_lowercase()
    for row in (~words.is_in([*meanings, *UNKNOWN])).arg_true()[:1]:
        problem = f"{task.label} {words[row]!r} is not 1 or 0, {yes} or {no}"
        raise _fault(viewings, row, name, problem)
    return words.replace_strict(meanings, default=None, return_dtype=pl.Int8)


def relevant_pages(viewings: pl.DataFrame, name: str) -> pl.Series:
    return binary_labels(viewings, PAGE, name)


def target_items(viewings: pl.DataFrame, stimuli: Mapping[str, Stimulus], name: str) -> pl.Series:
    """The name of each page's target, or null."""
    places = zip(viewings["image"], target_places(viewings, stimuli, name), strict=True)
    names = [None if at is None else stimuli[image].items[at].name for image, at in places]
    return pl.Series("target", names, pl.String)


def target_places(
    viewings: pl.DataFrame, stimuli: Mapping[str, Stimulus], name: str, column: str = "target"
) -> pl.Series:
    """Where each page's target stands among its items, or null."""
    columns = viewings["image"], column_text(viewings, column), relevant_pages(viewings, name)
    places: list[int | None] = []
    for row, (image, target, relevant) in enumerate(zip(*columns, strict=True)):
        items = [item.name for item in stimuli.get(image, Stimulus()).items]
        known = target_item(target, items)
        if known and relevant == 0:
            problem = f"has the target {target!r}, though relevant is 0; empty one of them"
            raise _fault(viewings, row, name, problem)
        if not known and relevant != 0 and target is not None and target.lower() not in UNKNOWN:
            problem = f"the target {target!r} is no item of {image!r}; list it in items.csv"
            raise _fault(viewings, row, name, problem)
        if known and items.count(known) > 1:
            problem = (
                f"several items of {image!r} are named {target!r}; give the target its own name"
            )
            raise _fault(viewings, row, name, problem)
        places.append(items.index(known) if known else None)
    return pl.Series("target", places, pl.Int64)


def _fault(viewings: pl.DataFrame, row: int, name: str, problem: str) -> InputError:
    participant, trial = viewings.select(KEY).row(row)
    return InputError(f"{name}: participant {participant!r}, trial {trial}: {problem}")
