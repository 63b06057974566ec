"""The phases that only show a text: an instruction, a break and the score."""

from dejagaze.services.presenter.window.booth import Booth, Waits
from dejagaze.shared.experiments.phases import BreakPhase, InstructionPhase, ScorePhase
from dejagaze.shared.paradigms.trial import PRACTICE
from dejagaze.shared.session.tally import key_is_right


def instruct(booth: Booth, phase: InstructionPhase) -> Waits:
    text = booth.look.text(phase.text)
    if phase.duration_ms is None:
        yield from booth.keep_until_key(text)
    else:
        yield from booth.keep_for(phase.duration_ms, text)


def rest(booth: Booth, phase: BreakPhase) -> Waits:
    text = booth.look.text(phase.text, top=-0.6, bottom=0.2)
    yield from booth.keep_for(phase.min_ms, text)
    yield from booth.keep_until_key(text, booth.look.text(phase.ready_text, top=0.2, bottom=0.6))


def show_score(booth: Booth, phase: ScorePhase) -> Waits:
    """A point for each right answer, less one for each wrong answer."""
    counted = (outcome for outcome in booth.outcomes.values() if outcome.excluded != PRACTICE)
    marks = [mark for mark in map(key_is_right, counted) if mark is not None]
    right, wrong = marks.count(True), marks.count(False)
    values = {"points": right - wrong, "right": right, "answered": len(marks)}
    text = booth.look.text(phase.text, values=values)
    yield from booth.keep_until_key(text)
