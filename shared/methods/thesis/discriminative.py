"""Logistic regression on six sets of measures (4.3): one model a category, and one over all."""

from collections.abc import Mapping, Sequence

import numpy as np

from dejagaze.shared.gaze.area_measures import SIGNIFICANCE_MEASURES, SIX_MEASURES
from dejagaze.shared.gaze.arrays import ONSET
from dejagaze.shared.methods.linear import fit_linear, log_odds
from dejagaze.shared.methods.method import Parameters, TrainingSet, UnsupportedDataError
from dejagaze.shared.methods.thesis.grouped import Grouped
from dejagaze.shared.methods.thesis.groups import (
    CATEGORY,
    MEASURES,
    Example,
    Group,
    Trace,
    areas_of,
    pair_up,
)

# A category with fewer viewings is scored by the model over all.
MIN_CATEGORY_VIEWINGS = 20
# These only grow while a viewing is open, and so say nothing until it ends.
_TOTALS = np.isin(MEASURES, ("dwell_ms_sd", "fixated_ms", *SIGNIFICANCE_MEASURES))


class Discriminative(Grouped):
    measures: tuple[str, ...]

    @classmethod
    def fit_groups(cls, groups: Mapping[str, Group], training: TrainingSet) -> Parameters:
        examples = [example for group in groups.values() for example in group.examples]
        return {
            "pooled": cls._fit(examples or _paired_across_images(training)),
            "categories": {
                key: cls._fit(group.examples)
                for key, group in groups.items()
                if key.startswith(CATEGORY) and len(group.examples) >= MIN_CATEGORY_VIEWINGS
            },
        }

    def log_odds(self, key: str | None, trace: Trace) -> float:
        return log_odds(self._linear(key), trace.measures[self._columns()])

    def log_odds_so_far(self, key: str | None, trace: Trace) -> float:
        measures = np.where(_TOTALS, np.nan, trace.measures)
        return log_odds(self._linear(key), measures[self._columns()])

    def _linear(self, key: str | None) -> Parameters:
        linear: Parameters = self.parameters["categories"].get(key, self.parameters["pooled"])
        return linear

    @classmethod
    def _columns(cls) -> list[int]:
        return [MEASURES.index(name) for name in cls.measures]

    @classmethod
    def _fit(cls, examples: Sequence[Example]) -> Parameters:
        measures = np.array([example.trace.measures for example in examples])
        return fit_linear(
            measures[:, cls._columns()], np.array([example.label for example in examples])
        )


class SaccadeLength(Discriminative):
    measures = SIX_MEASURES[:1]


class SaccadeVector(Discriminative):
    measures = SIX_MEASURES[:2]
    needs_durations = True

    @classmethod
    def fit(cls, training: TrainingSet) -> Parameters:
        if all(np.isnan(viewing.fixations[:, ONSET]).all() for viewing in training.viewings):
            raise UnsupportedDataError(
                "it needs the fixations' onset_ms to time saccades, and the data has none"
            )
        return super().fit(training)


class Durations(Discriminative):
    measures = SIX_MEASURES[2:]
    needs_durations = True


class Experimental(Discriminative):
    measures = SIX_MEASURES
    needs_durations = True


class Significance(Discriminative):
    measures = SIGNIFICANCE_MEASURES


class AllFeatures(Discriminative):
    measures = MEASURES


def _paired_across_images(training: TrainingSet) -> list[Example]:
    """Where no image is in both classes: equally many of each, every viewing on its own areas."""
    labels, screen = training.labels.tolist(), training.context.screen
    shuffled: list[int] = np.random.default_rng(training.seed).permutation(len(labels)).tolist()
    pairs = pair_up((row for row in shuffled if labels[row] >= 0), lambda row: ("", labels[row]))
    viewings = {row: training.viewings[row] for pair in pairs for row in pair}
    return [
        Example(
            Trace(viewing, areas_of([viewing], screen), screen),
            int(training.people[row]),
            labels[row],
        )
        for row, viewing in viewings.items()
    ]
