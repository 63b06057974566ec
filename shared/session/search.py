"""A search so far: what was shown, and what gaze said of it. It never sees a key or a label."""

import math
from collections.abc import Sequence

from dejagaze.shared.bus.messages import Onset, Prediction
from dejagaze.shared.retrieval.index import Index
from dejagaze.shared.retrieval.ranker import Ranker
from dejagaze.shared.storage.recording import Recording


class Search:
    def __init__(self, index: Index, *, seed: int) -> None:
        self.ranker = Ranker(index, seed=seed)
        self.feedback: dict[int, float] = {}
        """P(relevant) for each row of the index that was shown, or NaN for none."""
        self._names = index.names
        self._rows = {name: row for row, name in enumerate(index.names)}

    def next_page(self, cells: int) -> tuple[str, ...]:
        return tuple(self._names[row] for row in self.ranker.next_page(cells))

    def learn(self, pictures: Sequence[str], p_relevant: Sequence[float]) -> None:
        """With no probabilities the pictures count as shown, and tell nothing."""
        pairs = zip(pictures, p_relevant or [math.nan] * len(pictures), strict=True)
        # A picture may have come into the folder since this index was made.
        evidence = {self._rows[name]: p for name, p in pairs if name in self._rows}
        self.ranker.learn(list(evidence), list(evidence.values()))
        self.feedback |= evidence


def recorded_pages(recording: Recording) -> list[tuple[tuple[str, ...], tuple[float, ...]]]:
    """What `Search.learn` takes, for each page of a recorded search."""
    finals = {one.trial: one.items for one in recording.messages(Prediction) if one.index is None}
    return [(one.pictures, finals.get(one.trial, ())) for one in recording.messages(Onset)]
