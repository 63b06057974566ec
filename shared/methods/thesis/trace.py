"""A viewing laid over areas of interest."""

from functools import cached_property

import numpy as np

from dejagaze.shared.gaze.area_measures import (
    SIGNIFICANCE_MEASURES,
    SIX_MEASURES,
    significance_measures,
    six_measures,
)
from dejagaze.shared.gaze.areas.areas import Areas
from dejagaze.shared.gaze.arrays import Floats, Integers, positions
from dejagaze.shared.gaze.geometry import Screen
from dejagaze.shared.gaze.transitions import transition_entropy, transition_matrix
from dejagaze.shared.methods.method import Viewing

MEASURES = SIX_MEASURES + SIGNIFICANCE_MEASURES


class Trace:
    """Each result is worked out on first use, and then serves every method of the fold."""

    def __init__(self, viewing: Viewing, areas: Areas, screen: Screen) -> None:
        self.viewing = viewing
        self.areas = areas
        self.screen = screen
        self.xy = positions(viewing.fixations)

    @cached_property
    def sequence(self) -> Integers:
        """The area of each fixation."""
        return self.areas.assign(self.xy)

    @cached_property
    def measures(self) -> Floats:
        """The values of MEASURES."""
        six = six_measures(self.viewing.fixations, self.sequence, self.areas.count, self.screen)
        return np.concatenate((six, significance_measures(self.sequence, self.areas.count)))

    @cached_property
    def entropy(self) -> float:
        return transition_entropy(transition_matrix([self.sequence], self.areas.count))
