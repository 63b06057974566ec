import numpy as np
import pytest

from dejagaze.shared.gaze.geometry import Stimulus
from dejagaze.shared.methods.window import crop_to_window, cut

NAN = np.nan


def scanpath(*spans):
    return np.array([[onset, duration, 5, 5, NAN] for onset, duration in spans]).reshape(-1, 5)


def test_fixations_are_trimmed_to_the_window():
    inside = cut(scanpath((-500, 200), (-100, 300), (250, 500), (800, 900), (1800, 100)), 1000.0)
    assert inside[:, :2].tolist() == [[0, 200], [250, 500], [800, 200]]


def test_a_viewing_that_goes_on_looks_like_one_that_ends_with_the_window():
    ended, went_on = scanpath((0, 900)), scanpath((0, 900), (970, 300), (1300, 200))
    np.testing.assert_array_equal(cut(ended, 1000.0), cut(went_on, 1000.0))


@pytest.mark.parametrize(
    ("fixations", "duration_ms", "reason"),
    [
        (scanpath(), 1000, "no fixation"),
        (scanpath((0, 100)), 1000, "cover under 20%"),
        (scanpath((0, 500)), 600, "less than the model's window"),
        (scanpath((NAN, 500)), 1000, "no onsets"),
    ],
)
def test_too_little_gives_a_reason(fixations, duration_ms, reason):
    assert reason in crop_to_window(
        "i", Stimulus(), fixations, duration_ms=duration_ms, window_ms=1000.0
    )


def test_data_with_no_timing_is_used_whole():
    viewing = crop_to_window(
        "i", Stimulus(), scanpath((NAN, NAN)), duration_ms=None, window_ms=None
    )
    assert len(viewing.fixations) == 1
