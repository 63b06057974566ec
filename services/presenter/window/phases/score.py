"""The participant's own score: a point for each right key, less one for each wrong key."""

from dejagaze.services.presenter.window.booth import Booth, Waits
from dejagaze.shared.experiments.phases import ScorePhase
from dejagaze.shared.paradigms.trial import PRACTICE
from dejagaze.shared.session.tally import key_is_right


def show_score(booth: Booth, phase: ScorePhase) -> Waits:
    counted = (one for one in booth.outcomes.values() if one.excluded != PRACTICE)
    marks = [mark for mark in map(key_is_right, counted) if mark is not None]
    right, wrong = marks.count(True), marks.count(False)
    values = {"points": right - wrong, "right": right, "answered": len(marks)}
    text = booth.look.text(phase.text, values=values)
    yield from booth.keep_until_key(text)
