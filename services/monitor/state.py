"""The session as far as its messages have told. It reads no clock and owns no socket.

Each topic arrives in order, but the topics may come in any order, even ahead of `Start`.
"""

from collections import deque
from typing import Literal, NamedTuple

from dejagaze.services.monitor.viewings import LiveViewing, ViewingTimeline
from dejagaze.shared.bus.messages import (
    NO_MODELS,
    PAUSED,
    Accuracy,
    AnyMessage,
    Calibrate,
    Calibrated,
    Device,
    End,
    Fixation,
    GazePreview,
    Health,
    Hold,
    LateFrame,
    Models,
    Notice,
    Offset,
    Onset,
    Outcome,
    Phase,
    PhaseEnd,
    Prediction,
    Resume,
    Scanpath,
    Start,
    Target,
    Validation,
    Verdict,
)
from dejagaze.shared.gaze.geometry import Stimulus
from dejagaze.shared.session.tally import session_tasks
from dejagaze.shared.tasks.registry import DEFAULT_TASK
from dejagaze.shared.tasks.task import Task

MAX_NOTICES = 50
MAX_CROSSES = 40

Level = Literal["note", "warning"]


class Remark(NamedTuple):
    time_ms: float
    level: Level
    text: str


class SessionState:
    def __init__(self) -> None:
        self.start: Start | None = None
        self.end: End | None = None
        self.phase: str | None = None
        self.demo: Phase | None = None
        """Set while a picture is shown outside any trial."""
        self.held: str | None = None
        self.roster: Models | None = None
        self.timeline = ViewingTimeline()
        self.last_final: Prediction | None = None
        """Of the latest viewing that a model is for."""
        self.glance: GazePreview | None = None
        self.crosses: deque[Accuracy] = deque(maxlen=MAX_CROSSES)
        self.checks: dict[int, list[Accuracy]] = {}
        self.validations: dict[int, Validation] = {}
        self.calibrations = 0
        """How many the tracker has been asked to begin."""
        self.verdicts: dict[tuple[str, str], Verdict] = {}
        self.notices: deque[Remark] = deque(maxlen=MAX_NOTICES)
        self.health: dict[str, Health] = {}

    @property
    def has_device(self) -> bool:
        return self.start is not None and self.start.clock_origin_ns is not None

    @property
    def models(self) -> list[str] | None:
        return self.roster.scoring if self.roster else None

    @property
    def tasks(self) -> list[Task]:
        return (
            session_tasks(self.roster or NO_MODELS, self.start.setup)
            if self.start
            else [DEFAULT_TASK]
        )

    def stimulus(self, viewing: LiveViewing | None) -> Stimulus | None:
        onset = viewing.onset if viewing else None
        return self.start.stimuli.get(onset.image) if self.start and onset else None

    def answering(self, task: Task | None) -> str | None:
        return self.roster.answering(task) if self.roster and task else None

    def hear(self, message: AnyMessage) -> None:
        match message:
            case GazePreview():
                self.glance = message
                self.timeline.advance(message.time_ms)
            case Health():
                self.health[message.service] = message
            case Accuracy(check=None):
                self.crosses.append(message)
            case Accuracy(check=int(check)):
                self.checks.setdefault(check, []).append(message)
            case Models():
                self.roster = message
                for text in message.notices:
                    self._remark(message, "note", text)
            case Verdict():
                self.verdicts[message.set, message.model] = message
            case Device():
                fine = message.event in ("connected", "restored")
                text = f"Tracker {message.event}: {message.detail}"
                self._remark(message, "note" if fine else "warning", text)
            case Calibrated(problem=str(problem)):
                self._remark(message, "warning", f"Calibration: {problem}")
            case _ if message.topic == "session":
                self._hear_of_session(message)
            case _:
                self._hear_of_viewing(message)

    def _remark(self, cause: AnyMessage, level: Level, text: str) -> None:
        self.notices.append(Remark(cause.time_ms, level, text))

    def _hear_of_session(self, message: AnyMessage) -> None:
        match message:
            case Start():
                self.start = message
            case Resume():
                self.end = self.held = self.demo = None
                self._remark(message, "note", "The session was resumed.")
            case Phase():
                self.phase, self.demo = message.phase, message if message.image else None
            case PhaseEnd():
                self.demo = None
            case Hold():
                self.held = message.reason
                if message.reason not in (None, PAUSED):
                    self._remark(message, "warning", f"Held: {message.reason}.")
            case Calibrate(step="begin"):
                self.calibrations += 1
            case Validation():
                self.validations[message.check] = message
                if message.problem:
                    self._remark(message, "warning", f"Calibration check: {message.problem}.")
            case LateFrame():
                late = f"its {message.event} came {message.late_ms:.0f} ms late"
                self._remark(message, "warning", f"Viewing {message.trial}: {late}.")
            case Notice():
                self._remark(message, "note", message.text)
            case End():
                self.end = message

    def _hear_of_viewing(self, message: AnyMessage) -> None:
        timeline = self.timeline
        match message:
            case Onset():
                timeline.announce(message)
                if not self.has_device:
                    return  # its time is still to come
            case Target(trial=int(trial)):
                timeline[trial].cross = message.point
                return
            case Offset():
                timeline[message.trial].offset = message
            case Outcome():
                timeline[message.trial].outcome = message
            case Fixation():
                timeline[message.trial].fixate(message.fixation)
            case Scanpath():
                timeline[message.trial].close(message.fixations, message.lost_share)
            case Prediction():
                timeline[message.trial].predict(message)
                if message.index is None:
                    self.last_final = timeline[message.trial].final or self.last_final
            case _:
                return
        timeline.advance(message.time_ms)
