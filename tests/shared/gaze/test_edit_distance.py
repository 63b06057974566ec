import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from dejagaze.shared.gaze.sequences import similarity, uniform_costs, weighted_costs

strings = st.lists(st.integers(0, 4), max_size=20)


def uniform_similarity(first, second):
    return similarity(first, second, uniform_costs(256))


def areas(string):
    return np.array(list(string), np.int64)


def test_the_thesis_example_takes_four_steps_of_eight():
    assert uniform_similarity(areas(b"imperial"), areas(b"emperor")) == 0.5


@given(strings, strings)
def test_uniform_costs_agree_with_rapidfuzz(first, second):
    expected = Levenshtein.normalized_similarity(first, second)
    assert uniform_similarity(areas(first), areas(second)) == pytest.approx(expected)


@given(strings, strings, st.integers(1, 12))
def test_other_substitution_costs_agree_with_rapidfuzz(first, second, quarters):
    distance = Levenshtein.distance(first, second, weights=(4, 4, quarters)) / 4
    found = similarity(areas(first), areas(second), uniform_costs(5) * quarters / 4)
    assert found == pytest.approx(1 - distance / max(len(first), len(second), 1))


def test_a_substitution_costs_its_euclidean_distance_until_two_other_steps_are_cheaper():
    costs = weighted_costs(np.array([[0.0, 0.0], [120.0, 160.0], [2000.0, 0.0]]), 0.0025)
    assert similarity(areas([0, 0]), areas([0, 1]), costs) == pytest.approx(1 - 0.5 / 2)
    assert similarity(areas([0, 0]), areas([0, 2]), costs) == pytest.approx(1 - 2 / 2)
