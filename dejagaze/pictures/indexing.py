"""Index a folder of pictures, so that a search of it starts at once."""

from pathlib import Path

from dejagaze.feedback import working
from dejagaze.shared.retrieval.index import Index, index_folder
from dejagaze.shared.terminal import caution


def index(folder: str | Path, *, exact: bool = False) -> Index:
    """Bring the folder's index up to date, and name each picture that cannot be read.

    With `exact`, the visual words are learnt again if the folder has changed at all.
    """
    indexed = index_folder(Path(folder), progress=working, exact=exact)
    for name, reason in indexed.skipped.items():
        caution(f"Skipped {name}: {reason}.")
    return indexed
