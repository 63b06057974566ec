"""The column layouts of gaze arrays. All are C-ordered float64, and NaN means missing."""

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

# Raw samples, (n, 16), as a tracker gives them. A one-eyed source fills the left eye.
Samples = Floats
EYE_FIELDS = ("x", "y", "pupil", "valid", "origin_x_mm", "origin_y_mm", "origin_z_mm")
SAMPLE_COLUMNS = (
    "time_ms",
    "device_time_ms",
    *(f"{eye}_{field}" for eye in ("left", "right") for field in EYE_FIELDS),
)
TIME, DEVICE_TIME, LEFT, RIGHT = 0, 1, 2, 2 + len(EYE_FIELDS)
EYE_X, EYE_Y, EYE_PUPIL, EYE_VALID, EYE_ORIGIN = range(5)  # added to LEFT or RIGHT

# Gaze points, (n, 4): one position for both eyes, timed from the image's onset.
Points = Floats
POINT_COLUMNS = ("time_ms", "x", "y", "pupil")

# Fixations, (n, 5), in order, timed from the image's onset.
Fixations = Floats
FIXATION_COLUMNS = ("onset_ms", "duration_ms", "x", "y", "pupil")
ONSET, DURATION, X, Y, PUPIL = range(5)


def blank_samples(count: int) -> Samples:
    """Samples with both eyes lost, for a source to fill."""
    samples = np.full((count, len(SAMPLE_COLUMNS)), np.nan)
    samples[:, [LEFT + EYE_VALID, RIGHT + EYE_VALID]] = 0.0
    return samples


def positions(fixations: Fixations) -> Floats:
    """(n, 2), in pixels."""
    return np.ascontiguousarray(fixations[:, X : Y + 1])
