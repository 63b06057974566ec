"""`--personal` for pages: the user-specific models of Klami et al. 2008, and their blend."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from dejagaze.evaluation.crossvalidation import HeldOut
from dejagaze.evaluation.dispatch import Jobs, spread
from dejagaze.evaluation.folds import in_proportion
from dejagaze.evaluation.items import item_probabilities, most_items
from dejagaze.evaluation.metrics import mean_and_sd
from dejagaze.evaluation.priors import common_prior, shifted
from dejagaze.evaluation.scorecard import Entry, Scorecard
from dejagaze.shared.errors import InputError
from dejagaze.shared.gaze.arrays import Floats, Integers
from dejagaze.shared.methods.dataset import Dataset
from dejagaze.shared.methods.method import UNLABELLED, Viewing
from dejagaze.shared.methods.scoring import Score, Scorer
from dejagaze.shared.methods.training import TrainingConfig, train_model

# With this many pages of their own, a person's model counts as much as the global one. It is fixed,
# near the paper's 89 pages, and fitted to no data.
EQUAL_WEIGHT_PAGES = 100


class _Step(NamedTuple):
    config: TrainingConfig
    labels: Integers
    person: int


class _Own(NamedTuple):
    """Of one person's rows."""

    predictions: Floats
    training_pages: int


def own_model_entries(
    dataset: Dataset,
    configs: Sequence[TrainingConfig],
    held_out: Mapping[str, HeldOut],
    card: Scorecard,
    jobs: Jobs,
    advance: Callable[[], None],
) -> dict[str, Entry]:
    """By method: each person's figure with their own model, the global one, and the blend."""
    people = range(len(dataset.participants))
    steps = [_Step(config, card.labels, person) for config in configs for person in people]
    owns: dict[str, list[_Own | str]] = {config.method: [] for config in configs}
    for step, own in zip(steps, spread(_leave_pages_out, dataset, steps, jobs), strict=True):
        owns[step.config.method].append(own)
        advance()
    return {name: _entry(dataset, card, held_out[name].judged, owns[name]) for name in owns}


def _leave_pages_out(dataset: Dataset, step: _Step) -> _Own | str:
    """Each page from a model of the person's other pages, or why there can be none.

    A page left out leaves its own class one short, and the model would lean against it. So one
    page of every other class stays out too, and all of a person's models have the same prior.
    """
    config, own = step.config, dataset.people == step.person
    cropped, rows = dataset.cropped(config.window_ms, config.task), np.flatnonzero(own).tolist()
    usable = [row for row in rows if isinstance(cropped[row], Viewing)]
    labels = np.full_like(step.labels, UNLABELLED)
    labels[usable] = step.labels[usable]
    counts = np.maximum(np.bincount(labels[labels != UNLABELLED], minlength=2) - 1, 0)
    if not (counts.all() if config.task == "page" else counts.any()):
        kind = "each class" if config.task == "page" else "one place of the target"
        return f"fewer than two pages of {kind} have enough gaze"
    random, scores = np.random.default_rng([config.seed, step.person]), []
    for row in rows:
        if labels[row] == UNLABELLED:
            scores.append(Score(None))
            continue
        others = own.copy()
        others[row] = False
        try:
            model = train_model(
                dataset, config, rows=in_proportion(others, labels, counts, random), labels=labels
            )
        except InputError as error:
            return str(error).removeprefix(f"{dataset.name}: ")
        scorer = Scorer(model)
        for earlier in cropped[rows[0] : row]:
            scorer.recall(earlier)
        scores.append(scorer.final(cropped[row]))
    if config.task == "item":
        return _Own(item_probabilities(scores, most_items(dataset)), counts.sum())
    # The person's own base rate would raise the pooled figures with no help from their gaze.
    shift = common_prior(step.labels) - np.log(counts[1] / counts[0])
    p_relevant = np.array([score.probability for score in scores], float)
    return _Own(shifted(p_relevant, shift), counts.sum())


def _entry(dataset: Dataset, card: Scorecard, others: Floats, owns: list[_Own | str]) -> Entry:
    specific, blend = np.full_like(others, np.nan), others.copy()
    weights, reasons = {}, {}
    for person, (name, own) in enumerate(zip(dataset.participants, owns, strict=True)):
        if isinstance(own, str):
            weights[name], reasons[name] = 0.0, own
            continue
        rows = dataset.people == person
        weights[name] = weight = own.training_pages / (own.training_pages + EQUAL_WEIGHT_PAGES)
        specific[rows] = own.predictions
        mixed = weight * own.predictions + (1 - weight) * others[rows]
        blend[rows] = np.where(np.isnan(mixed), others[rows], mixed)
    modelled = np.array([not isinstance(own, str) for own in owns])[dataset.people]
    columns = {
        "user_specific": card.scored(specific, np.where(modelled, card.labels, UNLABELLED)),
        "global": card.scored(others),
        "blend": card.scored(blend),
    }
    figure = card.terms.headlines[0]
    by_column = {key: card.by("participant", scored) for key, scored in columns.items()}
    table = {
        name: {
            **{key: one.get(name, {}).get(figure, np.nan) for key, one in by_column.items()},
            "pages": judged["viewings"],
            "own_weight": weights[name],
            "reason": reasons.get(name),
        }
        for name, judged in by_column["global"].items()
    }
    return {
        "figure": figure,
        **{
            key: {
                **mean_and_sd(np.array([row[key] for row in table.values()])),
                "pooled": card.brief(scored),
            }
            for key, scored in columns.items()
        },
        "by_participant": table,
    }
