"""A folder's pictures as vectors, read once and then kept in the user's cache folder."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from dejagaze.shared.errors import InputError
from dejagaze.shared.retrieval.files import Listing, Progress, list_pictures, no_bar, why_unreadable
from dejagaze.shared.retrieval.index_file import Entries, StoredIndex, cache_file, load, save
from dejagaze.shared.retrieval.vocabulary import Vectors


@dataclass(frozen=True)
class Index:
    """A row for each picture, in order of name."""

    folder: Path
    names: list[str]
    """POSIX paths from the folder."""
    sha256: list[str]
    edges: Vectors
    colour: Vectors
    """Fisher vectors, on their principal axes."""
    histogram: Vectors
    skipped: dict[str, str]
    """What could not be read, each with the reason and the fix."""
    read: int
    """How many of the pictures were read just now, and not taken from the cache."""

    def fingerprint(self) -> str:
        """Equal for two indexes on which a ranker does the same with the same feedback."""
        digest = hashlib.sha256("\0".join(self.names).encode())
        digest.update(self.edges.tobytes() + self.colour.tobytes())
        return digest.hexdigest()


def index_folder(folder: Path, *, progress: Progress = no_bar, exact: bool = False) -> Index:
    """The index as the folder is now. Only new and changed pictures are read, as a rule.

    The vocabularies are learnt again once most pictures are newer than they are. With `exact`,
    any change is enough, so that the result does not depend on the folder's past.
    """
    folder = folder.resolve()
    listing = list_pictures(folder)
    file = cache_file(folder)
    stored = load(file)
    skipped = dict(listing.skipped)
    kept = stored.entries.unchanged(listing.stamps) if stored else None
    known = set(kept.names if kept else ())
    new = _from_first_readable(folder, listing, known, skipped)
    if not known and not new:
        raise _nothing_to_index(folder, skipped)
    read = 0
    if stored and kept is stored.entries and not new and (stored.exact or not exact):
        return _index(folder, stored.entries, skipped, read)
    # Imported here: a folder that has not changed needs neither numba nor scikit-learn.
    from dejagaze.shared.retrieval.describing import Reader

    reader = Reader(folder, listing.stamps, progress)
    if stored and kept and not exact and kept.learnt.sum() * 2 >= len(known) + len(new):
        added = reader.describe(new, stored.codes)
        stored, read = StoredIndex(stored.codes, kept.joined(added), exact=False), len(added.names)
    elif stored := reader.learn(sorted([*known, *new])):
        read = len(stored.entries.names)
    skipped |= reader.skipped
    if not stored:
        raise _nothing_to_index(folder, skipped)
    save(stored, file)
    return _index(folder, stored.entries, skipped, read)


def _from_first_readable(
    folder: Path, listing: Listing, known: set[str], skipped: dict[str, str]
) -> list[str]:
    """What failed before is tried again, since the fault may have passed."""
    new = [name for name in listing.stamps if name not in known]
    for place, name in enumerate(new):
        if not (reason := why_unreadable(folder / name)):
            return new[place:]
        skipped[name] = reason
    return []


def _nothing_to_index(folder: Path, skipped: dict[str, str]) -> InputError:
    if not skipped:
        return InputError(f"{folder}: no pictures; add PNG or JPEG files")
    name, reason = min(skipped.items())
    return InputError(f"{folder}: no picture can be read, such as {name}: {reason}")


def _index(folder: Path, entries: Entries, skipped: dict[str, str], read: int) -> Index:
    return Index(
        folder,
        entries.names,
        entries.sha256,
        entries.edges,
        entries.colour,
        entries.histogram,
        dict(sorted(skipped.items())),
        read,
    )
