"""What can be drawn. Positions are screen pixels from the top left."""

from dataclasses import dataclass

from dejagaze.shared.experiments.layout import Colour
from dejagaze.shared.gaze.geometry import Box

Point = tuple[float, float]

WHITE, BLACK = (255, 255, 255), (0, 0, 0)
GREEN, ORANGE = (60, 200, 110), (255, 140, 30)


@dataclass(frozen=True)
class Text:
    """Centred in its box, and made smaller if it would not fit."""

    words: str
    box: Box
    height_px: float
    colour: Colour


@dataclass(frozen=True)
class Picture:
    image: str
    pictures: tuple[str, ...] = ()
    """Of a page: what lies at each of its items."""


@dataclass(frozen=True)
class Disc:
    centre: Point
    radius_px: float
    colour: Colour


@dataclass(frozen=True)
class Line:
    points: tuple[Point, ...]
    width_px: float
    colour: Colour


Shape = Text | Picture | Disc | Line
Scene = tuple[Shape, ...]
"""From back to front. With nothing in it, it is the neutral screen."""
