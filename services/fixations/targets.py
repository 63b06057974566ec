"""Measures gaze at each cross and calibration dot. It reads no clock and owns no socket."""

import math
from collections import deque
from collections.abc import Iterator
from itertools import takewhile
from statistics import median

from river.stats import EWMean

from dejagaze.shared.bus.gaze_payload import join_samples
from dejagaze.shared.bus.messages import Accuracy, Gaze, Target
from dejagaze.shared.gaze.eyes import merge_eyes
from dejagaze.shared.gaze.quality import lost_share, offset_and_precision

# A target may be announced after it was shown.
KEEP_MS = 30_000.0

REFERENCE_CROSSES = 5
FADING = 0.2
MAX_DRIFT_DEG = 1.0
# One cross that the person ignored may move the estimate only this far towards itself.
MAX_STEP_DEG = 2.0


class Targets:
    def __init__(self, px_per_degree: float) -> None:
        self._px_per_degree = px_per_degree
        self._gaze: deque[Gaze] = deque()
        self._waiting: deque[Target] = deque()

    def take(self, message: Gaze | Target) -> Iterator[Accuracy]:
        gaze, waiting = self._gaze, self._waiting
        if isinstance(message, Target):
            waiting.append(message)
        else:
            gaze.append(message)
        while waiting and gaze and waiting[0].time_ms <= gaze[-1].time_ms:
            yield self._measure(waiting.popleft())
        while gaze and not waiting and gaze[0].time_ms < gaze[-1].time_ms - KEEP_MS:
            gaze.popleft()

    def _measure(self, target: Target) -> Accuracy:
        recent = [*takewhile(lambda gaze: gaze.time_ms >= target.from_ms, reversed(self._gaze))]
        points = merge_eyes(join_samples(reversed(recent)), target.from_ms)
        span_ms = target.time_ms - target.from_ms
        points = points[(points[:, 0] >= 0) & (points[:, 0] < span_ms)]
        offset_deg, precision_deg = offset_and_precision(points, target.point, self._px_per_degree)
        return Accuracy(
            time_ms=target.time_ms,
            target_seq=target.seq,
            point=target.point,
            trial=target.trial,
            check=target.check,
            offset_deg=offset_deg,
            precision_deg=precision_deg,
            lost_share=lost_share(points, rate_hz=self._gaze[-1].rate_hz, end_ms=span_ms),
        )


class Drift:
    """Notices when the offset at the cross changes. Make a new one after each calibration."""

    def __init__(self) -> None:
        self._first: tuple[list[float], list[float]] = [], []
        self._since = EWMean(FADING), EWMean(FADING)

    def update(self, offset_deg: tuple[float, float]) -> None:
        for first, since, offset in zip(self._first, self._since, offset_deg, strict=True):
            if len(first) < REFERENCE_CROSSES:
                first.append(offset)
                since.update(0.0)
            else:
                step = offset - median(first) - since.get()
                since.update(since.get() + min(max(step, -MAX_STEP_DEG), MAX_STEP_DEG))

    @property
    def warning(self) -> str | None:
        if math.hypot(*(since.get() for since in self._since)) <= MAX_DRIFT_DEG:
            return None
        return f"the calibration has drifted by over {MAX_DRIFT_DEG:g}°; recalibrate"
