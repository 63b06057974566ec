"""Shows a session to a person. Session time follows the monotonic clock."""

from collections.abc import Iterable
from itertools import islice, takewhile

from dejagaze.services.presenter.stack import Stack
from dejagaze.services.presenter.stage import Stage, Steps
from dejagaze.services.presenter.trial_run import TrialRun
from dejagaze.services.presenter.window.booth import Booth
from dejagaze.services.presenter.window.canvas import Canvas
from dejagaze.services.presenter.window.phases.table import PHASES
from dejagaze.services.presenter.window.shapes import Picture, Point
from dejagaze.services.presenter.window.viewing import view
from dejagaze.shared.bus.messages import AnyMessage, End, Outcome, Pointer, Resume, Start, Target
from dejagaze.shared.errors import InputError
from dejagaze.shared.experiments.phases import CalibrationPhase, Interlude
from dejagaze.shared.session.plan import Plan
from dejagaze.shared.storage.recording import Recording

LOADED_AHEAD = 3


class WindowStage(Stage):
    def __init__(
        self,
        plan: Plan,
        stack: Stack,
        canvas: Canvas,
        *,
        calibrates: bool,
        warnings: Iterable[str] = (),
    ) -> None:
        super().__init__()
        self._plan, self._canvas, self._warnings = plan, canvas, warnings
        self._booth = Booth(plan, canvas, stack, self.orders, calibrates=calibrates)
        self._trials = plan.trials
        self._running = False
        self._pointer: Point | None = None
        self._booth.show(self._booth.look.text("One moment, please."))

    def start_clock(self, time_ms: float) -> int:
        self._booth.clear()
        self._booth.set_clock(time_ms)
        return self._booth.origin_ns

    def now_ms(self) -> float:
        return self._booth.now_ms()

    def recall(self, recording: Recording) -> None:
        for outcome in recording.messages(Outcome):
            self._booth.hear(outcome)
        for target in recording.messages(Target):
            self._booth.hear(target)

    def hear(self, message: AnyMessage) -> None:
        self._booth.hear(message)
        if isinstance(message, Start | Resume):
            self._running = True
            for warning in self._warnings:
                self._booth.notice(warning)
        elif isinstance(message, End):
            self._running = False
            self._booth.clear()

    def turn(self) -> bool:
        booth = self._booth
        booth.turn()
        if booth.escaped:
            self.stop_reason = self.stop_reason or "Escape was pressed"
        if self._running and self._plan.by_mouse and booth.pointer != self._pointer:
            self._pointer = booth.pointer
            booth.publish(Pointer(time_ms=booth.now_ms(), point=booth.pointer))
        return True

    def show(self, run: TrialRun) -> Steps:
        later = (trial for trial in self._trials if trial.number > run.trial.number)
        known = takewhile(lambda trial: not self._plan.is_adaptive(trial), later)
        coming = [run.trial, *islice(known, LOADED_AHEAD - 1)]
        self._canvas.load([Picture(trial.image, trial.pictures) for trial in coming])
        return self._run(view(self._booth, run))

    def perform(self, phase: Interlude) -> Steps | None:
        if isinstance(phase, CalibrationPhase) and not self._booth.calibrates:
            return None
        return self._run(PHASES[type(phase)](self._booth, phase))

    def close(self) -> None:
        self._canvas.close()

    def _run(self, steps: Steps) -> Steps:
        try:
            yield from steps
        except InputError as error:  # a picture's file was changed or removed
            self.stop_reason, self.fault = str(error), error
            yield lambda: False
        self._booth.clear()
