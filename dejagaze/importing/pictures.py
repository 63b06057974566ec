"""`--images`: finds each image's file in a folder of pictures."""

import re
from collections import defaultdict
from pathlib import Path

import polars as pl

from dejagaze.importing.reading import PICTURE, composed, spellings
from dejagaze.importing.viewings import UNKNOWN_IMAGE
from dejagaze.reports.tables import counted
from dejagaze.shared.errors import InputError
from dejagaze.shared.terminal import caution

# Such a name cannot be a path within the study's folder on every system.
FOREIGN_PATH = re.compile(r"^/|[\\:]|(^|/)\.\.?/")


def pictures_in(folder: Path) -> list[Path]:
    files = sorted(file for file in folder.rglob("*") if re.search(PICTURE, file.name))
    if not (files := [file for file in files if file.is_file()]):
        raise InputError(f"{folder}: no folder that holds pictures, which --images names")
    return files


def with_pictures(viewings: pl.DataFrame, folder: Path) -> tuple[pl.DataFrame, dict[str, Path]]:
    """The viewings, and each image's file. An image named by another computer's path is renamed."""
    files = defaultdict(list)
    for file in pictures_in(folder):
        for spelling in {*spellings(file.relative_to(folder).as_posix())}:
            files[spelling].append(file)
    found, names, missing = {}, {}, []
    for image in viewings["image"].unique(maintain_order=True):
        fitting = next((files[key] for key in spellings(image) if key in files), [])
        if len(fitting) > 1:
            raise InputError(
                f"{folder}: both {fitting[0]} and {fitting[1]} may be {image!r}; keep only one"
            )
        if fitting and FOREIGN_PATH.search(image):
            names[image] = composed(fitting[0].relative_to(folder).as_posix())
        if fitting:
            found[names.get(image, image)] = fitting[0]
        elif image != UNKNOWN_IMAGE:
            missing.append(image)
    if missing:
        caution(
            f"{folder}: has no file for {counted(len(missing), 'image')}, such as {missing[0]!r}."
        )
    return viewings.with_columns(pl.col("image").replace(names)), found
