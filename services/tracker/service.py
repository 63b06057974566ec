"""Publishes what its source gives."""

import math
from statistics import fmean

from dejagaze.services.tracker.source import open_source
from dejagaze.shared.bus.gaze_payload import unpack_samples
from dejagaze.shared.bus.messages import AnyMessage, Gaze, GazePreview, Played
from dejagaze.shared.bus.metrics import Metrics
from dejagaze.shared.bus.node import Node
from dejagaze.shared.bus.service import Service
from dejagaze.shared.gaze.arrays import EYE_ORIGIN, EYE_VALID, EYE_X, EYE_Y, LEFT, RIGHT, TIME
from dejagaze.shared.session.settings import Settings
from dejagaze.shared.storage.recording import Recording

PREVIEW_NS = 33_000_000


class Tracker(Service):
    batch = 100  # a source may wait in `poll`, and messages must not pile up behind it

    def __init__(self, node: Node, settings: Settings, metrics: Metrics) -> None:
        super().__init__(node, settings, metrics)
        self._source = open_source(settings)
        self._next_preview_ns = 0

    def recover(self, recording: Recording) -> None:
        self._source.recall(recording)

    def handle(self, message: AnyMessage) -> None:
        self._source.hear(message)

    def work(self) -> bool:
        facts = self._source.poll() if self.node.state == "ready" else None
        for fact in facts or ():
            if isinstance(fact, Played):
                fact.last_gaze = self.node.outboxes["gaze"].last
            self.node.publish(fact)
            if isinstance(fact, Gaze) and fact.samples and fact.sent_ns >= self._next_preview_ns:
                self._next_preview_ns = fact.sent_ns + PREVIEW_NS
                self.node.publish(preview_of(fact))
        return facts is not None

    def beat(self) -> None:
        health = self.node.health()
        health.trouble, health.warning = self._source.trouble, self._source.warning
        self.node.beat(health)

    def drain(self) -> None:
        if not self._source.sending:
            super().drain()

    def finish(self) -> None:
        self._source.close()


def preview_of(gaze: Gaze) -> GazePreview:
    """The latest sample as a small message, for services that only show gaze."""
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
