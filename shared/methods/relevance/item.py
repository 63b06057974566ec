"""The default for the task `item`: one scorer shared by all items, after the person's baseline."""

from collections.abc import Sequence

import numpy as np

from dejagaze.shared.gaze.arrays import Floats
from dejagaze.shared.methods.method import (
    UNLABELLED,
    Parameters,
    ScoringContext,
    TrainingSet,
    Viewing,
)
from dejagaze.shared.methods.participant_baseline import ParticipantBaseline, without_baselines
from dejagaze.shared.methods.relevance.beginnings import beginnings
from dejagaze.shared.methods.relevance.choice import choice_probabilities, fit_choice
from dejagaze.shared.methods.relevance.item_features import item_features
from dejagaze.shared.methods.relevance.protocol import ItemMethod

# The baseline counts half after this many pages. A person's preference for a place on the page is
# weak beside the effect of the target, so it takes many.
PRIOR_PAGES = 20.0


class DefaultItem(ItemMethod):
    def __init__(self, parameters: Parameters, context: ScoringContext) -> None:
        super().__init__(parameters, context)
        self._baseline = ParticipantBaseline(within=PRIOR_PAGES)

    @classmethod
    def fit(cls, training: TrainingSet) -> Parameters:
        context, labelled = training.context, training.labels != UNLABELLED
        pages = (_contrasts(one, context, finished=True) for one in training.viewings)
        shifted = without_baselines(pages, training.people, within=PRIOR_PAGES)
        kept = [page for page, known in zip(shifted, labelled.tolist(), strict=True) if known]
        begun, targets = beginnings(training)
        so_far = [_contrasts(one, context, finished=False) for one in begun]
        return {
            "finished": fit_choice(kept, training.labels[labelled]),
            "open": fit_choice(so_far, targets),
        }

    def score_items(self, viewing: Viewing, *, finished: bool) -> Sequence[float]:
        page = _contrasts(viewing, self.context, finished=finished)
        if finished:
            page = self._baseline.subtracted_from(page)
        choice = self.parameters["finished" if finished else "open"]
        probabilities: list[float] = choice_probabilities(choice, page).tolist()
        return probabilities

    def remember(self, viewing: Viewing) -> None:
        self._baseline.update(_contrasts(viewing, self.context, finished=True))


def _contrasts(viewing: Viewing, context: ScoringContext, *, finished: bool) -> Floats:
    key = "contrasts" if finished else "contrasts so far"
    if key not in viewing.derived:
        features = item_features(viewing, context, finished=finished)
        viewing.derived[key] = features - np.add.reduce(features) / max(len(features), 1)
    contrasts: Floats = viewing.derived[key]
    return contrasts
