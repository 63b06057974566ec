"""How a method improves with the number of people that it is trained on."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from dejagaze.evaluation.crossvalidation import Run, validate_runs
from dejagaze.evaluation.dispatch import Jobs
from dejagaze.evaluation.folds import can_train, make_folds
from dejagaze.shared.gaze.arrays import Floats, Integers
from dejagaze.shared.methods.dataset import Dataset
from dejagaze.shared.methods.method import UNLABELLED, Viewing
from dejagaze.shared.methods.training import TrainingConfig

FOLDS = 7


def learning_curve(
    dataset: Dataset, config: TrainingConfig, labels: Integers, *, hold_out_images: bool, jobs: Jobs
) -> Iterator[tuple[int, Floats]]:
    """Everyone's held-out predictions from 2, 4, 8... other people, drawn afresh for each fold."""
    count = min(FOLDS, len(dataset.participants))
    folds = make_folds(
        dataset,
        count,
        hold_out_images=hold_out_images,
        seed=config.seed,
        task=config.task,
        labels=labels,
    )
    random = np.random.default_rng(config.seed)
    orders = [random.permutation(np.unique(dataset.people[fold.training])) for fold in folds]
    cropped = dataset.cropped(config.window_ms, config.task)
    usable = np.where([isinstance(one, Viewing) for one in cropped], labels, UNLABELLED)
    size, runs = 2, {}
    while size <= min(map(len, orders)):
        smaller = [
            replace(fold, training=fold.training & np.isin(dataset.people, order[:size]))
            for fold, order in zip(folds, orders, strict=True)
        ]
        if all(can_train(usable[fold.training], config.task) for fold in smaller):
            runs[size] = Run(smaller, labels)
        size *= 2
    validated = validate_runs(dataset, [config], list(runs.values()), jobs=jobs)
    for size, (methods, _) in zip(runs, validated, strict=True):
        yield from ((size, one.judged) for one in methods.values())
