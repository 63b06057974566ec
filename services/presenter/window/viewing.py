"""One trial: the cross, the picture, the blank wait for a key, and the confidence rating.

A page ends at the key, and if none comes in time, it is not waited for.
"""

from typing import Literal

from dejagaze.services.presenter.trial import Trial
from dejagaze.services.presenter.window.booth import Booth, Waits
from dejagaze.services.presenter.window.shapes import Picture
from dejagaze.shared.bus.messages import LateFrame

# On time, a flip falls within half a frame of when it is due.
LATE_FRAMES = 0.75


def view(booth: Booth, trial: Trial) -> Waits:
    """Returns with the trial not begun if the operator or a hold got in before the picture."""
    showing, orders = trial.showing, booth.orders
    picture = Picture(showing.image, showing.pictures)
    yield from booth.await_picture(picture)
    due_ms = booth.show(*booth.look.cross()) + showing.lead_ms if showing.lead_ms else 0.0
    booth.prepare(picture, due_ms=due_ms)
    yield booth.next_turn()  # drawing takes time, in which a hold may have begun
    yield lambda: booth.is_due() or orders.held or orders.recalibrate
    if orders.held or orders.recalibrate:
        return
    onset_ms = booth.flip()
    trial.begin(onset_ms, booth.look.centre)
    booth.take_input()  # keys up to here were pressed before the picture came
    if showing.lead_ms:
        _note_if_late(booth, trial, "onset", onset_ms, due_ms)
    booth.prepare(due_ms=onset_ms + showing.length_ms)
    answered = False
    while not (booth.is_due() or (answered and showing.ends_on_key)):
        yield booth.next_turn()
        answered |= _take_answer(booth, trial)
    offset_ms = booth.flip()
    trial.end(offset_ms)
    _note_if_late(booth, trial, "offset", offset_ms, onset_ms + showing.length_ms)
    while showing.keys and not (answered or showing.ends_on_key):
        yield booth.next_turn()
        answered = _take_answer(booth, trial)
    yield from _rate(booth, trial)
    trial.conclude(booth.now_ms())


def _take_answer(booth: Booth, trial: Trial) -> bool:
    answered = any(trial.press(key, time_ms) for key, time_ms in booth.keys)
    if answered and trial.showing.test and trial.showing.test.key_sound:
        booth.canvas.beep()
    return answered


def _rate(booth: Booth, trial: Trial) -> Waits:
    test = trial.showing.test
    if not (test and test.confidence_levels):
        return
    levels = range(1, test.confidence_levels + 1)
    keys = {f"{pad}{level}": level for level in levels for pad in ("", "num_")}
    question = booth.look.text(test.confidence_text, levels=test.confidence_levels)
    while trial.confidence is None:
        yield from booth.keep(question)
        trial.confidence = keys.get(booth.pressed(*keys) or "")


def _note_if_late(
    booth: Booth, trial: Trial, event: Literal["onset", "offset"], time_ms: float, due_ms: float
) -> None:
    if (late_ms := time_ms - due_ms) > LATE_FRAMES * booth.canvas.frame_ms:
        number = trial.showing.trial
        booth.publish(LateFrame(time_ms=time_ms, trial=number, event=event, late_ms=late_ms))
