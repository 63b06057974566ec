"""Held-out predictions as arrays: the final ones, and the running ones at each moment."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
from scipy import special

from dejagaze.shared.gaze.arrays import DURATION, ONSET, Floats, Integers
from dejagaze.shared.methods.dataset import Dataset
from dejagaze.shared.methods.linear import probability
from dejagaze.shared.methods.method import UNLABELLED, Viewing
from dejagaze.shared.methods.model import TrainedModel
from dejagaze.shared.methods.scoring import Score, Scorer
from dejagaze.shared.tasks.task import Task

STEP_MS = 250.0
MOST_MOMENTS = 12
# A page has no fixed length, so the curve runs until this share of them has ended.
MOST_PAGES = 0.9


@dataclass
class HeldOut:
    """One method's predictions, one for each row of the dataset."""

    probability: Floats
    """Of the positive class or of the item chosen, as its fold gave it. NaN for none."""
    reasons: dict[int, str] = field(default_factory=dict)
    seconds: float = 0.0
    extras: dict[str, Floats] = field(default_factory=dict)
    """By row too: `judged`, `prior`, `evidence` and `sure`; if asked, `running`."""

    @property
    def judged(self) -> Floats:
        """With one prior for all folds. For a choice, the probability of every item."""
        return self.extras["judged"]


def page_sizes(dataset: Dataset) -> Integers:
    """The number of items on each row's page."""
    sizes = {image: len(stimulus.items) for image, stimulus in dataset.stimuli.items()}
    return np.array([sizes.get(image, 0) for image in dataset.table["image"]], np.int64)


def most_items(dataset: Dataset) -> int:
    return max((len(stimulus.items) for stimulus in dataset.stimuli.values()), default=0)


def probabilities(scores: Sequence[Score], task: Task, places: int) -> Floats:
    """NaN for no prediction. A choice has a column for each place, 0 past a page's last item."""
    if task.binary:
        return np.array([score.probability for score in scores], float)
    table = np.zeros((len(scores), places))
    for row, score in zip(table, scores, strict=True):
        row[: len(score.items) or places] = score.items or np.nan
    return table


def common_prior(labels: Integers) -> float:
    """The log-odds of the two classes in all folds together, to which predictions are moved.

    A person with many seen viewings leaves fewer in the training fold, so their model leans towards
    unseen. Pooled with the other folds, that alone would put every metric below chance.
    """
    known = labels[labels != UNLABELLED]
    return float(special.logit(known.mean())) if len(np.unique(known)) == 2 else 0.0


def shifted(predictions: Floats, log_odds: Floats | float) -> Floats:
    """`log_odds` is one number, or one for each row."""
    moved: Floats = special.expit(special.logit(predictions.T) + log_odds).T
    return moved.round(12)  # so that ties stay ties


def moments(dataset: Dataset, window_ms: float | None, task: Task) -> tuple[str, list[float]]:
    """Times since the onset; or, where fixations have no ends, counts of fixations."""
    scanpaths = list(compress(dataset.scanpaths, dataset.concerns(task)))
    timed = any(
        len(path) and not np.isnan(path[0, ONSET] + path[0, DURATION]) for path in scanpaths
    )
    if timed and window_ms is None and not task.fixed_window:
        ends_ms = [path[-1, ONSET] + path[-1, DURATION] for path in scanpaths if len(path)]
        window_ms = float(np.quantile(np.nan_to_num(ends_ms), MOST_PAGES))
    if window_ms is None or not timed:
        typical = int(np.median([len(path) for path in scanpaths]))
        return "fixations", [float(count) for count in range(1, min(typical, MOST_MOMENTS) + 1)]
    step_ms = STEP_MS
    while window_ms / step_ms > MOST_MOMENTS:
        step_ms *= 2
    return "time_ms", np.arange(step_ms, window_ms, step_ms).tolist()


def running_predictions(
    model: TrainedModel, cropped: list[Viewing | str], axis: str, at: list[float], places: int = 0
) -> Floats:
    """One person's viewings by moments, and for a choice by `places` too.

    Until a fixation has ended there is none; for a single picture it is the training prior.
    """
    scorer, task = Scorer(model), model.task
    prior = Score(None if task.pages else probability(model.prior_log_odds))
    scores: list[Score] = []
    for viewing in cropped:
        if isinstance(viewing, str):
            scores += [Score(None)] * len(at)
        else:
            fixations = viewing.fixations
            ends = (
                np.maximum.accumulate(fixations[:, ONSET] + fixations[:, DURATION])
                if axis == "time_ms"
                else np.arange(1, len(fixations) + 1)
            )
            counts = np.searchsorted(ends, at, side="right").tolist()
            by_count = {
                count: scorer.running(viewing.image, viewing.stimulus, fixations[:count])
                for count in set(counts) - {0}
            }
            scores += [by_count.get(count, prior) for count in counts]
        scorer.recall(viewing)
    table = probabilities(scores, task, places)
    return table.reshape(len(cropped), len(at), *table.shape[1:])
