"""`items.csv` in an images folder: the parts of each image, measured in the image's own pixels."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import astuple

from dejagaze.shared.errors import InputError
from dejagaze.shared.experiments.picture_names import PictureNames
from dejagaze.shared.gaze.geometry import Box, Item

ITEMS_FILE = "items.csv"
# A study folder's table of this name is in screen pixels, so these headings tell the two apart.
SIDES = {f"{side}_in_image": side for side in Box.__struct_fields__}
ROUNDING_PX = 1.0  # how far a box may pass the image's edge


def write_items(path: Path, items: Mapping[str, Sequence[Item]]) -> None:
    import polars as pl

    rows = [(image, part.name, *astuple(part.box)) for image in items for part in items[image]]
    pl.DataFrame(rows, ["image", "item", *SIDES], orient="row").write_csv(path)


def read_items(path: Path, sizes: Mapping[str, tuple[int, int]]) -> dict[str, list[Item]]:
    """The items of every image in `sizes`; none where there is no file."""
    items: dict[str, list[Item]] = {image: [] for image in sizes}
    if not path.exists():
        return items
    # Imported here, so that the services that read no table start without polars.
    import polars as pl

    from dejagaze.shared.storage.cells import LINE
    from dejagaze.shared.storage.tables import read_table

    types: dict[str, pl.DataType] = {"image": pl.String(), "item": pl.String()} | dict.fromkeys(
        [*SIDES, *SIDES.values()], pl.Float64()
    )
    table = read_table(path, types, required=["image", "item"], with_lines=True)
    boxes = (pl.coalesce(heading, in_format_1) for heading, in_format_1 in SIDES.items())
    names = PictureNames(sizes)
    for line, cell, name, *sides in table.select(LINE, "image", "item", *boxes).rows():
        place = f"{path}, line {line}"
        image = names.find(cell, place)
        if any(item.name == name for item in items[image]):
            raise InputError(f"{place}: item {name!r} is repeated; give it its own name")
        width, height = sizes[image]
        if None in sides:
            raise InputError(f"{place}: give a number for each of {', '.join(SIDES)}")
        if not _lies_within(Box(*sides), width, height):
            raise InputError(
                f"{place}: the box is empty or leaves the {width}x{height} image; "
                "give left, top, width and height in the image's own pixels"
            )
        items[image].append(Item(name, Box(*sides)))
    return items


def _lies_within(box: Box, width: int, height: int) -> bool:
    overhang = -box.left, -box.top, box.left + box.width - width, box.top + box.height - height
    return min(box.width, box.height) >= 1 and max(overhang) <= ROUNDING_PX
