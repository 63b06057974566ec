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
from dejagaze.shared.gaze.arrays import DURATION, Integers, positions
from dejagaze.shared.methods.method import Viewing

MEASURES = ("fixation_ms", "dwell_ms", "fixations_per_part")


def parts(layouts: Layouts) -> Entry:
    dataset = layouts.dataset
    names = {
        image: {item.name for item in stimulus.items}
        for image, stimulus in dataset.stimuli.items()
        if stimulus.items and stimulus.picture_count in (None, 1)
    }
    if not names:
        raise LeftOutError("no items table gives the parts of the pictures")
    constant: dict[str | None, set[str]] = {}
    for image, own in names.items():
        category = dataset.stimuli[image].category
        constant[category] = constant.get(category, own) & own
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
        if all(sides) and (viewing := layouts.viewings.get(row)) and (items := layouts.items(row)):
            fixated = items.locate(positions(viewing.fixations), dataset.setup.screen.px_per_degree)
            for side, chosen in enumerate(sides):
                rows.append((participant, side, *_measures(viewing, fixated, chosen)))
    if not rows:
        raise LeftOutError("no image mixes new parts with parts met earlier in its category")
    table = pl.DataFrame(rows, ["participant", "side", *MEASURES], orient="row")
    return {"viewings": len(rows) // 2, "measures": paired_tests(table, MEASURES)}


def _measures(viewing: Viewing, fixated: Integers, chosen: set[str]) -> tuple[float, float, float]:
    items = [index for index, item in enumerate(viewing.stimulus.items) if item.name in chosen]
    on_them = np.isin(fixated, items)
    if not on_them.any():
        return np.nan, np.nan, 0.0
    durations = viewing.fixations[on_them, DURATION]
    # As in the thesis, dwell is for each part that was looked at.
    dwell_ms = durations.sum() / len(np.unique(fixated[on_them]))
    return float(durations.mean()), float(dwell_ms), len(durations) / len(items)
