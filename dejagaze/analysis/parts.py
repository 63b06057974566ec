"""Fixations on parts that a person has met before, in any image (Nishimura 2015, 3.2.5.5).

Only viewings that hold both kinds of part are compared. Otherwise seen parts would come later in
the session, and in seen images. A part that every image of a category has is never a new variant,
and is passed over.
"""

from collections import defaultdict

import numpy as np
import polars as pl

from dejagaze.analysis.inference import Entry, LeftOutError, paired_tests
from dejagaze.analysis.layouts import Layouts
from dejagaze.shared.gaze.areas.areas import positions
from dejagaze.shared.gaze.areas.items import item_areas
from dejagaze.shared.gaze.arrays import DURATION, Integers
from dejagaze.shared.gaze.page import NO_ITEM
from dejagaze.shared.methods.method import Viewing

# A fixation this near a part's box is on the part: trackers are no more accurate.
MARGIN_DEG = 0.5
MEASURES = ("fixation_ms", "dwell_ms", "fixations_per_part")


def parts(layouts: Layouts) -> Entry:
    dataset = layouts.dataset
    names = {
        image: {item.name for item in one.items}
        for image, one in dataset.stimuli.items()
        if one.items
    }
    if not names:
        raise LeftOutError("the data has no items table")
    constant: dict[str | None, set[str]] = {}
    for image, own in names.items():
        category = dataset.stimuli[image].category
        constant[category] = constant.get(category, own) & own
    margin_px = MARGIN_DEG * dataset.setup.screen.px_per_degree
    met: dict[tuple[str, str], set[str]] = defaultdict(set)
    rows = []
    shown = dataset.table.select("participant", "image", "category").iter_rows()
    for row, (participant, image, category) in enumerate(shown):
        if category is None or image not in names:
            continue
        variants = names[image] - constant.get(category, set())
        earlier = met[participant, category]
        sides = (variants - earlier, variants & earlier)
        earlier |= variants
        if all(sides) and (viewing := layouts.viewings.get(row)):
            fixated = _fixated_parts(viewing, margin_px)
            for side, chosen in enumerate(sides):
                rows.append((participant, side, *_measures(viewing, fixated, chosen)))
    if not rows:
        raise LeftOutError("no image mixes new parts with parts met earlier in its category")
    table = pl.DataFrame(rows, ["participant", "side", *MEASURES], orient="row")
    return {"viewings": len(rows) // 2, "measures": paired_tests(table, MEASURES)}


def _fixated_parts(viewing: Viewing, margin_px: float) -> Integers:
    """For each fixation the index of the nearest item, if within the margin, or NO_ITEM."""
    areas = item_areas([viewing.stimulus])
    assert areas is not None
    xy = positions(viewing.fixations)
    nearest = areas.assign(xy)
    near = np.abs(xy - areas.centres[nearest]) <= areas.sizes[nearest] / 2 + margin_px
    return np.where(near.all(axis=1), nearest, NO_ITEM)


def _measures(viewing: Viewing, fixated: Integers, chosen: set[str]) -> tuple[float, float, float]:
    items = [index for index, item in enumerate(viewing.stimulus.items) if item.name in chosen]
    on_them = np.isin(fixated, items)
    if not on_them.any():
        return np.nan, np.nan, 0.0
    durations = viewing.fixations[on_them, DURATION]
    # As in the thesis, dwell is for each part that was looked at.
    dwell_ms = durations.sum() / len(np.unique(fixated[on_them]))
    return float(durations.mean()), float(dwell_ms), len(durations) / len(items)
