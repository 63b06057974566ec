"""Weights for training viewings, under which no image is more often seen than another.

In a counterbalanced design, an image that one more of the training people saw is unseen for the
next person. A model that learnt anything from that surplus would err on them, and with no memory
effect it would score below chance.
"""

import numpy as np

from dejagaze.shared.gaze.arrays import Floats, Integers, Mask


def balancing_weights(images: Integers, labels: Integers, kept: Mask) -> Floats:
    """They average 1 in each class. An image's surplus comes off the viewings not `kept`.

    An image of one class only cannot be balanced, and its viewings get an ordinary weight.
    """
    cells, size = 2 * images + labels, 2 * (images.max() + 1)
    counts, whole = (np.bincount(cells, part, size).reshape(-1, 2) for part in (None, kept))
    totals = counts.sum(axis=0)
    wanted = (counts / totals).min(axis=1, keepdims=True) * totals
    shares = np.clip((wanted - whole) / np.maximum(counts - whole, 1), 0, 1)
    weights = np.where(kept | (wanted.ravel()[cells] == 0), 1.0, shares.ravel()[cells])
    return np.asarray(weights * (totals / np.bincount(labels, weights))[labels])
