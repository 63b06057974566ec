"""Commands on a folder of pictures."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import dejagaze
from dejagaze.cli.options import Json, Report, Seed
from dejagaze.cli.output import show
from dejagaze.reports import retrieval_text
from dejagaze.reports.tables import counted
from dejagaze.shared.terminal import say

Folder = Annotated[Path, Argument(metavar="FOLDER", help="Pictures, also in sub-folders.")]


def index(
    folder: Folder,
    exact: Annotated[
        bool, Option("--exact", help="Learn the visual words again after any change.")
    ] = False,
) -> None:
    """Index a folder of pictures, so that a search of it starts at once."""
    indexed = dejagaze.index(folder, exact=exact)
    say(
        f"Indexed {counted(len(indexed.names), 'picture')}: {indexed.read:,} read now, "
        f"{len(indexed.names) - indexed.read:,} unchanged. Skipped {len(indexed.skipped):,}."
    )


def retrieval(
    folder: Folder,
    relevant: Annotated[
        str, Option(metavar="SUBFOLDER", help="The one that holds the pictures sought.")
    ],
    folds: Annotated[int, Option(metavar="K", min=2, help="Groups of pictures.")] = 10,
    seed: Seed = 0,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Judge how well one kind of picture can be found by its look."""
    result = dejagaze.retrieval(folder, relevant, folds=folds, seed=seed, report=report)
    show(result, as_json, retrieval_text.terminal_lines(result), [report])
