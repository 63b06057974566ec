import numpy as np
import pytest

from dejagaze.shared.methods.balance import balancing_weights

IMAGES, LABELS = np.repeat([0, 1, 2, 3], [3, 3, 1, 1]), np.array([1, 1, 0, 0, 0, 1, 1, 0])


def test_both_classes_weigh_alike_in_each_image_that_has_both():
    weights = balancing_weights(IMAGES, LABELS, kept=np.zeros(8, bool))
    assert weights == pytest.approx(np.array([0.5, 0.5, 1, 0.5, 0.5, 1, 1, 1]) * 4 / 3)


def test_the_surplus_comes_off_the_viewings_that_are_not_kept():
    weights = balancing_weights(IMAGES, LABELS, kept=np.array([1, 0, 1, 1, 0, 1, 0, 0], bool))
    assert weights == pytest.approx(np.array([1, 0, 1, 1, 0, 1, 1, 1]) * 4 / 3)
