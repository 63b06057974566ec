"""A place on a page is where an item lies, and not where a lab happened to list it."""

from functools import lru_cache

from msgspec.structs import replace

from dejagaze.shared.gaze.geometry import Item, Stimulus


@lru_cache(maxsize=4096)
def in_reading_order(page: Stimulus) -> Stimulus:
    """An item belongs to a row if its middle is above the lower edge of the row's highest."""
    rows: list[list[Item]] = []
    for item in sorted(page.items, key=_middle_y):
        if not rows or _middle_y(item) >= rows[-1][0].box.top + rows[-1][0].box.height:
            rows.append([])
        rows[-1].append(item)
    return replace(page, items=tuple(item for row in rows for item in sorted(row, key=_middle_x)))


def _middle_x(item: Item) -> float:
    return item.box.left + item.box.width / 2


def _middle_y(item: Item) -> float:
    return item.box.top + item.box.height / 2
