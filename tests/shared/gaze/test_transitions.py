import math

import numpy as np
import pytest

from dejagaze.shared.gaze.sequences import (
    markov_error,
    markov_path_distance,
    stationary_distribution,
    transition_counts,
    transition_entropy,
    transition_matrix,
)

STICKY = np.array([[0.9, 0.1], [0.5, 0.5]])
SWAP = np.array([[0.0, 1.0], [1.0, 0.0]])


def test_no_transition_runs_from_one_scanpath_into_the_next():
    sequences = [np.array([0, 1, 1]), np.array([0, 1]), np.array([1])]
    assert transition_counts(sequences, 2).tolist() == [[0, 2], [0, 1]]


def test_a_second_order_row_is_the_last_two_areas():
    counts = transition_counts([np.array([0, 1, 1, 0, 1, 1]), np.array([0])], 2, order=2)
    assert counts.tolist() == [[0, 0], [0, 2], [0, 1], [1, 0]]


def test_smoothing_adds_a_hundredth_and_leaves_unreached_rows_uniform():
    matrix = transition_matrix([np.array([0, 0, 0, 1])], 2)
    assert matrix == pytest.approx(np.array([[2.01 / 3.02, 1.01 / 3.02], [0.5, 0.5]]))


def test_markov_error_is_the_mean_difference():
    assert markov_error(STICKY, SWAP) == pytest.approx((0.9 + 0.9 + 0.5 + 0.5) / 4)


def test_path_distance_compares_the_matrices_squared():
    # Squared, they are [[0.86, 0.14], [0.7, 0.3]] and the identity.
    assert markov_path_distance(STICKY, SWAP) == pytest.approx(0.14 + 0.14 + 0.7 + 0.7)
    assert markov_path_distance(STICKY, SWAP, steps=1) == pytest.approx(2.8)


def test_entropy_weighs_rows_by_the_stationary_distribution():
    first_row = -0.9 * math.log2(0.9) - 0.1 * math.log2(0.1)
    assert stationary_distribution(STICKY) == pytest.approx([5 / 6, 1 / 6])
    assert transition_entropy(STICKY) == pytest.approx(5 / 6 * first_row + 1 / 6)


@pytest.mark.parametrize(
    ("matrix", "entropy"), [(np.full((5, 5), 0.2), 1), (SWAP, 0), (np.ones((1, 1)), 0)]
)
def test_entropy_runs_from_certain_to_uniform(matrix, entropy):
    assert transition_entropy(matrix) == pytest.approx(entropy)
