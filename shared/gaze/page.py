"""Which item of a page each fixation is on."""

import math

import numpy as np

from dejagaze.shared.compiled import compiled
from dejagaze.shared.gaze.arrays import Fixations, Floats, Integers, X, Y
from dejagaze.shared.gaze.geometry import Screen, Stimulus

NO_ITEM = -1


def item_boxes(stimulus: Stimulus) -> Floats:
    """(items, 4): left, top, width, height."""
    boxes = [item.box for item in stimulus.items]
    rows = [(box.left, box.top, box.width, box.height) for box in boxes]
    return np.array(rows, np.float64).reshape(-1, 4)


def any_on_screen(fixations: Fixations, screen: Screen) -> bool:
    whole = np.array([[0.0, 0.0, screen.width_px, screen.height_px]])
    return bool(fixated_items(fixations, whole).max() != NO_ITEM)


@compiled
def distance_outside(x: float, y: float, box: Floats) -> float:
    left, top, width, height = box
    return math.hypot(max(left - x, 0.0, x - left - width), max(top - y, 0.0, y - top - height))


@compiled
def fixated_items(fixations: Fixations, boxes: Floats) -> Integers:
    """The box that each lies in, or NO_ITEM. Where boxes overlap, the smallest."""
    items = np.full(len(fixations), NO_ITEM)
    for row in range(len(fixations)):
        smallest = math.inf
        for item in range(len(boxes)):
            inside = distance_outside(fixations[row, X], fixations[row, Y], boxes[item]) == 0
            if inside and boxes[item, 2] * boxes[item, 3] < smallest:
                items[row], smallest = item, boxes[item, 2] * boxes[item, 3]
    return items
