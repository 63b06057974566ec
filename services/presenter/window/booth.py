"""What a phase can see and do: the screen, the keys, the latest gaze, the clock and the bus."""

import math
from collections.abc import Callable, Generator

from dejagaze.services.presenter.stack import Stack
from dejagaze.services.presenter.stage import Orders
from dejagaze.services.presenter.window.canvas import Canvas
from dejagaze.services.presenter.window.look import Look
from dejagaze.services.presenter.window.shapes import Picture, Point, Scene, Shape
from dejagaze.shared.bus.messages import (
    Accuracy,
    AnyMessage,
    Calibrated,
    GazePreview,
    Notice,
    Outcome,
    Target,
)
from dejagaze.shared.experiments.keys import END_KEY
from dejagaze.shared.session.plan import Plan

Condition = Callable[[], bool]
Waits = Generator[Condition, None, None]
Asks = Generator[Condition, None, bool]

STALE_GLANCE_MS = 500.0
# After drawing a moving scene it rests this many times as long, within limits.
REST_FACTOR, MIN_REST_MS, MAX_REST_MS = 3.0, 25.0, 200.0
# A nap may overrun, so none is taken this close to a timed flip.
WAKEFUL_MS = 20.0


class Booth:
    def __init__(
        self, plan: Plan, canvas: Canvas, stack: Stack, orders: Orders, *, calibrates: bool
    ) -> None:
        assert plan.experiment, "only an experiment is shown in a window"
        self.plan, self.canvas, self.orders = plan, canvas, orders
        self.experiment, self.design = plan.experiment, plan.experiment.design
        answers = {name: key for trial in plan.trials for name, key in trial.answers.items()}
        self.look = Look(self.design.layout, self.design.keys, answers)
        self.publish = stack.publish
        self.calibrates = calibrates
        """Whether the tracker can be calibrated from here."""
        self.origin_ns = canvas.now_ns()
        self.keys: list[tuple[str, float]] = []
        """Those pressed in this turn of the loop, with their times."""
        self.pointer: Point | None = None
        self.escaped = False
        self.checks = 0
        self.outcomes: dict[int, Outcome] = {}
        self.accuracies: dict[int, Accuracy] = {}
        self.calibrated: dict[int, Calibrated] = {}
        """These two are keyed by the number of the message that they answer."""
        self._glance: GazePreview | None = None
        self._glanced_ms = -math.inf
        self._shown: Scene = ()
        self._ready: Scene = ()
        self._due_ms = math.inf
        self._rested_ms = self._held_ms = 0.0
        self._turns = 0

    def set_clock(self, time_ms: float) -> None:
        self.origin_ns = self.canvas.now_ns() - round(time_ms * 1e6)
        self._glance = None

    def now_ms(self) -> float:
        return (self.canvas.now_ns() - self.origin_ns) / 1e6

    def unheld_ms(self) -> float:
        """A clock that stands still while a hold hides the phase."""
        return self.now_ms() - self._held_ms

    @property
    def glance(self) -> GazePreview | None:
        return self._glance if self.now_ms() - self._glanced_ms < STALE_GLANCE_MS else None

    def hear(self, message: AnyMessage) -> None:
        match message:
            case GazePreview():
                self._glance, self._glanced_ms = message, self.now_ms()
            case Accuracy() if message.check is not None:
                self.accuracies[message.target_seq] = message
            case Calibrated():
                self.calibrated[message.step_seq] = message
            case Outcome():
                self.outcomes[message.trial] = message
            case Target() if message.check is not None:
                self.checks = max(self.checks, message.check)

    def turn(self) -> None:
        self._turns += 1
        if self._due_ms - self.now_ms() > WAKEFUL_MS:
            self.canvas.nap()
        self.take_input()

    def take_input(self) -> None:
        """Forgets the keys of the call before."""
        taken = self.canvas.poll()
        self.keys = [(key, self.now_ms()) for key in taken.keys]
        self.pointer = taken.pointer
        self.escaped |= END_KEY in taken.keys
        if taken.damaged:
            self.canvas.draw(self._shown)
            self.canvas.flip()
            self.canvas.draw(self._ready)

    def pressed(self, *wanted: str) -> str | None:
        """Uses up this turn's keys if one is wanted, so that no press ends two screens."""
        if key := next((key for key, _ in self.keys if key in wanted), None):
            self.keys = []
        return key

    def notice(self, text: str) -> None:
        self.publish(Notice(time_ms=self.now_ms(), text=text))

    def prepare(self, *scene: Shape, due_ms: float = math.inf) -> None:
        """Draw what the next flip will show. A flip waits for the screen, so it is asked early."""
        self._ready, self._due_ms = scene, due_ms - self.canvas.frame_ms / 2
        self.canvas.draw(scene)

    def is_due(self) -> bool:
        return self.now_ms() >= self._due_ms

    def flip(self) -> float:
        self._shown, self._due_ms = self._ready, math.inf
        return (self.canvas.flip() - self.origin_ns) / 1e6

    def show(self, *scene: Shape) -> float:
        self.prepare(*scene)
        return self.flip()

    def clear(self) -> None:
        if self._shown or self._ready:
            self.show()

    def next_turn(self) -> Condition:
        turns = self._turns
        return lambda: self._turns > turns

    def within(self, span_ms: float, condition: Condition = lambda: False) -> Condition:
        """True once `condition` is, or else once the time is up."""
        until_ms = self.now_ms() + span_ms
        return lambda: condition() or self.now_ms() >= until_ms

    def await_picture(self, picture: Picture) -> Waits:
        while not self.canvas.has_loaded(picture):
            yield self.next_turn()

    def sit_out_hold(self) -> Waits:
        if self.orders.held:
            from_ms = self.now_ms()
            self.clear()
            yield lambda: not self.orders.held
            self._held_ms += self.now_ms() - from_ms

    def keep(self, *scene: Shape, moving: bool = False) -> Waits:
        """Have this on the screen for a turn of the loop. A hold hides it, and mutes the keys."""
        while True:
            yield from self.sit_out_hold()
            from_ms = self.now_ms()
            if scene != self._shown and not (moving and from_ms < self._rested_ms):
                shown_ms = self.show(*scene)
                rest_ms = REST_FACTOR * (shown_ms - from_ms)
                self._rested_ms = shown_ms + min(max(rest_ms, MIN_REST_MS), MAX_REST_MS)
            yield self.next_turn()
            if not self.orders.held:
                return

    def keep_for(self, span_ms: float, *scene: Shape) -> Waits:
        until_ms = self.unheld_ms() + span_ms
        while self.unheld_ms() < until_ms:
            yield from self.keep(*scene)

    def keep_until_key(self, *scene: Shape) -> Waits:
        yield from self.keep(*scene)
        while not self.go_on():
            yield from self.keep(*scene)

    def go_on(self) -> bool:
        return self.pressed(self.design.keys.go_on) is not None
