"""The two published rules, on raw gaze and in pixels.

A window becomes a fixation once its first and last points lie the minimum duration apart. The
point that breaks the limit belongs to the next window.
"""

from dejagaze.shared.compiled import compiled
from dejagaze.shared.gaze.detection.state import (
    RADIUS,
    RING,
    ROUNDING_MS,
    SLOT,
    State,
    add_to_sums,
    fix_onset,
    open_window,
    report,
    widen,
)


@compiled
def advance_plain(state: State) -> None:
    """Take in the newest point."""
    newest = state.count - 1
    x, y = state.x[newest & SLOT], state.y[newest & SLOT]
    add_to_sums(state, x, y)
    fits = (
        _near_centre(state, x, y) if state.rule == RADIUS else widen(state, x, y, state.extent_px)
    )
    if not fits:
        earliest = newest if state.has_onset or state.rule == RADIUS else state.first
        if state.has_onset:
            report(state, newest)
        # I-DT drops a failed window's points one at a time. Growing backwards ends at the same one.
        open_window(state, newest + 1)
        while state.first > earliest:
            slot = (state.first - 1) & SLOT
            if not widen(state, state.x[slot], state.y[slot], state.extent_px):
                break
            state.first -= 1
    if not state.has_onset:
        # Only a stuck clock fills the ring within the minimum duration.
        state.first = max(state.first, state.count - RING + 2)
        span_ms = state.time_ms[newest & SLOT] - state.time_ms[state.first & SLOT]
        if span_ms >= state.min_duration_ms - ROUNDING_MS:
            fix_onset(state)


@compiled
def _near_centre(state: State, x: float, y: float) -> bool:
    """Whether the newest point lies within the radius of the mean of those before it."""
    newest = state.count - 1
    points = newest - state.first
    if points == 0:
        return True
    first_x = state.onset_sum_x if state.has_onset else state.sum_x[state.first & SLOT]
    first_y = state.onset_sum_y if state.has_onset else state.sum_y[state.first & SLOT]
    dx = x - (state.sum_x[newest & SLOT] - first_x) / points
    dy = y - (state.sum_y[newest & SLOT] - first_y) / points
    return bool(dx * dx + dy * dy <= state.extent_px * state.extent_px)
