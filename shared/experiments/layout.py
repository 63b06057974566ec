"""The participant's screen: its size, its working area, and how large pictures are shown."""

import math
from dataclasses import dataclass
from pathlib import Path

from PIL import ImageColor

from dejagaze.shared.errors import InputError
from dejagaze.shared.experiments.schema import SetupFile
from dejagaze.shared.gaze.geometry import Box, Item, Screen, Stimulus

SCREEN_WIDTHS_DEG = (2, 360)  # outside these, a unit was mistaken
# Trackers are about a degree out, so gaze cannot tell smaller or closer pictures apart.
GAP_DEG, MIN_CELL_DEG = 1.0, 2.0

Colour = tuple[int, int, int]


@dataclass(frozen=True, kw_only=True)
class Layout:
    file: Path
    """Where it is written."""
    screen: Screen
    distance_mm: float | None
    area: Box
    """All that is shown lies in here, clear of the edges, where trackers are least accurate."""
    background: Colour
    fit_width_px: int | None
    fit_height_px: int | None
    other_screen: str = "change width_px and height_px"
    """The fix where the display is not this screen."""

    def place(self, width_px: int, height_px: int) -> Box:
        """Where a picture of this size lies."""
        scale = min(
            (self.fit_width_px or self.area.width) / width_px,
            (self.fit_height_px or self.area.height) / height_px,
        )
        if not (self.fit_width_px or self.fit_height_px):
            scale = min(scale, 1.0)
        return centred(width_px * scale, height_px * scale, self.screen)


def read_layout(written: SetupFile, file: Path) -> Layout:
    screen = written.screen.resolve(file)
    width_deg = screen.width_px / screen.px_per_degree
    if not SCREEN_WIDTHS_DEG[0] <= width_deg <= SCREEN_WIDTHS_DEG[1]:
        raise InputError(
            f"{file}: screen: it would be {width_deg:.3g} degrees wide; "
            "check px_per_degree, or that the sizes are in millimetres"
        )
    window, images = written.window, written.images
    width_px = window.area_width_px or screen.width_px
    height_px = window.area_height_px or screen.height_px
    for key, size_px, outer, outer_px in (
        ("window.area_width_px", window.area_width_px, "screen", screen.width_px),
        ("window.area_height_px", window.area_height_px, "screen", screen.height_px),
        ("images.fit_width_px", images.fit_width_px, "working area", width_px),
        ("images.fit_height_px", images.fit_height_px, "working area", height_px),
    ):
        if size_px is not None and not screen.px_per_degree <= size_px <= outer_px:
            raise InputError(
                f"{file}: {key}: {size_px} is under a degree or over the {outer}; "
                f"give {screen.px_per_degree + 0.5:.0f} to {outer_px}"
            )
    return Layout(
        file=file,
        screen=screen,
        distance_mm=written.screen.distance_mm,
        area=centred(width_px, height_px, screen),
        background=_colour(window.background, f"{file}: window.background"),
        fit_width_px=images.fit_width_px,
        fit_height_px=images.fit_height_px,
    )


def grid_page(layout: Layout, columns: int, rows: int, place: str) -> Stimulus:
    """A display of several pictures. Its items are 1, 2, 3 and so on, in reading order."""
    area, px_per_degree = layout.area, layout.screen.px_per_degree
    gap = round(GAP_DEG * px_per_degree)
    width = int(min((area.width + gap) / columns - gap, layout.fit_width_px or area.width))
    height = int(min((area.height + gap) / rows - gap, layout.fit_height_px or area.height))
    if min(width, height) < (least_px := MIN_CELL_DEG * px_per_degree):
        fits = layout.fit_width_px, layout.fit_height_px
        held_by_fit = any(fit_px and fit_px < least_px for fit_px in fits)
        hint = f"raise the images' fit to {math.ceil(least_px)} px" if held_by_fit else "give fewer"
        raise InputError(
            f"{place}: {columns} by {rows} pictures would each be under {MIN_CELL_DEG:g} degrees "
            f"across; {hint}"
        )
    whole_width, whole_height = columns * (width + gap) - gap, rows * (height + gap) - gap
    left = area.left + (area.width - whole_width) // 2
    top = area.top + (area.height - whole_height) // 2
    cells = [
        Box(left + column * (width + gap), top + row * (height + gap), width, height)
        for row in range(rows)
        for column in range(columns)
    ]
    return Stimulus(
        category=f"grid-{columns}x{rows}",
        picture_count=len(cells),
        box=Box(left, top, whole_width, whole_height),
        items=tuple(Item(str(number), cell) for number, cell in enumerate(cells, 1)),
    )


def centred(width_px: float, height_px: float, screen: Screen) -> Box:
    left, top = (screen.width_px - width_px) / 2, (screen.height_px - height_px) / 2
    return Box(left, top, width_px, height_px)


def _colour(name: str, place: str) -> Colour:
    try:
        red, green, blue, *_ = (min(level, 255) for level in ImageColor.getrgb(name))
    except ValueError as error:
        raise InputError(f'{place}: {name!r} is no colour; write as "gray" or "#34373e"') from error
    return red, green, blue
