"""Splits of a dataset in which no person is on both sides."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from dejagaze.shared.errors import InputError
from dejagaze.shared.gaze.arrays import Integers
from dejagaze.shared.methods.dataset import Dataset, Mask
from dejagaze.shared.methods.method import UNLABELLED
from dejagaze.shared.methods.registry import Task

IMAGE_GROUPS = 4


@dataclass(frozen=True)
class Fold:
    number: int
    """Of its group of people, from 1. With images held out, several folds share it."""
    training: Mask
    played: Mask
    """All viewings of the held-out people, since earlier ones feed a person's baseline."""
    held_out: Mask
    """The played viewings whose predictions count. Each row is held out in exactly one fold."""


def make_folds(
    dataset: Dataset,
    count: int | None,
    *,
    hold_out_images: bool = False,
    seed: int = 0,
    task: Task = "seen",
    labels: Integers | None = None,
) -> list[Fold]:
    """`count` groups of people, or one for each person. Pages are dealt by their `labels`."""
    people = len(dataset.participants)
    if people < 2:
        raise InputError(f"{dataset.name}: one participant; leaving one out needs at least two")
    if count is not None and not 2 <= count <= people:
        raise InputError(
            f"{dataset.name}: {people} participants cannot make {count} folds; "
            f"give --folds from 2 to {people}, or leave it out"
        )
    random = np.random.default_rng(seed)
    groups = np.arange(people) if count is None else random.permutation(people) % count
    labels = None if task == "seen" else labels
    image_groups = _image_groups(dataset, random, labels) if hold_out_images else None
    folds = []
    for group in range(count or people):
        played = groups[dataset.people] == group
        if image_groups is None:
            folds.append(Fold(group + 1, ~played, played, played))
            continue
        for image_group in np.unique(image_groups[played]):
            images = image_groups == image_group
            folds.append(Fold(group + 1, ~played & ~images, played, played & images))
    if hold_out_images and task == "page" and labels is not None:
        # Relevant pages held out are missing from training, and a model that met fewer of them
        # would score them lower. Pooled over the folds, that pulls the AUC down.
        counts = np.bincount(labels[labels != UNLABELLED])
        return [
            replace(fold, training=in_proportion(fold.training, labels, counts, random))
            for fold in folds
        ]
    return folds


def in_proportion(
    rows: Mask, labels: Integers, counts: Integers, random: np.random.Generator
) -> Mask:
    """As many of `rows` as can stay if the classes are to stand to each other as in `counts`."""
    classes = [np.flatnonzero(rows & (labels == one)) for one in range(len(counts))]
    scale = min(len(own) / count for own, count in zip(classes, counts, strict=True) if count)
    kept = rows.copy()
    for own, count in zip(classes, counts, strict=True):
        kept[random.permutation(own)[max(round(scale * count), min(count, 1)) :]] = False
    return kept


def can_train(labels: Integers, task: Task) -> bool:
    return bool((labels != UNLABELLED).any() if task == "item" else np.isin([0, 1], labels).all())


def refuse_one_class_folds(
    dataset: Dataset, folds: list[Fold], labels: Integers, task: Task
) -> None:
    lack = (
        "has no page with a target; more participants need some"
        if task == "item"
        else "lacks one of the classes; more participants need both"
    )
    for fold in folds:
        if not can_train(labels[fold.training], task):
            people = dataset.table["participant"].filter(fold.played).unique().sort()
            raise InputError(
                f"{dataset.name}: without {', '.join(people[:3])}{', ...' * (len(people) > 3)}, "
                f"the training fold {lack}"
            )


def fold_numbers(folds: list[Fold]) -> Integers:
    """For each row, the number of the fold that holds it out."""
    numbers = np.zeros(len(folds[0].held_out), np.int64)
    for fold in folds:
        numbers[fold.held_out] = fold.number
    return numbers


def codes(column: pl.Series) -> Integers:
    """The same number from 0 up for the same value. All unknown values share one."""
    ranks: Integers = column.rank("dense").cast(pl.Int64).fill_null(0).to_numpy()
    return ranks if column.has_nulls() else ranks - 1


def _image_groups(
    dataset: Dataset, random: np.random.Generator, labels: Integers | None
) -> Integers:
    """Dealt category by category, so that each keeps images to train on, and then by label."""
    images = codes(dataset.table["image"])
    _, first_rows = np.unique(images, return_index=True)
    if len(first_rows) < 2:
        raise InputError(f"{dataset.name}: one image; --hold-out-images needs at least two")
    usual = np.bincount(images, labels) / np.bincount(images)  # without labels, 1 throughout
    categories = codes(dataset.table["category"])[first_rows]
    order = np.lexsort((random.random(len(first_rows)), usual, categories))
    return np.asarray(np.argsort(order)[images] % IMAGE_GROUPS, np.int64)
