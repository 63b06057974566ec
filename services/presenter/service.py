"""Runs the session's course over the bus, and tells the operator how it goes."""

import time
from collections.abc import Callable

from dejagaze.services.presenter.console import Console
from dejagaze.services.presenter.lockstep import Lockstep
from dejagaze.services.presenter.opening import resume_message, start_message
from dejagaze.services.presenter.pager import Pager
from dejagaze.services.presenter.session import Session
from dejagaze.services.presenter.stack import Stack
from dejagaze.services.presenter.stage import Stage
from dejagaze.services.presenter.window.psychopy_canvas import PsychoPyCanvas
from dejagaze.services.presenter.window.stage import WindowStage
from dejagaze.shared.bus.lifecycle import catch_up
from dejagaze.shared.bus.messages import AnyMessage, Resume, Start
from dejagaze.shared.bus.metrics import Metrics
from dejagaze.shared.bus.node import Node
from dejagaze.shared.bus.service import Service
from dejagaze.shared.errors import InputError
from dejagaze.shared.session.plan import Plan
from dejagaze.shared.session.planning import plan_session
from dejagaze.shared.session.resuming import find_interrupted
from dejagaze.shared.session.settings import Settings
from dejagaze.shared.storage.recording import Recording, recording_path

START_TIMEOUT_S = 180.0
CALIBRATED_HERE = ("tobii",)  # other trackers are calibrated in their makers' programs


class Presenter(Service):
    batch = 500

    def __init__(self, node: Node, settings: Settings, metrics: Metrics) -> None:
        super().__init__(node, settings, metrics)
        plan = plan_session(settings)
        self._console = Console(plan)
        self._stack = Stack(node, self.handle)
        self._stage = _open_stage(plan, self._stack, settings)
        self._pager = Pager(plan.index, self._stack, settings) if plan.index else None
        opening: Start | Resume
        if settings.resume:
            opening, self._path = resume_message(), find_interrupted(settings)[0]
        else:
            opening = start_message(plan, settings)
            self._path = recording_path(settings.out, opening.session)
        self._session = Session(plan, self._stack, self._stage, opening, self._pager)
        if settings.resume:
            catch_up(self, self._path)
        self._course = self._session.course()
        self._awaited: Callable[[], bool] | None = next(self._course)
        self._start_by = time.monotonic() + START_TIMEOUT_S

    def recover(self, recording: Recording) -> None:
        self._session.recall(recording)
        self._console.recall(recording)
        self._stage.recall(recording)

    def handle(self, message: AnyMessage) -> None:
        self._console.hear(message)
        self._stage.hear(message)
        if self._pager:
            self._pager.hear(message)

    def work(self) -> bool:
        session, node = self._session, self.node
        waits_itself = self._stage.turn()
        node.stop_reason = node.stop_reason or self._stage.stop_reason
        while node.controls:
            session.obey(node.controls.popleft())
        session.review_hold()
        while self._awaited and not node.stop_reason and self._awaited():
            self._awaited = next(self._course, None)
        if session.started and not node.started:
            node.started = node.news = True
        if node.stop_reason and session.started and not session.end:
            session.abort(node.stop_reason)
        if session.end and node.state == "ready":
            node.state, node.news = "drained", True
        if not session.started and time.monotonic() > self._start_by:
            raise InputError(f"not ready in time: {', '.join(self._stack.unready())}")
        return waits_itself

    def beat(self) -> None:
        health = self.node.health()
        if self._session.started or self.settings.resume:
            self.node.recording, health.recording = self._path, str(self._path)
        self.node.beat(health)

    def finish(self) -> None:
        self._stage.close()
        if self._session.end:
            recorder = self.node.peers["recorder"]
            lost = recorder.lost if recorder.state == "closed" else None
            self._console.summary(self._session.end, self._path, lost)
        if self._stage.fault:
            raise self._stage.fault


def _open_stage(plan: Plan, stack: Stack, settings: Settings) -> Stage:
    if settings.lockstep or plan.layout is None:
        return Lockstep(plan, stack)
    canvas = PsychoPyCanvas(plan, plan.layout, settings.display)
    calibrates = settings.tracker in CALIBRATED_HERE
    return WindowStage(plan, stack, canvas, calibrates=calibrates, warnings=canvas.warnings)
