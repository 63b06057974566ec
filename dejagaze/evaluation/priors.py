"""The predictions of all folds, moved to one prior so that they can be pooled.

A person with many seen viewings leaves fewer in the training fold, so their model leans towards
unseen. Pooled with the other folds, that alone would put every figure below chance.
"""

import numpy as np
from scipy.special import expit, logit

from dejagaze.shared.gaze.arrays import Floats, Integers
from dejagaze.shared.methods.method import UNLABELLED


def common_prior(labels: Integers) -> float:
    """The log-odds of the two classes in all folds together."""
    known = labels[labels != UNLABELLED]
    return float(logit(known.mean())) if len(np.unique(known)) == 2 else 0.0


def shifted(probability: Floats, log_odds: Floats | float) -> Floats:
    """`log_odds` is one number, or one for each row."""
    moved: Floats = expit(logit(probability.T) + log_odds).T
    return moved.round(12)  # so that ties stay ties
