"""One trial, and the messages that tell of it, whatever stage it is shown on."""

from dejagaze.services.presenter.stack import Stack
from dejagaze.shared.bus.messages import Offset, Onset, Outcome, Target
from dejagaze.shared.session.plan import Showing

# The eyes need time to reach the cross, so only its last moments are measured.
CROSS_MEASURED_MS = 200.0
SHORTEST_MEASURED_CROSS_MS = 500.0


class Trial:
    def __init__(self, showing: Showing, sha256: dict[str, str], stack: Stack) -> None:
        self.showing, self._sha256, self._stack = showing, sha256, stack
        self.onset: Onset | None = None
        self.offset: Offset | None = None
        self.outcome: Outcome | None = None
        self.confidence: int | None = None
        self._key: tuple[str, float] | None = None

    def begin(self, time_ms: float, cross: tuple[float, float] | None) -> Onset:
        showing = self.showing
        if cross and showing.lead_ms >= SHORTEST_MEASURED_CROSS_MS:
            from_ms = time_ms - CROSS_MEASURED_MS
            self._stack.publish(
                Target(time_ms=time_ms, from_ms=from_ms, point=cross, trial=showing.trial)
            )
        self.onset = Onset(
            time_ms=time_ms,
            trial=showing.trial,
            image=showing.image,
            planned_ms=showing.length_ms if showing.timed else None,
            keys=showing.keys,
            ends_on_key=showing.ends_on_key,
            pictures=showing.pictures,
            sha256=self._sha256,
        )
        self._stack.publish(self.onset)
        return self.onset

    def press(self, key: str, time_ms: float) -> bool:
        """Whether this key is the answer: the first of the two answer keys since the onset."""
        counts = self.onset is not None and time_ms >= self.onset.time_ms
        if self._key or not counts or key not in (self.showing.keys or ()):
            return False
        self._key = key, time_ms
        return True

    def end(self, time_ms: float, aborted: str | None = None) -> None:
        aborted = aborted or self.showing.aborted
        self.offset = Offset(time_ms=time_ms, trial=self.showing.trial, aborted=aborted)
        self._stack.publish(self.offset)

    def conclude(self, time_ms: float, excluded: str | None = None) -> Outcome:
        showing = self.showing
        response, rt_ms = showing.stored_answer or (None, None)
        if self._key and showing.keys and self.onset and not showing.stored_answer:
            yes, no = showing.keys
            response = None if yes == no else self._key[0] == yes
            rt_ms = self._key[1] - self.onset.time_ms
        self.outcome = Outcome(
            time_ms=time_ms,
            trial=showing.trial,
            phase=showing.phase,
            seen=showing.seen,
            key=self._key[0] if self._key else None,
            response=response,
            rt_ms=rt_ms,
            confidence=self.confidence,
            excluded=excluded or showing.excluded,
            relevant=showing.relevant,
            target=showing.target,
        )
        self._stack.publish(self.outcome)
        return self.outcome

    def abandon(self, time_ms: float, reason: str) -> None:
        """Close whatever is open. A picture that appeared counts as shown."""
        if self.onset and not self.offset:
            self.end(max(time_ms, self.onset.time_ms), reason)
        if self.offset and not self.outcome:
            self.conclude(max(time_ms, self.offset.time_ms), reason)
