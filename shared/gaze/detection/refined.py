"""The default rule: I-DT on filtered gaze, split at saccades and trimmed at both ends.

The shift at a boundary between two points is the distance between the mean positions just before
and just after it. A saccade is a peak of the shift above a limit. It closes the window, and so
does gaze that drifts past the dispersion limit.

Two things are then cut from each end of the window: the time that a saccade of the measured size
takes, which holds even when noise hides its tails, and any further points that stray from their
inner neighbours.
"""

import math

from dejagaze.shared.compiled import compiled
from dejagaze.shared.gaze.detection.state import (
    MAX_TRIM,
    SLOT,
    State,
    add_to_sums,
    fix_onset,
    open_window,
    report,
    widen,
)

# Noise that raises the limit for a shift also widens the bounding box, along both axes.
DISPERSION_PER_SHIFT_LIMIT = 2.0


@compiled
def advance_refined(state: State) -> None:
    """Filter the next point, and judge the boundary that now has a full span on each side."""
    despike(state)
    stop = state.summed
    # The first points count for more, so that the noise is known early in a short viewing.
    gain = max(state.min_gain, 2.0 / (stop + 3))
    if stop - 1 - state.edge_points >= state.run_first:
        scatter = shift_px(state, stop - 1 - state.edge_points, stop - 1, stop)
        state.scatter_px = towards_median(state, state.scatter_px, scatter, gain)

    boundary, first = stop - state.shift_points, stop - 2 * state.shift_points
    if first < state.run_first:
        return
    shift = shift_px(state, first, boundary, stop)
    # The usual shift also knows correlated noise. The scatter keeps up when noise bursts out.
    limit = max(
        state.min_shift_px,
        state.shift_factor * state.usual_shift_px,
        state.scatter_factor * state.scatter_px,
    )
    peaked = state.rising and shift < state.last_shift_px
    if peaked:
        close_window(state, boundary - 1, state.last_shift_px)
    state.rising = shift > limit and shift >= state.last_shift_px
    state.last_shift_px = shift
    if shift <= limit:
        state.usual_shift_px = towards_median(state, state.usual_shift_px, shift, gain)
        x = (state.sum_x[stop & SLOT] - state.sum_x[first & SLOT]) / (stop - first)
        y = (state.sum_y[stop & SLOT] - state.sum_y[first & SLOT]) / (stop - first)
        if not widen(state, x, y, max(state.extent_px, DISPERSION_PER_SHIFT_LIMIT * limit)):
            close_window(state, boundary, 0.0)
    if not state.has_onset and boundary - state.first >= MAX_TRIM:
        trim_start(state, boundary)


@compiled
def close_window(state: State, boundary: int, saccade_px: float) -> None:
    """Report the window's fixation, if it has one, and open the next window at `boundary`.

    `saccade_px` is the size of the saccade whose middle is the boundary, or 0 if there is none.
    """
    if not state.has_onset:
        trim_start(state, boundary)
    stop, earliest = boundary, max(state.first, boundary - MAX_TRIM)
    if saccade_px > 0:
        middle_ms = (state.time_ms[(boundary - 1) & SLOT] + state.time_ms[boundary & SLOT]) / 2
        half_ms = min(
            state.half_saccade_ms + state.half_saccade_ms_per_px * saccade_px,
            state.max_half_saccade_ms,
        )
        while stop > earliest and state.time_ms[(stop - 1) & SLOT] > middle_ms - half_ms:
            stop -= 1
        state.landed_ms = max(state.landed_ms, middle_ms + half_ms + state.wobble_ms)
    if state.has_onset:
        limit = max(state.min_stray_px, state.stray_factor * state.scatter_px)
        for last in range(stop - 1, earliest, -1):
            if shift_px(state, max(last - state.edge_points, earliest), last, last + 1) <= limit:
                report(state, last + 1)
                break
    open_window(state, boundary)


@compiled
def trim_start(state: State, stop: int) -> None:
    """Drop points from the window's start until gaze has settled, and fix the onset if it does."""
    limit = max(state.min_stray_px, state.stray_factor * state.scatter_px)
    for point in range(state.first, stop - 1):
        inner_stop = min(point + 1 + state.edge_points, stop)
        in_flight = state.time_ms[point & SLOT] < state.landed_ms
        if in_flight or shift_px(state, point, point + 1, inner_stop) > limit:
            state.first = point + 1
        # One quiet point is not enough: an oscillation passes through its own mean.
        elif point + 1 - state.first >= state.settle_points:
            fix_onset(state)
            return


@compiled
def despike(state: State) -> None:
    """Sum the next point at the median of its neighbourhood. A run's end points are repeated."""
    point, oldest, newest = state.summed, state.run_first, state.count - 1
    # At a reach of 1 each neighbour counts twice, which gives the median of three.
    a, b = max(point - state.median_reach, oldest) & SLOT, max(point - 1, oldest) & SLOT
    c = point & SLOT
    d, e = min(point + 1, newest) & SLOT, min(point + state.median_reach, newest) & SLOT
    x, y = state.x, state.y
    median_x = _median_of_five(x[a], x[b], x[c], x[d], x[e])
    median_y = _median_of_five(y[a], y[b], y[c], y[d], y[e])
    add_to_sums(state, median_x, median_y)


@compiled
def _median_of_five(a: float, b: float, c: float, d: float, e: float) -> float:
    # The least and the greatest of any four cannot be the median of the five.
    low, high = max(min(a, b), min(d, e)), min(max(a, b), max(d, e))
    return max(min(low, high), min(max(low, high), c))


@compiled
def shift_px(state: State, first: int, boundary: int, stop: int) -> float:
    """The distance between the mean positions of two adjoining ranges of filtered points."""
    before, after = boundary - first, stop - boundary
    a, b, c = first & SLOT, boundary & SLOT, stop & SLOT
    x, y = state.sum_x, state.sum_y
    dx = (x[c] - x[b]) * before - (x[b] - x[a]) * after
    dy = (y[c] - y[b]) * before - (y[b] - y[a]) * after
    return math.sqrt(dx * dx + dy * dy) / (before * after)


@compiled
def towards_median(state: State, median_px: float, value_px: float, gain: float) -> float:
    """Move a running median one step. A saccade moves it no further than any other value."""
    up, down = 1.0 + gain, 1.0 / (1.0 + gain)
    return max(median_px * (up if value_px > median_px else down), state.min_noise_px)
