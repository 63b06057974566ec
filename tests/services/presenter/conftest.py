"""A session in the window, in memory: the real logic, on a canvas and a clock that are made up."""

import math
from collections import Counter

import pytest
from PIL import Image

from dejagaze.services.presenter.console import Console
from dejagaze.services.presenter.opening import resume_message, start_message
from dejagaze.services.presenter.session import Session
from dejagaze.services.presenter.window.canvas import Canvas, Input
from dejagaze.services.presenter.window.shapes import Picture, Text
from dejagaze.services.presenter.window.stage import WindowStage
from dejagaze.shared.bus.messages import End, GazePreview, Phase
from dejagaze.shared.bus.requests import Control
from dejagaze.shared.session.planning import plan_session
from dejagaze.shared.session.settings import Settings

SETUP = """
[screen]
width_px = 1000
height_px = 800
px_per_degree = 40

[window]
area_width_px = 800
area_height_px = 600
"""
FRAME_NS = 10_000_000


class PaperCanvas(Canvas):
    """A 100 Hz screen: a flip waits for the next frame."""

    frame_ms = FRAME_NS / 1e6

    def __init__(self):
        self.clock_ns = 5_000_000_000
        self.shown = self.drawn = ()
        self.flips, self.keys, self.loading = [], [], []
        self.pointer = self.fault = None
        self.damaged = False
        self.beeps = 0

    def now_ns(self):
        return self.clock_ns

    def nap(self):
        self.clock_ns += 4_000_000

    def load(self, images):
        self.loading = list(images)

    def has_loaded(self, image):
        if self.fault:
            raise self.fault
        return image in self.loading

    def draw(self, scene):
        self.drawn = scene

    def flip(self):
        self.clock_ns = (self.clock_ns // FRAME_NS + 1) * FRAME_NS
        self.shown = self.drawn
        self.flips.append((self.clock_ns, self.shown))
        return self.clock_ns

    def poll(self):
        self.clock_ns += 1_000_000
        taken = Input(self.keys, self.pointer, self.damaged)
        self.keys, self.damaged = [], False
        return taken

    def beep(self):
        self.beeps += 1

    def close(self):
        self.shown = ()


class Lab:
    """Stands in for the presenter's loop, the other services and the recording."""

    def __init__(self, settings, earlier=None):
        self.settings, self.plan = settings, plan_session(settings)
        self.canvas, self.console = PaperCanvas(), Console(self.plan)
        self.sent = list(earlier.sent) if earlier else []
        self._numbers = Counter(message.topic for message in self.sent)
        self._replies = []
        self.answer = lambda message: None
        self.gaze, self.eyes, self.problem = None, (None, None), None
        calibrates = settings.tracker == "tobii"
        self.stage = WindowStage(self.plan, self, self.canvas, calibrates=calibrates)
        opening = resume_message() if earlier else start_message(self.plan, settings)
        self.session = Session(self.plan, self, self.stage, opening)
        if earlier:
            self.session.recall(self)
            self.stage.recall(self)
        self._course = self.session.course()
        self._awaited = next(self._course)

    def publish(self, message):
        self._numbers[message.topic] += 1
        message.seq = self._numbers[message.topic]
        self.sent.append(message)
        self.console.hear(message)
        self.session.hear(message)
        self.stage.hear(message)
        self._replies += filter(None, [self.answer(message)])

    def unready(self):
        return []

    def has_heard(self, message):
        return True

    def trouble(self):
        return self.problem

    def messages(self, kind):
        return [message for message in self.sent if isinstance(message, kind)]

    def topic(self, topic):
        return [message for message in self.sent if message.topic == topic]

    def start(self):
        return self.sent[0]

    def end(self):
        return next((last for last in self.topic("session")[-1:] if isinstance(last, End)), None)

    def has_gaze_between(self, from_ms, to_ms):
        return from_ms < min(to_ms, self.latest_ms())

    def latest_ms(self):
        return self.sent[-1].time_ms

    def turn(self):
        left, right = self.eyes
        glance = GazePreview(time_ms=0, point=self.gaze, left_eye_mm=left, right_eye_mm=right)
        replies, self._replies = self._replies, []
        for message in (glance, *replies):
            self.stage.hear(message)
        self.stage.turn()
        self.session.review_hold()
        while self._awaited and not self.stage.stop_reason and self._awaited():
            self._awaited = next(self._course, None)
        if self.stage.stop_reason and not self.session.end:
            self.session.abort(self.stage.stop_reason)

    def until(self, condition):
        for _ in range(50_000):
            if condition():
                return
            self.turn()
        raise AssertionError(f"it never came; the screen shows {self.canvas.shown}")

    def wait(self, span_ms):
        until_ns = self.canvas.clock_ns + math.ceil(span_ms * 1e6)
        self.until(lambda: self.canvas.clock_ns >= until_ns)

    def press(self, key):
        self.canvas.keys.append(key)
        self.turn()

    def order(self, action):
        self.session.obey(Control(action))
        self.turn()

    def until_text(self, words):
        self.until(lambda: words in self.text)

    def until_picture(self):
        self.until(lambda: self.shapes(Picture))

    def shapes(self, kind):
        return [shape for shape in self.canvas.shown if isinstance(shape, kind)]

    @property
    def text(self):
        return " ".join(text.words for text in self.shapes(Text))

    @property
    def phases(self):
        return [message.phase for message in self.messages(Phase)]

    def resumed(self):
        return Lab(self.settings, earlier=self)


@pytest.fixture
def lab(tmp_path):
    """Makes a lab from inline TOML phases. STUDY is two trials, and TEST four."""
    (tmp_path / "images").mkdir()
    for shade in range(4):
        Image.new("L", (200, 100), shade).save(tmp_path / "images" / f"{shade}.png")
    Image.new("L", (2000, 1000), 99).save(tmp_path / "crowd.png")

    def make(*phases, tracker="tobii"):
        timed = "duration_ms = 1000, cross_ms = 600"
        tables = ", ".join(f"{{{phase}}}" for phase in phases)
        tables = tables.replace("STUDY", f'kind = "study", {timed}')
        tables = tables.replace("TEST", f'kind = "test", {timed}')
        (tmp_path / "experiment.toml").write_text(f"phase = [{tables}]\n{SETUP}")
        return Lab(Settings(experiment=str(tmp_path), tracker=tracker, out=str(tmp_path / "out")))

    return make


@pytest.fixture
def lab_of():
    """Makes a lab from an experiment's folder."""
    return lambda folder: Lab(Settings(experiment=str(folder), tracker="tobii", out=str(folder)))
