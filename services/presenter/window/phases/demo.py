"""A picture with live gaze on it, and on a key the whole path that gaze has taken."""

import math

from dejagaze.services.presenter.window.booth import Booth, Waits
from dejagaze.services.presenter.window.shapes import (
    BLACK,
    ORANGE,
    Disc,
    Line,
    Picture,
    Point,
    Scene,
)
from dejagaze.shared.experiments.phases import DemoPhase

HISTORY_KEY, SPARE_HISTORY_KEY = "h", "g"
GAZE_RADIUS_DEG = 0.35
MIN_STEP_DEG = 0.3  # smaller ones are noise, and would only make the path slow to draw


def demonstrate(booth: Booth, phase: DemoPhase) -> Waits:
    picture = Picture(phase.image)
    booth.canvas.load([picture])
    yield from booth.await_picture(picture)
    px_per_degree = booth.look.px_per_degree
    history_key = SPARE_HISTORY_KEY if booth.design.keys.go_on == HISTORY_KEY else HISTORY_KEY
    path: list[Point] = []
    with_history = False
    while True:
        scene: Scene = (picture,)
        if with_history and len(path) > 1:
            scene += (Line(tuple(path), 5, BLACK), Line(tuple(path), 2, ORANGE))
        if point := booth.glance and booth.glance.point:
            if not path or math.dist(point, path[-1]) >= MIN_STEP_DEG * px_per_degree:
                path.append(point)
            radius_px = GAZE_RADIUS_DEG * px_per_degree
            scene += (Disc(point, radius_px + 2, BLACK), Disc(point, radius_px, ORANGE))
        yield from booth.keep(*scene, moving=True)
        if booth.go_on():
            return
        with_history ^= booth.pressed(history_key) is not None
