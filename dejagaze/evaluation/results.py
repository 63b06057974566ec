"""Results in the forms that leave the program: strict JSON and a table of predictions."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from dejagaze.evaluation.crossvalidation import HeldOut
from dejagaze.evaluation.folds import Fold, fold_numbers
from dejagaze.evaluation.tasks import TERMS
from dejagaze.shared.gaze.arrays import Integers
from dejagaze.shared.methods.dataset import Dataset
from dejagaze.shared.methods.method import UNLABELLED
from dejagaze.shared.methods.registry import Task
from dejagaze.shared.storage.page_labels import relevant_pages
from dejagaze.shared.storage.study import KEY


def json_ready(value: Any) -> Any:
    """Plain Python throughout, with None for a figure that is undefined."""
    if isinstance(value, dict):
        return {key: json_ready(one) for key, one in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [json_ready(one) for one in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value


def exclusion_counts(viewings: pl.DataFrame, name: str, task: Task) -> list[dict[str, Any]]:
    """By reason and class: a rule that drops more of one class can bias every figure."""
    seen = pl.col("seen")
    counts = {"seen": (seen == 1).sum(), "unseen": (seen == 0).sum(), "unknown": seen.null_count()}
    if task != "seen":
        relevant = pl.lit(relevant_pages(viewings, name))
        viewings = viewings.select("excluded", seen=relevant)
        counts = dict(zip(("relevant", "irrelevant", "unknown"), counts.values(), strict=True))
    excluded = viewings.drop_nulls("excluded").group_by(reason="excluded")
    return excluded.agg(**counts).sort("reason").to_dicts()


def prediction_table(
    dataset: Dataset,
    methods: Mapping[str, HeldOut],
    labels: Integers,
    folds: list[Fold],
    task: Task,
) -> pl.DataFrame:
    """A row for each method and viewing. `label` is empty where the viewing was not judged."""
    viewings = dataset.table.select(
        *KEY,
        "image",
        fold=pl.Series(fold_numbers(folds)),
        label=_item_names(dataset, labels)
        if task == "item"
        else pl.Series(labels).replace(UNLABELLED, None),
    )
    return pl.concat(
        viewings.with_columns(
            method=pl.lit(name),
            **_predicted(dataset, one, task),
            reason=pl.Series(map(one.reasons.get, range(viewings.height)), dtype=pl.String),
            simulated=pl.lit(dataset.setup.simulated, pl.Int8),
        ).filter(dataset.selected)
        for name, one in methods.items()
    )


def _predicted(dataset: Dataset, held_out: HeldOut, task: Task) -> dict[str, pl.Series]:
    probability = {TERMS[task].probability: pl.Series(held_out.probability, nan_to_null=True)}
    if task != "item":
        return {**probability, "p_adjusted": pl.Series(held_out.judged, nan_to_null=True)}
    chosen = np.where(np.isnan(held_out.probability), UNLABELLED, held_out.judged.argmax(axis=1))
    return {"item": _item_names(dataset, chosen), **probability}


def _item_names(dataset: Dataset, places: Integers) -> pl.Series:
    names = [
        None if place == UNLABELLED else dataset.pages[image].items[place].name
        for image, place in zip(dataset.table["image"], places.tolist(), strict=True)
    ]
    return pl.Series(names, dtype=pl.String)
