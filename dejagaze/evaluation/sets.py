"""How often a verdict over several of one person's viewings is right."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from dejagaze.evaluation.bootstrap import interval
from dejagaze.evaluation.metrics import ratio
from dejagaze.shared.gaze.arrays import Floats, Integers, Mask
from dejagaze.shared.methods.method import UNLABELLED
from dejagaze.shared.methods.pooling import Pooling, measure_pooling

SIZES = (1, 2, 4, 8, 16, 32)
DRAWS = 100
SURE = 0.95
USES = ("sets", "sets_alone")
RATES = {"hit_rate": 1, "false_alarm_rate": 0}


class Sessions(NamedTuple):
    """For each row of the dataset."""

    evidence: Floats
    """Held out, and less its model's prior. NaN where there is none."""
    labels: Integers
    people: Integers
    at_study: Mask
    folds: Integers


def set_verdicts(
    sessions: Sessions, participants: Sequence[str], weights: Floats, seed: int
) -> dict[str, list[dict[str, Any]]]:
    """Sets drawn from a person's seen, or unseen, viewings, in each size that most can fill.

    Each is judged among the person's other viewings, and alone, as if they had seen nothing else.
    """
    p_seen = np.full((len(USES), len(SIZES), len(participants), 2, DRAWS), np.nan)
    random, answered = np.random.default_rng(seed), ~np.isnan(sessions.evidence)
    judged = np.unique(sessions.people[answered & (sessions.labels != UNLABELLED)])
    for person, pooling in _poolings(sessions):
        rows = answered & (sessions.people == person)
        for label in (0, 1):
            places = np.flatnonzero(sessions.labels[rows] == label)
            verdicts = _draw(pooling, sessions.evidence[rows], places, random)
            p_seen[:, : verdicts.shape[1], person, label] = verdicts
    return {
        use: [
            {"pictures": size, **_entry(verdicts, participants, weights)}
            for size, verdicts in zip(SIZES, by_size, strict=True)
            if 2 * np.count_nonzero(_filled(verdicts)) >= max(len(judged), 1)
        ]
        for use, by_size in zip(USES, p_seen, strict=True)
    }


def _poolings(sessions: Sessions) -> Iterator[tuple[int, Pooling]]:
    """For each person, as measured on the people of the other folds."""
    evidence, labels, people, at_study, folds = sessions
    for fold in np.unique(folds):
        of_others = np.where(folds == fold, np.nan, evidence)
        measured = measure_pooling(of_others, labels, people, at_study)
        for person in np.unique(people[folds == fold]).tolist():
            yield person, measured or Pooling(centre=0.0)


def _draw(
    pooling: Pooling, session: Floats, places: Integers, random: np.random.Generator
) -> Floats:
    """By use, size and draw: the verdict on some of a session's `places`, at the last of them."""
    sizes = np.array([size for size in SIZES if size <= len(places)], np.int64)
    drawn = random.permuted(np.tile(places, (DRAWS, 1)), axis=1)
    totals = session[drawn].cumsum(axis=1)[:, sizes - 1].T
    first = np.minimum.accumulate(drawn, axis=1)[:, sizes - 1].T
    end = np.maximum.accumulate(drawn, axis=1)[:, sizes - 1].T + 1
    counts, sums = np.broadcast_to(sizes[:, None], end.shape), np.append(0, session.cumsum())
    groups = np.stack([totals, sums[first], sums[end] - sums[first] - totals], axis=-1)
    viewings = np.stack([counts, first, end - first - counts], axis=-1).astype(np.float64)
    mixed, alone = (1, 1, 1), (1, 0, 0)
    return np.array([pooling.p_seen(groups * kept, viewings * kept) for kept in (mixed, alone)])


def _filled(p_seen: Floats) -> Mask:
    """The people who have enough viewings of both classes."""
    return np.asarray(~np.isnan(p_seen).any(axis=(1, 2)))


def _entry(p_seen: Floats, participants: Sequence[str], weights: Floats) -> dict[str, Any]:
    """`p_seen` is by person, label and draw."""
    people = np.flatnonzero(_filled(p_seen))
    p_seen, weights = p_seen[people], weights[:, people]
    rates = {name: (p_seen[:, label] > 0.5).mean(axis=1) for name, label in RATES.items()}
    p_truth = np.hstack([1 - p_seen[:, 0], p_seen[:, 1]])
    right, wrong = (p_truth >= SURE).mean(axis=1), (p_truth <= 1 - SURE).mean(axis=1)
    resampled = {
        name: ratio(weights @ values, weights.sum(axis=1))
        for name, values in {**rates, "share_sure": right + wrong}.items()
    } | {"accuracy_when_sure": ratio(weights @ right, weights @ (right + wrong))}
    return {
        "participants": len(people),
        **{name: values[0] for name, values in resampled.items()},
        "intervals": {name: interval(values, len(people)) for name, values in resampled.items()},
        "by_participant": {
            participants[person]: {name: values[index] for name, values in rates.items()}
            for index, person in enumerate(people.tolist())
        },
    }
