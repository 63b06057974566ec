"""Predictions for people whom a model never met, through the code of `train` and `predict`."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from dejagaze.evaluation.adapting import adapted_p_seen
from dejagaze.evaluation.anytime import running_predictions
from dejagaze.evaluation.dispatch import Jobs, spread
from dejagaze.evaluation.folds import Fold
from dejagaze.evaluation.items import item_probabilities, most_items
from dejagaze.evaluation.priors import common_prior, shifted
from dejagaze.shared.gaze.arrays import Floats, Integers
from dejagaze.shared.methods.dataset import Dataset
from dejagaze.shared.methods.method import UnsupportedDataError
from dejagaze.shared.methods.model import Model
from dejagaze.shared.methods.registry import method_named
from dejagaze.shared.methods.scoring import Score
from dejagaze.shared.methods.training import TrainingConfig, score_rows, train_model
from dejagaze.shared.methods.unsure import with_unsure


@dataclass
class HeldOut:
    """One method's predictions, one for each row of the dataset."""

    probability: Floats
    """P(seen), P(relevant) or that of the item chosen, as its fold gave it. NaN for none."""
    reasons: dict[int, str] = field(default_factory=dict)
    seconds: float = 0.0
    extras: dict[str, Floats] = field(default_factory=dict)
    """By row too: `judged`, `prior`, `evidence` and `sure`; if asked, `running` and `personal`."""

    @property
    def judged(self) -> Floats:
        """With one prior for all folds. For the task `item`, the probability of every item."""
        return self.extras["judged"]


@dataclass(frozen=True, kw_only=True)
class Extras:
    """What to work out beyond the final predictions."""

    running: tuple[str, str, list[float]] | None = None
    """For which method, along which axis, and at which moments."""
    personal_labels: Integers | None = None


class CrossValidation(NamedTuple):
    methods: dict[str, HeldOut]
    skipped: dict[str, str]


class Run(NamedTuple):
    folds: Sequence[Fold]
    labels: Integers


class _Step(NamedTuple):
    fold: Fold
    labels: Integers
    config: TrainingConfig
    extras: Extras


def cross_validate(
    dataset: Dataset,
    configs: Sequence[TrainingConfig],
    folds: Sequence[Fold],
    labellings: Sequence[Integers],
    *,
    extras: Extras | None = None,
    jobs: Jobs = None,
    advance: Callable[[], None] = lambda: None,
) -> Iterator[CrossValidation]:
    """Train and score every fold, once for each set of training labels."""
    runs = [Run(folds, labels) for labels in labellings]
    return validate_runs(dataset, configs, runs, extras=extras, jobs=jobs, advance=advance)


def validate_runs(
    dataset: Dataset,
    configs: Sequence[TrainingConfig],
    runs: Sequence[Run],
    *,
    extras: Extras | None = None,
    jobs: Jobs = None,
    advance: Callable[[], None] = lambda: None,
) -> Iterator[CrossValidation]:
    """A fold's methods follow each other, so that they share what they derive from its viewings."""
    asked, rows = extras or Extras(), dataset.table.height
    steps = [
        _Step(fold, labels, config, asked)
        for folds, labels in runs
        for fold in folds
        for config in configs
    ]
    parts = spread(_run_step, dataset, steps, jobs)
    for run in runs:
        methods = {config.method: HeldOut(np.full(rows, np.nan)) for config in configs}
        skipped: dict[str, str] = {}
        for fold in run.folds:
            for config in configs:
                if isinstance(part := next(parts), str):
                    skipped.setdefault(config.method, part)
                else:
                    _add(methods[config.method], part, fold)
            advance()
        for config in configs:
            if config.task != "item" and method_named(config.method, config.task).learns_prior:
                _move_to_one_prior(methods[config.method], run.labels)
        yield CrossValidation({n: one for n, one in methods.items() if n not in skipped}, skipped)
    next(parts, None)  # lets joblib end its run


def _add(whole: HeldOut, part: HeldOut, fold: Fold) -> None:
    whole.probability[fold.held_out] = part.probability
    whole.reasons.update(part.reasons)
    whole.seconds += part.seconds
    for key, values in part.extras.items():
        if key not in whole.extras:
            whole.extras[key] = np.full((len(whole.probability), *values.shape[1:]), np.nan)
        whole.extras[key][fold.held_out] = values


def _move_to_one_prior(held_out: HeldOut, labels: Integers) -> None:
    extras, prior = held_out.extras, common_prior(labels[~np.isnan(held_out.probability)])
    for key in extras.keys() & {"judged", "running", "personal"}:
        extras[key] = shifted(extras[key], prior - extras["prior"])


def _run_step(dataset: Dataset, step: _Step) -> HeldOut | str:
    """The predictions for the rows that a fold holds out, or why it cannot be trained."""
    fold, started = step.fold, time.perf_counter()
    try:
        model = train_model(dataset, step.config, rows=fold.training, labels=step.labels)
        model = with_unsure(model, dataset, step.config, fold.training, step.labels)
    except UnsupportedDataError as error:
        return str(error)
    played = score_rows(model, dataset, fold.played)
    rows = np.flatnonzero(fold.held_out).tolist()
    kept = np.flatnonzero(fold.held_out[fold.played]).tolist()
    scores = [played[index] for index in kept]
    return HeldOut(
        np.array([score.probability for score in scores], float),
        {row: score.reason for row, score in zip(rows, scores, strict=True) if score.reason},
        time.perf_counter() - started,
        {key: values[kept] for key, values in _extras(model, dataset, step, played).items()},
    )


def _extras(model: Model, dataset: Dataset, step: _Step, played: list[Score]) -> dict[str, Floats]:
    asked, task, extras = step.extras, step.config.task, {}
    if task == "item":
        extras["judged"] = item_probabilities(played, most_items(dataset))
    else:
        extras["judged"] = np.array([score.probability for score in played], float)
        extras["prior"] = np.full(len(played), model.prior_log_odds)
    if task == "seen":
        evidence = np.array([score.evidence for score in played], float)
        extras["evidence"] = evidence - extras["prior"]
        extras["sure"] = np.array([one.call != "unsure" for one in played], float)
    cropped = dataset.cropped(model.description.window_ms, task)
    people = [
        (rows, [cropped[row] for row in rows])
        for rows in dataset.by_person(np.flatnonzero(step.fold.played))
    ]
    if asked.running and asked.running[0] == model.description.method:
        axis, at = asked.running[1:]
        extras["running"] = np.concatenate(
            [running_predictions(model, own, axis, at, most_items(dataset)) for _, own in people]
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
