"""A lab's own scikit-learn classifier as a method, on the features of `default`."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from typing import Any, ClassVar

import numpy as np
import polars as pl
from sklearn.base import clone

from dejagaze.shared.errors import InputError
from dejagaze.shared.gaze.arrays import Floats, Integers, Mask
from dejagaze.shared.methods.linear import logit, probability
from dejagaze.shared.methods.method import (
    UNLABELLED,
    Method,
    Parameters,
    ScoringContext,
    TrainingSet,
    UnsupportedDataError,
    Viewing,
)
from dejagaze.shared.tasks.registry import check_option
from dejagaze.shared.tasks.task import DEFAULT_METHOD, Task

FEATURE_FOLDS = 5


def estimator_method(estimator: Any, task: Task) -> type[Method]:
    check_option("An estimator as --method", task, lambda other: not other.pages)
    if isinstance(estimator, type) or not hasattr(estimator, "get_params"):
        raise InputError(
            f"--method {estimator!r} is neither a name nor a scikit-learn estimator; "
            "give an instance, such as LogisticRegression()"
        )
    if not hasattr(estimator, "predict_proba"):
        raise InputError(
            f"{type(estimator).__name__} gives no probabilities; "
            "give a classifier with predict_proba, or wrap it in CalibratedClassifierCV"
        )
    settings = {"estimator": clone(estimator), "extractor": task.method(DEFAULT_METHOD)}
    return type("Estimator", (_Estimator,), settings)


class _Estimator(Method):
    """The classifier gets gaze features only: no image, person or trial."""

    estimator: ClassVar[Any]
    extractor: ClassVar[type[Method]]

    def __init__(self, parameters: Parameters, context: ScoringContext) -> None:
        super().__init__(parameters, context)
        self._extractor = self.extractor(parameters["extractor"], context)

    @classmethod
    def fit(cls, training: TrainingSet) -> Parameters:
        extractor = cls.extractor.fit(training)
        features, rows = dict(_held_out_features(cls.extractor, training)), _balanced_rows(training)
        # Each fit drops the features that its data lack. A missing one is 0: as expected.
        names = _named_features(cls.extractor(extractor, training.context), training.viewings[0])
        table = [[features[row].get(name, 0.0) for name in names] for row in rows]
        estimator = clone(cls.estimator)
        for name, value in estimator.get_params().items():
            if name.endswith("random_state") and value is None:
                estimator.set_params(**{name: training.seed})
        estimator.fit(np.array(table), training.labels[rows])
        return {
            "extractor": extractor,
            "estimator": estimator,
            "prior": logit(training.labels[training.labels != UNLABELLED].mean()),
        }

    def score(self, viewing: Viewing) -> float:
        features = self.scaled_features(viewing).reshape(1, -1)
        [[_, positive]] = self.parameters["estimator"].predict_proba(features)
        return probability(logit(positive) + self.parameters["prior"])

    def scaled_features(self, viewing: Viewing) -> Floats:
        return self._extractor.scaled_features(viewing)

    def remember(self, viewing: Viewing) -> None:
        self._extractor.remember(viewing)


def _held_out_features(
    extractor: type[Method], training: TrainingSet
) -> Iterator[tuple[int, dict[str, float]]]:
    """By row. Features compare a viewing with labelled ones, which must be other people's."""
    people = np.unique(training.people)
    for group in np.array_split(people, min(FEATURE_FOLDS, len(people))):
        others = _part(training, ~np.isin(training.people, group))
        if not np.isin([0, 1], others.labels).all():
            raise UnsupportedDataError("an estimator needs two people with both classes")
        parameters = extractor.fit(others)
        for person in group:
            method = extractor(parameters, training.context)
            for row in np.flatnonzero(training.people == person).tolist():
                yield row, _named_features(method, training.viewings[row])
                method.remember(training.viewings[row])


def _named_features(method: Method, viewing: Viewing) -> dict[str, float]:
    values = method.scaled_features(viewing).tolist()
    return dict(zip(method.parameters["features"], values, strict=False))


def _part(training: TrainingSet, rows: Mask) -> TrainingSet:
    viewings = list(compress(training.viewings, rows))
    return replace(
        training, viewings=viewings, people=training.people[rows], labels=training.labels[rows]
    )


def _balanced_rows(training: TrainingSet) -> Integers:
    """Equally many of each class for every image, so that the counts give no label away.

    Rows are dropped, since many estimators take no weights. Images of one class form one group.
    """
    label = pl.col("label")
    table = pl.DataFrame({"image": training.images, "label": training.labels}).with_row_index()
    return (
        table.filter(label != UNLABELLED)
        .sample(fraction=1, shuffle=True, seed=training.seed)
        .with_columns(group=pl.when(label.n_unique().over("image") == 2).then("image"))
        .filter(
            label.cum_count().over("group", "label")
            <= pl.min_horizontal(label.sum(), (1 - label).sum()).over("group")
        )["index"]
        .sort()
        .to_numpy()
    )
