import math
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from dejagaze.shared.errors import InputError
from dejagaze.shared.gaze.arrays import (
    DURATION,
    EYE_VALID,
    LEFT,
    ONSET,
    PUPIL,
    TIME,
    X,
    Y,
    blank_samples,
)
from dejagaze.shared.gaze.detection.detector import (
    LiveDetector,
    detect,
    feed,
    look_ahead_ms,
    warm_up,
)
from dejagaze.shared.gaze.detection.presets import PRESETS
from dejagaze.shared.gaze.eyes import merge_into

PX_PER_DEGREE = 35.0
TARGETS = [(200, 300), (420, 330), (380, 120), (500, 150)]
DWELL_MS, SACCADE_MS = 300.0, 30.0

every_preset = pytest.mark.parametrize("preset", PRESETS)


def gaze(targets=TARGETS, *, rate_hz=500.0, noise_deg=0.04, dwell_ms=DWELL_MS, jumps=False):
    """With `jumps` no sample falls in flight, where it would use up plain I-DT's dispersion."""
    onsets = np.arange(len(targets)) * (dwell_ms + SACCADE_MS)
    corners_ms = np.column_stack([onsets, onsets + dwell_ms]).ravel()
    time_ms = np.arange(0, corners_ms[-1], 1000 / rate_hz)
    path = [np.interp(time_ms, corners_ms, axis) for axis in np.repeat(targets, 2, axis=0).T]
    if jumps:
        path = np.array(targets)[np.searchsorted(onsets - SACCADE_MS / 2, time_ms) - 1].T
    noise = np.random.default_rng(1).normal(0, noise_deg * PX_PER_DEGREE, (2, len(time_ms)))
    return np.column_stack([time_ms, *(path + noise), np.full(len(time_ms), 3.0)])


def find(points, preset="default", *, rate_hz=500.0, end_ms=math.inf):
    return detect(
        points, preset=preset, px_per_degree=PX_PER_DEGREE, rate_hz=rate_hz, end_ms=end_ms
    )


def during(points, start_ms, stop_ms):
    return (points[:, 0] >= start_ms) & (points[:, 0] < stop_ms)


def assert_on_targets(fixations, *, within_px=5, within_ms=40):
    assert_allclose(fixations[:, [X, Y]], TARGETS, atol=within_px)
    assert_allclose(fixations[:, ONSET], np.arange(4) * (DWELL_MS + SACCADE_MS), atol=within_ms)
    assert_allclose(fixations[:, DURATION], DWELL_MS, atol=1.5 * within_ms)


@every_preset
@pytest.mark.parametrize("rate_hz", [30, 60, 120, 300, 1200, 2000])
def test_finds_each_fixation_at_any_rate(preset, rate_hz):
    points = gaze(rate_hz=rate_hz, jumps=preset == "thesis")
    assert_on_targets(find(points, preset, rate_hz=rate_hz), within_ms=20 + 1000 / rate_hz)


@pytest.mark.parametrize("rate_hz", [120, 300, 1200])
def test_the_default_copes_with_noise_that_defeats_the_plain_form(rate_hz):
    targets = np.array(TARGETS * 50)
    points = gaze(targets, rate_hz=rate_hz, noise_deg=0.4)
    fixations = find(points, rate_hz=rate_hz)
    middles_ms = fixations[:, ONSET] + fixations[:, DURATION] / 2
    looked_at = (middles_ms // (DWELL_MS + SACCADE_MS)).astype(int)
    assert set(looked_at) == set(range(200))
    assert len(fixations) <= 210  # any limit on Gaussian noise is passed now and then
    assert np.hypot(*(fixations[:, [X, Y]] - targets[looked_at]).T).mean() < 5
    assert len(find(points, "thesis", rate_hz=rate_hz)) == 0


def test_the_default_splits_at_a_saccade_smaller_than_its_dispersion_limit():
    assert_allclose(find(gaze([(200, 300), (230, 300)]))[:, X], [200, 230], atol=1)


def test_the_default_ignores_spikes_of_one_and_two_samples():
    points = gaze()
    points[[40, 220, 221, 400], 1] += 400
    assert_on_targets(find(points), within_px=1)


def test_the_default_leaves_out_the_oscillation_after_a_saccade():
    points = gaze()
    since_ms = np.maximum(points[:, 0] - 330, 0)
    points[:, 1] += 35 * np.sin(since_ms / 4) * np.exp(-since_ms / 15)
    assert 350 < find(points)[1, ONSET] < 380


def test_the_default_ends_a_fixation_that_drifts_too_far():
    points = gaze([(200, 300)], dwell_ms=2000)
    points[:, 1] += points[:, 0] / 1000 * 2 * PX_PER_DEGREE
    assert_allclose(find(points)[:, ONSET], [0, 1370], atol=50)


def test_the_default_leaves_out_the_eyelid_around_a_blink():
    points = gaze([(200, 300)], dwell_ms=1000)
    points[:, 2] += np.interp(points[:, 0], [370, 400, 550, 600], [0, 250, 250, 0])
    points[during(points, 400, 550), 1:] = np.nan
    before, after = find(points)
    assert_allclose([before[ONSET] + before[DURATION], after[ONSET]], [370, 600], atol=15)
    assert_allclose([before[Y], after[Y]], 300, atol=1)


@every_preset
@pytest.mark.parametrize(("lost_ms", "count"), [(74, 1), (78, 2)])
def test_a_short_loss_is_bridged_and_a_long_one_is_not(preset, lost_ms, count):
    points = gaze([(200, 300)], dwell_ms=600)
    points[during(points, 250, 250 + lost_ms), 1:] = np.nan
    assert len(find(points, preset)) == count


@every_preset
@pytest.mark.parametrize("code", [np.inf, -np.inf, 1e300])
def test_impossible_positions_count_as_lost(preset, code):
    points = gaze()
    points[50:55, 1] = code
    assert_array_equal(find(points, preset), find(np.delete(points, range(50, 55), 0), preset))


@every_preset
def test_repeated_stamps_are_all_used(preset):
    points = gaze(rate_hz=2000, jumps=True)
    points[:, 0] = np.floor(points[:, 0])
    points[::2, 3] = 5.0
    fixations = find(points, preset, rate_hz=2000)
    assert_on_targets(fixations)
    assert_allclose(fixations[:, PUPIL], 4.0, atol=0.01)


@every_preset
def test_samples_from_the_past_or_without_a_time_are_dropped(preset):
    points = gaze()
    strays = [(20.0, 900, 900, 3), (np.nan, 900, 900, 3)]
    assert_array_equal(find(np.insert(points, 80, strays, 0), preset), find(points, preset))


@every_preset
@pytest.mark.parametrize(("end_ms", "duration_ms"), [(math.inf, 300), (200, 200), (198.5, 198.5)])
def test_an_open_fixation_lasts_one_interval_past_its_last_sample_or_to_the_end(
    preset, end_ms, duration_ms
):
    points = gaze([(200, 300)], noise_deg=0)
    assert find(points, preset, end_ms=end_ms).tolist() == [[0, duration_ms, 200, 300, 3]]


@every_preset
def test_a_fixation_far_longer_than_the_detectors_memory(preset):
    points = gaze([(200, 300), (600, 300)], rate_hz=2000, dwell_ms=60_000, jumps=True)
    fixations = find(points, preset, rate_hz=2000)
    assert_allclose(fixations[:, [ONSET, DURATION]], [(0, 60_015), (60_015, 60_015)], atol=30)
    assert_allclose(fixations[:, [X, Y]], [(200, 300), (600, 300)], atol=0.1)


@every_preset
def test_more_fixations_than_the_outbox_holds(preset):
    assert_allclose(find(gaze(TARGETS * 50, jumps=True), preset)[:, [X, Y]], TARGETS * 50, atol=3)


@every_preset
def test_pupil_is_the_mean_of_the_known_values(preset):
    points = gaze()
    points[::3, 3] = points[during(points, 300, 660), 3] = np.nan
    assert_array_equal(find(points, preset)[:, PUPIL], [3, np.nan, 3, 3])


@every_preset
def test_too_little_gaze_gives_no_fixations(preset):
    lost, stuck_clock = gaze(), gaze(rate_hz=2000)
    lost[:, 1:] = np.nan
    stuck_clock[:, 0] = 5.0
    for points in (gaze()[:0], gaze()[:1], gaze()[:15], lost, stuck_clock):
        assert find(points, preset).shape == (0, 5)


def listed_idt(points):
    """Onsets by the textbook procedure, in which the breaking point starts the next window."""
    time_ms, onsets, first = points[:, 0], [], 0
    while (stop := np.searchsorted(time_ms, time_ms[first] + 100) + 1) <= len(points):
        if np.ptp(points[first:stop, 1:3], axis=0).sum() > 35:
            first += 1
            continue
        onsets.append(time_ms[first])
        while stop < len(points) and np.ptp(points[first : stop + 1, 1:3], axis=0).sum() <= 35:
            stop += 1
        first = min(stop, len(points) - 1)
    return onsets


@pytest.mark.parametrize("noise_deg", [0.05, 0.1, 0.12])
def test_the_thesis_preset_is_the_textbook_procedure(noise_deg):
    points = gaze(TARGETS * 3, rate_hz=250, noise_deg=noise_deg)
    expected = listed_idt(points)
    assert len(expected) > 5
    assert find(points, "thesis", rate_hz=250)[:, ONSET].tolist() == expected


@pytest.mark.parametrize(("step", "count"), [((21, 21), 1), ((22, 22), 2)])
def test_the_klami_preset_is_a_circle_of_30_pixels(step, count):
    points = gaze([(200, 300)], noise_deg=0)
    points[75:, 1:3] += step
    assert len(find(points, "klami")) == count


@every_preset
@pytest.mark.parametrize("rate_hz", [60, 300, 1200])
def test_fixations_are_reported_after_the_stated_look_ahead(preset, rate_hz):
    points = gaze(TARGETS * 5, rate_hz=rate_hz, jumps=preset == "thesis")
    samples = blank_samples(len(points))
    samples[:, TIME] = points[:, 0]
    samples[:, LEFT : LEFT + EYE_VALID] = points[:, 1:]
    samples[:, LEFT + EYE_VALID] = 1.0
    live = LiveDetector(preset=preset, px_per_degree=PX_PER_DEGREE, rate_hz=rate_hz, onset_ms=0)
    interval_ms = 1000 / rate_hz
    delays_ms = [
        sample[TIME] - (fixation[ONSET] + fixation[DURATION] - interval_ms)
        for sample in samples
        for fixation in live.push(sample[None])
    ]
    assert len(delays_ms) == 19
    assert np.median(delays_ms) == pytest.approx(look_ahead_ms(preset, rate_hz), rel=0.2)


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64])
def test_no_kind_of_array_needs_compiling_after_the_warm_up(dtype):
    warm_up()
    points = np.asfortranarray(gaze(), dtype)
    points.flags.writeable = False
    assert_on_targets(find(points, rate_hz=500, end_ms=5000))
    assert len(feed.signatures) == len(merge_into.signatures) == 1


def test_bad_arguments_are_named():
    with pytest.raises(InputError, match="did you mean 'thesis'"):
        find(gaze(), "thesys")
    with pytest.raises(InputError, match="rate_hz is 0"):
        find(gaze(), rate_hz=0)
    with pytest.raises(ValueError, match=r"\(n, 4\)"):
        find(gaze()[:, :3])
    with pytest.raises(ValueError, match=r"\(n, 16\)"):
        LiveDetector(preset="default", px_per_degree=35, rate_hz=60, onset_ms=0).push(gaze())


def test_the_presets_import_without_numpy():
    code = "import sys, dejagaze.shared.gaze.detection.presets; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
