"""For the task `item`: what the design alone says of the target's place."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import special

from dejagaze.evaluation.baselines import levels_agree
from dejagaze.evaluation.confounds import FALSE_ALARM_RATE
from dejagaze.evaluation.folds import Fold, codes
from dejagaze.evaluation.scorecard import Entry, Scorecard
from dejagaze.shared.gaze.arrays import Floats, Integers
from dejagaze.shared.methods.dataset import Dataset
from dejagaze.shared.methods.method import UNLABELLED

# In accuracy. A smaller lead over the simpler guess is not worth a warning.
MIN_LEAD = 0.1


def place_baselines(
    dataset: Dataset, card: Scorecard, folds: Sequence[Fold], sizes: Integers
) -> dict[str, Entry]:
    """`sizes` is the number of items on each row's page."""
    at_random = (np.arange(sizes.max()) < sizes[:, None]) / np.maximum(sizes, 1)[:, None]
    places = _place_shares(np.zeros_like(sizes), card.labels, folds, sizes, at_random)
    by_page = _place_shares(codes(dataset.table["image"]), card.labels, folds, sizes, places)
    return {
        "chance": card.chance(sizes),
        "commonest-place": card.baseline(places),
        "image": card.baseline(by_page),
    }


def check_places(baselines: Mapping[str, Entry]) -> dict[str, str]:
    """The warnings, by what is confounded."""
    chance, place, image = (baselines[name] for name in ("chance", "commonest-place", "image"))
    warnings = {}
    if _clearly_beats(place, chance["accuracy"]):
        warnings["place"] = (
            f"The design is confounded by place: naming the commonest place of the target gets "
            f"{place['accuracy']:.0%} right, where chance is {chance['accuracy']:.0%}. A habit of "
            "looking there can pose as relevance; put the target in every place equally often."
        )
    if _clearly_beats(image, max(place["accuracy"], chance["accuracy"])):
        warnings["image"] = (
            "The design is confounded by image identity: a page mostly has the same target for "
            f"everyone, which alone gets {image['accuracy']:.0%} right. A picture that draws any "
            "eye can pose as the target; vary what is searched for on each page, and check with "
            "--hold-out-images."
        )
    return warnings


def _place_shares(
    level: Integers, labels: Integers, folds: Sequence[Fold], sizes: Integers, otherwise: Floats
) -> Floats:
    """Where the training fold's targets lay for each row's level, if clear; else `otherwise`."""
    places, shares = np.arange(otherwise.shape[1]), otherwise.copy()
    residuals = (labels[:, None] == places) - otherwise
    for fold in folds:
        training = fold.training & (labels != UNLABELLED)
        if not levels_agree(level[training], residuals[training]):
            continue
        counts = np.zeros((level.max() + 1, len(places)))
        np.add.at(counts, (level[training], labels[training]), 1)
        own = counts[level] * (places < sizes[:, None])
        known = fold.held_out & own.any(axis=1)
        shares[known] = own[known] / own[known].sum(axis=1, keepdims=True)
    return shares


def _clearly_beats(entry: Entry, rate: float) -> bool:
    right = round(entry["accuracy"] * entry["viewings"])
    surely = special.bdtrc(right - 1, entry["viewings"], rate) < FALSE_ALARM_RATE
    return bool(surely and entry["accuracy"] - rate >= MIN_LEAD)
