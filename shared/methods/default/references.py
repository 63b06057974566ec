"""Which of other people's viewings make up an image's norms.

In a counterbalanced design, how often an image was seen by others gives the label away. So the
norms hold equally many viewings of each class, and as many for a training person, whose own
viewings are left out, as for a stranger.
"""

from typing import NamedTuple

import numpy as np

from dejagaze.shared.compiled import compiled
from dejagaze.shared.gaze.arrays import Integers
from dejagaze.shared.methods.default.deviations import Singles

# More add little, and this keeps training linear in people and scoring constant.
MAX_PER_CLASS = 40
STRANGER = -1


class References(NamedTuple):
    per_class: int
    pool: Integers
    """The viewings that anyone's norms use, as places among the image's viewings."""
    signs: Singles
    """(viewings, pool): 1 for a seen reference, -1 for an unseen one, 0 for one not used."""
    stranger_signs: Singles
    """The same for a person who was not trained on."""


def choose_references(
    people: Integers, labels: Integers, random: np.random.Generator
) -> References | None:
    """From the viewings of one image. None unless two people or more have each class."""
    classes = [random.permutation((labels == label).nonzero()[0]) for label in (0, 1)]
    most_by_one = [int(np.bincount(people[rows], minlength=1).max()) for rows in classes]
    pairs = list(zip(classes, most_by_one, strict=True))
    per_class = min(MAX_PER_CLASS, *(len(rows) - own for rows, own in pairs))
    if per_class == 0:
        return None
    pool = np.concatenate([rows[: per_class + own] for rows, own in pairs])
    signs = np.zeros((len(people) + 1, len(pool)), np.float32)
    _sign(people, labels, pool, per_class, signs)
    return References(per_class, pool, signs[:-1], signs[-1])


@compiled
def _sign(people: Integers, labels: Integers, pool: Integers, per_class: int, out: Singles) -> None:
    """For each viewing, then a stranger: the first `per_class` of each class by someone else."""
    for row in range(len(out)):
        asker = people[row] if row < len(people) else STRANGER
        seen = unseen = 0
        for place in range(len(pool)):
            if people[pool[place]] == asker:
                continue
            if labels[pool[place]] == 1:
                seen += 1
                out[row, place] = 1 if seen <= per_class else 0
            else:
                unseen += 1
                out[row, place] = -1 if unseen <= per_class else 0
