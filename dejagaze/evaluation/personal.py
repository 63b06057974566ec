"""`--personal`: what a held-out person's own labels add. Its results always stand apart.

The method is trained again on the person's own viewings, and blended with the global model of the
other people, after table 4 of Klami et al. 2008.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from dejagaze.evaluation.dispatch import Jobs, spread
from dejagaze.evaluation.folds import codes, in_proportion
from dejagaze.evaluation.metrics import mean_and_sd
from dejagaze.evaluation.predictions import (
    HeldOut,
    common_prior,
    most_items,
    probabilities,
    shifted,
)
from dejagaze.evaluation.scorecard import Entry, Scorecard
from dejagaze.shared.errors import InputError
from dejagaze.shared.gaze.arrays import Floats, Integers, Mask
from dejagaze.shared.methods.dataset import Dataset
from dejagaze.shared.methods.method import UNLABELLED, Viewing
from dejagaze.shared.methods.scoring import Score
from dejagaze.shared.methods.training import TrainingConfig, score_rows, train_model

OWN_FOLDS = 10
# With this many viewings of their own, a person's model counts as much as the global one. It is
# fixed, near the paper's 89 pages, and fitted to no data.
EQUAL_WEIGHT_VIEWINGS = 100


class _OwnStep(NamedTuple):
    config: TrainingConfig
    labels: Integers
    person: int


class _Own(NamedTuple):
    """Of one person's rows."""

    predictions: Floats
    training_viewings: int


def personal_entries(
    dataset: Dataset,
    configs: Sequence[TrainingConfig],
    held_out: Mapping[str, HeldOut],
    card: Scorecard,
    jobs: Jobs,
    advance: Callable[[], None],
) -> dict[str, Entry]:
    """By method: each person's metric with their own model, the global one, and the blend."""
    people = range(len(dataset.participants))
    steps = [_OwnStep(config, card.labels, person) for config in configs for person in people]
    owns: dict[str, list[_Own | str]] = {config.method: [] for config in configs}
    for step, own in zip(steps, spread(_own_predictions, dataset, steps, jobs), strict=True):
        owns[step.config.method].append(own)
        advance()
    return {name: _entry(dataset, card, held_out[name].judged, owns[name]) for name in owns}


def _own_predictions(dataset: Dataset, step: _OwnStep) -> _Own | str:
    """Each viewing from a model of the person's other folds, or why there can be none.

    A fold that is left out leaves its own classes short, and the model would lean against them. So
    every training set is thinned to the same shares.
    """
    config, task, own = step.config, step.config.task, dataset.people == step.person
    usable = [isinstance(viewing, Viewing) for viewing in dataset.cropped(config.window_ms, task)]
    labels = np.where(own & np.array(usable), step.labels, UNLABELLED)
    labelled, random = labels != UNLABELLED, np.random.default_rng([config.seed, step.person])
    # Another viewing of the same picture would give the label away. A page's id may be shared.
    units = np.arange(len(own)) if task.pages else codes(dataset.table["image"])
    folds = _deal(units, labels, random)
    sizes = [
        np.bincount(labels[labelled & ~fold], minlength=max(labels.max() + 1, 2)) for fold in folds
    ]
    counts = np.min(sizes, axis=0) if sizes else np.zeros(1, np.int64)
    if not (counts.all() if task.binary else counts.any()):
        kind = "each class" if task.binary else "one place of the target"
        return f"too few {task.unit}s of {kind} have enough gaze"
    predictions = probabilities([Score(None)] * own.sum(), task, most_items(dataset))
    for fold in folds:
        rows = in_proportion(own & ~fold, labels, counts, random)
        try:
            model = train_model(dataset, config, rows=rows, labels=labels)
        except InputError as error:
            return str(error).removeprefix(f"{dataset.name}: ")
        scored = probabilities(score_rows(model, dataset, own), task, most_items(dataset))
        if task.binary and model.method_class.learns_prior:
            # The person's own base rate would raise the pooled metrics with no help from gaze.
            scored = shifted(scored, common_prior(step.labels) - model.prior_log_odds)
        predictions[fold[own]] = scored[fold[own]]
    return _Own(predictions, counts.sum())


def _deal(units: Integers, labels: Integers, random: np.random.Generator) -> list[Mask]:
    """The labelled rows in folds of whole units, with the classes spread evenly over them."""
    labelled = labels != UNLABELLED
    known, unit = np.unique(units[labelled], return_inverse=True)
    usual = np.bincount(unit, labels[labelled]) / np.bincount(unit)
    dealt = known[np.lexsort((random.random(len(known)), usual))]
    return [
        labelled & np.isin(units, dealt[fold::OWN_FOLDS])
        for fold in range(min(OWN_FOLDS, len(known)))
    ]


def _entry(dataset: Dataset, card: Scorecard, others: Floats, owns: list[_Own | str]) -> Entry:
    specific, blend = np.full_like(others, np.nan), others.copy()
    weights, reasons = {}, {}
    for person, (name, own) in enumerate(zip(dataset.participants, owns, strict=True)):
        if isinstance(own, str):
            weights[name], reasons[name] = 0.0, own
            continue
        rows = dataset.people == person
        weights[name] = weight = own.training_viewings / (
            own.training_viewings + EQUAL_WEIGHT_VIEWINGS
        )
        specific[rows] = own.predictions
        mixed = weight * own.predictions + (1 - weight) * others[rows]
        blend[rows] = np.where(np.isnan(mixed), others[rows], mixed)
    modelled = np.array([not isinstance(own, str) for own in owns])[dataset.people]
    columns = {
        "user_specific": card.scored(specific, np.where(modelled, card.labels, UNLABELLED)),
        "global": card.scored(others),
        "blend": card.scored(blend),
    }
    metric = card.task.headlines[0]
    by_column = {key: card.by("participant", scored) for key, scored in columns.items()}
    table = {
        name: {
            **{key: people.get(name, {}).get(metric, np.nan) for key, people in by_column.items()},
            "pages": judged["viewings"],
            "own_weight": weights[name],
            "reason": reasons.get(name),
        }
        for name, judged in by_column["global"].items()
    }
    return {
        **card.baseline(blend),
        "figure": metric,
        **{
            key: {
                **mean_and_sd(np.array([row[key] for row in table.values()])),
                "pooled": card.brief(scored),
            }
            for key, scored in columns.items()
        },
        "by_participant": table,
    }
