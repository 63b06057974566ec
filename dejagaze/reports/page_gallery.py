"""Scanpaths over the items of searched pages."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from dejagaze.reports.canvas import WIDE_IN, Canvas
from dejagaze.reports.gallery import (
    PICTURE_PX,
    centred_box,
    draw_backdrop,
    draw_scanpath,
    open_picture,
)
from dejagaze.reports.page import Section
from dejagaze.shared.gaze.geometry import Box
from dejagaze.shared.methods.dataset import Dataset
from dejagaze.shared.methods.method import UNLABELLED, Viewing
from dejagaze.shared.storage.page_columns import pictures_in_cell

PAGES = 4
TARGET_COLOUR = "#56b4e9"


def page_gallery(canvas: Canvas, dataset: Dataset, window_ms: float | None) -> Section:
    """Pages spread evenly over the data, so that none is picked for how it looks."""
    cropped, relevant = dataset.cropped(window_ms, "page"), dataset.labels(task="page")
    kept = dataset.table["excluded"].is_null().arg_true()
    usable = [(row, one) for row in kept if isinstance(one := cropped[row], Viewing)]
    if not usable:
        return Section("Gaze on the pages", [])
    screen, names = dataset.setup.screen, []
    whole = centred_box(None, screen)
    figure = Figure((WIDE_IN, 0.5 + WIDE_IN / PAGES * whole.height / whole.width))
    parts = np.array_split(np.arange(len(usable)), min(PAGES, len(usable)))
    for axes, part in zip(figure.subplots(1, len(parts), squeeze=False)[0], parts, strict=True):
        row, viewing = usable[part[len(part) // 2]]
        _draw_pictures(axes, dataset, row, viewing, whole)
        axes.set(xlim=(0, whole.width), ylim=(whole.height, 0))
        for place, item in enumerate(viewing.stimulus.items):
            axes.add_patch(_outline(item.box, is_target=place == dataset.targets[row]))
        draw_scanpath(axes, viewing.fixations)
        axes.set_title({UNLABELLED: "", 0: "Irrelevant", 1: "Relevant"}[relevant[row]])
        names.append("{}, trial {}".format(*dataset.table["participant", "trial"].row(row)))
    guide = (
        "A scanpath starts at the green fixation, and a larger circle is a longer one. The target, "
        "where there is one, has a blue frame."
    )
    caption = f"From the left: {'; '.join(names)}."
    return Section("Gaze on the pages", [guide, [canvas.photograph(figure, caption)]])


def _draw_pictures(axes: Axes, dataset: Dataset, row: int, viewing: Viewing, whole: Box) -> None:
    """The page's own file, and each picture scaled to fit its item, as far as there are files."""
    page = dataset.stimuli.get(viewing.image, viewing.stimulus)  # in the order of `pictures`
    names = pictures_in_cell(dataset.table.row(row, named=True).get("pictures"))
    places = [(viewing.image, page.box or whole)]
    places += zip(names, (item.box for item in page.items), strict=False)
    for name, box in places:
        if picture := open_picture(dataset.image_files.get(name)):
            scale = min(box.width / picture.width, box.height / picture.height)
            width, height = scale * picture.width, scale * picture.height
            left, top = box.left + (box.width - width) / 2, box.top + (box.height - height) / 2
            box = Box(left, top, width, height)
            picture.thumbnail((PICTURE_PX, PICTURE_PX))
        draw_backdrop(axes, picture, box)


def _outline(box: Box, *, is_target: bool) -> Rectangle:
    colour, width = (TARGET_COLOUR, 3.0) if is_target else ("white", 0.8)
    corner = box.left, box.top
    return Rectangle(corner, box.width, box.height, fill=False, edgecolor=colour, linewidth=width)
