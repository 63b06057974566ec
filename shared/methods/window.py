"""The span of a viewing that methods get.

A fixed window is the same for every viewing, so that a model cannot learn viewing time instead of
the label. Where the time spent is fair evidence, as on a page, a window only cuts off later gaze.
Gaze from before or after a page is never evidence: feedback may have shown the target.
"""

import math

import numpy as np

from dejagaze.shared.compiled import compiled
from dejagaze.shared.gaze.arrays import DURATION, ONSET, Fixations
from dejagaze.shared.gaze.geometry import Stimulus
from dejagaze.shared.methods.method import Viewing
from dejagaze.shared.tasks.seen import SEEN
from dejagaze.shared.tasks.task import Task

# A fixation that starts this close to the window's end is found only if the viewing goes on,
# so keeping it would tell long viewings from short ones.
GUARD_MS = 100.0
PAGE_GUARD_MS = 1.0
MIN_WINDOW_MS = 200.0
FRAME_SLACK_MS = 50.0
MIN_FIXATED_SHARE = 0.2


def cut(fixations: Fixations, window_ms: float | None, task: Task = SEEN) -> Fixations:
    if task.fixed_window:
        return fixations if window_ms is None else _cut(fixations, window_ms, GUARD_MS, False)
    return _cut(fixations, window_ms or math.inf, PAGE_GUARD_MS, window_ms is None)


def crop_to_window(
    image: str,
    stimulus: Stimulus,
    fixations: Fixations,
    *,
    duration_ms: float | None,
    window_ms: float | None,
    task: Task = SEEN,
) -> Viewing | str:
    """A finished viewing as methods may see it, or the reason why it gets no prediction."""
    if reason := task.other_display(stimulus):
        return reason
    needed_ms = window_ms if task.fixed_window else None
    if needed_ms and duration_ms and duration_ms < needed_ms - FRAME_SLACK_MS:
        return f"shown for less than the model's window of {needed_ms:g} ms"
    inside = cut(fixations, window_ms, task)
    if not task.fixed_window and duration_ms:
        inside = _cut(inside, float(duration_ms), PAGE_GUARD_MS, True)
    if not len(inside):
        untimed = len(fixations) and math.isnan(fixations[0, ONSET])
        return "its fixations have no onsets" if untimed else "too little gaze: no fixation"
    if needed_ms and inside[:, DURATION].sum() < MIN_FIXATED_SHARE * needed_ms:
        return f"too little gaze: fixations cover under {MIN_FIXATED_SHARE:.0%} of the window"
    return Viewing(image, stimulus, inside)


@compiled
def _cut(fixations: Fixations, window_ms: float, guard_ms: float, keep_untimed: bool) -> Fixations:
    inside = np.empty(fixations.shape)
    count = 0
    for row in range(len(fixations)):
        onset, duration = fixations[row, ONSET], fixations[row, DURATION]
        within = onset <= window_ms - guard_ms and (onset >= 0 or onset + duration > 0)
        if within or (keep_untimed and math.isnan(onset)):
            for column in range(fixations.shape[1]):
                inside[count, column] = fixations[row, column]
            if onset < 0 or onset + duration > window_ms:
                inside[count, ONSET] = max(onset, 0.0)
                inside[count, DURATION] = min(onset + duration, window_ms) - max(onset, 0.0)
            count += 1
    return inside[:count]
