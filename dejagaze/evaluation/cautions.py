"""What whoever trains a model must know of its data: what was left out, and what is confounded."""

from collections import Counter
from collections.abc import Iterator
from itertools import compress

import numpy as np

from dejagaze.evaluation.confounds import check_design
from dejagaze.evaluation.folds import make_folds
from dejagaze.evaluation.items import page_sizes
from dejagaze.evaluation.places import check_places, place_baselines
from dejagaze.evaluation.scorecard import Scorecard
from dejagaze.evaluation.tasks import TERMS
from dejagaze.reports.tables import counted, tallied
from dejagaze.shared.methods.dataset import Dataset, Mask
from dejagaze.shared.methods.method import UNLABELLED
from dejagaze.shared.methods.training import TrainingConfig, label_column, window_caution


def training_cautions(
    dataset: Dataset, config: TrainingConfig, rows: Mask, window_ms: float | None
) -> Iterator[str]:
    task = config.task
    if note := window_caution(dataset, window_ms, asked_ms=config.window_ms, task=task):
        yield note
    labels = np.where(rows, dataset.labels(config.label, task), UNLABELLED)
    labelled = compress(dataset.cropped(window_ms, task), labels != UNLABELLED)
    if reasons := Counter(reason for reason in labelled if isinstance(reason, str)):
        yield f"Left out {counted(reasons.total(), TERMS[task].unit)}: {tallied(reasons)}."
    if task != "item":
        warnings, _ = check_design(dataset, labels, {}, label_column(config.label, task), task)
        yield from warnings.values()
    elif len(dataset.participants) > 1:
        folds = make_folds(dataset, None)
        card = Scorecard(dataset, labels, folds, config.seed, task)
        yield from check_places(place_baselines(dataset, card, folds, page_sizes(dataset))).values()
