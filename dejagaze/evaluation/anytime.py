"""How early a method knows: its running predictions, as they would have stood at each moment."""

import numpy as np

from dejagaze.evaluation.items import item_probabilities
from dejagaze.shared.gaze.arrays import DURATION, ONSET, Floats
from dejagaze.shared.methods.dataset import Dataset
from dejagaze.shared.methods.linear import probability
from dejagaze.shared.methods.method import Viewing
from dejagaze.shared.methods.model import Model
from dejagaze.shared.methods.registry import Task
from dejagaze.shared.methods.scoring import Score, Scorer

STEP_MS = 250.0
MOST_MOMENTS = 12
# A page has no fixed length, so the curve runs until this share of them has ended.
MOST_PAGES = 0.9


def moments(dataset: Dataset, window_ms: float | None, task: Task) -> tuple[str, list[float]]:
    """Times since the onset; or, where fixations have no ends, counts of fixations."""
    timed = any(
        len(one) and not np.isnan(one[0, ONSET] + one[0, DURATION]) for one in dataset.scanpaths
    )
    if timed and window_ms is None and task != "seen":
        ends_ms = [one[-1, ONSET] + one[-1, DURATION] for one in dataset.scanpaths if len(one)]
        window_ms = float(np.quantile(np.nan_to_num(ends_ms), MOST_PAGES))
    if window_ms is None or not timed:
        typical = int(np.median([len(one) for one in dataset.scanpaths]))
        return "fixations", [float(count) for count in range(1, min(typical, MOST_MOMENTS) + 1)]
    step_ms = STEP_MS
    while window_ms / step_ms > MOST_MOMENTS:
        step_ms *= 2
    return "time_ms", np.arange(step_ms, window_ms, step_ms).tolist()


def running_predictions(
    model: Model, cropped: list[Viewing | str], axis: str, at: list[float], places: int = 0
) -> Floats:
    """One person's viewings by moments, and for the task `item` by `places` too.

    Until a fixation has ended there is none; for the task `seen` it is the training prior.
    """
    scorer, task = Scorer(model), model.description.task
    prior = Score(probability(model.prior_log_odds) if task == "seen" else None)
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
    if task == "item":
        return item_probabilities(scores, places).reshape(len(cropped), len(at), places)
    return np.array([one.probability for one in scores], float).reshape(len(cropped), len(at))
