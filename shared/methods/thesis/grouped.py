"""What all the thesis's methods share: areas for each group, and a running score."""

from abc import abstractmethod
from collections.abc import Mapping

import numpy as np

from dejagaze.shared.gaze.areas.mean_shift import MeanShiftAreas
from dejagaze.shared.gaze.arrays import DURATION
from dejagaze.shared.gaze.geometry import Stimulus
from dejagaze.shared.methods.linear import probability
from dejagaze.shared.methods.method import (
    Method,
    Parameters,
    ScoringContext,
    TrainingSet,
    UnsupportedDataError,
    Viewing,
)
from dejagaze.shared.methods.thesis.groups import Group, areas_of, group_keys, training_groups
from dejagaze.shared.methods.thesis.trace import Trace


class Grouped(Method):
    """Both classes are taken as equally likely beforehand, as in the thesis."""

    learns_prior = False
    needs_durations = False

    def __init__(self, parameters: Parameters, context: ScoringContext) -> None:
        super().__init__(parameters, context)
        # A viewing of an unknown image would leave a group's compiled code unloaded, and the
        # first live viewing waiting for it.
        for key in list(parameters["areas"])[:1]:
            made_up = Viewing("", Stimulus(), np.arange(15.0).reshape(3, 5))
            self.log_odds(key, self._trace(key, made_up))

    @classmethod
    def fit(cls, training: TrainingSet) -> Parameters:
        if cls.needs_durations and all(
            np.isnan(one.fixations[:, DURATION]).any() for one in training.viewings
        ):
            raise UnsupportedDataError("it needs the fixations' duration_ms, and the data has none")
        groups = training_groups(training)
        return {
            "areas": {key: group.areas.parameters() for key, group in groups.items()},
            "typical_count": float(np.median([len(one.fixations) for one in training.viewings])),
            **cls.fit_groups(groups, training),
        }

    @classmethod
    @abstractmethod
    def fit_groups(cls, groups: Mapping[str, Group], training: TrainingSet) -> Parameters: ...

    @abstractmethod
    def log_odds(self, key: str | None, trace: Trace) -> float:
        """Of seen. With no key, no group fits the viewing, and its areas are its own."""

    def log_odds_so_far(self, key: str | None, trace: Trace) -> float:
        return self.log_odds(key, trace)

    def score(self, viewing: Viewing) -> float:
        key = self._key(viewing)
        return probability(self.log_odds(key, self._trace(key, viewing)))

    def score_so_far(self, viewing: Viewing) -> float:
        key = self._key(viewing)
        # The models know whole viewings only, so a part of one is believed in part.
        share = min(1.0, len(viewing.fixations) / self.parameters["typical_count"])
        return probability(share * self.log_odds_so_far(key, self._trace(key, viewing)))

    def _key(self, viewing: Viewing) -> str | None:
        return next((key for key in group_keys(viewing) if key in self.parameters["areas"]), None)

    def _trace(self, key: str | None, viewing: Viewing) -> Trace:
        screen = self.context.screen
        if key is None:
            return Trace(viewing, areas_of([viewing], screen), screen)
        return Trace(viewing, MeanShiftAreas(**self.parameters["areas"][key]), screen)
