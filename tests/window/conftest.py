import pages
import pytest
from display import virtual_display
from PIL import ExifTags, Image

SETUP = f"""{pages.SETUP}background = "#203040"

[images]
fit_width_px = 600
"""
# Left and top in a 300x200 picture, and a colour. No mirror image of it has the same places.
MARKS = {
    "top-left": (0, 0, (255, 0, 0)),
    "top-right": (274, 4, (0, 255, 0)),
    "bottom-left": (10, 172, (0, 0, 255)),
    "bottom-right": (280, 180, (255, 0, 255)),
}
MARK_PX = 20


@pytest.fixture(scope="session")
def display(tmp_path_factory):
    with virtual_display(tmp_path_factory.mktemp("home"), 800, 600) as display:
        yield display


@pytest.fixture
def marks():
    return {name: colour for name, (_, _, colour) in MARKS.items()}


@pytest.fixture
def write_experiment(tmp_path):
    """Four pictures and one for a demo: clear but for a mark in each corner, and stored turned."""
    (tmp_path / "images").mkdir()
    images = [f"{number}.png" for number in range(4)]
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    for number, name in enumerate([*(f"images/{image}" for image in images), "demo.png"]):
        picture = Image.new("RGBA", (300, 200), (255, 255, number, 0))
        for left, top, colour in MARKS.values():
            picture.paste(colour, (left, top, left + MARK_PX, top + MARK_PX))
        picture.transpose(Image.Transpose.ROTATE_90).save(tmp_path / name, exif=exif)
    rows = [
        f"{image},{name},{left},{top},{MARK_PX},{MARK_PX}"
        for image in images
        for name, (left, top, _) in MARKS.items()
    ]
    (tmp_path / "images/items.csv").write_text(
        "\n".join(["image,item,left,top,width,height", *rows])
    )

    def write(*phases):
        tables = ", ".join(f"{{{phase}}}" for phase in phases)
        (tmp_path / "experiment.toml").write_text(f"phase = [{tables}]\n{SETUP}")

    return write
