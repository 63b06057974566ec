"""The training set as the thesis's methods see it: by category or by image, and balanced.

Viewings come in pairs, one unseen and one seen of the same image. What has no partner is left
out, so no model can learn how often an image was seen. In a counterbalanced design that count
gives a held-out label away, with either sign.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeVar

import numpy as np

from dejagaze.shared.gaze.area_measures import (
    SIGNIFICANCE_MEASURES,
    SIX_MEASURES,
    significance_measures,
    six_measures,
)
from dejagaze.shared.gaze.areas.areas import Areas
from dejagaze.shared.gaze.areas.mean_shift import MeanShiftAreas, mean_shift_areas
from dejagaze.shared.gaze.arrays import Floats, Integers, positions
from dejagaze.shared.gaze.geometry import Screen
from dejagaze.shared.gaze.sequences import transition_entropy, transition_matrix
from dejagaze.shared.methods.method import UNLABELLED, TrainingSet, Viewing

MEASURES = SIX_MEASURES + SIGNIFICANCE_MEASURES

INNER_FOLDS = 3
CATEGORY, IMAGE = "category:", "image:"

Member = TypeVar("Member")


class Trace:
    """Each result is worked out on first use, and then serves every method of the fold."""

    def __init__(self, viewing: Viewing, areas: Areas, screen: Screen) -> None:
        self.viewing = viewing
        self.areas = areas
        self.screen = screen
        self.xy = positions(viewing.fixations)

    @cached_property
    def sequence(self) -> Integers:
        """The area of each fixation."""
        return self.areas.assign(self.xy)

    @cached_property
    def measures(self) -> Floats:
        """The values of MEASURES."""
        six = six_measures(self.viewing.fixations, self.sequence, self.areas.count, self.screen)
        return np.concatenate((six, significance_measures(self.sequence, self.areas.count)))

    @cached_property
    def entropy(self) -> float:
        return float(transition_entropy(transition_matrix([self.sequence], self.areas.count)))


class Example(NamedTuple):
    trace: Trace
    person: int
    label: int


class Classes(NamedTuple):
    """Equally long, in random order, and of one image at each index: any prefix is balanced."""

    unseen: list[Trace]
    seen: list[Trace]


@dataclass(frozen=True)
class Group:
    """The images that share areas of interest: a category, or one image that has none."""

    areas: MeanShiftAreas
    examples: Sequence[Example]

    @cached_property
    def classes(self) -> Classes:
        return _classes(self.examples)

    @cached_property
    def inner_folds(self) -> list[tuple[Classes, list[Example]]]:
        """Classes made of some people, each with the examples of the others."""
        people = sorted({example.person for example in self.examples})
        folds = []
        for fold in range(INNER_FOLDS):
            held_out = set(people[fold::INNER_FOLDS])
            classes = _classes(
                example for example in self.examples if example.person not in held_out
            )
            if classes.seen and held_out:
                folds.append(
                    (classes, [example for example in self.examples if example.person in held_out])
                )
        return folds


def group_keys(viewing: Viewing) -> list[str]:
    """The groups that could score this viewing. It trains the first."""
    category = viewing.stimulus.category
    return ([CATEGORY + category] if category else []) + [IMAGE + viewing.image]


def training_groups(training: TrainingSet) -> dict[str, Group]:
    """Every group that has a pair, in random order. All methods of a fold share the result."""
    rows = np.flatnonzero(training.labels != UNLABELLED)
    return _groups(
        tuple(training.viewings[row] for row in rows.tolist()),
        tuple(training.people[rows].tolist()),
        tuple(training.labels[rows].tolist()),
        training.context.screen,
        training.seed,
    )


def areas_of(viewings: Iterable[Viewing], screen: Screen) -> MeanShiftAreas:
    pooled = np.concatenate([viewing.fixations for viewing in viewings])
    return mean_shift_areas(pooled, px_per_degree=screen.px_per_degree)


def pair_up(
    members: Iterable[Member], kind: Callable[[Member], tuple[str, int]]
) -> list[tuple[Member, Member]]:
    """An unseen and a seen member of each image, as often as both last. `kind` gives the two."""
    waiting: dict[tuple[str, int], list[Member]] = defaultdict(list)
    pairs = []
    for member in members:
        image, label = kind(member)
        if partners := waiting[image, 1 - label]:
            pairs.append((partners.pop(0), member) if label else (member, partners.pop(0)))
        else:
            waiting[image, label].append(member)
    return pairs


@lru_cache(maxsize=2)  # viewings are compared by identity, and the key keeps them alive
def _groups(
    viewings: tuple[Viewing, ...],
    people: tuple[int, ...],
    labels: tuple[int, ...],
    screen: Screen,
    seed: int,
) -> dict[str, Group]:
    shuffled: list[int] = np.random.default_rng(seed).permutation(len(viewings)).tolist()
    rows: dict[str, list[int]] = defaultdict(list)
    for pair in pair_up(shuffled, lambda row: (viewings[row].image, labels[row])):
        rows[group_keys(viewings[pair[0]])[0]].extend(pair)
    groups = {}
    for key, paired in rows.items():
        # In the order of the training set: the order of pairs would put one class first.
        areas = areas_of((viewings[row] for row in sorted(paired)), screen)
        examples = [
            Example(Trace(viewings[row], areas, screen), people[row], labels[row]) for row in paired
        ]
        groups[key] = Group(areas, examples)
    return groups


def _classes(examples: Iterable[Example]) -> Classes:
    pairs = pair_up(examples, lambda example: (example.trace.viewing.image, example.label))
    return Classes([unseen.trace for unseen, _ in pairs], [seen.trace for _, seen in pairs])
