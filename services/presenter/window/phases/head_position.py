"""A mirror for the eyes, which guides the head to where the tracker sees it best."""

from statistics import fmean

from dejagaze.services.presenter.window.booth import Booth, Waits
from dejagaze.services.presenter.window.look import Look
from dejagaze.services.presenter.window.shapes import GREEN, ORANGE, Disc, Line, Scene
from dejagaze.shared.bus.messages import GazePreview
from dejagaze.shared.experiments.phases import HeadPositionPhase

USUAL_DISTANCE_MM = 650.0
# How far the middle of the eyes may be from its best place: sideways, up or down, and in depth.
LEEWAY_MM = (60.0, 80.0, 60.0)
ADVICE = (
    ("Move to your right.", "Move to your left."),
    ("Sit higher.", "Sit lower."),
    ("Move back.", "Come closer."),
)
FRAME_MM = (200.0, 140.0)  # from its middle to its side, and to its top
FRAME_MIDDLE, FRAME_REACH = -0.25, 0.55  # in the working area, from -1 to 1
EYE_RADIUS_MM = 14.0

Eye = tuple[float, float, float]


def guide_head(booth: Booth, phase: HeadPositionPhase) -> Waits:
    look = booth.look
    best_mm = phase.distance_mm or look.layout.distance_mm or USUAL_DISTANCE_MM
    text = look.text(phase.text, top=0.65)
    while True:
        yield from booth.keep(*_mirror(look, booth.glance, best_mm), text, moving=True)
        if booth.go_on():
            return


def _mirror(look: Look, glance: GazePreview | None, best_mm: float) -> Scene:
    eyes = [eye for eye in (glance.left_eye_mm, glance.right_eye_mm) if eye] if glance else []
    advice = _advice(eyes, best_mm)
    if not eyes and glance and glance.point:
        advice = "This tracker does not say where the eyes are."
    middle_x, middle_y = look.at(0, FRAME_MIDDLE)
    px_per_mm = FRAME_REACH / 2 * min(look.area.height / FRAME_MM[1], look.area.width / FRAME_MM[0])

    def at(right_mm: float, up_mm: float) -> tuple[float, float]:
        right_mm = min(max(right_mm, -FRAME_MM[0]), FRAME_MM[0])
        up_mm = min(max(up_mm, -FRAME_MM[1]), FRAME_MM[1])
        return round(middle_x + right_mm * px_per_mm), round(middle_y - up_mm * px_per_mm)

    corners = ((-1, -1), (-1, 1), (1, 1), (1, -1), (-1, -1))
    frame = Line(tuple(at(x * FRAME_MM[0], y * FRAME_MM[1]) for x, y in corners), 2, look.ink)
    colour, radius_px = ORANGE if advice else GREEN, EYE_RADIUS_MM * px_per_mm
    discs = (
        Disc(at(x, y), round(radius_px * best_mm / max(z, best_mm / 2)), colour) for x, y, z in eyes
    )
    return frame, *discs, look.text(advice or "Good.", top=0.4, bottom=0.65)


def _advice(eyes: list[Eye], best_mm: float) -> str | None:
    if len(eyes) < 2:
        return "Only one eye is seen." if eyes else "No eyes are seen."
    right, up, away = (fmean(axis) for axis in zip(*eyes, strict=True))
    strays = [
        off / leeway for off, leeway in zip((right, up, away - best_mm), LEEWAY_MM, strict=True)
    ]
    stray, (if_low, if_high) = max(
        zip(strays, ADVICE, strict=True), key=lambda offset: abs(offset[0])
    )
    return None if abs(stray) <= 1 else if_low if stray < 0 else if_high
