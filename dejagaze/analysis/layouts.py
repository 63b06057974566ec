"""Each viewing's scanpath over the areas of its layout: its category, or else its image.

These areas describe the data, so they are found from everybody. Methods find their own in training.
"""

from collections import defaultdict
from itertools import accumulate, pairwise

import numpy as np

from dejagaze.shared.gaze.areas.areas import ItemAreas, item_areas
from dejagaze.shared.gaze.areas.mean_shift import MeanShiftAreas, mean_shift_areas
from dejagaze.shared.gaze.arrays import Floats, Integers, positions
from dejagaze.shared.gaze.items import OUTSIDE
from dejagaze.shared.methods.dataset import Dataset
from dejagaze.shared.methods.method import Viewing

# More fixations move the areas little, and each one slows every assignment.
MAX_FIXATIONS = 1000

Layout = tuple[str, str]
LayoutAreas = ItemAreas | MeanShiftAreas


class Layouts:
    def __init__(self, dataset: Dataset, window_ms: float | None, seed: int) -> None:
        self.dataset = dataset
        self.viewings = {
            row: viewing
            for row, viewing in enumerate(dataset.cropped(window_ms))
            if isinstance(viewing, Viewing)
        }
        """By row, those with enough gaze."""
        self.rows: dict[Layout, list[int]] = defaultdict(list)
        for row in self.viewings:
            self.rows[self.layout_of(row)].append(row)
        self._seed = seed
        self._areas: dict[Layout, LayoutAreas] = {}
        self._items: dict[str, ItemAreas | None] = {}
        self._sequences: dict[int, Integers] = {}
        self._strings: dict[Layout, dict[int, Integers]] = {}

    def layout_of(self, row: int) -> Layout:
        viewing = self.viewings[row]
        category = viewing.stimulus.category
        return ("image", viewing.image) if category is None else ("category", category)

    def areas(self, layout: Layout) -> LayoutAreas:
        if layout not in self._areas:
            viewings = [self.viewings[row] for row in self.rows[layout]]
            stimuli = {viewing.image: viewing.stimulus for viewing in viewings}
            from_items = item_areas(stimuli[image] for image in sorted(stimuli))
            self._areas[layout] = from_items or self._from_gaze(viewings)
        return self._areas[layout]

    def sequence(self, row: int) -> Integers:
        """The area of each fixation, or OUTSIDE."""
        if row not in self._sequences:
            self._sequences[row] = self.locate(row, positions(self.viewings[row].fixations))
        return self._sequences[row]

    def strings_on(self, row: int, others: list[int]) -> list[Integers]:
        """Scanpaths as strings over the areas of this row's layout. OUTSIDE is no letter."""
        if (layout := self.layout_of(row)) not in self._strings:
            self._strings[layout] = {i: _inside(self.sequence(i)) for i in self.rows[layout]}
        own, strings = self._strings[layout], {}
        if foreign := [other for other in others if other not in own]:
            xy = [positions(self.viewings[other].fixations) for other in foreign]
            located = self.locate(row, np.concatenate(xy))  # far faster all at once
            bounds = pairwise([0, *accumulate(map(len, xy))])
            for other, (start, end) in zip(foreign, bounds, strict=True):
                strings[other] = _inside(located[start:end])
        return [own[other] if other in own else strings[other] for other in others]

    def locate(self, row: int, xy: Floats) -> Integers:
        """The area of each position on the image of this row, or OUTSIDE."""
        areas, scale = self.areas(self.layout_of(row)), self.dataset.setup.screen.px_per_degree
        # An area is the mean of its variants' boxes, so only the image's own tell what is on one.
        if items := self.items(row):
            return np.where(items.locate(xy, scale) == OUTSIDE, OUTSIDE, areas.assign(xy))
        return areas.locate(xy, scale)

    def items(self, row: int) -> ItemAreas | None:
        """The items of this row's image alone, in their order."""
        viewing = self.viewings[row]
        if viewing.image not in self._items:
            self._items[viewing.image] = item_areas([viewing.stimulus])
        return self._items[viewing.image]

    def outside_share(self) -> float:
        """Of all fixations, those in no area."""
        sequences = [self.sequence(row) for row in self.viewings]
        return float(np.mean(np.concatenate(sequences) == OUTSIDE)) if sequences else np.nan

    def _from_gaze(self, viewings: list[Viewing]) -> MeanShiftAreas:
        pooled = np.concatenate([viewing.fixations for viewing in viewings])
        drawn = np.random.default_rng(self._seed).permutation(len(pooled))[:MAX_FIXATIONS]
        scale = self.dataset.setup.screen.px_per_degree
        return mean_shift_areas(pooled[drawn], px_per_degree=scale)


def _inside(sequence: Integers) -> Integers:
    inside: Integers = sequence[sequence != OUTSIDE]
    return inside
