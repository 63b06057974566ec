"""Whole sessions in a real PsychoPy window, with the mouse for gaze."""

import numpy as np
import pytest
from live import Command
from person import Person, middle

import dejagaze
from dejagaze.services.presenter.window.shapes import ORANGE, WHITE
from dejagaze.shared.bus.messages import (
    Accuracy,
    End,
    Offset,
    Onset,
    Outcome,
    Phase,
    Scanpath,
    Validation,
)
from dejagaze.shared.storage.recording import open_recording

RUN = ["dejagaze", "run", ".", "--tracker", "mouse"]
BACKGROUND = (0x20, 0x30, 0x40)
VALIDATION = 'kind = "validation", dots = 5, dot_ms = 300'


def test_picture_gaze_and_items_agree_in_all_four_corners_of_a_whole_session(
    display, write_experiment, marks, tmp_path
):
    write_experiment(
        'kind = "instruction", text = "Welcome"',
        'kind = "head_position"',
        'kind = "calibration"',
        VALIDATION,
        'kind = "eye_trigger", timeout_ms = 600000',
        'kind = "demo", image = "demo.png"',
        'kind = "study", cross_ms = 500, duration_ms = 2000',
        'kind = "break"',
        'kind = "test", cross_ms = 100, duration_ms = 600, confidence_levels = 4',
        'kind = "score"',
    )
    with Command(RUN, tmp_path, env=display.env) as command:
        person = Person(display, command)
        person.look_at(450, 200)
        person.end_phase("instruction", "space", 0)
        person.end_phase("head_position", "space", 1)
        command.wait_for_text("to carry on")
        person.end_phase("validation", "c", 2)
        person.look_at(400, 300)

        person.reach("demo")
        person.look_at(250, 320)
        person.wait_for(lambda: (dot := person.sees(ORANGE)) and middle(dot) == (250, 320))
        person.press_until("h", lambda: (path := person.sees(ORANGE)) and path.width > 140)
        person.end_phase("demo", "space", 4)
        drawn, screenshot = person.find_marks(marks)
        assert tuple(screenshot[300, 300]) == tuple(screenshot[5, 5]) == BACKGROUND
        corners = [middle(box) for box in drawn.values()]
        person.look_at(*corners[0])
        person.end_phase("break", "space", 5)
        for index, key in enumerate("fjjf"):
            trial = 3 + index
            person.wait_for(lambda n=trial: len(person.recorded(Offset)) == n)
            person.press_until(key, lambda: person.sees(WHITE))
            person.look_at(*corners[(index + 1) % 4])
            person.press_until(str(index + 1), lambda n=trial: len(person.recorded(Outcome)) == n)
        person.end_phase("score", "space", 6)
        assert command.finish() == 0, command.output

    with open_recording(command.recording) as recording:
        start = recording.start()
    tested = zip(person.recorded(Scanpath)[2:], drawn.items(), strict=True)
    for scanpath, (name, box) in tested:
        items = {item.name: item.box for item in start.stimuli[scanpath.image].items}
        assert items == drawn
        gaze = {fixation[2:4] for fixation in scanpath.fixations}
        assert gaze == {middle(box)} == {middle(items[name])}
    answers = [(one.response, one.confidence) for one in person.recorded(Outcome)[2:]]
    assert answers == [(True, 1), (False, 2), (False, 3), (True, 4)]
    dots = [one for one in person.recorded(Accuracy) if one.check and one.offset_deg]
    assert len(dots) == 5
    for dot in dots:
        assert np.add(dot.point, np.multiply(dot.offset_deg, 25)) == pytest.approx((450, 200))
    assert [one.phase for one in person.recorded(Phase)] == [
        *("instruction", "head_position", "validation", "eye_trigger", "demo"),
        *("study", "break", "test", "score"),
    ]
    assert start.setup.simulated
    assert "the mouse, which is not real gaze" in command.output
    assert "Validation 1 failed (error over 1°" in command.output
    assert dejagaze.verify(command.recording).lost == 0


def test_escape_ends_a_viewing_cleanly_and_the_session_resumes(
    display, write_experiment, marks, tmp_path
):
    endless = "cross_ms = 0, duration_ms = 600000"
    write_experiment(
        f"{VALIDATION}, retry = false", f'kind = "study", {endless}', f'kind = "test", {endless}'
    )
    for words in (RUN, [*RUN, "--resume"]):
        with Command(words, tmp_path, env=display.env) as command:
            person = Person(display, command)
            person.find_marks(marks)
            display.press("Escape")
            assert command.finish() == 0, command.output
        assert "Ended early (Escape was pressed)" in command.output
    assert [one.phase for one in person.recorded(Phase)] == ["validation", "study"] * 2
    assert [one.check for one in person.recorded(Validation)] == [1, 2]
    assert [one.trial for one in person.recorded(Onset)] == [1, 2]
    assert [one.aborted for one in person.recorded(Offset)] == ["cut short: Escape was pressed"] * 2
    assert [one.complete for one in person.recorded(End)] == [False, False]
