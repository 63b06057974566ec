"""Two rules of thumb that a trained method must beat. They learn only how often they are right."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from dejagaze.shared.gaze.arrays import DURATION, Floats, Integers
from dejagaze.shared.gaze.items import OUTSIDE, fixated_items
from dejagaze.shared.methods.method import UNLABELLED, Parameters, TrainingSet, Viewing
from dejagaze.shared.methods.relevance.item import ItemMethod

# However badly a rule did in training, its own choice stays the likeliest.
MIN_LEAD = 1e-3


class _Rule(ItemMethod):
    @staticmethod
    @abstractmethod
    def choose(items: Integers, durations_ms: Floats) -> int:
        """Among the fixations that are on an item: at least one."""

    @classmethod
    def fit(cls, training: TrainingSet) -> Parameters:
        pairs = zip(training.viewings, training.labels.tolist(), strict=True)
        hits = [cls._choice(viewing) == label for viewing, label in pairs if label != UNLABELLED]
        return {"hit_rate": (sum(hits) + 1) / (len(hits) + 2)}

    def score_items(self, viewing: Viewing, *, finished: bool) -> Sequence[float]:
        count, choice = len(viewing.stimulus.items), self._choice(viewing)
        if choice == OUTSIDE or count == 1:
            return [1 / count] * count
        chosen = max(self.parameters["hit_rate"], 1 / count + MIN_LEAD)
        return [chosen if item == choice else (1 - chosen) / (count - 1) for item in range(count)]

    @classmethod
    def _choice(cls, viewing: Viewing) -> int:
        items = fixated_items(viewing.fixations, viewing.stimulus)
        on_item = items != OUTSIDE
        if not on_item.any():
            return OUTSIDE
        return cls.choose(items[on_item], viewing.fixations[on_item, DURATION])


class LastFixated(_Rule):
    @staticmethod
    def choose(items: Integers, durations_ms: Floats) -> int:
        return int(items[-1])


class LongestDwell(_Rule):
    @staticmethod
    def choose(items: Integers, durations_ms: Floats) -> int:
        """With no durations, the most fixations."""
        return int(np.bincount(items, np.nan_to_num(durations_ms, nan=1.0)).argmax())
