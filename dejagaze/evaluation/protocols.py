"""Which viewings a method learns from, and which it is judged on."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from dejagaze.shared.errors import InputError
from dejagaze.shared.gaze.arrays import Integers
from dejagaze.shared.methods.dataset import Dataset, Mask
from dejagaze.shared.methods.method import UNLABELLED
from dejagaze.shared.methods.model import Label
from dejagaze.shared.methods.registry import Task
from dejagaze.shared.methods.training import label_column

Protocol = Literal["thesis"]

_IN_SMALLER_CLASS = pl.min_horizontal((pl.col("seen") == 0).sum(), (pl.col("seen") == 1).sum())


@dataclass(frozen=True)
class Labels:
    """For each row 1, 0, or UNLABELLED where the viewing takes no part."""

    training: Integers
    judged: Integers

    def shuffled(self, groups: Integers, random: np.random.Generator) -> "Labels":
        """The same viewings, with each group's labels, such as a person's, dealt out again."""
        labels = np.maximum(self.training, self.judged)
        rows = np.flatnonzero(labels != UNLABELLED)
        rows = rows[np.argsort(groups[rows], kind="stable")]
        labels[rows] = labels[rows[np.lexsort((random.random(len(rows)), groups[rows]))]]
        return Labels(
            _only(labels, self.training != UNLABELLED), _only(labels, self.judged != UNLABELLED)
        )


def choose_labels(
    dataset: Dataset, label: Label, protocol: Protocol | None, seed: int, task: Task = "seen"
) -> Labels:
    if protocol not in (None, "thesis"):
        raise InputError(f"no protocol {protocol!r}; choose 'thesis', or none")
    if protocol and label != "seen":
        raise InputError("--protocol thesis judges study viewings, which have no response to learn")
    labels, column = dataset.labels(label, task), label_column(label, task)
    classes = np.unique(labels[labels != UNLABELLED])
    if not len(classes):
        raise InputError(f"{dataset.name}: no viewing has a {column} label; fill in that column")
    if len(classes) == 1 and task != "item":
        raise InputError(
            f"{dataset.name}: every labelled viewing has {column} = {classes[0]}; "
            "evaluation needs both classes"
        )
    return _thesis_labels(dataset, seed) if protocol else Labels(labels, labels)


def column_labels(table: pl.DataFrame, label: Label) -> Integers:
    return table[label].cast(pl.Int64).fill_null(UNLABELLED).to_numpy()


def first_and_second_viewings() -> pl.Expr:
    """Marks a person's first unseen and first seen viewing of each image that has both."""
    return (
        (_IN_SMALLER_CLASS.over("participant", "image") > 0)
        & pl.struct("participant", "image", "seen").is_first_distinct()
        & pl.col("seen").is_not_null()
    )


def _thesis_labels(dataset: Dataset, seed: int) -> Labels:
    """Nishimura 2015, 4.1.1: judge the first and second viewing of each repeated image, and train
    on equally many of each class, drawn at random within each person and category."""
    draw = pl.Series(np.random.default_rng(seed).random(dataset.table.height))
    kept = pl.when(pl.col("excluded").is_null()).then("seen")
    rows = dataset.table.with_columns(_draw=draw, seen=kept).select(
        judged=first_and_second_viewings(),
        training=pl.col("seen").is_not_null()
        & (
            pl.col("_draw").rank("ordinal").over("participant", "category", "seen")
            <= _IN_SMALLER_CLASS.over("participant", "category")
        ),
    )
    if not rows["judged"].any():
        raise InputError(
            f"{dataset.name}: --protocol thesis needs a person's unseen and seen viewings of one "
            "image, and there are none; leave the option out"
        )
    labels = column_labels(dataset.table, "seen")
    return Labels(
        _only(labels, rows["training"].to_numpy()), _only(labels, rows["judged"].to_numpy())
    )


def _only(labels: Integers, rows: Mask) -> Integers:
    return np.where(rows, labels, UNLABELLED)
