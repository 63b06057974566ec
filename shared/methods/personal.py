"""A correction learnt from one person's own labels, each only after its viewing was scored.

It is no prediction about a new person, so its figures always stand apart.
"""

import math

import numpy as np
from river import linear_model, optim

from dejagaze.shared.gaze.arrays import Floats
from dejagaze.shared.methods.linear import logit, probability

# The share of a viewing's error that one step would remove, were the viewing repeated.
STEP = 0.02
SLOPE_AT_EVEN_ODDS = 0.25


def personal_p_seen(p_seen: Floats, scaled: Floats, labels: Floats, order: list[int]) -> Floats:
    """Go through one person's viewings in `order`: predict first, learn later.

    `order` must be shuffled: in a run of equal labels, the last one predicts the next.
    """
    # No intercept, and centred inputs: a steady offset would learn the person's base rate.
    learner = linear_model.LinearRegression(optimizer=optim.SGD(STEP / 2), intercept_lr=0.0)
    log_odds = np.array([logit(p) for p in p_seen.tolist()])
    features = np.column_stack([log_odds, scaled / math.sqrt(max(scaled.shape[1], 1))])
    features -= features.mean(axis=0)
    adapted = np.empty(len(p_seen))
    for row in order:
        viewing = dict(enumerate(features[row].tolist()))
        adapted[row] = probability(
            log_odds[row] + learner.predict_one(viewing) / SLOPE_AT_EVEN_ODDS
        )
        learner.learn_one(viewing, labels[row] - p_seen[row])
    return adapted
