"""Ready experiments: a commented file and drawn images, for users to run or edit."""

from functools import partial
from importlib.resources import files
from pathlib import Path

import msgspec

from dejagaze.shared.errors import InputError, suggest
from dejagaze.shared.experiments.creatures.drawing import draw_creatures, draw_hoop_search
from dejagaze.shared.experiments.items import ITEMS_FILE, write_items
from dejagaze.shared.experiments.loading import EXPERIMENT_FILE
from dejagaze.shared.experiments.schema import MAX_NAME_LENGTH

# Each design in designs/, and what draws its images.
DESIGNS = {
    "default": partial(draw_creatures, 20),
    "demo": partial(draw_creatures, 4),
    "klami": partial(draw_hoop_search, 70, 330),
    "thesis": partial(draw_creatures, 10),
}


def create_experiment(design: str, folder: Path, name: str | None = None) -> Path:
    """Write a design and its images into `folder`, and return the experiment file."""
    if design not in DESIGNS:
        raise InputError(f"unknown design {design!r}; {suggest(design, DESIGNS)}")
    file, images = folder / EXPERIMENT_FILE, folder / "images"
    source = files("dejagaze.shared.experiments") / "designs" / f"{design}.toml"
    try:
        for path in (file, images):
            if path.exists():
                raise InputError(f"{path}: already there, and never overwritten; use a new folder")
        images.mkdir(parents=True)
        items = {}
        for creature in DESIGNS[design]():
            path = images / creature.image
            path.parent.mkdir(exist_ok=True)
            creature.picture.save(path, compress_level=1, quality=90)
            items[creature.image] = creature.items
        if any(items.values()):
            write_items(images / ITEMS_FILE, items)
        # Last, so that a folder with an experiment file is whole.
        named = msgspec.toml.encode({"name": (name or folder.resolve().name)[:MAX_NAME_LENGTH]})
        file.write_bytes(source.read_bytes().replace(f'name = "{design}"\n'.encode(), named, 1))
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}; use a folder you can write to") from error
    return file
