"""A small collage experiment: 8 red pictures to find among 40 blue ones, on 12 pages."""

from PIL import Image

SETUP = """
[screen]
width_px = 800
height_px = 600
px_per_degree = 25

[window]
area_width_px = 720
area_height_px = 540
"""


def write_collage(folder, options="", *more_phases):
    for colour, count in (("red", 8), ("blue", 40)):
        (folder / "images" / colour).mkdir(parents=True)
        for number in range(count):
            level = 255 - number
            shade = (level, 0, 0) if colour == "red" else (0, 0, level)
            Image.new("RGB", (64, 32), shade).save(folder / "images" / colour / f"{number}.png")
    collage = ", ".join(filter(None, ['kind = "collage", relevant = "red"', options]))
    tables = ", ".join(f"{{{phase}}}" for phase in (collage, *more_phases))
    (folder / "experiment.toml").write_text(f"phase = [{tables}]\n{SETUP}")
    return folder
