"""A source in real time: a device's thread fills a queue, and the service empties it."""

import math
from abc import abstractmethod
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Generic, Literal, TypeVar

import numpy as np

from dejagaze.services.tracker.clocks import monotonic_ms
from dejagaze.services.tracker.source import MAX_SAMPLES_A_MESSAGE, Fact, Source
from dejagaze.services.tracker.timeline import Row, Timeline
from dejagaze.shared.bus.gaze_payload import pack_samples
from dejagaze.shared.bus.messages import (
    AnyMessage,
    Calibrate,
    Calibrated,
    Device,
    End,
    Gaze,
    Resume,
    Start,
)
from dejagaze.shared.gaze.arrays import TIME
from dejagaze.shared.gaze.geometry import Screen
from dejagaze.shared.storage.recording import Recording

WAIT_S = 0.02
# How long the end waits for samples that were taken before it and have yet to arrive.
LAST_WAIT_MS = 300.0
REPORT_EVERY_MS = 1000.0
# The opening message comes after the samples that follow it, so some are kept until then.
MAX_EARLY_READINGS = 20_000
NO_POSITION = (math.nan, math.nan, math.nan)

Reading = TypeVar("Reading")
"""One sample, as the device gives it."""


def eye_fields(
    x: float,
    y: float,
    pupil: float = math.nan,
    origin_mm: Sequence[float] = NO_POSITION,
    *,
    valid: bool = True,
) -> Row:
    """One eye's part of a row. Without both x and y, its gaze is lost."""
    if valid and math.isfinite(x + y):
        return [x, y, pupil, 1.0, *origin_mm]
    return [math.nan, math.nan, pupil, 0.0, *origin_mm]


NO_EYE = eye_fields(math.nan, math.nan)


class MeasuredSource(Source, Generic[Reading]):
    """Only `arrivals`, `report` and `answer` may be used from other threads."""

    screen: Screen
    """Known from the session's opening on."""

    def __init__(self, name: str, rate_hz: float) -> None:
        self.name, self.rate_hz = name, rate_hz
        self.arrivals: SimpleQueue[Reading | Device | Calibrated] = SimpleQueue()
        self._timeline = Timeline(monotonic_ms())
        self._early: deque[Reading] = deque(maxlen=MAX_EARLY_READINGS)
        self._events: list[Device | Calibrated] = []
        self._origin_ms: float | None = None
        self._from_ms, self._end_ms = 0.0, math.inf
        self._lost = False
        self._reported, self._next_report_ms = 0, 0.0
        self.report("connected", f"{name}, {rate_hz:g} Hz")

    @abstractmethod
    def row(self, reading: Reading) -> Row:
        """In screen pixels, and timed on the monotonic clock."""

    def calibrate(self, step: Calibrate) -> None:
        """See that the step is answered once, without waiting for the device."""
        self.answer(step, None)

    def answer(self, step: Calibrate, problem: str | None) -> None:
        self.arrivals.put(Calibrated(time_ms=0.0, step_seq=step.seq, problem=problem))

    def report(
        self, event: Literal["connected", "lost", "restored", "overflow"], detail: str
    ) -> None:
        self.arrivals.put(Device(time_ms=0.0, event=event, detail=detail))

    def begin(self, screen: Screen, clock_origin_ns: int | None, from_ms: float) -> None:
        assert clock_origin_ns is not None, "a session with a device follows the clock"
        self.screen, self._origin_ms, self._from_ms = screen, clock_origin_ns / 1e6, from_ms
        self.sending = True

    def recall(self, recording: Recording) -> None:
        self.screen = recording.start().setup.screen

    def hear(self, message: AnyMessage) -> None:
        match message:
            case Start():
                self.begin(message.setup.screen, message.clock_origin_ns, message.time_ms)
            case Resume():
                self.begin(self.screen, message.clock_origin_ns, message.time_ms)
            case Calibrate():
                self.calibrate(message)
            case End():
                self._end_ms = message.time_ms

    def poll(self) -> list[Fact] | None:
        if self._origin_ms is None:
            self._early += (readings := self._take(wait_s=0, most=MAX_EARLY_READINGS))
            self._timeline.note_look(bool(readings), now_ms := monotonic_ms())
            self._review(now_ms)
            return None
        if not self.sending:
            return None
        if self._early:
            count = min(len(self._early), MAX_SAMPLES_A_MESSAGE)
            rows = [self.row(self._early.popleft()) for _ in range(count)]
            rows = [row for row in rows if row[TIME] - self._origin_ms >= self._from_ms]
        else:
            rows = [self.row(one) for one in self._take(WAIT_S, MAX_SAMPLES_A_MESSAGE)]
        now_ms = monotonic_ms()
        gaze = self._gaze(self._timeline.crop_to_window(rows, now_ms), self._origin_ms)
        self._review(now_ms)
        events, self._events = self._events, []
        for event in events:
            event.time_ms = max(now_ms - self._origin_ms, self._from_ms)
        due = gaze.samples or self._timeline.silent or not self.sending
        return [*events, gaze] if due else [*events]

    def _take(self, wait_s: float, most: int) -> list[Reading]:
        """Wait for one arrival, and take with it those that are there already."""
        readings: list[Reading] = []
        with suppress(Empty):
            while len(readings) < most:
                arrival = self.arrivals.get(timeout=wait_s)
                if isinstance(arrival, (Device, Calibrated)):
                    self._events.append(arrival)
                    if isinstance(arrival, Device) and arrival.event != "overflow":
                        self._lost = arrival.event == "lost"
                else:
                    readings.append(arrival)
                if self.arrivals.empty():
                    break
        return readings

    def _gaze(self, rows: list[Row], origin_ms: float) -> Gaze:
        for row in rows:
            row[TIME] -= origin_ms
        rows = [row for row in rows if row[TIME] >= self._from_ms]
        watermark_ms = max(self._timeline.watermark_ms - origin_ms, self._from_ms)
        if self._end_ms < math.inf:
            self.sending = watermark_ms < self._end_ms and self._timeline.quiet_ms < LAST_WAIT_MS
        if not self.sending:
            watermark_ms = max(watermark_ms, self._end_ms)
        samples = pack_samples(np.array(rows))
        return Gaze(time_ms=watermark_ms, rate_hz=self.rate_hz, samples=samples)

    def _review(self, now_ms: float) -> None:
        mistimed = self._timeline.mistimed
        if mistimed > self._reported and (now_ms >= self._next_report_ms or not self.sending):
            self._reported, self._next_report_ms = mistimed, now_ms + REPORT_EVERY_MS
            self.warning = f"samples left out as late or out of order: {mistimed:,}"
            self._events.append(Device(time_ms=0.0, event="overflow", detail=self.warning))
        if self._lost:
            self.trouble = "the connection to the tracker is lost"
        elif not self._timeline.silent:
            self.trouble = None
        elif now_ms < self._next_report_ms + REPORT_EVERY_MS:
            self.trouble = "the tracker's time stamps do not follow its clock"
        else:
            self.trouble = "the tracker sends no gaze"
