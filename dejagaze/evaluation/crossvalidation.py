"""Predictions for people whom a model never met, through the code of `train` and `predict`."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from joblib import Parallel, cpu_count, delayed

from dejagaze.evaluation.adapting import adapted_p_seen
from dejagaze.evaluation.anytime import running_p_seen
from dejagaze.evaluation.folds import Fold
from dejagaze.shared.gaze.arrays import Floats, Integers
from dejagaze.shared.methods.dataset import Dataset
from dejagaze.shared.methods.method import UnsupportedDataError
from dejagaze.shared.methods.model import Model
from dejagaze.shared.methods.scoring import Score
from dejagaze.shared.methods.training import Recipe, score_rows, train_model
from dejagaze.shared.methods.unsure import with_unsure

# A worker takes seconds to import and warm up, which a shorter job would not win back.
WORTH_WORKERS_S = 10.0
# The dataset is sent with each chunk of folds, and progress shows only when one ends.
LONGEST_CHUNK_S = 60.0


@dataclass
class HeldOut:
    """One method's predictions, one for each row of the dataset."""

    p_seen: Floats
    """NaN where there is none."""
    reasons: dict[int, str] = field(default_factory=dict)
    seconds: float = 0.0
    extras: dict[str, Floats] = field(default_factory=dict)
    """By row too: `evidence` and `sure`, and if asked for, `running` and `personal`."""


@dataclass(frozen=True, kw_only=True)
class Extras:
    """What to work out beyond the final predictions."""

    running: tuple[str, str, list[float]] | None = None
    """For which method, along which axis, and at which moments."""
    personal_labels: Integers | None = None


class CrossValidation(NamedTuple):
    methods: dict[str, HeldOut]
    skipped: dict[str, str]


class _Task(NamedTuple):
    fold: Fold
    labels: Integers
    extras: Extras


_Outcome = dict[str, HeldOut | str]
"""By method: the predictions for the rows that a fold holds out, or why it cannot be trained."""


def cross_validate(
    dataset: Dataset,
    recipes: Sequence[Recipe],
    folds: Sequence[Fold],
    labellings: Sequence[Integers],
    *,
    extras: Extras | None = None,
    jobs: int | None = None,
    advance: Callable[[], None] = lambda: None,
) -> Iterator[CrossValidation]:
    """Train and score every fold, once for each set of training labels."""
    tasks = [_Task(fold, labels, extras or Extras()) for labels in labellings for fold in folds]
    outcomes = _outcomes(dataset, recipes, tasks, jobs or cpu_count())
    for _ in labellings:
        rows = dataset.table.height
        methods = {recipe.method: HeldOut(np.full(rows, np.nan)) for recipe in recipes}
        skipped: dict[str, str] = {}
        for fold in folds:
            for name, part in next(outcomes).items():
                if isinstance(part, str):
                    skipped.setdefault(name, part)
                    continue
                methods[name].p_seen[fold.held_out] = part.p_seen
                methods[name].reasons.update(part.reasons)
                methods[name].seconds += part.seconds
                for key, values in part.extras.items():
                    if key not in methods[name].extras:
                        methods[name].extras[key] = np.full((rows, *values.shape[1:]), np.nan)
                    methods[name].extras[key][fold.held_out] = values
            advance()
        yield CrossValidation({n: one for n, one in methods.items() if n not in skipped}, skipped)
    next(outcomes, None)  # lets joblib end its run


def _outcomes(
    dataset: Dataset, recipes: Sequence[Recipe], tasks: Sequence[_Task], jobs: int
) -> Iterator[_Outcome]:
    """In order. The first folds run here: they fill the caches and show how long the rest is."""
    for done, task in enumerate(tasks, 1):
        started = time.perf_counter()
        outcome = _run_fold(dataset, recipes, task)
        fold_s, left = time.perf_counter() - started, len(tasks) - done
        yield outcome
        recipes = [one for one in recipes if not isinstance(outcome[one.method], str)]
        # The first fold's time is mostly imports and compilation, unless it is very long.
        expected_s = fold_s * left if done > 1 else fold_s / 2
        if min(jobs, left) > 1 and expected_s > WORTH_WORKERS_S:
            chunks = jobs * math.ceil(fold_s * left / jobs / LONGEST_CHUNK_S)
            yield from _in_workers(dataset, recipes, tasks[done:], jobs, min(chunks, left))
            return


def _in_workers(
    dataset: Dataset, recipes: Sequence[Recipe], tasks: Sequence[_Task], jobs: int, chunks: int
) -> Iterator[_Outcome]:
    # No memory maps: numba would compile everything again for read-only arrays.
    workers = Parallel(min(jobs, chunks), return_as="generator", batch_size=1, max_nbytes=None)
    for outcomes in workers(
        delayed(_run_folds)(dataset, recipes, [tasks[index] for index in chunk])
        for chunk in np.array_split(np.arange(len(tasks)), chunks)
    ):
        yield from outcomes


def _run_folds(dataset: Dataset, recipes: Sequence[Recipe], tasks: list[_Task]) -> list[_Outcome]:
    return [_run_fold(dataset, recipes, task) for task in tasks]


def _run_fold(dataset: Dataset, recipes: Sequence[Recipe], task: _Task) -> _Outcome:
    """All methods in turn, so that they share what they derive from the same viewings."""
    fold = task.fold
    rows = np.flatnonzero(fold.held_out).tolist()
    kept = np.flatnonzero(fold.held_out[fold.played]).tolist()
    outcome: _Outcome = {}
    for recipe in recipes:
        started = time.perf_counter()
        try:
            model = train_model(dataset, recipe, rows=fold.training, labels=task.labels)
            model = with_unsure(model, dataset, recipe, fold.training, task.labels)
        except UnsupportedDataError as error:
            outcome[recipe.method] = str(error)
            continue
        played = score_rows(model, dataset, fold.played)
        scores = [played[index] for index in kept]
        outcome[recipe.method] = HeldOut(
            np.array([score.probability for score in scores], float),
            {row: score.reason for row, score in zip(rows, scores, strict=True) if score.reason},
            time.perf_counter() - started,
            {key: values[kept] for key, values in _extras(model, dataset, task, played).items()},
        )
    return outcome


def _extras(model: Model, dataset: Dataset, task: _Task, played: list[Score]) -> dict[str, Floats]:
    pooling, asked, fold = model.pooling, task.extras, task.fold
    extras = {
        "evidence": np.array(
            [
                math.nan if one.probability is None else pooling.evidence(one.probability)
                for one in played
            ]
        ),
        "sure": np.array([one.call != "unsure" for one in played], float),
    }
    admitted = dataset.admitted(model.description.window_ms)
    people = [
        (rows, [admitted[row] for row in rows])
        for rows in dataset.by_person(np.flatnonzero(fold.played))
    ]
    if asked.running and asked.running[0] == model.description.method:
        extras["running"] = np.vstack(
            [running_p_seen(model, own, *asked.running[1:]) for _, own in people]
        )
    if (labels := asked.personal_labels) is not None:
        seed = model.description.seed
        extras["personal"] = np.concatenate(
            [
                adapted_p_seen(model, own, labels[rows], np.random.default_rng([seed, rows[0]]))
                for rows, own in people
            ]
        )
    return extras
