"""Local features of a picture (Klami et al. 2008, section 4), a row for each patch.

A patch is a square of cells. Patches overlap, and come in several sizes.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from PIL import Image

from dejagaze.shared.compiled import compiled
from dejagaze.shared.retrieval.vocabulary import Patches, Vectors

CELL_PX = 4
EDGE_SCALES = (1.0, 0.71, 0.5, 0.35)
EDGE_CELLS = 4
ORIENTATIONS = 8
FAINT_EDGES = 200.0
"""Added to a patch's sum of gradients, so that noise in a flat patch is not blown up."""
COLOUR_SCALES = (0.71, 0.35)
COLOUR_CELLS = 2
HISTOGRAM_LEVELS = 4


def edge_patches(picture: Image.Image) -> Patches:
    """A histogram of edge orientations in each cell, as square roots of the patch's shares."""
    patches = _patches(picture.convert("L"), EDGE_SCALES, EDGE_CELLS, _orientation_cells)
    values = patches.values
    values /= values.sum(1, keepdims=True) + FAINT_EDGES
    np.sqrt(values, out=values)
    return patches


def colour_patches(picture: Image.Image) -> Patches:
    """The mean and the standard deviation of red, green and blue in each cell."""
    return _patches(picture, COLOUR_SCALES, COLOUR_CELLS, _colour_cells)


def colour_histogram(picture: Image.Image) -> Vectors:
    """The baseline: the square root of the share of pixels in each box of the RGB cube."""
    red, green, blue = np.asarray(picture).reshape(-1, 3).T // (256 // HISTOGRAM_LEVELS)
    boxes = (red * HISTOGRAM_LEVELS + green) * HISTOGRAM_LEVELS + blue
    counts = np.bincount(boxes, minlength=HISTOGRAM_LEVELS**3)
    return np.sqrt(counts / len(boxes), dtype=np.float32)


def _patches(
    picture: Image.Image,
    scales: tuple[float, ...],
    side: int,
    cells_of: Callable[[NDArray[np.uint8]], Vectors],
) -> Patches:
    values, places = [], []
    for scale in scales:
        width, height = (round(one * scale / CELL_PX) * CELL_PX for one in picture.size)
        cells = cells_of(np.array(picture.resize((width, height), Image.Resampling.BILINEAR)))
        windows = sliding_window_view(cells, (side, side, cells.shape[2]))
        rows, columns = windows.shape[:2]
        values.append(windows.reshape(rows * columns, -1))
        place = np.empty((rows, columns, 3), np.float32)
        # From the middle, since a picture and its mirror image show the same thing.
        place[..., 0] = abs(np.linspace(-1, 1, columns))
        place[..., 1] = np.linspace(-1, 1, rows)[:, None]
        place[..., 2] = math.log2(scale)
        places.append(place.reshape(-1, 3))
    return Patches(np.concatenate(values), np.concatenate(places))


@compiled
def _orientation_cells(grey: NDArray[np.uint8]) -> Vectors:
    """Each gradient is shared between its two nearest orientations and its four nearest cells."""
    height, width = grey.shape
    cells = np.zeros((height // CELL_PX + 2, width // CELL_PX + 2, ORIENTATIONS), np.float32)
    for y in range(1, height - 1):
        down = (y + 0.5) / CELL_PX + 0.5
        row = int(down)
        down -= row
        for x in range(1, width - 1):
            dx = float(grey[y, x + 1]) - float(grey[y, x - 1])
            dy = float(grey[y + 1, x]) - float(grey[y - 1, x])
            strength = math.sqrt(dx * dx + dy * dy)
            turn = (math.atan2(dy, dx) / (2 * math.pi) + 1) * ORIENTATIONS
            first = int(turn)
            across = (x + 0.5) / CELL_PX + 0.5
            column = int(across)
            across -= column
            for step in range(2):
                share = strength * (turn - first if step else 1 - turn + first)
                orientation = (first + step) % ORIENTATIONS
                cells[row, column, orientation] += share * (1 - down) * (1 - across)
                cells[row, column + 1, orientation] += share * (1 - down) * across
                cells[row + 1, column, orientation] += share * down * (1 - across)
                cells[row + 1, column + 1, orientation] += share * down * across
    return cells[1:-1, 1:-1]


@compiled
def _colour_cells(rgb: NDArray[np.uint8]) -> Vectors:
    cells = np.empty((rgb.shape[0] // CELL_PX, rgb.shape[1] // CELL_PX, 6), np.float32)
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            for channel in range(3):
                total = squares = 0.0
                for y in range(row * CELL_PX, (row + 1) * CELL_PX):
                    for x in range(column * CELL_PX, (column + 1) * CELL_PX):
                        level = float(rgb[y, x, channel])
                        total += level
                        squares += level * level
                mean = total / CELL_PX**2
                cells[row, column, channel] = mean / 255
                cells[row, column, 3 + channel] = math.sqrt(squares / CELL_PX**2 - mean**2) / 255
    return cells
