"""How text, the cross and the dots look, and where in the working area they lie."""

import re
from collections.abc import Mapping

from dejagaze.services.presenter.window.shapes import BLACK, WHITE, Disc, Line, Point, Scene, Text
from dejagaze.shared.experiments.keys import Keys
from dejagaze.shared.experiments.layout import Layout
from dejagaze.shared.gaze.geometry import Box

TEXT_DEG, MAX_LINE_DEG = 0.8, 28.0
CROSS_DEG, DOT_DEG, PUPIL_DEG = 1.0, 0.6, 0.16


class Look:
    def __init__(self, layout: Layout, keys: Keys, answers: Mapping[str, str] = {}) -> None:
        self.layout, self.area = layout, layout.area
        self.px_per_degree = layout.screen.px_per_degree
        self.centre = self.at(0, 0)
        red, green, blue = layout.background
        self.ink = BLACK if 0.3 * red + 0.59 * green + 0.11 * blue > 140 else WHITE
        names = {"seen": keys.seen, "unseen": keys.unseen, "continue": keys.go_on}
        names |= {"yes": keys.yes, "no": keys.no, **answers}
        self._key_names = {name: key.upper() for name, key in names.items()}

    def at(self, right: float, down: float) -> Point:
        """From -1 to 1 across the working area."""
        area = self.area
        return area.left + area.width * (1 + right) / 2, area.top + area.height * (1 + down) / 2

    def text(
        self, wording: str, *, top: float = -1, bottom: float = 1, values: Mapping[str, object] = {}
    ) -> Text:
        """Fills in `{name}` for each key and value. Other braces stay as they are."""
        known = {**self._key_names, **values}
        words = re.sub(r"\{(\w+)\}", lambda name: str(known.get(name[1], name[0])), wording.strip())
        width = min(0.9 * self.area.width, MAX_LINE_DEG * self.px_per_degree)
        top_px, bottom_px = self.at(0, top)[1], self.at(0, bottom)[1]
        box = Box(self.centre[0] - width / 2, top_px, width, bottom_px - top_px)
        return Text(words, box, TEXT_DEG * self.px_per_degree, self.ink)

    def cross(self) -> Scene:
        (x, y), arm = self.centre, CROSS_DEG * self.px_per_degree / 2
        bars = ((x - arm, y), (x + arm, y)), ((x, y - arm), (x, y + arm))
        return tuple(Line(bar, max(arm / 5, 1), self.ink) for bar in bars)

    def dot(self, centre: Point) -> Scene:
        """A ring: its small middle holds the eyes steadier than a plain disc does."""
        return (
            Disc(centre, DOT_DEG * self.px_per_degree / 2, self.ink),
            Disc(centre, PUPIL_DEG * self.px_per_degree / 2, self.layout.background),
        )
