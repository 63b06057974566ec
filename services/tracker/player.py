"""A source in lockstep: it plays each announced trial, at the chosen speed."""

import math
import time
from abc import abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from dejagaze.services.tracker.source import MAX_SAMPLES_A_MESSAGE, Fact, Source
from dejagaze.shared.bus.gaze_payload import pack_samples
from dejagaze.shared.bus.messages import (
    AnyMessage,
    End,
    Gaze,
    Key,
    Onset,
    Played,
    Resume,
    Start,
    Stored,
)
from dejagaze.shared.gaze.arrays import TIME, Samples
from dejagaze.shared.session.settings import Settings
from dejagaze.shared.storage.recording import Recording

# Samples that fall due within the shortest nap share a message.
SHORTEST_NAP_S, LONGEST_NAP_S = 0.0003, 0.02


@dataclass(frozen=True, kw_only=True)
class TrialPlayback:
    """All times are session times."""

    samples: Samples
    rate_hz: float | None
    """None where the source has fixations in place of samples."""
    inputs: list[Key | Stored]
    offset_ms: float
    end_ms: float
    """Not before the offset or any input, and after every sample."""


class Playback:
    """Turns one trial into messages as the playhead moves. It reads no clock."""

    def __init__(self, trial: int, played: TrialPlayback, from_ms: float = 0.0) -> None:
        self._played = played
        self._times_ms = np.ascontiguousarray(played.samples[:, TIME])
        self._sent = int(self._times_ms.searchsorted(from_ms))  # skips the gap of a resumption
        marks = (
            Played(time_ms=played.offset_ms, trial=trial, up_to="offset", last_gaze=0),
            Played(time_ms=played.end_ms, trial=trial, up_to="end", last_gaze=0),
        )
        events: list[Key | Stored | Played] = [*played.inputs, *marks]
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
        if self._played.rate_hz and (due > self._sent or isinstance(event, Played)):
            yield self._gaze(due, until_ms)
        if event:
            yield event

    def _gaze(self, due: int, watermark_ms: float) -> Gaze:
        assert self._played.rate_hz
        samples, self._sent = self._played.samples[self._sent : due], due
        return Gaze(
            time_ms=watermark_ms, rate_hz=self._played.rate_hz, samples=pack_samples(samples)
        )


class Player(Source):
    def __init__(self, settings: Settings) -> None:
        self._playback: Playback | None = None
        self._ms_a_second = 1000 * settings.speed_factor
        self._played_ms = 0.0
        self._origin = (0.0, 0.0)  # when this playback began: on the clock, and in session time

    def begin(self, start: Start) -> None:
        """Learn who is looking at what."""

    @abstractmethod
    def perform(self, onset: Onset) -> TrialPlayback:
        """From the end of the last trial to the end of this trial."""

    def pass_over(self, onset: Onset) -> None:
        """A trial from before an interruption. A simulated person remembers it."""

    def recall(self, recording: Recording) -> None:
        self._played_ms = math.inf  # until it hears where the session goes on
        self.begin(recording.start())
        for onset in recording.messages(Onset):
            self.pass_over(onset)

    def hear(self, message: AnyMessage) -> None:
        match message:
            case Start():
                self.begin(message)
            case Resume():
                self._played_ms = message.time_ms
            case Onset() if message.time_ms < self._played_ms:
                self.pass_over(message)
            case Onset():
                self._playback = Playback(message.trial, self.perform(message), self._played_ms)
                self._origin = time.perf_counter(), self._played_ms
            case End():
                self._playback = None

    def poll(self) -> Iterable[Fact] | None:
        if self._playback is None:
            return None
        if (early_ms := self._playback.next_due_ms - self._playhead_ms()) >= 0:
            time.sleep(min(max(early_ms / self._ms_a_second, SHORTEST_NAP_S), LONGEST_NAP_S))
        if facts := list(self._playback.advance(self._playhead_ms())):
            self._played_ms = facts[-1].time_ms
        if self._playback.finished:
            self._playback = None
        return facts

    def _playhead_ms(self) -> float:
        if self._ms_a_second == math.inf:
            return math.inf
        return self._origin[1] + (time.perf_counter() - self._origin[0]) * self._ms_a_second
