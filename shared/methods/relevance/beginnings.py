"""Pages as they stood before their end, for training the running prediction."""

import numpy as np

from dejagaze.shared.gaze.arrays import Integers, X
from dejagaze.shared.methods.method import UNLABELLED, TrainingSet, Viewing

# Every third fixation: neighbours say nearly the same, and would count as more evidence.
STRIDE = 3
MOST_FOR_A_PAGE = 8


def beginnings(training: TrainingSet) -> tuple[list[Viewing], Integers]:
    """Of the labelled pages, with their labels."""
    rows = np.flatnonzero(training.labels != UNLABELLED)
    each = [_beginnings(training.viewings[row]) for row in rows.tolist()]
    labels = training.labels[rows].repeat([len(own) for own in each])
    return [one for own in each for one in own], labels


def _beginnings(viewing: Viewing) -> list[Viewing]:
    if "beginnings" not in viewing.derived:
        count = len(viewing.fixations)
        stride = max(STRIDE, -(-count // MOST_FOR_A_PAGE))
        # Where the first one ends varies from page to page, so that the last is not favoured.
        first = int(abs(viewing.fixations[:, X].sum())) % min(stride, count) + 1
        viewing.derived["beginnings"] = [
            Viewing(viewing.image, viewing.stimulus, viewing.fixations[:end])
            for end in range(first, count + 1, stride)
        ]
    found: list[Viewing] = viewing.derived["beginnings"]
    return found
