"""Which pictures to show next, from soft and noisy feedback on those shown. It does no I/O."""

from collections.abc import Sequence

import numpy as np

from dejagaze.shared.gaze.arrays import Floats, Integers
from dejagaze.shared.retrieval.index import Index
from dejagaze.shared.retrieval.vocabulary import unit_length

NOISE = 1.0
EXPLORATION = 0.1


class Ranker:
    """Bayesian linear regression of relevance on the pictures' vectors. It never sees a name.

    Only `learn` changes it, so the same seed and feedback always give the same pages.
    """

    def __init__(self, index: Index, *, seed: int) -> None:
        self._vectors = unit_length(np.hstack([index.edges, index.colour]))
        count, width = self._vectors.shape
        self._seed = seed
        self._shown = np.zeros(count, bool)
        self._covariance = np.eye(width)
        self._moments, self._sums = np.zeros((2, width))
        self._total, self._count = 0.0, 0
        # Rows are in order of name, which must not settle a tie.
        self._lots = np.random.default_rng(seed).permutation(count)

    def next_page(self, count: int) -> list[int]:
        """Rows not shown before; fewer when the folder runs out."""
        scores = self._scores()
        rng = np.random.default_rng([self._seed, int(self._shown.sum())])
        rows = self._best_first(scores + EXPLORATION * scores.std() * rng.normal(size=len(scores)))
        return [int(row) for row in rows[~self._shown[rows]][:count]]

    def learn(self, rows: Sequence[int], p_relevant: Sequence[float]) -> None:
        """The rows now count as shown. NaN means that there is no evidence about that row."""
        for row, p in zip(rows, p_relevant, strict=True):
            self._shown[row] = True
            if not np.isnan(p):
                vector = self._vectors[row]
                gain = self._covariance @ vector
                self._covariance -= np.outer(gain, gain / (NOISE + gain @ vector))
                self._moments += p * vector
                self._sums += vector
                self._total += p
                self._count += 1

    def ranking(self) -> tuple[Integers, Floats]:
        """All rows, best first, and their scores in that order."""
        scores = self._scores()
        rows = self._best_first(scores)
        return rows, scores[rows]

    def _scores(self) -> Floats:
        level = self._total / max(self._count, 1)
        weights = self._covariance @ (self._moments - level * self._sums) / NOISE
        return level + (self._vectors @ weights.astype(np.float32)).astype(float)

    def _best_first(self, scores: Floats) -> Integers:
        return np.lexsort([self._lots, -scores])
