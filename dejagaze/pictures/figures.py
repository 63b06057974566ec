"""How well held-out verdicts on pictures match their labels. *Relevant* is the positive class."""

from typing import Any

import numpy as np
from scipy.stats import rankdata

from dejagaze.evaluation.metrics import CONFUSION
from dejagaze.shared.retrieval.classifier import Mask, Verdicts


def figures(verdicts: Verdicts, labels: Mask) -> dict[str, Any]:
    counts = np.bincount(2 * labels + verdicts.relevant, minlength=len(CONFUSION)).tolist()
    rejected, false_alarms, misses, hits = counts
    # DeLong's method: each picture's share of the other class that it is in order with.
    ranks = rankdata(verdicts.p_relevant)
    above, below = (
        (ranks[own] - rankdata(verdicts.p_relevant[own])) / (~own).sum()
        for own in (labels, ~labels)
    )
    auc = float(above.mean())
    margin = 1.96 * float(above.var(ddof=1) / len(above) + below.var(ddof=1) / len(below)) ** 0.5
    return {
        "auc": auc,
        "auc_interval": [max(auc - margin, 0.0), min(auc + margin, 1.0)],
        "accuracy": (hits + rejected) / len(labels),
        "precision": hits / (hits + false_alarms) if hits + false_alarms else None,
        "recall": hits / (hits + misses),
        "confusion": dict(zip(CONFUSION, counts, strict=True)),
    }
