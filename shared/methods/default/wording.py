"""The reasons for a prediction in plain words. Related features make one reason."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dejagaze.shared.gaze.arrays import Floats
from dejagaze.shared.methods.default.catalogue import Feature

MAX_REASONS = 3
# Nearer to the usual than this, in standard deviations, "more" or "less" would mislead.
MIN_DEVIATION = 0.3


class Topic(NamedTuple):
    measures: tuple[str, ...]
    headline: str
    """The feature that decides between `less` and `more`."""
    less: str
    more: str
    neither: str


TOPICS = (
    Topic(
        ("log_order",),
        "last log_order",
        "fewer fixations",
        "more fixations",
        "the number of fixations",
    ),
    Topic(
        ("log_duration", "duration_s"),
        "mean log_duration",
        "shorter fixations",
        "longer fixations",
        "the pattern of fixation durations",
    ),
    Topic(
        ("log_saccade", "saccade_deg", "is_short"),
        "mean log_saccade",
        "shorter saccades",
        "longer saccades",
        "the pattern of saccade lengths",
    ),
    Topic(
        ("log_gap", "saccade_ms", "is_long_gap"),
        "mean log_gap",
        "shorter gaps between fixations",
        "longer gaps between fixations",
        "the pattern of gaps between fixations",
    ),
    Topic(
        ("turn_cosine",),
        "mean turn_cosine",
        "more turning back",
        "less turning back",
        "the turns of the scanpath",
    ),
    Topic(
        ("horizontal", "step_x_deg"),
        "mean horizontal",
        "more vertical saccades",
        "more horizontal saccades",
        "the directions of saccades",
    ),
    Topic(
        ("log_novelty", "is_revisit"),
        "mean log_novelty",
        "more looking near earlier fixations",
        "more looking at new places",
        "the pattern of returns to earlier places",
    ),
    Topic(
        ("centre_distance_deg", "x_deg", "y_deg"),
        "mean centre_distance_deg",
        "gaze nearer the centre",
        "gaze farther from the centre",
        "where on the screen the gaze lay",
    ),
    Topic(
        ("log_pupil_change",),
        "mean log_pupil_change",
        "less pupil dilation",
        "more pupil dilation",
        "the course of pupil size",
    ),
    Topic(
        ("typicality",),
        "mean typicality",
        "less looking where others looked",
        "more looking where others looked",
        "the overlap with where others looked",
    ),
    Topic(
        ("seen_likeness",),
        "sum seen_likeness",
        "gaze more like that of people new to the image",
        "gaze more like that of people who had seen the image",
        "the likeness to people who had seen the image",  # recordings hold these words
    ),
)
_TOPIC_OF = {measure: place for place, topic in enumerate(TOPICS) for measure in topic.measures}


class Reasons:
    """For one list of features and their weights."""

    def __init__(self, features: Sequence[Feature], weights: Floats) -> None:
        self._weights = weights
        self._topics = np.array([_TOPIC_OF[feature.measure] for feature in features], np.int64)
        columns = {feature.name: column for column, feature in enumerate(features)}
        self._headlines = [columns.get(topic.headline) for topic in TOPICS]

    def of(self, evidence: Floats, *, personal: bool) -> list[tuple[str, float]]:
        """The topics that moved the log-odds most, and by how much."""
        moved = np.bincount(self._topics, evidence * self._weights).tolist()
        reasons = []
        for place in sorted(range(len(moved)), key=lambda topic: -abs(moved[topic]))[:MAX_REASONS]:
            if moved[place]:
                column = self._headlines[place]
                deviation = 0.0 if column is None else evidence.item(column)
                reasons.append((_words(TOPICS[place], deviation, personal), moved[place]))
        return reasons


def _words(topic: Topic, deviation: float, personal: bool) -> str:
    if abs(deviation) < MIN_DEVIATION:
        return topic.neither
    usual = "than usual for this person" if personal else "than usual"
    return f"{topic.more if deviation > 0 else topic.less} {usual}"
