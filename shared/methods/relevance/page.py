"""The default for the task `page`: the scanpath, and how far one item stood out from the rest."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from dejagaze.shared.gaze.arrays import Floats
from dejagaze.shared.gaze.features import FEATURES, scanpath_features
from dejagaze.shared.methods.linear import fit_linear, known_means, log_odds, probability
from dejagaze.shared.methods.method import (
    UNLABELLED,
    Method,
    Parameters,
    ScoringContext,
    TrainingSet,
    Viewing,
)
from dejagaze.shared.methods.participant_baseline import ParticipantBaseline, without_baselines
from dejagaze.shared.methods.relevance.item import DefaultItem, unfinished_pages
from dejagaze.shared.methods.relevance.item_features import (
    DWELL,
    FIXATIONS,
    LAST_VISIT,
    LONGEST,
    TOTALS,
    VISITED,
    VISITS,
    item_features,
)

RIDGE = 10.0
# The baseline counts half after this many pages. People differ much in pace, so a few are enough.
PRIOR_PAGES = 5.0
MIN_DOUBT = 1e-4
_MEAN, _GREATEST = len(FEATURES) + TOTALS, len(FEATURES) + 2 * TOTALS
# More items take more time and shorter saccades, relevant or not. These measures hardly change.
ON_ANY_GRID = [
    FEATURES.index("log_duration_mean"),
    *(_MEAN + total for total in (DWELL, VISITED, FIXATIONS, VISITS)),
    *(_GREATEST + total for total in (LAST_VISIT, LONGEST)),
]


class DefaultPage(Method):
    def __init__(self, parameters: Parameters, context: ScoringContext) -> None:
        super().__init__(parameters, context)
        self._extractor = _PageFeatures(parameters["item"], context)
        self._baseline = ParticipantBaseline(within=PRIOR_PAGES)

    @classmethod
    def fit(cls, training: TrainingSet) -> Parameters:
        item, labelled = _fit_item(training), training.labels != UNLABELLED
        features = np.array(list(_session_features(item, training)))
        centre = known_means(features)
        shifted = without_baselines(
            np.nan_to_num(features - centre), training.people, within=PRIOR_PAGES
        )
        unfinished, labels = unfinished_pages(training)
        extractor = _PageFeatures(item, training.context)
        so_far = np.array([extractor.features(viewing, finished=False) for viewing in unfinished])
        stages = {
            "finished": (np.array(list(shifted))[labelled], training.labels[labelled]),
            "open": (so_far, labels),
        }
        return {
            "item": item,
            "centre": centre,
            "item_counts": sorted({len(viewing.stimulus.items) for viewing in unfinished}),
            **{
                stage: {
                    "same_grid": fit_linear(rows, truth, ridge=RIDGE),
                    "any_grid": fit_linear(rows[:, ON_ANY_GRID], truth, ridge=RIDGE),
                }
                for stage, (rows, truth) in stages.items()
            },
        }

    def score(self, viewing: Viewing) -> float:
        features = self._baseline.subtracted_from(self._centred(viewing))
        return self._p_relevant("finished", viewing, features)

    def score_so_far(self, viewing: Viewing) -> float:
        return self._p_relevant("open", viewing, self._extractor.features(viewing, finished=False))

    def score_items(self, viewing: Viewing, *, finished: bool) -> Sequence[float]:
        p_relevant = self.score(viewing) if finished else self.score_so_far(viewing)
        return [p_relevant * p_item for p_item in self._extractor.items(viewing, finished=finished)]

    def remember(self, viewing: Viewing) -> None:
        self._baseline.update(self._centred(viewing))
        self._extractor.remember(viewing)

    def _p_relevant(self, stage: str, viewing: Viewing, features: Floats) -> float:
        fitted = self.parameters[stage]
        if len(viewing.stimulus.items) in self.parameters["item_counts"]:
            return probability(log_odds(fitted["same_grid"], features))
        return probability(log_odds(fitted["any_grid"], features[ON_ANY_GRID]))

    def _centred(self, viewing: Viewing) -> Floats:
        features = self._extractor.features(viewing, finished=True)
        centred: Floats = np.nan_to_num(features - self.parameters["centre"])
        return centred


class _PageFeatures:
    """One person's pages as features. Without targets to learn from, it has no item scorer."""

    def __init__(self, item: Parameters | None, context: ScoringContext) -> None:
        self._context = context
        self._scorer = None if item is None else DefaultItem(item, context)

    def items(self, viewing: Viewing, *, finished: bool) -> Sequence[float]:
        if self._scorer is None or not viewing.stimulus.items:
            return ()
        return self._scorer.score_items(viewing, finished=finished)

    def features(self, viewing: Viewing, *, finished: bool) -> Floats:
        best = min(max(self.items(viewing, finished=finished), default=math.nan), 1 - MIN_DOUBT)
        plain = _plain_features(viewing, self._context)
        return np.concatenate([plain, (best, math.log(best / (1 - best)))])

    def remember(self, viewing: Viewing) -> None:
        if self._scorer:
            self._scorer.remember(viewing)


def _fit_item(training: TrainingSet) -> Parameters | None:
    if training.targets is None:
        return None
    has_rivals = np.array([len(viewing.stimulus.items) > 1 for viewing in training.viewings])
    targets = np.where(has_rivals & (training.labels != UNLABELLED), training.targets, UNLABELLED)
    if (targets == UNLABELLED).all():
        return None
    return DefaultItem.fit(replace(training, labels=targets))


def _session_features(item: Parameters | None, training: TrainingSet) -> Iterator[Floats]:
    people = training.people.tolist()
    extractors = {person: _PageFeatures(item, training.context) for person in set(people)}
    for viewing, person in zip(training.viewings, people, strict=True):
        yield extractors[person].features(viewing, finished=True)
        extractors[person].remember(viewing)


def _plain_features(viewing: Viewing, context: ScoringContext) -> Floats:
    """The scanpath's measures, then the least, mean and greatest of the items' totals."""
    if "page" not in viewing.derived:
        totals = item_features(viewing, context, finished=False)[:, :TOTALS]
        totals = totals if len(totals) else np.full((1, TOTALS), np.nan)
        over_items = totals.min(axis=0), totals.mean(axis=0), totals.max(axis=0)
        scanpath = scanpath_features(viewing.fixations, context.screen)
        viewing.derived["page"] = np.concatenate([scanpath, *over_items])
    features: Floats = viewing.derived["page"]
    return features
