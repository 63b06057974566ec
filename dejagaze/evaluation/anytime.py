"""How early a method knows: its running predictions, as they would have stood at each moment."""

import math

import numpy as np

from dejagaze.shared.gaze.arrays import DURATION, ONSET, Floats
from dejagaze.shared.methods.dataset import Dataset
from dejagaze.shared.methods.linear import probability
from dejagaze.shared.methods.method import Viewing
from dejagaze.shared.methods.model import Model
from dejagaze.shared.methods.scoring import Scorer

STEP_MS = 250.0
MOST_MOMENTS = 12


def moments(dataset: Dataset, window_ms: float | None) -> tuple[str, list[float]]:
    """Times since the onset; or, where fixations have no ends, counts of fixations."""
    timed = any(
        len(one) and not np.isnan(one[0, ONSET] + one[0, DURATION]) for one in dataset.scanpaths
    )
    if window_ms is None or not timed:
        typical = int(np.median([len(one) for one in dataset.scanpaths]))
        return "fixations", [float(count) for count in range(1, min(typical, MOST_MOMENTS) + 1)]
    step_ms = STEP_MS
    while window_ms / step_ms > MOST_MOMENTS:
        step_ms *= 2
    return "time_ms", np.arange(step_ms, window_ms, step_ms).tolist()


def running_p_seen(
    model: Model, admitted: list[Viewing | str], axis: str, at: list[float]
) -> Floats:
    """One person's viewings by moments. Until a fixation has ended, it is the training prior."""
    scorer, p_seen = Scorer(model), np.full((len(admitted), len(at)), math.nan)
    for row, viewing in enumerate(admitted):
        if isinstance(viewing, Viewing):
            fixations = viewing.fixations
            ends = (
                np.maximum.accumulate(fixations[:, ONSET] + fixations[:, DURATION])
                if axis == "time_ms"
                else np.arange(1, len(fixations) + 1)
            )
            counts = np.searchsorted(ends, at, side="right").tolist()
            by_count = {
                count: scorer.running(
                    viewing.image, viewing.stimulus, fixations[:count]
                ).probability
                for count in set(counts) - {0}
            }
            prior = probability(model.pooling.prior_log_odds)
            p_seen[row] = [by_count.get(count, prior) for count in counts]
        scorer.recall(viewing)
    return p_seen
