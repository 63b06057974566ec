"""The margin around 0.5 inside which a model answers "unsure", chosen on its training people."""

import numpy as np
from msgspec.structs import replace

from dejagaze.shared.errors import InputError
from dejagaze.shared.gaze.arrays import Floats, Integers
from dejagaze.shared.methods.dataset import Dataset, Mask
from dejagaze.shared.methods.method import UNLABELLED
from dejagaze.shared.methods.model import Model, Unsure
from dejagaze.shared.methods.training import TrainingConfig, inner_models, score_rows

INNER_FOLDS = 5
NEVER_SURE = 1.0


def with_unsure(
    model: Model, dataset: Dataset, config: TrainingConfig, rows: Mask, labels: Integers
) -> Model:
    """A model is too sure of its training people, so each is scored by one that left them out."""
    if config.accuracy is None:
        return model
    if len(np.unique(dataset.people[rows & (labels != UNLABELLED)])) < 2:
        raise InputError(f"{dataset.name}: --accuracy needs at least two people to train on")
    p_seen = np.full(len(rows), np.nan)
    for inner, held_out in inner_models(dataset, config, rows, labels, folds=INNER_FOLDS):
        p_seen[held_out] = [score.probability for score in score_rows(inner, dataset, held_out)]
    known = (labels != UNLABELLED) & ~np.isnan(p_seen)
    unsure = Unsure(config.accuracy, margin_for(p_seen[known], labels[known], config.accuracy))
    return Model(replace(model.description, unsure=unsure), model.parameters)


def margin_for(p_seen: Floats, labels: Integers, accuracy: float) -> float:
    """The smallest distance from 0.5 beyond which the calls beat `accuracy` by a standard error.

    Without that allowance, the pick of many thresholds would fall short on new people.
    """
    sureness = np.abs(p_seen - 0.5)
    order = np.argsort(-sureness)
    counts = np.arange(1, len(order) + 1)
    achieved = np.cumsum(((p_seen > 0.5) == labels)[order]) / counts
    last_of_equals = np.diff(sureness[order], append=-1.0) < 0
    enough = last_of_equals & (achieved >= accuracy + np.sqrt(accuracy * (1 - accuracy) / counts))
    return float(sureness[order][enough][-1]) if enough.any() else NEVER_SURE
