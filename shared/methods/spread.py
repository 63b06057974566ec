"""How far evidence varies between classes, people and viewings: what a verdict must allow for."""

import math

import numpy as np

from dejagaze.shared.gaze.arrays import Floats, Integers
from dejagaze.shared.methods.dataset import Mask
from dejagaze.shared.methods.method import UNLABELLED
from dejagaze.shared.methods.pooling import Pooling

# The usual variances count as much as this many people, which steadies those of a small study.
PRIOR_PEOPLE = 3
# In viewing SDs. Held-out evidence that runs backwards is noise, and must not turn a verdict round.
MIN_SEPARATION = 0.02


def viewing_sd(evidence: Floats, labels: Integers, people: Integers) -> float:
    """Among one person's viewings of one class."""
    tested = ~np.isnan(evidence) & (labels != UNLABELLED)
    _, cells = np.unique(2 * people[tested] + labels[tested], return_inverse=True)
    means = np.bincount(cells, evidence[tested]) / np.bincount(cells)
    squares = ((evidence[tested] - means[cells]) ** 2).sum()
    return math.sqrt(squares / max(len(cells) - len(means), 1))


def measure_pooling(
    evidence: Floats, labels: Integers, people: Integers, at_study: Mask
) -> Pooling | None:
    """From the evidence of held-out people, less their models' prior. None if it is too little."""
    known = ~np.isnan(evidence)
    tested = known & (labels != UNLABELLED)
    cells, values = 2 * people[tested] + labels[tested], evidence[tested]
    counts = np.bincount(cells, minlength=2 * (people.max() + 1))
    means = np.bincount(cells, values, len(counts)) / np.maximum(counts, 1)
    filled, classes = counts > 0, np.arange(len(counts)) % 2
    within = viewing_sd(evidence, labels, people) ** 2
    if not within or len(np.unique(classes[filled])) < 2:
        return None
    unseen, seen = (float(means[filled & (classes == label)].mean()) for label in (0, 1))
    errors = np.where(filled, means - np.where(classes, seen, unseen), 0.0)
    excess = np.where(filled, errors**2 - within / np.maximum(counts, 1), 0.0)
    paired = filled.reshape(-1, 2).all(axis=1)
    # The variance of half a person's own separation.
    unshared = (excess.reshape(-1, 2).mean(axis=1) - errors.reshape(-1, 2).prod(axis=1)) / 2

    def variance(estimates: Floats, usual_sd: float) -> float:
        """One person's estimate is used up by the means. The usual value steadies the rest."""
        total = max(estimates.sum(), 0.0) + PRIOR_PEOPLE * usual_sd**2 * within
        return float(total / (max(len(estimates) - 1, 0) + PRIOR_PEOPLE))

    usual, present = Pooling(centre=0.0), filled.reshape(-1, 2).sum(axis=1)
    of_people = excess.reshape(-1, 2).sum(axis=1)[present > 0] / present[present > 0]
    of_sets = variance(unshared[paired], usual.set_sd)
    of_both = variance(of_people, math.hypot(usual.person_sd, usual.set_sd))
    centre, studied = (seen + unseen) / 2, evidence[known & at_study]
    return Pooling(
        centre=centre,
        separation=max(seen - unseen, MIN_SEPARATION * math.sqrt(within)),
        study_phase=float(studied.mean()) - centre if len(studied) else 0.0,
        person_sd=math.sqrt(max(of_both - of_sets, of_sets)),
        set_sd=math.sqrt(of_sets),
        viewing_sd=math.sqrt(within),
    )
