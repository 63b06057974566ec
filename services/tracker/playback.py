"""Turns a performance into messages as the playhead moves. It reads no clock."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from dejagaze.services.tracker.performance import TrialPlayback
from dejagaze.services.tracker.source import MAX_SAMPLES_A_MESSAGE
from dejagaze.shared.bus.gaze_payload import pack_samples
from dejagaze.shared.bus.messages import Gaze, Key, Played, Stored
from dejagaze.shared.gaze.arrays import TIME


class Playback:
    def __init__(self, trial: int, performance: TrialPlayback, from_ms: float = 0.0) -> None:
        self._performance = performance
        self._times_ms = np.ascontiguousarray(performance.samples[:, TIME])
        self._sent = int(self._times_ms.searchsorted(from_ms))  # skips the gap of a resumption
        marks = (
            Played(time_ms=performance.offset_ms, trial=trial, up_to="offset", last_gaze=0),
            Played(time_ms=performance.end_ms, trial=trial, up_to="end", last_gaze=0),
        )
        events: list[Key | Stored | Played] = [*performance.inputs, *marks]
        self._events = deque(sorted(events, key=lambda event: event.time_ms))

    @property
    def finished(self) -> bool:
        return not self._events

    @property
    def next_due_ms(self) -> float:
        event_ms = self._events[0].time_ms
        more = self._sent < len(self._times_ms)
        return min(event_ms, float(self._times_ms[self._sent])) if more else event_ms

    def advance(self, playhead_ms: float) -> Iterator[Gaze | Key | Stored | Played]:
        """What is due, up to one message of gaze and the event that follows it."""
        until_ms = min(playhead_ms, self._events[0].time_ms)
        due = int(self._times_ms.searchsorted(until_ms))
        if due > self._sent + MAX_SAMPLES_A_MESSAGE:
            due = self._sent + MAX_SAMPLES_A_MESSAGE
            yield self._gaze(due, float(self._times_ms[due]))
            return
        event = self._events.popleft() if until_ms == self._events[0].time_ms else None
        # A mark follows a watermark, even an empty one, so that the viewing can close.
        if self._performance.rate_hz and (due > self._sent or isinstance(event, Played)):
            yield self._gaze(due, until_ms)
        if event:
            yield event

    def _gaze(self, due: int, watermark_ms: float) -> Gaze:
        assert self._performance.rate_hz
        samples, self._sent = self._performance.samples[self._sent : due], due
        return Gaze(
            time_ms=watermark_ms, rate_hz=self._performance.rate_hz, samples=pack_samples(samples)
        )
