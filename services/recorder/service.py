"""Writes every message to the session's file. Its heartbeat says what is committed."""

import shutil
import sqlite3
import time
from contextlib import suppress
from pathlib import Path

from dejagaze.shared.bus.messages import (
    SAMPLE_BYTES,
    AnyMessage,
    End,
    Gaze,
    Health,
    Onset,
    Outcome,
    PhaseEnd,
    Prediction,
    Start,
    encode,
)
from dejagaze.shared.bus.metrics import Metrics
from dejagaze.shared.bus.node import Delivery, Node
from dejagaze.shared.bus.service import Service
from dejagaze.shared.errors import InputError
from dejagaze.shared.session.settings import Settings
from dejagaze.shared.storage.recording import Recording, recording_path
from dejagaze.shared.storage.recording_writer import RecordingWriter

COMMIT_S = 0.05
NAP_S = 0.005  # lets gaze gather, so that the cores stay free for predictions
FLOOD_BYTES = 100 * SAMPLE_BYTES  # so much gaze in one message means that more is waiting
LOW_DISK_BYTES = 1_000_000_000
FULL_DISK_BYTES = 20_000_000  # room to finish the viewing under way


class Recorder(Service):
    batch = 5000

    def __init__(self, node: Node, settings: Settings, metrics: Metrics) -> None:
        super().__init__(node, settings, metrics)
        self._path: Path | None = None
        self._exists = False
        self._writer: RecordingWriter | None = None
        self._pending: list[Delivery] = []
        self._committed: dict[str, int] = {}
        self._sync = False
        self._fault: str | None = None
        self._next_commit = 0.0

    def recover(self, recording: Recording) -> None:
        self._path, self._exists = recording.path, True
        # While the reader is open, this need not lock all others out to index the log.
        with suppress(sqlite3.OperationalError):  # the first commit tries again, and reports it
            self._writer = RecordingWriter(recording.path)
        self._committed = {topic: inbox.last for topic, inbox in self.node.inboxes.items()}

    def deliver(self, message: AnyMessage, body: bytes) -> None:
        self.handle(message)
        # Heartbeats from before the start belong to no session.
        if self.node.started or not isinstance(message, Health):
            self._pending.append((message, body))

    def handle(self, message: AnyMessage) -> None:
        match message:
            case Start():
                self._path = recording_path(self.settings.out, message.session)
            case Outcome() | End():
                self._sync = self.node.news = True
            case Onset() | PhaseEnd():
                self._sync = True  # a resumed session must know what the person has seen
            case Prediction(index=None):
                self.node.news = True  # the presenter may be waiting to hear of its commit

    def work(self) -> bool:
        if time.monotonic() >= self._next_commit:
            self._commit()
        elif self._pending and _trickles(self._pending[-1][0]) and not self.node.news:
            time.sleep(NAP_S)
        return False

    def beat(self) -> None:
        self._commit()
        health = self._health()
        if self.node.started:
            self._pending.append((health, encode(health)))
        self.node.beat(health)

    def drain(self) -> None:
        if self.node.undrained():
            return
        # `closed` is on disk before anybody hears it, and with it all that came before.
        closed = self._health()
        closed.state, self._sync = "closed", True
        if self._commit((closed, encode(closed))):
            self.node.state = "closed"

    def finish(self) -> None:
        self._sync = True
        self._commit()
        if self._writer:
            self._writer.close()

    def _health(self) -> Health:
        health = self.node.health()
        health.handled = self._committed
        health.trouble = self._fault
        if self.node.inboxes["session"].lost:
            raise InputError(f"{self.node.recording}: it is gone; put it back, and use --resume")
        if self._path and self._exists:
            try:
                free = shutil.disk_usage(self._path).free
            except OSError:
                health.trouble = "the recording has been moved or its disk is gone; put it back"
            else:
                if free < FULL_DISK_BYTES:
                    health.trouble = "the disk is full; free some space"
                elif free < LOW_DISK_BYTES:
                    health.warning = "the disk has under 1 GB free"
        return health

    def _commit(self, *last: Delivery) -> bool:
        """What cannot be written stays pending here, and in its publisher's outbox."""
        self._next_commit = time.monotonic() + COMMIT_S
        messages = [*self._pending, *last]
        if not (self._path and messages):
            return False
        try:
            if self._exists:
                self._writer = self._writer or RecordingWriter(self._path)
                self._writer.commit(messages, sync=self._sync)
            else:
                RecordingWriter.create(self._path, messages)
        except (OSError, sqlite3.OperationalError) as error:
            self._fault = f"the recording cannot be written ({error}); free some space"
            return False
        self._exists, self._sync, self._fault, self._pending = True, False, None, []
        self._committed = {topic: inbox.last for topic, inbox in self.node.inboxes.items()}
        return True


def _trickles(message: AnyMessage) -> bool:
    return isinstance(message, Gaze) and len(message.samples) < FLOOD_BYTES
