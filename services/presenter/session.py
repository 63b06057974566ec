"""The course of a session, as logic apart from any window. Every change of its state is here.

Invariants: no picture is shown while the session is held, or twice for one trial; every onset is
followed by its offset and its outcome; and nothing follows the end.
"""

from dataclasses import replace

from dejagaze.services.presenter.pager import Pager
from dejagaze.services.presenter.stack import AWAY_MS, Stack
from dejagaze.services.presenter.stage import Stage, Steps
from dejagaze.services.presenter.trial import Trial
from dejagaze.shared.bus.messages import (
    INTERRUPTED,
    MAYBE_SHOWN,
    PAUSED,
    End,
    Hold,
    Offset,
    Onset,
    Outcome,
    Phase,
    PhaseEnd,
    Resume,
    Start,
)
from dejagaze.shared.bus.requests import Control
from dejagaze.shared.experiments.phases import (
    CalibrationPhase,
    DemoPhase,
    HeadPositionPhase,
    Interlude,
    ValidationPhase,
)
from dejagaze.shared.session.plan import Plan, Showing
from dejagaze.shared.storage.interruptions import maybe_shown
from dejagaze.shared.storage.recording import Recording

# Session time skips this much at a resumption: more than can have been sent and not recorded.
RESUME_GAP_MS = 60_000.0


class Session:
    def __init__(
        self,
        plan: Plan,
        stack: Stack,
        stage: Stage,
        opening: Start | Resume,
        pager: Pager | None = None,
    ) -> None:
        self._stack, self._stage, self._opening = stack, stage, opening
        self._plan, self._pager = plan, pager
        self._to_show = list(plan.showings)
        self._finished: set[int] = set()
        self._phase: str | None = None
        self._trial: Trial | None = None
        self._broken_off: list[tuple[Trial, float]] = []
        """The trials that an interruption cut or may have cut, each with a time for its onset."""
        self._paused = False
        self.started = False
        self.held: str | None = None
        self.end: End | None = None

    def recall(self, recording: Recording) -> None:
        """Go on after the last picture that may have appeared."""
        self._finished = {end.interlude for end in recording.messages(PhaseEnd)}
        latest_ms = free_ms = recording.latest_ms() // 1 + 1
        between_trials = True
        if onsets := list(recording.messages(Onset)):
            trial = self._last_trial(recording, onsets[-1])
            if trial.outcome is None:
                between_trials = False
                self._broken_off.append((trial, onsets[-1].time_ms))
                free_ms = max(free_ms, onsets[-1].time_ms + trial.showing.length_ms + 1)
        doubtful = set(maybe_shown(recording))
        # A window goes on showing pictures until it notices that the recorder is silent.
        in_window = recording.start().clock_origin_ns is not None
        while self._to_show and recording.end() is None:
            showing, done = self._to_show[0], len(self._plan.showings) - len(self._to_show)
            earliest_ms = free_ms if between_trials else free_ms + showing.lead_ms
            possible = earliest_ms < latest_ms + AWAY_MS and not self._pending(done)
            if not (possible if in_window else between_trials):
                break
            self._broken_off.append((self._new_trial(self._to_show.pop(0)), earliest_ms))
            doubtful.add(showing.image)
            between_trials, free_ms = False, earliest_ms + showing.length_ms + 1
        self._to_show = [
            replace(showing, excluded=showing.excluded or MAYBE_SHOWN)
            if showing.image in doubtful
            else showing
            for showing in self._to_show
        ]
        self._opening.time_ms = free_ms // 1 + RESUME_GAP_MS

    def _last_trial(self, recording: Recording, onset: Onset) -> Trial:
        """As far as it is recorded. It and all before it are taken from those to show."""
        shown = [showing.trial for showing in self._to_show].index(onset.trial)
        trial = self._new_trial(self._to_show[shown])
        del self._to_show[: shown + 1]
        trial.onset = onset
        trial.offset = next((m for m in recording.messages(Offset) if m.trial == onset.trial), None)
        trial.outcome = next(
            (m for m in recording.messages(Outcome) if m.trial == onset.trial), None
        )
        return trial

    def course(self) -> Steps:
        stack, opening = self._stack, self._opening
        yield lambda: not stack.unready()
        opening.clock_origin_ns = self._stage.start_clock(opening.time_ms)
        stack.publish(opening)
        self.started = True
        for trial, onset_ms in self._broken_off:
            onset = trial.onset or trial.begin(onset_ms, cross=None)
            trial.abandon(onset.time_ms + trial.showing.length_ms, INTERRUPTED)
        yield lambda: stack.has_heard(opening)
        total = len(self._plan.showings)
        done = total - len(self._to_show)
        if isinstance(opening, Resume):
            yield from self._settle_in(done)
        for shown, showing in enumerate(self._to_show, done):
            yield from self._interludes(shown)
            yield from self._show(showing)
        yield from self._interludes(total)
        self._publish_end("finished", complete=True)

    def obey(self, control: Control) -> None:
        if control.action == "recalibrate":
            self._stage.orders.recalibrate = True
        else:
            self._paused = control.action == "pause"

    def review_hold(self) -> None:
        if self.started and not self.end:
            reason = self._stack.trouble() or (PAUSED if self._paused else None)
            if reason != self.held:
                self.held, self._stage.orders.held = reason, reason is not None
                self._stack.publish(Hold(time_ms=self._stage.now_ms(), reason=reason))

    def abort(self, reason: str) -> None:
        if self._trial:
            self._trial.abandon(self._stage.now_ms(), f"cut short: {reason}")
        self._publish_end(reason, complete=False)

    def _new_trial(self, showing: Showing) -> Trial:
        return Trial(showing, self._plan.hashes(showing), self._stack)

    def _show(self, showing: Showing) -> Steps:
        if self._pager:
            yield self._pager.is_ready
            showing = self._pager.fill(showing)
        trial = self._trial = self._new_trial(showing)
        orders = self._stage.orders
        while trial.onset is None:
            yield lambda: self.held is None
            if orders.recalibrate:
                orders.recalibrate = False
                yield from self._recalibrate()
                continue
            if showing.phase != self._phase:
                self._announce(showing.phase)
            yield from self._stage.show(trial)

    def _pending(self, shown: int) -> dict[int, Interlude]:
        """The unfinished phases without trials that come after this many showings."""
        return {
            number: phase
            for number, (after, phase) in enumerate(self._plan.interludes)
            if after == shown and number not in self._finished
        }

    def _interludes(self, shown: int) -> Steps:
        for number, phase in self._pending(shown).items():
            yield from self._perform(phase, number)

    def _settle_in(self, shown: int) -> Steps:
        """After an interruption the head has moved, and the tracker may have been restarted."""
        if not {CalibrationPhase, ValidationPhase} <= set(map(type, self._pending(shown).values())):
            if head_position := self._plan.first(HeadPositionPhase):
                yield from self._perform(head_position)
            yield from self._recalibrate()

    def _recalibrate(self) -> Steps:
        yield from self._perform(self._plan.first(CalibrationPhase) or CalibrationPhase())
        yield from self._perform(self._plan.first(ValidationPhase) or ValidationPhase())

    def _perform(self, phase: Interlude, number: int | None = None) -> Steps:
        if (steps := self._stage.perform(phase)) is None:
            return
        yield lambda: self.held is None
        self._announce(phase.kind, phase.image if isinstance(phase, DemoPhase) else None)
        yield from steps
        if number is not None:
            self._stack.publish(PhaseEnd(time_ms=self._stage.now_ms(), interlude=number))

    def _announce(self, phase: str | None, image: str | None = None) -> None:
        self._phase = phase
        self._stack.publish(Phase(time_ms=self._stage.now_ms(), phase=phase, image=image))

    def _publish_end(self, reason: str, *, complete: bool) -> None:
        self.end = End(time_ms=self._stage.now_ms(), reason=reason, complete=complete)
        self._stack.publish(self.end)
