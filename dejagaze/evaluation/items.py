"""The items of pages as arrays, though pages may differ in how many they hold."""

from collections.abc import Sequence

import numpy as np

from dejagaze.shared.gaze.arrays import Floats, Integers
from dejagaze.shared.methods.dataset import Dataset
from dejagaze.shared.methods.scoring import Score


def page_sizes(dataset: Dataset) -> Integers:
    """The number of items on each row's page."""
    sizes = {image: len(stimulus.items) for image, stimulus in dataset.stimuli.items()}
    return np.array([sizes.get(image, 0) for image in dataset.table["image"]], np.int64)


def most_items(dataset: Dataset) -> int:
    return max((len(stimulus.items) for stimulus in dataset.stimuli.values()), default=0)


def item_probabilities(scores: Sequence[Score], places: int) -> Floats:
    """(scores, places): 0 past a page's last item, and NaN where there is no prediction."""
    table = np.zeros((len(scores), places))
    for row, score in zip(table, scores, strict=True):
        row[: len(score.items) or places] = score.items or np.nan
    return table
