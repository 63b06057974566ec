"""Predictors that use no gaze: what a method could score by learning the design instead."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from dejagaze.evaluation.folds import Fold, codes
from dejagaze.shared.gaze.arrays import Floats, Integers
from dejagaze.shared.methods.dataset import Dataset, Mask
from dejagaze.shared.methods.method import UNLABELLED
from dejagaze.shared.methods.registry import Task

BINS = 8
# In standard errors. Chance passes it in one or two training folds of a hundred.
MIN_AGREEMENT = 3.0


@dataclass(frozen=True)
class Baseline:
    subject: str
    values: Callable[[Dataset], pl.Series]
    """One for each row: text, or numbers to put in bins."""
    level: str
    """Names one value, or the range of a bin."""
    risk: str | None
    """None for fair evidence, which is no confound."""


BASELINES = {
    "position": Baseline(
        "position in the session",
        lambda data: data.table.select(pl.col("trial").rank().over("participant")).to_series(),
        "places {}",
        "Fatigue, practice or a drifting calibration can pose as memory; mix old and new "
        "images throughout.",
    ),
    "image": Baseline(
        "image",
        lambda data: data.table["image"],
        "{}",
        "What a picture shows can pose as memory; rotate every image through old and new, and "
        "check with --hold-out-images.",
    ),
    "category": Baseline(
        "category",
        lambda data: data.table["category"],
        "{}",
        "The kind of picture can pose as memory; make half of each category old.",
    ),
    "duration": Baseline(
        "duration of the viewing",
        lambda data: data.table["duration_ms"],
        "{} ms",
        "Time on the screen can pose as memory; show every image equally long.",
    ),
    "data-loss": Baseline(
        "data loss",
        lambda data: pl.Series(100 * data.lost_share, nan_to_null=True),
        "{}% lost",
        "Blinks or poor tracking can pose as memory; check the data quality of both classes.",
    ),
}
_FOR_PAGES = {
    "position": (
        "position in the session",
        "Fatigue, practice or a drifting calibration can pose as relevance; mix both kinds of "
        "page throughout.",
    ),
    "image": (
        "image identity",
        "A method can learn which page it is from how it is looked at, and that poses as "
        "relevance; trust only the figures with pages held out too, and let every page be "
        "relevant for some people and not for others.",
    ),
    "category": (
        "category",
        "The kind of page can pose as relevance; make the same share of each category relevant.",
    ),
    "duration": ("time on the page", None),
    "data-loss": (
        "data loss",
        "Blinks or poor tracking can pose as relevance; check the data quality of both classes.",
    ),
}
BASELINES_BY_TASK: dict[Task, dict[str, Baseline]] = {
    "seen": BASELINES,
    "page": {
        name: replace(BASELINES[name], subject=subject, risk=risk)
        for name, (subject, risk) in _FOR_PAGES.items()
    },
}


def levels(values: pl.Series, fitted_on: Mask) -> Integers:
    """A number for each text, or for each bin between quantiles of the `fitted_on` rows."""
    if not values.dtype.is_numeric():
        return codes(values)
    numbers = values.cast(pl.Float64).to_numpy()
    known = numbers[fitted_on & ~np.isnan(numbers)]
    if not len(known):
        return np.zeros(len(numbers), np.int64)
    edges = np.unique(np.quantile(known, np.arange(1, BINS) / BINS, method="lower"))
    # A value that fills a bin alone, such as the planned duration, is kept from its neighbours.
    common = [edge for edge in edges if np.mean(known == edge) >= 1 / BINS]
    edges = np.union1d(edges, np.nextafter(common, -np.inf))
    return np.where(np.isnan(numbers), 0, 1 + np.searchsorted(edges, numbers))


def predict_from(values: pl.Series, labels: Integers, folds: Sequence[Fold]) -> Floats:
    """The share of each level that was seen, or relevant, in the training fold.

    The classes weigh equally. Otherwise a fold's base rate, which falls as that of the held-out
    people rises, would put even a constant below chance.
    """
    shares = np.full(len(labels), 0.5)
    if not values.dtype.is_numeric():
        values = values.cast(pl.Enum(values.drop_nulls().unique().sort()))  # ranks far faster
    for fold in folds:
        training = fold.training & (labels != UNLABELLED)
        level, own = levels(values, training), labels[training]
        if not levels_agree(level[training], (own - (share := own.mean()))[:, None]):
            continue
        counts, seen = (np.bincount(level[training], part, level.max() + 1) for part in (None, own))
        # In steps of about two standard errors, so that one person's absence seldom moves it.
        steps = 2 * np.maximum(np.floor(np.sqrt(counts / (share * (1 - share))) / 4), 1)
        seen = counts * np.round(steps * seen / np.maximum(counts, 1)) / steps
        seen, unseen = seen / (2 * share), (counts - seen) / (2 * (1 - share))
        shares[fold.held_out] = ((seen + 0.5) / (seen + unseen + 1))[level[fold.held_out]]
    return shares.round(12)  # so that ties stay ties


def levels_agree(level: Integers, residuals: Floats) -> bool:
    """Whether viewings of one level share their label clearly more often than by chance.

    A baseline learns only then. Holding a person out tilts the others' counts the opposite way, so
    one that learnt from noise or from counterbalancing would score below chance. `residuals` are
    the labels less what was expected: one column, or one for each place.
    """
    totals = np.array([np.bincount(level, column) for column in residuals.T])
    squares = (residuals**2).sum(axis=1)
    agreement = (totals**2).sum() - squares.sum()  # summed over pairs of viewings of one level
    pairs = (np.bincount(level, squares) ** 2).sum() - (squares**2).sum()
    variance = 2 * pairs / max(residuals.shape[1] - 1, 1)
    return bool(variance > 1e-9 and agreement > MIN_AGREEMENT * np.sqrt(variance))
