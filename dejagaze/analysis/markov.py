"""How the transitions between areas differ from unseen to seen viewings (Nishimura 2015, 5.2.4).

A matrix from few transitions looks different for that reason alone. So within each layout a person
gives equally many to both classes, and the distances are set against those that arise when the
classes are swapped for a random half of the people.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import polars as pl

from dejagaze.analysis.inference import Entry, LeftOutError, paired_tests
from dejagaze.analysis.layouts import Layout, Layouts
from dejagaze.evaluation.bootstrap import permutation_p
from dejagaze.shared.gaze.areas.areas import OUTSIDE
from dejagaze.shared.gaze.arrays import Floats, Integers
from dejagaze.shared.gaze.transitions import (
    markov_error,
    markov_path_distance,
    transition_cells,
    transition_entropy,
    transition_probabilities,
)
from dejagaze.shared.methods.dataset import as_labels
from dejagaze.shared.methods.method import UNLABELLED

PERMUTATIONS = 199
DISTANCES = ("markov_error", "path_distance")

_Counts = dict[int, Floats]
"""By person, (2, areas, areas): the transitions of their unseen and their seen viewings."""


def markov(layouts: Layouts, seed: int) -> Entry:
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
        for person, pair in counts.items():
            for side, matrix in enumerate(transition_probabilities(pair)):
                entropies.append((dataset.participants[person], side, transition_entropy(matrix)))
        stacked = np.array(list(counts.values()))
        moved = np.tensordot(swaps[:, list(counts)], stacked[:, ::-1] - stacked, 1)
        matrices = transition_probabilities(stacked.sum(axis=0) + moved)
        distances.append([(markov_error(*one), markov_path_distance(*one)) for one in matrices])
        if layout[0] == "category":
            by_category[layout[1]] = {
                "areas": matrices.shape[-1],
                **dict(zip(DISTANCES, distances[-1][0], strict=True)),
                "entropy_unseen": transition_entropy(matrices[0, 0]),
                "entropy_seen": transition_entropy(matrices[0, 1]),
            }
    table = pl.DataFrame(entropies, ["participant", "side", "entropy"], orient="row")
    return {
        "layouts": len(distances),
        "across_phases": across_phases,
        "permutations": PERMUTATIONS,
        **{
            name: {"mean": one[0], "null_mean": one[1:].mean(), "p": permutation_p(one[0], one[1:])}
            for name, one in zip(DISTANCES, np.mean(distances, axis=0).T, strict=True)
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
            person: np.array([np.bincount(one[:fewer], minlength=count**2) for one in pair], float)
            for person, pair in cells.items()
            if (fewer := min(map(len, pair)))
        }
        if counts:
            yield layout, {person: one.reshape(2, count, count) for person, one in counts.items()}
