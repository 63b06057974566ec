"""No display: announce a trial, let the tracker play it, and go on once it is recorded."""

from dejagaze.services.presenter.stack import Stack
from dejagaze.services.presenter.stage import Stage, Steps
from dejagaze.services.presenter.trial_run import TrialRun
from dejagaze.shared.bus.messages import AnyMessage, Health, Key, Models, Played, Prediction
from dejagaze.shared.session.plan import Plan
from dejagaze.shared.storage.recording import Recording


class Lockstep(Stage):
    def __init__(self, plan: Plan, stack: Stack) -> None:
        super().__init__()
        self._stack = stack
        screen = plan.setup.screen
        # Stored data does not say where its cross was.
        self._cross = (screen.width_px / 2, screen.height_px / 2) if plan.experiment else None
        self._now_ms = 0.0
        self._run: TrialRun | None = None
        self._played: dict[str, Played] = {}
        self._last_model: str | None = None
        self._last_final: Prediction | None = None

    def start_clock(self, time_ms: float) -> None:
        self._now_ms = time_ms

    def now_ms(self) -> float:
        return self._now_ms

    def recall(self, recording: Recording) -> None:
        for models in recording.messages(Models):
            self.hear(models)

    def hear(self, message: AnyMessage) -> None:
        match message:
            case Played():
                self._played[message.up_to] = message
                self._now_ms = max(self._now_ms, message.time_ms)
            case Health(service="tracker") if self._run and "end" not in self._played:
                self._now_ms = max(self._now_ms, message.time_ms)
            case Key() if self._run:
                self._run.press(message.key, message.time_ms)
            case Models():
                self._last_model = message.scoring[-1] if message.scoring else None
            case Prediction(index=None) if message.model == self._last_model:
                self._last_final = message

    def show(self, run: TrialRun) -> Steps:
        stack = self._stack
        self._run, self._played = run, {}
        run.begin(self._now_ms + (run.trial.cross_ms or 0), self._cross)
        yield lambda: "offset" in self._played
        run.end(self._played["offset"].time_ms)
        yield lambda: "end" in self._played
        end = self._played["end"]
        self._now_ms = end.time_ms
        outcome = run.conclude(end.time_ms)
        yield lambda: self._is_scored(run) or stack.is_gone("classifier")
        last = {"gaze": end.last_gaze, "input": end.seq, "outcome": outcome.seq}
        yield lambda: all(stack.has_recorded(topic, seq) for topic, seq in last.items())

    def _is_scored(self, run: TrialRun) -> bool:
        return self._last_final is not None and self._last_final.trial == run.trial.number
