import pytest

from dejagaze.services.presenter.window.shapes import Line, Picture
from dejagaze.shared.bus.messages import (
    End,
    LateFrame,
    Offset,
    Onset,
    Outcome,
    Pointer,
    Prediction,
    Start,
    Target,
)
from dejagaze.shared.errors import InputError


def at_first_test_picture(lab):
    lab.until(lambda: len(lab.messages(Onset)) == 3)
    return lab.messages(Onset)[-1]


def test_onsets_and_offsets_are_the_times_of_their_flips(lab):
    lab = lab("STUDY", "TEST")
    lab.until(lambda: lab.messages(Outcome))
    (start,), (onset,), (offset,) = map(lab.messages, (Start, Onset, Offset))
    flips = [((ns - start.clock_origin_ns) / 1e6, scene) for ns, scene in lab.canvas.flips]
    index = flips.index((onset.time_ms, (Picture(onset.image),)))
    assert flips[index - 1][0] == onset.time_ms - 600
    assert [type(shape) for shape in flips[index - 1][1]] == [Line, Line]
    assert flips[index + 1] == (offset.time_ms, ())
    assert offset.time_ms - onset.time_ms == 1000
    assert [(one.point, one.trial) for one in lab.messages(Target)] == [((500, 400), 1)]
    assert not lab.messages(LateFrame)


def test_the_next_pictures_load_while_this_one_is_shown(lab):
    lab = lab("STUDY", "TEST")
    lab.until_picture()
    assert lab.canvas.loading == [Picture(showing.image) for showing in lab.plan.trials[:3]]


def test_a_key_sounds_once_and_does_not_cut_the_picture_short(lab):
    lab = lab("STUDY", "TEST")
    onset = at_first_test_picture(lab)
    lab.wait(300)
    for key in ("x", "j", "f"):
        lab.press(key)
    lab.until(lambda: len(lab.messages(Outcome)) == 3)
    outcome = lab.messages(Outcome)[-1]
    assert (outcome.key, outcome.response, lab.canvas.beeps) == ("j", False, 1)
    assert outcome.rt_ms == pytest.approx(310, abs=6)
    assert lab.messages(Offset)[-1].time_ms - onset.time_ms == 1000


def test_the_screen_is_blank_until_a_key_and_one_during_the_cross_is_none(lab):
    lab = lab("STUDY", "TEST, key_sound = false")
    lab.until(lambda: len(lab.messages(Outcome)) == 2 and lab.shapes(Line))
    lab.press("f")
    at_first_test_picture(lab)
    lab.wait(5000)
    assert (lab.canvas.shown, len(lab.messages(Outcome))) == ((), 2)
    lab.press("f")
    assert lab.messages(Outcome)[-1].rt_ms == pytest.approx(5005, abs=6)
    assert lab.canvas.beeps == 0


def test_confidence_is_asked_after_the_picture_and_only_on_its_scale(lab):
    lab = lab("STUDY", "TEST, confidence_levels = 4")
    at_first_test_picture(lab)
    lab.press("f")
    lab.press("2")
    lab.until_text("4 = certain")
    lab.press("5")
    lab.press("num_3")
    assert [outcome.confidence for outcome in lab.messages(Outcome)] == [None, None, 3]


def test_a_stall_is_recorded_as_a_late_frame(lab, capsys):
    lab = lab("STUDY", "TEST")
    lab.until(lambda: lab.shapes(Line))
    lab.canvas.clock_ns += 650_000_000
    lab.until_picture()
    lab.canvas.clock_ns += 1_020_000_000
    lab.until(lambda: lab.messages(Offset))
    late = [(one.trial, one.event, one.late_ms) for one in lab.messages(LateFrame)]
    assert late == [(1, "onset", 60), (1, "offset", 30)]
    lab.press("escape")
    lab.console.summary(lab.session.end, "file", None)
    assert "Late frames: 2, by up to 60 ms" in capsys.readouterr().out


@pytest.mark.parametrize("cause", ["operator", "tracker"])
def test_a_hold_during_the_cross_stops_the_picture_and_the_trial_starts_again(lab, cause):
    lab = lab("STUDY", "TEST")
    lab.until(lambda: lab.shapes(Line))
    lab.wait(580)
    if cause == "operator":
        lab.order("pause")
    else:
        lab.problem = "the tracker is lost"
    lab.wait(3000)
    assert (lab.canvas.shown, lab.messages(Onset), lab.messages(Target)) == ((), [], [])
    lab.problem, released_ms = None, lab.stage.now_ms()
    lab.order("resume")
    lab.until_picture()
    (onset,) = lab.messages(Onset)
    assert onset.trial == 1
    assert onset.time_ms >= released_ms + 600


def test_a_hold_lets_the_picture_in_view_finish(lab):
    lab = lab("STUDY", "TEST")
    lab.until_picture()
    lab.order("pause")
    lab.wait(4000)
    (onset,), (offset,) = lab.messages(Onset), lab.messages(Offset)
    assert (offset.time_ms - onset.time_ms, offset.aborted, lab.canvas.shown) == (1000, None, ())


def test_escape_closes_the_open_viewing_and_clears_the_screen(lab):
    lab = lab("STUDY", "TEST")
    lab.until_picture()
    lab.press("escape")
    assert [type(message) for message in lab.sent[-3:]] == [Offset, Outcome, End]
    assert "Escape" in lab.sent[-3].aborted
    assert (lab.session.end.complete, lab.canvas.shown) == (False, ())


def test_a_picture_that_can_no_longer_be_read_ends_the_session_with_the_reason(lab):
    lab = lab("STUDY", "TEST")
    lab.until_picture()
    lab.canvas.fault = InputError("a.png: changed")
    lab.until(lambda: lab.session.end)
    assert (lab.session.end.reason, len(lab.messages(Onset))) == ("a.png: changed", 1)


def test_a_damaged_window_is_repainted_without_showing_the_picture_early(lab):
    lab = lab("STUDY", "TEST")
    lab.until(lambda: lab.shapes(Line))
    flips, lab.canvas.damaged = len(lab.canvas.flips), True
    lab.turn()
    assert (len(lab.canvas.flips), len(lab.shapes(Line))) == (flips + 1, 2)
    lab.until(lambda: lab.messages(Onset))
    assert lab.shapes(Picture)


def test_predictions_change_nothing_on_the_screen(lab):
    quiet, told = lab("STUDY", "TEST"), lab("STUDY", "TEST")
    told.answer = lambda _: Prediction(
        time_ms=0, trial=1, index=None, model="m", p_seen=0.9, reason=None
    )
    for one in (quiet, told):
        at_first_test_picture(one)
    assert told.canvas.flips == quiet.canvas.flips


@pytest.mark.parametrize(("tracker", "points"), [("mouse", [(1, 2), (3, 4), None]), ("lsl", [])])
def test_the_pointer_is_published_when_it_moves_and_only_for_the_mouse(
    lab, capsys, tracker, points
):
    lab = lab("STUDY", "TEST", tracker=tracker)
    for lab.canvas.pointer in ((1, 2), (3, 4), None):
        lab.wait(50)
    assert [message.point for message in lab.messages(Pointer)] == points
    assert isinstance(lab.sent[0], Start)
    assert lab.plan.setup.simulated == (tracker == "mouse")
    assert ("the mouse, which is not real gaze" in capsys.readouterr().out) == (tracker == "mouse")


@pytest.fixture
def table_lab(lab, tmp_path):
    (tmp_path / "t.csv").write_text("image,depth\n0.png,alive\n1.png,red")
    answers = 'answers = {old = "f", similar = "g", new = "j"}'
    return lambda more: lab(
        f'kind = "trials", table = "t.csv", duration_ms = 500, {answers}, {more}'
    )


def test_a_question_comes_before_the_cross_and_a_prompt_after_the_blank(table_lab):
    lab = table_lab('question = "Is it {depth}?", blank_ms = 300, prompt = "{similar} if similar"')
    lab.until_text("Is it alive?")
    lab.until_picture()
    lab.until(lambda: not lab.canvas.shown)
    assert not lab.messages(Offset)
    lab.until_text("G if similar")
    lab.press("g")
    lab.until_text("Is it red?")

    (onset,), (offset,), (outcome,) = map(lab.messages, (Onset, Offset, Outcome))
    assert offset.shown_ms(onset) == pytest.approx(800, abs=lab.canvas.frame_ms)
    assert (outcome.answer, outcome.response, outcome.variables) == (
        "similar",
        False,
        {"depth": "alive"},
    )


def test_after_its_deadline_a_trial_ends_with_no_answer(table_lab):
    lab = table_lab("deadline_ms = 900, confidence_levels = 3")
    lab.until(lambda: lab.messages(Outcome))
    (onset,), (outcome,) = lab.messages(Onset), lab.messages(Outcome)
    assert outcome.time_ms - onset.time_ms == pytest.approx(900, abs=lab.canvas.frame_ms)
    assert (outcome.answer, outcome.rt_ms, outcome.confidence) == (None, None, None)


def test_a_cross_that_waits_for_gaze_stays_until_it_is_looked_at(table_lab):
    lab = table_lab("cross_ms = 300, wait_for_gaze = true")
    lab.gaze = (100, 100)
    lab.wait(3000)
    assert not lab.messages(Onset)
    lab.gaze = (500, 400)
    lab.until_picture()
    assert lab.messages(Onset)[0].time_ms == pytest.approx(3200, abs=60)
    assert not lab.messages(LateFrame)
