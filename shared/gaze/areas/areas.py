"""Areas of interest: what all kinds share, and those that come from the `items` table."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from msgspec.structs import astuple

from dejagaze.shared.gaze.arrays import Floats, Integers
from dejagaze.shared.gaze.geometry import Stimulus
from dejagaze.shared.gaze.items import nearest_boxes

# The thesis gives distances in pixels of its one screen, where 35 px is about a degree (4.2.1).
THESIS_PX_PER_DEGREE = 35.0

# Intersection over union. Variants of one part differ much in outline, so the bar is low.
MIN_OVERLAP = 0.1
# A fixation this near a box is on it: trackers are no more accurate.
MARGIN_DEG = 0.5


@dataclass(frozen=True, eq=False)
class Areas(ABC):
    """One or more areas."""

    centres: Floats
    """(count, 2), in pixels."""

    @property
    def count(self) -> int:
        return len(self.centres)

    @abstractmethod
    def assign(self, xy: Floats) -> Integers:
        """The area that suits each of (n, 2) positions best, however far away it is.

        The thesis's methods need that. To say where somebody looked, use a kind's `locate`.
        """

    def parameters(self) -> dict[str, Any]:
        """What a model stores. The class, called with these, gives the same areas again."""
        return {field.name: getattr(self, field.name) for field in fields(self)}


@dataclass(frozen=True, eq=False)
class ItemAreas(Areas):
    """One for each place where a part lies, whichever variant of the part it is."""

    sizes: Floats
    """(count, 2): the mean width and height of each area's boxes."""

    def assign(self, xy: Floats) -> Integers:
        return nearest_boxes(xy, self._boxes, math.inf)

    def locate(self, xy: Floats, px_per_degree: float) -> Integers:
        """As `assign`, but OUTSIDE beyond the margin around the box."""
        return nearest_boxes(xy, self._boxes, MARGIN_DEG * px_per_degree)

    @cached_property
    def _boxes(self) -> Floats:
        return np.hstack([self.centres - self.sizes / 2, self.sizes])


def item_areas(stimuli: Iterable[Stimulus]) -> ItemAreas | None:
    """The areas of images that share a layout, or None if they have no items.

    Two items of one image are never the same area. For one image, the areas are its items in order.
    """
    boxes: list[list[tuple[float, ...]]] = []
    for stimulus in stimuli:
        own = [astuple(item.box) for item in stimulus.items]
        matched = _match(np.array(own), _means(boxes)) if own and boxes else {}
        for index, box in enumerate(own):
            place = matched.get(index, len(boxes))
            if place == len(boxes):
                boxes.append([])
            boxes[place].append(box)
    if not boxes:
        return None
    corners, sizes = np.hsplit(_means(boxes), 2)
    return ItemAreas(corners + sizes / 2, sizes)


def _means(boxes: list[list[tuple[float, ...]]]) -> Floats:
    return np.array([np.mean(place, axis=0) for place in boxes])


def _match(boxes: Floats, places: Floats) -> dict[int, int]:
    """Pair boxes with places one to one, the best overlap first."""
    starts = np.maximum(boxes[:, None, :2], places[:, :2])
    ends = np.minimum((boxes[:, :2] + boxes[:, 2:])[:, None], places[:, :2] + places[:, 2:])
    shared = np.maximum(ends - starts, 0.0).prod(axis=2)
    union = boxes[:, 2:].prod(axis=1)[:, None] + places[:, 2:].prod(axis=1) - shared
    overlap = np.divide(shared, union, out=np.zeros_like(shared), where=union > 0)
    matched = {}
    while overlap.max() >= MIN_OVERLAP:
        box, place = divmod(int(overlap.argmax()), len(places))
        matched[box] = place
        overlap[box, :] = overlap[:, place] = 0.0
    return matched
