"""The end of a search: the best pictures, in one HTML file that needs no network."""

import math
from collections.abc import Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import Literal, NamedTuple

from PIL import Image

from dejagaze.reports.page import data_uri, write_html
from dejagaze.reports.tables import SIMULATED, counted
from dejagaze.reports.thumbnails import thumbnail
from dejagaze.shared.gaze.arrays import Floats, Integers
from dejagaze.shared.retrieval.index import Index
from dejagaze.shared.storage.result_kinds import refuse_other_file

Gaze = Literal["tracker", "simulated", "mouse"]

TOP = 60
NOT_GAZE: dict[Gaze, str] = {
    "simulated": SIMULATED,
    "mouse": "Mouse, not gaze: the pointer stood in for the eyes in this search.",
}


class _Tile(NamedTuple):
    name: str
    source: str | None
    score: float
    shown: bool
    p_relevant: float | None


def write_gallery(
    path: Path,
    index: Index,
    ranking: tuple[Integers, Floats],
    feedback: Mapping[int, float],
    *,
    gaze: Gaze,
    top: int = TOP,
    warnings: Sequence[str] = (),
) -> None:
    """`ranking` is the ranker's. `feedback` is P(relevant) for each row shown, or NaN for none."""
    refuse_other_file(path, "gallery")
    rows, scores = (column[:top].tolist() for column in ranking)
    tiles = [
        _Tile(
            index.names[row],
            _embedded(thumbnail(index, row)),
            score,
            row in feedback,
            None if math.isnan(p := feedback.get(row, math.nan)) else p,
        )
        for row, score in zip(rows, scores, strict=True)
    ]
    if all(map(math.isnan, feedback.values())):
        warnings = [*warnings, "Gaze gave no evidence about any picture, so this order is random."]
    write_html(
        path,
        "ranking.html",
        name=index.folder.name,
        gaze=gaze,
        banner=NOT_GAZE.get(gaze),
        pictures=counted(len(index.names), "picture"),
        shown=f"{len(feedback):,}",
        warnings=warnings,
        tiles=tiles,
    )


def _embedded(picture: Image.Image | None) -> str | None:
    if picture is None:
        return None
    file = BytesIO()
    picture.save(file, "JPEG", quality=82)
    return data_uri(file.getvalue(), "image/jpeg")
