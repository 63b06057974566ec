"""`--personal`: one held-out person's predictions, corrected by their own earlier labels."""

import numpy as np

from dejagaze.shared.gaze.arrays import Floats, Integers
from dejagaze.shared.methods.method import UNLABELLED, Viewing
from dejagaze.shared.methods.model import Model


def adapted_p_seen(
    model: Model, cropped: list[Viewing | str], labels: Integers, random: np.random.Generator
) -> Floats:
    """The baseline follows the true order, without labels. Only the learning is shuffled."""
    from dejagaze.shared.methods.personal import personal_p_seen  # river's learners import slowly

    method, rows, p_seen, features = model.for_one_person(), [], [], []
    for row, viewing in enumerate(cropped):
        if isinstance(viewing, Viewing):
            if labels[row] != UNLABELLED:
                rows.append(row)
                p_seen.append(method.score(viewing))
                features.append(method.scaled_features(viewing))
            method.remember(viewing)
    adapted = np.full(len(cropped), np.nan)
    if rows:
        order = random.permutation(len(rows)).tolist()
        own_labels = labels[rows].astype(np.float64)
        adapted[rows] = personal_p_seen(np.array(p_seen), np.array(features), own_labels, order)
    return adapted
