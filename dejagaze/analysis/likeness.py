"""Does a person retrace their first scanpath when they see an image again?

For analysis only. It needs to know that this person saw this image, which is the very label that
a method must predict.
"""

from collections import defaultdict

import numpy as np
import polars as pl

from dejagaze.analysis.inference import Entry, LeftOutError, paired_tests
from dejagaze.analysis.layouts import Layouts
from dejagaze.evaluation.folds import first_and_second_viewings
from dejagaze.shared.gaze.edit_distance import similarity, uniform_costs

# The first viewings drawn for each second one, in each baseline.
PERMUTATIONS = 10
# Other people share the pull of the image, and the person's other images share their habits.
BASELINES = ("other_people", "other_images")


def likeness(layouts: Layouts, seed: int) -> Entry:
    pairs = viewing_pairs(layouts)
    if not pairs:
        raise LeftOutError("nobody has both an unseen and a seen viewing of one image")
    people, random = layouts.dataset.people, np.random.default_rng(seed)
    of_image, of_person = defaultdict(list), defaultdict(list)
    for first, _ in pairs:
        viewing = layouts.viewings[first]
        of_image[viewing.image].append(first)
        of_person[people[first], viewing.stimulus.category].append(first)
    rows = []
    for first, second in pairs:
        viewing = layouts.viewings[first]
        pools = (of_image[viewing.image], of_person[people[first], viewing.stimulus.category])
        own = _mean_likeness(layouts, second, [first])
        baselines = [
            _mean_likeness(layouts, second, [row for row in drawn if row != first][:PERMUTATIONS])
            for drawn in (random.permutation(pool)[: PERMUTATIONS + 1].tolist() for pool in pools)
        ]
        participant = layouts.dataset.participants[people[first]]
        rows.append((participant, 0, *baselines))
        rows.append((participant, 1, *(np.nan if np.isnan(one) else own for one in baselines)))
    table = pl.DataFrame(rows, ["participant", "side", *BASELINES], orient="row")
    if not (measures := paired_tests(table, BASELINES)):
        raise LeftOutError("no repeat has fixations in areas, and other first viewings to compare")
    return {"pairs": len(pairs), "permutations": PERMUTATIONS, "measures": measures}


def viewing_pairs(layouts: Layouts) -> list[tuple[int, int]]:
    """The rows of a person's unseen and seen viewing of one image, both with enough gaze."""
    row = pl.col("row")
    pairs = (
        layouts.dataset.table.select("participant", "image", "seen")
        .with_row_index("row")
        .filter(first_and_second_viewings())
        .group_by("participant", "image", maintain_order=True)
        .agg(row.sort_by("seen"))
    )
    return [
        (first, second)
        for first, second in pairs["row"].to_list()
        if first in layouts.viewings and second in layouts.viewings
    ]


def _mean_likeness(layouts: Layouts, second: int, firsts: list[int]) -> float:
    """All are read as strings over the areas of the image that was seen again."""
    costs = uniform_costs(layouts.areas(layouts.layout_of(second)).count)
    target, *strings = layouts.strings_on(second, [second, *firsts])
    if not len(target) or not strings:
        return np.nan
    return sum(similarity(string, target, costs) for string in strings) / len(strings)
