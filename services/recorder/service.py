"""Writes every message to the session's file. Its heartbeat says what is committed."""

import shutil
import sqlite3
import time
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock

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
from dejagaze.shared.storage.given_ids import note_given_id
from dejagaze.shared.storage.locks import lock_recording
from dejagaze.shared.storage.recording import Recording, log_files, recording_path
from dejagaze.shared.storage.recording_writer import RecordingWriter

COMMIT_S = 0.05
NAP_S = 0.005  # lets gaze gather, so that the cores stay free for predictions
FLOOD_BYTES = 100 * SAMPLE_BYTES  # so much gaze in one message means that more is waiting
SETTLE_S = 1.0  # a copy that has not changed for this long is complete
MOVED = "the recording has been moved or its disk is gone; put it back"
LOW_DISK_BYTES = 1_000_000_000
FULL_DISK_BYTES = 20_000_000  # room to finish the viewing under way


class Recorder(Service):
    batch = 5000

    def __init__(self, node: Node, settings: Settings, metrics: Metrics) -> None:
        super().__init__(node, settings, metrics)
        self._path: Path | None = None
        self._exists = False
        self._start: Start | None = None
        self._lock: BaseFileLock | None = None
        self._id_noted = False
        self._copy: tuple[list[tuple[int, int]], float] = ([], 0.0)
        self._writer: RecordingWriter | None = None
        self._pending: list[Delivery] = []
        self._committed: dict[str, int] = {}
        self._sync = False
        self._fault: str | None = None
        self._next_commit = 0.0

    def recover(self, recording: Recording) -> None:
        self._path, self._exists = recording.path, True
        self._start = recording.start()
        self._lock = lock_recording(recording.path, "recorder")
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
                self._start = message
            case Outcome() | End():
                self._sync = self.node.news = True
            case Onset() | PhaseEnd():
                self._sync = True  # a resumed session must know what the person has seen
                if isinstance(message, Onset):
                    self._note_id()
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
        if self._writer and not self._writer.is_in_place() and self._copy_has_settled():
            self._restore()
        health = self._health()
        if self.node.started and self.node.state != "closed":
            self._pending.append((health, encode(health)))
        self.node.beat(health)

    def drain(self) -> None:
        if self.node.undrained():
            return
        # `closed` is on disk before anybody hears it, and with it all that came before.
        closed = self._health()
        closed.state, self._sync = "closed", True
        if self._commit((closed, encode(closed))) and self._close():
            self.node.state = "closed"

    def finish(self) -> None:
        self._sync = True
        self._commit()
        self._close()

    def _close(self) -> bool:
        if self._writer:
            if not (self._writer.is_in_place() or self._restore()):
                return False
            self._writer.close()
        self._path = self._writer = None
        return True

    def _note_id(self) -> None:
        if self._path and self._start and not self._id_noted:
            with suppress(OSError):  # the next viewing tries again
                note_given_id(self._path, self._start)
                self._id_noted = True

    def _copy_has_settled(self) -> bool:
        """Whether another file has the recording's path, and is no longer being copied there."""
        assert self._path
        files = [self._path, *log_files(self._path)]
        try:
            found = [file.stat() for file in files if file == self._path or file.exists()]
        except OSError:
            return False
        if (stamps := [(file.st_size, file.st_ctime_ns) for file in found]) != self._copy[0]:
            self._copy = stamps, time.monotonic()
        return time.monotonic() > self._copy[1] + SETTLE_S

    def _restore(self) -> bool:
        """A copy lacks what came after it was made, and the files beside it are copies too."""
        assert self._path
        assert self._writer
        try:
            self._writer.restore()
            self._lock = None
            self._lock = lock_recording(self._path, "recorder")
        except (OSError, sqlite3.Error):
            return False
        self._id_noted = False
        return True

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
                health.trouble = MOVED
            else:
                if free < FULL_DISK_BYTES:
                    health.trouble = "the disk is full; free some space"
                elif self._writer and not self._writer.is_in_place():
                    health.trouble = MOVED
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
                self._lock = self._lock or lock_recording(self._path, "recorder")
                RecordingWriter.create(self._path, messages)
        except (OSError, sqlite3.OperationalError) as error:
            self._fault = f"the recording cannot be written ({error}); free some space"
            return False
        self._exists, self._sync, self._fault, self._pending = True, False, None, []
        self._committed = {topic: inbox.last for topic, inbox in self.node.inboxes.items()}
        return True


def _trickles(message: AnyMessage) -> bool:
    return isinstance(message, Gaze) and len(message.samples) < FLOOD_BYTES
