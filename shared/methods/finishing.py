"""Training a model to keep: the method, its unsure margin, and how its viewings add up."""

from contextlib import suppress

import numpy as np
import polars as pl
from msgspec.structs import asdict, replace

from dejagaze.shared.errors import InputError
from dejagaze.shared.gaze.arrays import Floats
from dejagaze.shared.methods.dataset import Dataset, Mask
from dejagaze.shared.methods.method import UNLABELLED
from dejagaze.shared.methods.model import Model
from dejagaze.shared.methods.pooling import Pooling
from dejagaze.shared.methods.spread import measure_pooling, viewing_sd
from dejagaze.shared.methods.training import TrainingConfig, inner_models, score_rows, train_model
from dejagaze.shared.methods.unsure import with_unsure

# Enough to measure a few variances, and cheap even for the slowest method.
MOST_PEOPLE, MOST_OF_EACH_CLASS, PEOPLE_FOR_SCALE = 60, 25, 10
# A model that nobody could be held out from is taken to be weak.
UNTESTED = Pooling(centre=0.0, separation=0.25)


def fit_final(dataset: Dataset, config: TrainingConfig, rows: Mask | None = None) -> Model:
    if config.task != "seen":
        return train_model(dataset, config, rows=rows)
    rows = np.ones(dataset.table.height, bool) if rows is None else rows
    labels = dataset.labels(config.label)
    model = with_unsure(train_model(dataset, config, rows=rows), dataset, config, rows, labels)
    pooling = _pooling(model, dataset, config, rows)
    return Model(replace(model.description, pooling=pooling), model.parameters)


def _pooling(model: Model, dataset: Dataset, config: TrainingConfig, rows: Mask) -> Pooling:
    """A model knows its training people, so each half is scored by a model of the other."""
    labels, random = dataset.labels(config.label), np.random.default_rng(config.seed)
    people = random.permutation(np.unique(dataset.people[rows & (labels != UNLABELLED)]))
    rows = rows & np.isin(dataset.people, people[:MOST_PEOPLE])
    drawn = pl.DataFrame(
        {"person": dataset.people, "label": labels, "draw": random.random(len(labels))}
    ).select(pl.col("draw").rank().over("person", "label") <= MOST_OF_EACH_CLASS)
    sample = rows & drawn.to_series().to_numpy()
    evidence = np.full(len(rows), np.nan)
    with suppress(InputError):  # half of the people may be too few to train on
        for half, held_out in inner_models(dataset, config, rows, labels, folds=2):
            evidence[held_out] = _evidence(half, dataset, held_out & sample)[held_out]
    own = _evidence(model, dataset, sample & np.isin(dataset.people, people[:PEOPLE_FOR_SCALE]))
    measured = (
        measure_pooling(evidence, labels, dataset.people, dataset.in_phase("study")) or UNTESTED
    )
    own_sd = viewing_sd(own, labels, dataset.people) or 1.0
    # A model of half as many people is less sure, and all its log-odds are smaller.
    scaled = {
        name: value * own_sd / measured.viewing_sd for name, value in asdict(measured).items()
    }
    return replace(Pooling(**scaled), centre=model.prior_log_odds + scaled["centre"])


def _evidence(model: Model, dataset: Dataset, rows: Mask) -> Floats:
    """Less the model's prior, and NaN outside `rows`."""
    evidence = np.full(len(rows), np.nan)
    evidence[rows] = [score.evidence for score in score_rows(model, dataset, rows)]
    evidence -= model.prior_log_odds
    return evidence
