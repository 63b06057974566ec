"""How much of a viewing the tracker saw, and how well gaze agrees with a target."""

import numpy as np

from dejagaze.shared.gaze.arrays import Points

MIN_SAMPLES = 3


def lost_share(points: Points, *, rate_hz: float, end_ms: float) -> float:
    """The share of the samples due from onset to `end_ms` that are invalid or never came."""
    time_ms, x, y = points[:, 0], points[:, 1], points[:, 2]
    valid = np.count_nonzero((time_ms >= 0) & (time_ms < end_ms) & ~np.isnan(x + y))
    return max(0.0, 1.0 - float(valid) / max(1, int(end_ms * rate_hz / 1000)))


def offset_and_precision(
    points: Points, target: tuple[float, float], px_per_degree: float
) -> tuple[tuple[float, float] | None, float | None]:
    """The median gaze less the target, and the RMS step between valid neighbours, in degrees."""
    degrees = (points[:, 1:3] - target) / px_per_degree
    valid = degrees[~np.isnan(degrees).any(axis=1)]
    if len(valid) < MIN_SAMPLES:
        return None, None
    right, down = np.median(valid, axis=0).tolist()
    steps = (np.diff(degrees, axis=0) ** 2).sum(axis=1)
    steps = steps[~np.isnan(steps)]
    return (right, down), float(np.sqrt(steps.mean())) if len(steps) else None
