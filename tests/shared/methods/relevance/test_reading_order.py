from random import Random

from dejagaze.shared.gaze.geometry import Box, Item, Stimulus
from dejagaze.shared.methods.relevance.reading_order import in_reading_order


def test_pictures_of_uneven_shape_and_place_keep_their_rows():
    random = Random(0)

    def picture(place):
        width, height = random.uniform(100, 280), random.uniform(100, 280)
        x, y = (300 * at + random.uniform(-20, 20) for at in (place % 3, place // 3))
        return Item(str(place), Box(x - width / 2, y - height / 2, width, height))

    for _ in range(50):
        items = tuple(map(picture, range(9)))
        assert in_reading_order(Stimulus(items=tuple(random.sample(items, 9)))).items == items
