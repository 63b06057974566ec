"""The trials or blocks of a timeline, and what was on the screen when."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from dejagaze.importing.reading import Event
from dejagaze.importing.timelines import Timeline

AT_ONCE_MS = 15.0  # within one frame, so these messages describe one screen
NEAR_MS = 100.0  # how long before or after its onset a script may log the image


@dataclass(slots=True)
class Display:
    """An image, for as long as it is on the screen."""

    event: Event
    skipped: bool
    on_ms: float
    off_ms: float
    timed: bool
    """Not if it was logged before recording began, or as it ended."""


@dataclass(kw_only=True, slots=True)
class Section:
    """A trial, or else a block of recording."""

    timeline: Timeline
    is_trial: bool
    events: list[Event]
    begin_ms: float
    end_ms: float
    earliest_ms: float
    """The start of recording, where the file says it."""
    displays: list[Display] = field(default_factory=list)


def sections_of(timeline: Timeline, several_trials: bool) -> Iterator[Section]:
    events, places = timeline.events, defaultdict(list)
    for at, event in enumerate(events):
        places[event.kind].append(at)
    marks, starts, stops, images = places["trial"], places["start"], places["stop"], places["image"]
    firsts = marks or starts or [0]
    if not marks and starts and images and images[0] < starts[0]:
        # This script logs the image before it starts to record.
        firsts = [max((at + 1 for at in stops if at < start), default=0) for start in starts]
    is_trial = bool(marks) or (several_trials and timeline.runs[0].key[2] is not None)
    recording, done = not starts, 0
    for first, last in zip(firsts, [*firsts[1:], len(events)], strict=True):
        for event in events[done:first]:
            recording = {"start": True, "stop": False}.get(event.kind, recording)
        done, own = first, events[first:last]
        starts_ms, stops_ms = times_of(own, "start"), times_of(own, "stop")
        if not recording:
            begin_ms = starts_ms[0] if starts_ms else math.inf
        else:
            begin_ms = own[0].time if own and (marks or starts) else timeline.begin_ms
        end_ms = events[last].time if last < len(events) else timeline.end_ms
        if stops_ms and (recording or not starts_ms or starts_ms[-1] <= stops_ms[-1]):
            end_ms = stops_ms[-1]
        if marks:
            end_ms = min([end_ms, *times_of(own, "trial_end", after_ms=begin_ms)])
        yield Section(
            timeline=timeline,
            is_trial=is_trial,
            events=own,
            begin_ms=begin_ms,
            end_ms=end_ms,
            earliest_ms=-math.inf if recording else begin_ms,
        )


def times_of(events: Sequence[Event], kind: str, after_ms: float = -math.inf) -> list[float]:
    return [event.time for event in events if event.kind == kind and event.time > after_ms]


def first_after(times_ms: Sequence[float], after_ms: float) -> float:
    at = bisect_right(times_ms, after_ms)
    return times_ms[at] if at < len(times_ms) else math.inf


def on_screen(displays: Sequence[Display], onset_ms: float, limit_ms: float) -> Display | None:
    """The image at an onset. With none, it is the first that is logged before the next onset."""
    before, near, later = (
        bisect_right(displays, time_ms, key=lambda display: display.on_ms)
        for time_ms in (onset_ms - NEAR_MS, onset_ms + NEAR_MS, limit_ms - NEAR_MS)
    )
    standing = [
        display
        for display in displays[max(before - 1, 0) : near]
        if display.off_ms >= onset_ms - AT_ONCE_MS
    ]
    nearest = min(standing, key=lambda display: abs(display.on_ms - onset_ms), default=None)
    if nearest and not nearest.skipped:
        return nearest
    coming = (display for display in displays[before:later] if display.on_ms > onset_ms)
    return next((display for display in coming if not display.skipped), nearest)


def usual_offset_ms(
    onset: Event, display: Display | None, changes_ms: Sequence[float], limit_ms: float
) -> float:
    """Where the file says, or else at the screen's next change."""
    if onset.until < math.inf:
        return onset.until
    if display and display.event.until < math.inf:
        return min(display.off_ms, limit_ms) if display.off_ms > onset.time else limit_ms
    # A script clears the screen as it draws, and may log that just after the onset.
    drawn_ms = display.on_ms if display and display.on_ms <= onset.time + NEAR_MS else -math.inf
    change_ms = first_after(changes_ms, max(onset.time, drawn_ms) + AT_ONCE_MS)
    if display and display.on_ms - AT_ONCE_MS <= change_ms < display.off_ms:
        change_ms = display.off_ms  # the change was its own drawing
    return min(change_ms, limit_ms)
