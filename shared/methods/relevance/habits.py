"""The person's baseline on pages: how their earlier pages differed from zero, without labels."""

from collections.abc import Iterable, Iterator

import numpy as np

from dejagaze.shared.gaze.arrays import Floats, Integers


class Habits:
    """Kept apart for each shape of features, and so for each number of items."""

    def __init__(self, prior_pages: float) -> None:
        """The baseline counts half once there have been `prior_pages`."""
        self._prior_pages = prior_pages
        self._earlier: dict[tuple[int, ...], tuple[Floats, int]] = {}

    def removed_from(self, features: Floats) -> Floats:
        if features.shape not in self._earlier:
            return features
        total, count = self._earlier[features.shape]
        return features - total / (count + self._prior_pages)

    def add(self, features: Floats) -> None:
        total, count = self._earlier.get(features.shape, (0.0, 0))
        self._earlier[features.shape] = total + features, count + 1


def without_habits(
    pages: Iterable[Floats], people: Integers, prior_pages: float
) -> Iterator[Floats]:
    """Training pages as each would have been scored in its session."""
    habits = {person: Habits(prior_pages) for person in np.unique(people).tolist()}
    for features, person in zip(pages, people.tolist(), strict=True):
        yield habits[person].removed_from(features)
        habits[person].add(features)
