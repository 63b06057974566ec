"""Which item of a page each fixation is on."""

import numpy as np

from dejagaze.shared.compiled import compiled
from dejagaze.shared.gaze.arrays import Fixations, Floats, Integers, X, Y
from dejagaze.shared.gaze.geometry import Stimulus

NO_ITEM = -1


def item_boxes(stimulus: Stimulus) -> Floats:
    """(items, 4): left, top, width, height."""
    boxes = [item.box for item in stimulus.items]
    rows = [(box.left, box.top, box.width, box.height) for box in boxes]
    return np.array(rows, np.float64).reshape(-1, 4)


@compiled
def fixated_items(fixations: Fixations, boxes: Floats, margin_px: float) -> Integers:
    """The nearest box within the margin, or NO_ITEM. Where boxes overlap, the smallest."""
    items = np.full(len(fixations), NO_ITEM)
    for row in range(len(fixations)):
        nearest, smallest = margin_px**2, np.inf
        x, y = fixations[row, X], fixations[row, Y]
        for item in range(len(boxes)):
            left, top, width, height = boxes[item]
            across, down = max(left - x, 0.0, x - left - width), max(top - y, 0.0, y - top - height)
            distance = across**2 + down**2
            if distance < nearest or (distance == nearest and width * height < smallest):
                items[row], nearest, smallest = item, distance, width * height
    return items
