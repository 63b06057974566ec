"""Training a model to keep: the method, its unsure margin, and how its viewings add up."""

import numpy as np
import polars as pl
from msgspec.structs import replace

from dejagaze.shared.gaze.arrays import Integers
from dejagaze.shared.methods.dataset import Dataset, Mask
from dejagaze.shared.methods.method import UNLABELLED
from dejagaze.shared.methods.model import Model
from dejagaze.shared.methods.training import Recipe, score_rows, train_model
from dejagaze.shared.methods.unsure import with_unsure

# Enough to measure one correlation, and cheap even for the slowest method.
MOST_PEOPLE, MOST_VIEWINGS_EACH = 30, 60
# So that no set, however long, is taken for certain.
MIN_CORRELATION = 0.02


def train_to_keep(dataset: Dataset, recipe: Recipe, rows: Mask | None = None) -> Model:
    if recipe.task != "seen":
        return train_model(dataset, recipe, rows=rows)
    rows = np.ones(dataset.table.height, bool) if rows is None else rows
    labels = dataset.labels(recipe.label)
    model = with_unsure(train_model(dataset, recipe, rows=rows), dataset, recipe, rows, labels)
    correlation = _error_correlation(model, dataset, rows, labels)
    return Model(replace(model.description, correlation=correlation), model.parameters)


def _error_correlation(model: Model, dataset: Dataset, rows: Mask, labels: Integers) -> float:
    """Of the evidence in two viewings by one person of one class."""
    person = pl.col("person")
    chosen = pl.DataFrame(
        {"person": dataset.people, "usable": rows & (labels != UNLABELLED)}
    ).select(
        pl.col("usable")
        & (pl.col("usable").cum_sum().over(person) <= MOST_VIEWINGS_EACH)
        & (pl.when("usable").then(person).rank("dense") <= MOST_PEOPLE)
    )
    sample = chosen.to_series().fill_null(False).to_numpy()
    scores = [score.probability for score in score_rows(model, dataset, sample)]
    evidence = [None if one is None else model.pooling.evidence(one) for one in scores]
    error = pl.col("evidence") - pl.col("evidence").mean().over("label")
    groups = (
        pl.DataFrame({"person": dataset.people[sample], "label": labels[sample]})
        .with_columns(evidence=pl.Series(evidence, dtype=pl.Float64))
        .drop_nulls()
        .with_columns(error=error)
        .group_by("person", "label", maintain_order=True)
        .agg(total=pl.col("error").sum(), squares=(pl.col("error") ** 2).sum(), count=pl.len())
    )
    total, squares, count = (groups[name].to_numpy() for name in ("total", "squares", "count"))
    if_identical = float(((count - 1) * squares).sum())
    measured = float((total**2 - squares).sum()) / if_identical if if_identical else 1.0
    return max(measured, MIN_CORRELATION)
