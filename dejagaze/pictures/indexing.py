"""Index a folder of pictures, so that a search of it starts at once."""

from pathlib import Path

from dejagaze.feedback import working
from dejagaze.shared.retrieval.index import Index, index_folder
from dejagaze.shared.terminal import caution


def index(folder: str | Path, *, exact: bool = False) -> Index:
    """Index a folder of pictures, so that `search` and `retrieval` start at once.

    Only new and changed pictures are read. The index is kept in the user's cache folder, and a
    warning names each picture that cannot be read.

    Args:
        folder: The folder of pictures, with its sub-folders.
        exact: Learn the visual words again if the folder has changed at all, so that the index
            does not depend on what the folder held before.

    Returns:
        The pictures' `names`, a row of feature vectors for each, and the files that were `skipped`.

    Example:
        names = dejagaze.index("photos").names
    """
    indexed = index_folder(Path(folder), progress=working, exact=exact)
    for name, reason in indexed.skipped.items():
        caution(f"Skipped {name}: {reason}.")
    return indexed
