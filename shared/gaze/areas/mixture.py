"""Areas as the components of a Gaussian mixture, as in the thesis's 4.2.2.1."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from dejagaze.shared.gaze.areas.areas import Areas
from dejagaze.shared.gaze.arrays import Fixations, Floats, Integers, positions

MAX_COMPONENTS = 10
STARTS = 5
MAX_ITERATIONS = 500
# The search ends after this many sizes in a row that are worse than the best.
PATIENCE = 2
# No tracker places gaze better, and a component on one fixation would have no width at all.
MIN_SD_DEG = 0.2
# The gain in log-likelihood for each fixation under which EM has converged.
TOLERANCE = 0.01


@dataclass(frozen=True, eq=False)
class MixtureAreas(Areas):
    covariances: Floats
    """(count, 2, 2), in square pixels."""
    weights: Floats

    def assign(self, xy: Floats) -> Integers:
        """The component with the highest posterior."""
        assigned: Integers = self._log_joint(xy).argmax(axis=1)
        return assigned

    def log_density(self, xy: Floats) -> Floats:
        density: Floats = np.logaddexp.reduce(self._log_joint(xy), axis=1)
        return density

    def _log_joint(self, xy: Floats) -> Floats:
        joint: Floats = log_normal(xy, self.centres, self.covariances) + np.log(self.weights)
        return joint


def log_normal(xy: Floats, centres: Floats, covariances: Floats) -> Floats:
    """(n, count): the log density of each position under each bivariate normal."""
    dx, dy = xy[:, :1] - centres[:, 0], xy[:, 1:] - centres[:, 1]
    xx, cross, yy = covariances[:, 0, 0], covariances[:, 0, 1], covariances[:, 1, 1]
    determinant = xx * yy - cross**2
    squared = (yy * dx**2 - 2 * cross * dx * dy + xx * dy**2) / determinant
    density: Floats = -0.5 * (squared + np.log(determinant)) - math.log(2 * math.pi)
    return density


def mixture_areas(
    fixations: Fixations, *, px_per_degree: float, seed: int = 0, size: int | None = None
) -> MixtureAreas:
    """The mixture of up to ten components with the lowest BIC, for one or more fixations.

    Sizes are compared on one start each, and the chosen size keeps the best of five. With a `size`
    there is no search, and one start.
    """
    from sklearn import config_context  # slow to import; scoring never needs it
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    xy = positions(fixations)
    floor = (MIN_SD_DEG * px_per_degree) ** 2
    distinct = len(np.unique(xy, axis=0))
    if distinct == 1:
        return MixtureAreas(xy[:1], floor * np.eye(2)[None], np.ones(1))
    random = np.random.RandomState(np.random.MT19937(seed))

    def fit(components: int, starts: int = 1) -> Any:
        return GaussianMixture(
            components,
            n_init=starts,
            init_params="k-means++",
            max_iter=MAX_ITERATIONS,
            tol=TOLERANCE,
            reg_covar=floor,
            random_state=random,
        ).fit(xy)

    with warnings.catch_warnings(), config_context(skip_parameter_validation=True):
        warnings.simplefilter("ignore", ConvergenceWarning)  # the cap is part of the method
        best = fit(min(size, distinct)) if size else _search(fit, xy, distinct)
    return MixtureAreas(best.means_, best.covariances_, best.weights_)


def _search(fit: Callable[[int, int], Any], xy: Floats, distinct: int) -> Any:
    best = fit(1, 1)
    lowest = best.bic(xy)
    for components in range(2, min(MAX_COMPONENTS, distinct) + 1):
        if components > best.n_components + PATIENCE:
            break
        candidate = fit(components, 1)
        if (bic := candidate.bic(xy)) < lowest:
            best, lowest = candidate, bic
    if best.n_components == 1:
        return best
    restarted = fit(best.n_components, STARTS - 1)
    return restarted if restarted.bic(xy) < lowest else best
