"""How well each person was tracked."""

from collections import Counter

import numpy as np
import polars as pl

from dejagaze.analysis.inference import Entry, paired_tests
from dejagaze.shared.methods.dataset import Dataset
from dejagaze.shared.methods.method import UNLABELLED
from dejagaze.shared.storage.study import Study
from dejagaze.shared.storage.viewing_gaze import fixation_table
from dejagaze.shared.tasks.task import Task


def quality(study: Study, dataset: Dataset, window_ms: float | None, task: Task) -> Entry:
    """Of whole viewings. Only whether a viewing is usable depends on the window."""
    reasons = [one if isinstance(one, str) else None for one in dataset.cropped(window_ms, task)]
    labels = dataset.labels()
    viewings = dataset.table.select(
        "participant",
        usable=pl.Series([reason is None for reason in reasons]),
        lost_share=pl.Series(dataset.lost_share, nan_to_null=True),
        fixations=pl.Series([len(one) for one in dataset.scanpaths]),
        side=pl.Series(labels),
    )
    on_screen = pl.col("x").is_between(0, study.screen.width_px) & pl.col("y").is_between(
        0, study.screen.height_px
    )
    fixations = (
        fixation_table(study, dataset.scanpaths)
        .group_by("participant")
        .agg(fixation_ms=pl.col("duration_ms").median(), off_screen_share=(~on_screen).mean())
    )
    people = (
        viewings.group_by("participant", maintain_order=True)
        .agg(
            viewings=pl.len(),
            usable=pl.col("usable").sum(),
            lost_share=pl.col("lost_share").mean(),
            fixations_per_viewing=pl.col("fixations").mean(),
        )
        .join(fixations, on="participant", how="left", maintain_order="left")
    )
    averaged = ("lost_share", "fixations_per_viewing", "fixation_ms", "off_screen_share")
    return {
        "viewings": viewings.height,
        "usable": np.count_nonzero(viewings["usable"]),
        "unusable_reasons": dict(Counter(filter(None, reasons)).most_common()),
        **{name: people[name].mean() for name in averaged},
        "loss_unseen_against_seen": paired_tests(
            viewings.filter(labels != UNLABELLED), ["lost_share"]
        ).get("lost_share"),
        "by_participant": {row.pop("participant"): row for row in people.to_dicts()},
    }
