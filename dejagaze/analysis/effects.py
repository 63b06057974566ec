"""The measures of Nishimura 2015, 3.2.5, and the contrasts that could explain a change in them."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
import polars as pl

from dejagaze.analysis.inference import Entry, LeftOutError, paired_tests
from dejagaze.analysis.layouts import Layouts
from dejagaze.evaluation.folds import first_and_second_viewings
from dejagaze.shared.gaze.area_measures import SIX_MEASURES, six_measures
from dejagaze.shared.gaze.arrays import DURATION, Integers, Mask, positions
from dejagaze.shared.methods.method import Viewing

_SEEN, _PHASE = pl.col("seen"), pl.col("phase")

PART_MEASURES = ("fixation_ms", "dwell_ms", "fixations_per_part")


def measured_viewings(layouts: Layouts, analysed: Mask) -> pl.DataFrame:
    """Every viewing in order, with the six measures where it is analysed and has enough gaze.

    The others stay, since they decide which viewing of an image or category was a person's first.
    """
    dataset = layouts.dataset
    values = np.full((dataset.table.height, len(SIX_MEASURES)), np.nan)
    for row, viewing in layouts.viewings.items():
        count = layouts.areas(layouts.layout_of(row)).count
        values[row] = six_measures(
            viewing.fixations, layouts.sequence(row), count, dataset.setup.screen
        )
    usable = np.isin(np.arange(len(values)), list(layouts.viewings))
    return dataset.table.select(
        "participant",
        "image",
        "category",
        "seen",
        "phase",
        usable=pl.Series(usable),
        analysed=pl.Series(analysed),
    ).hstack(pl.DataFrame(values, SIX_MEASURES, orient="row"))


def effect(viewings: pl.DataFrame, name: str) -> Entry:
    rows = CONTRASTS[name](viewings).filter("usable")
    measures = paired_tests(rows, SIX_MEASURES)
    if not measures:
        raise LeftOutError("nobody has viewings with enough gaze on both sides of the contrast")
    return {"viewings": rows.height, "measures": measures}


def _recognition(viewings: pl.DataFrame) -> pl.DataFrame:
    pairs = viewings.filter(first_and_second_viewings()).filter("analysed")
    if not pairs.select("participant", "image").is_duplicated().any():
        raise LeftOutError("nobody has both an unseen and a seen viewing of one image")
    return _whole_pairs(pairs, "image").with_columns(side=_SEEN)


def _old_new(viewings: pl.DataFrame) -> pl.DataFrame:
    """Inside the test phase. If none is named so, in those but study that hold both classes."""
    has_test = "test" in viewings["phase"]
    tested = _PHASE == "test" if has_test else _PHASE.ne_missing("study")
    rows = viewings.filter("analysed", tested, _SEEN.is_not_null())
    rows = rows.filter(_SEEN.n_unique().over("phase") == 2)
    if rows.is_empty():
        where = "the test phase" if viewings["phase"].count() else "the data"
        raise LeftOutError(f"{where} does not hold both seen and unseen viewings")
    return rows.with_columns(side=_SEEN)


def _similarity(viewings: pl.DataFrame) -> pl.DataFrame:
    if not viewings.filter("analysed")["category"].count():
        raise LeftOutError("the images have no categories")
    rows = viewings.filter(_SEEN == 0, pl.col("category").is_not_null()).with_columns(
        side=pl.int_range(pl.len()).over("participant", "category")
    )
    return _whole_pairs(rows.filter(pl.col("side") < 2), "category")


def _task(viewings: pl.DataFrame) -> pl.DataFrame:
    rows = viewings.filter("analysed", _SEEN == 0, _PHASE.is_in(["study", "test"]))
    if "study" not in rows["phase"]:
        raise LeftOutError("no viewing is in a phase named study")
    if "test" not in rows["phase"]:
        raise LeftOutError("no image is new at test")
    in_both_phases = _PHASE.n_unique().over("participant", "category") == 2
    return rows.filter(in_both_phases).with_columns(side=(_PHASE == "test").cast(pl.Int8))


def _whole_pairs(rows: pl.DataFrame, pair: str) -> pl.DataFrame:
    return rows.filter(pl.col("usable").sum().over("participant", pair) == 2)


# Each picks viewings and gives them a `side`: 0 for the first group, 1 for the second.
CONTRASTS: dict[str, Callable[[pl.DataFrame], pl.DataFrame]] = {
    "old_new": _old_new,
    "recognition": _recognition,
    "similarity": _similarity,
    "task": _task,
}


def parts(layouts: Layouts) -> Entry:
    """Fixations on parts that a person has met before, in any image (Nishimura 2015, 3.2.5.5).

    Only viewings that hold both kinds of part are compared. Otherwise seen parts would come later
    in the session, and in seen images. A part that every image of a category has is never a new
    variant, and is passed over.
    """
    dataset = layouts.dataset
    names = {
        image: {item.name for item in stimulus.items}
        for image, stimulus in dataset.stimuli.items()
        if stimulus.items and stimulus.picture_count in (None, 1)
    }
    if not names:
        raise LeftOutError("the data has no items table with the pictures' parts")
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
                rows.append((participant, side, *_part_measures(viewing, fixated, chosen)))
    if not rows:
        raise LeftOutError("no image mixes new parts with parts met earlier in its category")
    table = pl.DataFrame(rows, ["participant", "side", *PART_MEASURES], orient="row")
    return {"viewings": len(rows) // 2, "measures": paired_tests(table, PART_MEASURES)}


def _part_measures(
    viewing: Viewing, fixated: Integers, chosen: set[str]
) -> tuple[float, float, float]:
    items = [index for index, item in enumerate(viewing.stimulus.items) if item.name in chosen]
    on_them = np.isin(fixated, items)
    if not on_them.any():
        return np.nan, np.nan, 0.0
    durations = viewing.fixations[on_them, DURATION]
    # As in the thesis, dwell is for each part that was looked at.
    dwell_ms = durations.sum() / len(np.unique(fixated[on_them]))
    return float(durations.mean()), float(dwell_ms), len(durations) / len(items)
