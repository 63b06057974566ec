"""A search so far: what was shown, and what gaze said of it. It never sees a key or a label."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from dejagaze.shared.bus.messages import Onset, Prediction
from dejagaze.shared.retrieval.index import Index
from dejagaze.shared.retrieval.ranker import Ranker
from dejagaze.shared.storage.recording import Recording

# A picture counts as half relevant when it is this many times likelier than that none is.
SCEPTICISM = 6.0
# No model is surer than this, and a smaller share would make every picture on its page relevant.
MIN_P_NONE = 0.05


class Judgement(NamedTuple):
    """A page's final prediction, as `Prediction` has it. Empty where there is none."""

    items: Sequence[float] = ()
    p_relevant: float | None = None

    @classmethod
    def of(cls, final: Prediction | None) -> "Judgement":
        return cls(final.items, final.p_relevant) if final else cls()

    def relevance(self) -> Sequence[float]:
        """Each picture against "none", and not against the others.

        A model learns from pages with one relevant picture at most, so its probabilities compete.
        In a search that is going well, a page holds several.
        """
        if self.p_relevant is None:
            return self.items
        p_none = max(1 - self.p_relevant, MIN_P_NONE)
        return [p / (p + SCEPTICISM * p_none) for p in self.items]


class Search:
    def __init__(self, index: Index, *, seed: int) -> None:
        self.ranker = Ranker(index, seed=seed)
        self.feedback: dict[int, float] = {}
        """The model's probability for each row of the index that was shown, or NaN for none."""
        self._names = index.names
        self._rows = {name: row for row, name in enumerate(index.names)}

    def next_page(self, cells: int) -> tuple[str, ...]:
        return tuple(self._names[row] for row in self.ranker.next_page(cells))

    def learn(self, pictures: Sequence[str], judgement: Judgement) -> None:
        """With no probabilities the pictures count as shown, and tell nothing."""
        unknown = [math.nan] * len(pictures)
        columns = judgement.items or unknown, judgement.relevance() or unknown
        for name, probability, relevance in zip(pictures, *columns, strict=True):
            # A picture may have come into the folder since this index was made.
            if (row := self._rows.get(name)) is not None:
                self.ranker.learn([row], [relevance])
                self.feedback[row] = probability


def recorded_pages(recording: Recording) -> list[tuple[tuple[str, ...], Judgement]]:
    finals = {one.trial: one for one in recording.messages(Prediction) if one.index is None}
    onsets = recording.messages(Onset)
    return [(one.pictures, Judgement.of(finals.get(one.trial))) for one in onsets]
