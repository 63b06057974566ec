import math
from random import Random

import numpy as np
import pytest

from dejagaze.shared.gaze.geometry import Box, Item, Stimulus
from dejagaze.shared.gaze.items import OUTSIDE, fixated_items, in_reading_order


@pytest.mark.parametrize(
    ("margin_px", "expected"),
    [(0.0, [0, 1, 0, OUTSIDE, OUTSIDE]), (5.0, [0, 1, 0, 0, OUTSIDE]), (math.inf, [0, 1, 0, 0, 0])],
)
def test_a_fixation_is_on_the_nearest_then_smallest_item_within_the_margin(margin_px, expected):
    page = Stimulus(items=(Item("whole", Box(0, 0, 100, 100)), Item("part", Box(10, 10, 20, 20))))
    fixations = np.zeros((5, 5))
    fixations[:, 2:4] = [(31, 20), (20, 20), (100, 100), (103, 104), (104, 104)]

    assert fixated_items(fixations, page, margin_px).tolist() == expected


def test_pictures_of_uneven_shape_and_place_keep_their_rows():
    random = Random(0)

    def picture(place):
        width, height = random.uniform(100, 280), random.uniform(100, 280)
        x, y = (300 * at + random.uniform(-20, 20) for at in (place % 3, place // 3))
        return Item(str(place), Box(x - width / 2, y - height / 2, width, height))

    for _ in range(50):
        items = tuple(map(picture, range(9)))
        assert in_reading_order(Stimulus(items=tuple(random.sample(items, 9)))).items == items
