import os
import subprocess
import sys
from random import Random

import numpy as np
import pytest
from scipy.stats import skew

from dejagaze.shared.errors import InputError
from dejagaze.shared.experiments.keys import Keys
from dejagaze.shared.gaze.arrays import EYE_PUPIL, EYE_VALID, LEFT, RIGHT, TIME
from dejagaze.shared.gaze.detection.detector import detect
from dejagaze.shared.gaze.eyes import merge_eyes
from dejagaze.shared.gaze.geometry import Box, Item, Screen, Stimulus
from dejagaze.shared.paradigms.trial import Trial
from dejagaze.shared.simulation.looking import EyePath
from dejagaze.shared.simulation.participant import SimulatedParticipant
from dejagaze.shared.simulation.traits import draw_traits

SCREEN = Screen(1920, 1080, 40.0)
PARTS = (Item("head", Box(500, 200, 200, 200)), Item("tail", Box(1200, 700, 200, 200)))
STIMULUS = Stimulus("species", Box(460, 140, 1000, 800), PARTS)


def session(images, *, stimulus=STIMULUS, duration_ms=2000.0, cross_ms=500.0, asks=True, **options):
    """Each trial's onset, and what came of it."""
    options = {"participant": "p", "seed": 0, "rate_hz": 120.0, **options}
    person = SimulatedParticipant(screen=SCREEN, **options)
    trials, end_ms = [], 0.0
    for image in images:
        onset_ms = end_ms + cross_ms
        trial = Trial(
            image=str(image), duration_ms=duration_ms, **(Keys().recognition if asks else {})
        )
        viewed = person.perform(trial, stimulus, onset_ms)
        trials.append((onset_ms, viewed))
        end_ms = viewed.end_ms
    return trials


def samples_of(trials):
    return np.concatenate([viewed.samples for _, viewed in trials])


def fixations_of(trials, rate_hz=120.0):
    return [
        detect(
            merge_eyes(viewed.samples, onset_ms),
            preset="default",
            px_per_degree=SCREEN.px_per_degree,
            rate_hz=rate_hz,
            end_ms=2000.0,
        )
        for onset_ms, viewed in trials
    ]


def share_inside(fixations, boxes, margin_px=40):
    x, y = np.concatenate([one[1:] for one in fixations])[:, 2:4].T
    hits = [
        (abs(x - b.left - b.width / 2) < b.width / 2 + margin_px)
        & (abs(y - b.top - b.height / 2) < b.height / 2 + margin_px)
        for b in boxes
    ]
    return np.any(hits, axis=0).mean()


@pytest.mark.parametrize("cross_ms", [0.0, 500.0])
@pytest.mark.parametrize("rate_hz", [30.0, 59.94, 1200.0, 2000.0])
def test_samples_run_without_gap_or_repeat_across_trials(rate_hz, cross_ms):
    trials = session(range(12), rate_hz=rate_hz, cross_ms=cross_ms)
    np.testing.assert_allclose(np.diff(samples_of(trials)[:, TIME]), 1000 / rate_hz)
    start_ms = 0.0
    for _, viewed in trials:
        assert start_ms <= viewed.samples[0, TIME] < start_ms + 1000 / rate_hz
        assert viewed.samples[-1, TIME] < viewed.end_ms
        start_ms = viewed.end_ms


def test_a_trial_ends_at_the_offset_or_just_after_a_late_key():
    trials = session(range(40))
    late = [viewed.key_ms >= onset_ms + 2000 for onset_ms, viewed in trials]
    assert 0 < sum(late) < len(late)
    for is_late, (onset_ms, viewed) in zip(late, trials, strict=True):
        assert onset_ms < viewed.key_ms < viewed.end_ms
        assert viewed.end_ms <= (viewed.key_ms + 1000 / 120 if is_late else onset_ms + 2000)


def test_no_key_is_pressed_unless_asked():
    [(_, viewed)] = session(["a"], asks=False)
    assert (viewed.answer, viewed.key_ms, viewed.end_ms) == (None, None, 2500)


def test_late_keys_leave_no_trace_in_the_time_stamps_of_later_viewings():
    firsts_ms = [
        viewed.samples[viewed.samples[:, TIME] >= onset_ms][0, TIME] - onset_ms
        for onset_ms, viewed in session(range(30))
    ]
    np.testing.assert_allclose(firsts_ms, firsts_ms[0], atol=1e-6)


@pytest.mark.parametrize(("effect", "same"), [(0.0, True), (1.0, False)])
def test_what_was_shown_before_reaches_gaze_only_through_the_effect(effect, same):
    repeated, fresh = (session(i, effect=effect, asks=False) for i in ("aaaaaa", "abcdef"))
    assert np.array_equal(samples_of(repeated), samples_of(fresh), equal_nan=True) == same


def test_being_asked_does_not_change_gaze():
    asked, free = (session("abab", duration_ms=20_000.0, asks=asks) for asks in (True, False))
    np.testing.assert_array_equal(samples_of(asked), samples_of(free))


def test_a_person_follows_from_the_seed_and_the_id():
    gaze = samples_of(session("ab"))
    np.testing.assert_array_equal(gaze, samples_of(session("ab")))
    for change in ({"seed": 1}, {"participant": "q"}):
        assert not np.array_equal(gaze, samples_of(session("ab", **change)), equal_nan=True)


def test_a_person_is_the_same_in_another_process():
    code = (
        "from dejagaze.shared.simulation.participant import Screen, SimulatedParticipant as P;"
        "print(P(participant='p', seed=3, screen=Screen(9, 9, 1.0), rate_hz=60).traits)"
    )
    environment = {**os.environ, "PYTHONHASHSEED": "123"}
    there = subprocess.check_output([sys.executable, "-c", code], text=True, env=environment)
    here = SimulatedParticipant(participant="p", seed=3, screen=SCREEN, rate_hz=60)
    assert there.strip() == str(here.traits)


@pytest.mark.parametrize("rate_hz", [30.0, 120.0, 2000.0])
def test_fixations_begin_on_the_cross_then_fall_on_parts_and_last_as_real_ones_do(rate_hz):
    fixations = fixations_of(session(range(25), rate_hz=rate_hz), rate_hz)
    assert np.median([np.hypot(one[0, 2] - 960, one[0, 3] - 540) for one in fixations]) < 40
    assert share_inside(fixations, [part.box for part in PARTS]) > 0.95
    durations_ms = np.concatenate([one[1:-1, 1] for one in fixations])
    assert 180 < np.median(durations_ms) < 350
    assert skew(durations_ms) > 0.3


@pytest.mark.parametrize(
    "stimulus",
    [Stimulus(), Stimulus(box=Box(100, 100, 500, 400)), Stimulus(None, STIMULUS.box, PARTS[:1])],
)
def test_an_image_with_few_parts_or_no_box_is_still_explored(stimulus):
    fixations = fixations_of(session(range(10), stimulus=stimulus))
    assert min(map(len, fixations)) >= 3
    assert share_inside(fixations, [stimulus.box or Box(400, 100, 1120, 880)]) > 0.95


def test_longer_saccades_take_longer_and_are_faster():
    path = EyePath(draw_traits(Random(0)), SCREEN, Random(0), [0.0], [0j])
    path.saccade(2 * 40)
    path.saccade(12 * 40)
    short_ms, long_ms = np.diff(path.times_ms)
    assert 20 < short_ms < long_ms < 55
    assert 10 / long_ms > 2 / short_ms


def test_blinks_and_one_eye_dropouts_are_missing_and_marked_invalid():
    samples = samples_of(session(range(100)))
    left, right = (samples[:, eye + EYE_VALID] == 1 for eye in (LEFT, RIGHT))
    assert 0.005 < (~left & ~right).mean() < 0.12
    assert 0.001 < (left != right).mean() < 0.08
    for eye, valid in ((LEFT, left), (RIGHT, right)):
        assert np.isnan(samples[~valid, eye : eye + EYE_VALID]).all()
        assert np.isfinite(samples[valid, eye : eye + RIGHT - LEFT]).all()
        assert 2 < np.median(samples[valid, eye + EYE_PUPIL]) < 7


@pytest.mark.parametrize(
    "options", [{"rate_hz": 5.0}, {"rate_hz": float("nan")}, {"effect": -1.0}, {"effect": 1e9}]
)
def test_an_impossible_rate_or_effect_is_refused(options):
    with pytest.raises(InputError, match="cannot simulate"):
        session("a", **options)


def test_an_onset_in_the_past_is_a_bug():
    with pytest.raises(ValueError, match="before the last trial's end"):
        session("a", cross_ms=-1.0)
