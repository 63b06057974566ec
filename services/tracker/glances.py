"""The latest sample as a small message, for services that only show gaze."""

import math
from statistics import fmean

from dejagaze.shared.bus.gaze_payload import unpack_samples
from dejagaze.shared.bus.messages import Gaze, GazePreview
from dejagaze.shared.gaze.arrays import EYE_ORIGIN, EYE_VALID, EYE_X, EYE_Y, LEFT, RIGHT, TIME


def glance_at(gaze: Gaze) -> GazePreview:
    sample: list[float] = unpack_samples(gaze.samples)[-1].tolist()
    eyes = [eye for eye in (LEFT, RIGHT) if sample[eye + EYE_VALID] > 0]
    x, y = (fmean([sample[eye + axis] for eye in eyes] or [math.nan]) for axis in (EYE_X, EYE_Y))
    return GazePreview(
        time_ms=sample[TIME],
        point=(x, y) if math.isfinite(x + y) else None,
        left_eye_mm=_position(sample, LEFT),
        right_eye_mm=_position(sample, RIGHT),
    )


def _position(sample: list[float], eye: int) -> tuple[float, float, float] | None:
    x, y, z = sample[eye + EYE_ORIGIN : eye + EYE_ORIGIN + 3]
    return (x, y, z) if math.isfinite(x + y + z) else None
