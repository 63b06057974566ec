"""The canvas as a PsychoPy window, whose origin is its centre, with y upwards."""

import time
from collections.abc import Sequence
from itertools import pairwise
from statistics import quantiles
from typing import Any

from dejagaze.services.presenter.window.canvas import Canvas, Input
from dejagaze.services.presenter.window.pictures import Pictures
from dejagaze.services.presenter.window.screens import one_line, open_window, quietly
from dejagaze.services.presenter.window.shapes import Disc, Line, Picture, Point, Scene, Shape, Text
from dejagaze.shared.experiments.keys import END_KEY
from dejagaze.shared.session.plan import Plan

NAP_S = 0.002
TIMED_FLIPS = 30
USUAL_FRAME_MS = 1000 / 60
SHORTEST_FRAME_MS = 2.5  # no screen is this fast, so such flips wait for none
MAX_FRAME_SPREAD = 0.1
BEEP_HZ, BEEP_S = 880, 0.06
MAX_KEPT_SHAPES = 12


class PsychoPyCanvas(Canvas):
    def __init__(self, plan: Plan, display: int) -> None:
        assert plan.experiment, "only an experiment is shown in a window"
        design = plan.experiment.design
        layout = design.layout
        self._window = open_window(layout, display)
        from psychopy import event, visual
        from pyglet import gl

        self._event, self._visual, self._gl = event, visual, gl
        self._screen = layout.screen
        self._pictures = Pictures(plan, layout.background)
        self._kept: dict[Text | Picture, Any] = {}
        common = {"units": "pix", "colorSpace": "rgb255", "autoLog": False}
        self._disc = visual.Circle(self._window, edges=48, lineColor=None, **common)
        self._line = visual.ShapeStim(self._window, closeShape=False, fillColor=None, **common)
        self._pointer: Point | None = None
        self._damaged = self._closed = False
        self._window.mouseVisible = plan.by_mouse
        self._window.winHandle.push_handlers(
            on_mouse_motion=self._note_pointer,
            on_mouse_drag=self._note_pointer,
            on_mouse_leave=lambda *_: setattr(self, "_pointer", None),
            on_expose=lambda: setattr(self, "_damaged", True),
            on_close=self._note_closing,
        )
        self.warnings: list[str] = []
        self.frame_ms = self._measure_frame_ms()
        sounds = any(phase.key_sound for phase in design.trial_phases)
        self._sound = self._open_sound() if sounds else None

    def now_ns(self) -> int:
        return time.perf_counter_ns()

    def nap(self) -> None:
        time.sleep(NAP_S)

    def load(self, pictures: Sequence[Picture]) -> None:
        self._pictures.load(pictures)

    def has_loaded(self, picture: Picture) -> bool:
        return self._pictures.get(picture) is not None

    def draw(self, scene: Scene) -> None:
        self._window.clearBuffer()
        for shape in scene:
            self._stimulus(shape).draw()
        self._gl.glFinish()  # or the work would be left for the flip

    def flip(self) -> int:
        stamps: list[int] = []
        self._window.callOnFlip(lambda: stamps.append(self.now_ns()))
        self._window.flip(clearBuffer=False)
        return stamps[0]

    def poll(self) -> Input:
        keys = self._event.getKeys() + [END_KEY] * self._closed
        damaged, self._damaged = self._damaged, False
        return Input(keys, self._pointer, damaged)

    def beep(self) -> None:
        if self._sound is not None:
            try:
                self._sound.stop()
                self._sound.play()
            except Exception:  # unplugged headphones must not cost a session
                self._sound = None

    def close(self) -> None:
        self._pictures.close()
        self._kept.clear()
        self._window.close()

    def _stimulus(self, shape: Shape) -> Any:
        match shape:
            case Disc():
                disc = self._disc
                disc.pos, disc.radius = self._centred(shape.centre), shape.radius_px
                disc.fillColor = shape.colour
                return disc
            case Line():
                line = self._line
                line.vertices = [self._centred(point) for point in shape.points]
                line.lineWidth, line.lineColor = shape.width_px, shape.colour
                return line
        # Texts and pictures are slow to make, so the latest are kept.
        kept = self._kept.pop(shape, None)
        if kept is None:
            kept = self._text(shape) if isinstance(shape, Text) else self._picture(shape)
        self._kept[shape] = kept
        if len(self._kept) > MAX_KEPT_SHAPES:
            del self._kept[next(iter(self._kept))]
        return kept

    def _text(self, text: Text) -> Any:
        box, height_px = text.box, text.height_px
        while True:
            made = self._visual.TextStim(
                self._window,
                text.words,
                pos=self._centred((box.left + box.width / 2, box.top + box.height / 2)),
                height=height_px,
                wrapWidth=box.width,
                color=text.colour,
                colorSpace="rgb255",
                units="pix",
                autoLog=False,
            )
            excess = made.boundingBox[1] / box.height
            if excess <= 1 or height_px < 8:
                return made
            height_px /= max(excess**0.5, 1.1)

    def _picture(self, picture: Picture) -> Any:
        pixels = self._pictures.get(picture)
        assert pixels, "a picture is drawn only once it has loaded"
        width, height = pixels.picture.size
        return self._visual.ImageStim(
            self._window,
            pixels.picture,
            pos=self._centred((pixels.left + width / 2, pixels.top + height / 2)),
            size=(width, height),
            units="pix",
            interpolate=False,
            autoLog=False,
        )

    def _centred(self, point: Point) -> Point:
        return point[0] - self._screen.width_px / 2, self._screen.height_px / 2 - point[1]

    def _note_pointer(self, x: float, y: float, *_: object) -> None:
        self._pointer = float(x), float(self._screen.height_px - 1 - y)

    def _note_closing(self) -> bool:
        self._closed = True
        return True  # handled: the session closes the window, once it has ended

    def _measure_frame_ms(self) -> float:
        self.draw(())
        stamps = [self.flip() for _ in range(TIMED_FLIPS)]
        low, median, high = quantiles((b - a) / 1e6 for a, b in pairwise(stamps))
        if median >= SHORTEST_FRAME_MS and high - low <= MAX_FRAME_SPREAD * median:
            return median
        self.warnings.append(
            "Flips do not keep time with the screen, so onsets may be a frame out. "
            "Turn on vertical sync."
        )
        return USUAL_FRAME_MS

    def _open_sound(self) -> Any:
        try:
            with quietly():
                from psychopy import sound

                return sound.Sound(BEEP_HZ, secs=BEEP_S, autoLog=False)
        except Exception as error:  # each sound library raises classes of its own
            self.warnings.append(f"Keys will make no sound: {one_line(error)}")
            return None
