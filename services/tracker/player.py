"""A source in lockstep: it plays each announced trial, at the chosen speed."""

import math
import time
from abc import abstractmethod
from collections.abc import Iterable

from dejagaze.services.tracker.performance import TrialPlayback
from dejagaze.services.tracker.playback import Playback
from dejagaze.services.tracker.source import Fact, Source
from dejagaze.shared.bus.messages import AnyMessage, End, Onset, Resume, Start
from dejagaze.shared.session.settings import Settings
from dejagaze.shared.storage.recording import Recording

# Samples that fall due within the shortest nap share a message.
SHORTEST_NAP_S, LONGEST_NAP_S = 0.0003, 0.02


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
        """From the end of the last performance to the end of this trial."""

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
