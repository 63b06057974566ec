"""The effects of memory on the order in which areas are looked at."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import polars as pl

from dejagaze.analysis.inference import Entry, LeftOutError, paired_tests
from dejagaze.analysis.layouts import Layout, Layouts
from dejagaze.evaluation.bootstrap import permutation_p
from dejagaze.evaluation.folds import first_and_second_viewings
from dejagaze.shared.gaze.arrays import Floats, Integers
from dejagaze.shared.gaze.items import OUTSIDE
from dejagaze.shared.gaze.sequences import (
    markov_error,
    markov_path_distance,
    similarity,
    transition_cells,
    transition_entropy,
    transition_probabilities,
    uniform_costs,
)
from dejagaze.shared.methods.dataset import as_labels
from dejagaze.shared.methods.method import UNLABELLED

PERMUTATIONS = 199
DISTANCES = ("markov_error", "path_distance")

_Counts = dict[int, Floats]
"""By person, (2, areas, areas): the transitions of their unseen and their seen viewings."""

# The first viewings drawn for each second one, in each baseline.
DRAWS = 10
# Other people control for the image, and the person's other images for their viewing habits.
BASELINES = ("other_people", "other_images")


def markov(layouts: Layouts, seed: int) -> Entry:
    """How transitions between areas differ from unseen to seen viewings (Nishimura 2015, 5.2.4).

    A matrix from few transitions looks different for that reason alone. So within each layout a
    person gives equally many to both classes, and the distances are set against those that arise
    when the classes are swapped for a random half of the people.
    """
    dataset, random = layouts.dataset, np.random.default_rng(seed)
    balanced = dict(_balanced_counts(layouts, dataset.labels()))
    # With no categories, a person meets an image in both classes only across the phases.
    if across_phases := not balanced:
        balanced = dict(_balanced_counts(layouts, as_labels(dataset.table["seen"])))
    if not balanced:
        raise LeftOutError(
            "nobody has transitions between areas in both classes of one category or image"
        )
    swaps = random.integers(0, 2, (1 + PERMUTATIONS, len(dataset.participants))).astype(float)
    swaps[0] = 0.0
    distances, entropies, by_category = [], [], {}
    for layout, counts in balanced.items():
        stacked = np.array(list(counts.values()))
        by_person = transition_entropy(transition_probabilities(stacked)).tolist()
        for person, pair in zip(counts, by_person, strict=True):
            entropies += [(dataset.participants[person], side, pair[side]) for side in (0, 1)]
        moved = np.tensordot(swaps[:, list(counts)], stacked[:, ::-1] - stacked, 1)
        matrices = transition_probabilities(stacked.sum(axis=0) + moved)
        unseen, seen = matrices[:, 0], matrices[:, 1]
        distances.append(
            np.column_stack([markov_error(unseen, seen), markov_path_distance(unseen, seen)])
        )
        if layout[0] == "category":
            by_category[layout[1]] = {
                "areas": matrices.shape[-1],
                **dict(zip(DISTANCES, distances[-1][0], strict=True)),
                "entropy_unseen": transition_entropy(unseen[0]),
                "entropy_seen": transition_entropy(seen[0]),
            }
    table = pl.DataFrame(entropies, ["participant", "side", "entropy"], orient="row")
    return {
        "layouts": len(distances),
        "across_phases": across_phases,
        "permutations": PERMUTATIONS,
        **{
            name: {
                "mean": values[0],
                "null_mean": values[1:].mean(),
                "p": permutation_p(values[0], values[1:]),
            }
            for name, values in zip(DISTANCES, np.mean(distances, axis=0).T, strict=True)
        },
        "measures": paired_tests(table, ["entropy"]),
        "by_category": dict(sorted(by_category.items())),
    }


def _balanced_counts(layouts: Layouts, labels: Integers) -> Iterator[tuple[Layout, _Counts]]:
    """The layouts in which somebody has transitions of both classes.

    The longer class loses its last ones: a random choice would break the chain, and bias entropy.
    """
    for layout, rows in layouts.rows.items():
        count = layouts.areas(layout).count
        cells: dict[int, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for row in rows:
            if labels[row] != UNLABELLED and count > 1:
                inside = (sequence := layouts.sequence(row)) != OUTSIDE
                own = transition_cells(sequence, count, 1)[inside[:-1] & inside[1:]]
                cells[int(layouts.dataset.people[row])][labels[row]].extend(own.tolist())
        counts = {
            person: np.array(
                [np.bincount(of_class[:fewer], minlength=count**2) for of_class in pair], float
            )
            for person, pair in cells.items()
            if (fewer := min(map(len, pair)))
        }
        if counts:
            yield layout, {person: flat.reshape(2, count, count) for person, flat in counts.items()}


def repeat_similarity(layouts: Layouts, seed: int) -> Entry:
    """Does a person retrace their first scanpath when they see an image again?

    This can never be a method's feature, since it needs to know that the person saw the image.
    """
    pairs = viewing_pairs(layouts)
    if not pairs:
        raise LeftOutError("nobody has both an unseen and a seen viewing of one image")
    people, random = layouts.dataset.people, np.random.default_rng(seed)
    of_image, of_person = defaultdict(list), defaultdict(list)
    for first, _ in pairs:
        viewing = layouts.viewings[first]
        of_image[viewing.image].append(first)
        of_person[people[first], viewing.stimulus.category].append(first)
    rows = []
    for first, second in pairs:
        viewing = layouts.viewings[first]
        pools = (of_image[viewing.image], of_person[people[first], viewing.stimulus.category])
        own = _mean_similarity(layouts, second, [first])
        baselines = [
            _mean_similarity(layouts, second, [row for row in drawn if row != first][:DRAWS])
            for drawn in (random.permutation(pool)[: DRAWS + 1].tolist() for pool in pools)
        ]
        participant = layouts.dataset.participants[people[first]]
        rows.append((participant, 0, *baselines))
        rows.append(
            (participant, 1, *(np.nan if np.isnan(baseline) else own for baseline in baselines))
        )
    table = pl.DataFrame(rows, ["participant", "side", *BASELINES], orient="row")
    if not (measures := paired_tests(table, BASELINES)):
        raise LeftOutError("no repeat has fixations in areas, and other first viewings to compare")
    return {"pairs": len(pairs), "permutations": DRAWS, "measures": measures}


def viewing_pairs(layouts: Layouts) -> list[tuple[int, int]]:
    """The rows of a person's unseen and seen viewing of one image, both with enough gaze."""
    row = pl.col("row")
    pairs = (
        layouts.dataset.table.select("participant", "image", "seen")
        .with_row_index("row")
        .filter(first_and_second_viewings())
        .group_by("participant", "image", maintain_order=True)
        .agg(row.sort_by("seen"))
    )
    return [
        (first, second)
        for first, second in pairs["row"].to_list()
        if first in layouts.viewings and second in layouts.viewings
    ]


def _mean_similarity(layouts: Layouts, second: int, firsts: list[int]) -> float:
    """All are read as strings over the areas of the image that was seen again."""
    costs = uniform_costs(layouts.areas(layouts.layout_of(second)).count)
    target, *strings = layouts.strings_on(second, [second, *firsts])
    if not len(target) or not strings:
        return np.nan
    return sum(similarity(string, target, costs) for string in strings) / len(strings)
