"""An index in the cache folder: a zip file of plain arrays, each with a checksum."""

import hashlib
import os
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from dejagaze.shared.retrieval.files import Stamp
from dejagaze.shared.retrieval.vocabulary import Axes, Vectors, Vocabulary
from dejagaze.shared.storage.new_paths import replaced_file
from dejagaze.shared.terminal import caution

FORMAT = 1
"""Raise it with any change to what a picture's vectors are: old and new ones must never mix."""
FEATURES = ("edges", "colour")


class Code(NamedTuple):
    """What turns one kind of patches into a short vector."""

    vocabulary: Vocabulary
    axes: Axes


@dataclass(frozen=True)
class Entries:
    """A row for each picture."""

    names: list[str]
    stamps: list[Stamp]
    sha256: list[str]
    learnt: NDArray[np.bool_]
    """Whether the picture was in the folder when the codes were learnt."""
    edges: Vectors
    colour: Vectors
    histogram: Vectors

    def unchanged(self, stamps: Mapping[str, Stamp]) -> "Entries":
        pairs = enumerate(zip(self.names, self.stamps, strict=True))
        rows = [row for row, (name, stamp) in pairs if stamps.get(name) == stamp]
        return self if len(rows) == len(self.names) else self._at(rows)

    def joined(self, other: "Entries") -> "Entries":
        """In order of name."""
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        columns: list[Any] = [
            ours + theirs if isinstance(ours, list) else np.concatenate([ours, theirs])
            for ours, theirs in pairs
        ]
        both = Entries(*columns)
        return both._at(sorted(range(len(both.names)), key=both.names.__getitem__))

    def _at(self, rows: list[int]) -> "Entries":
        columns: list[Any] = [
            [column[row] for row in rows] if isinstance(column, list) else column[rows]
            for column in vars(self).values()
        ]
        return Entries(*columns)


@dataclass(frozen=True)
class StoredIndex:
    codes: dict[str, Code]
    entries: Entries
    exact: bool
    """Whether the codes were learnt from just these pictures."""


class _Listed(msgspec.Struct):
    exact: bool
    names: list[str]
    stamps: list[Stamp]
    sha256: list[str]


_ENTRY_ARRAYS = ("learnt", *FEATURES, "histogram")
_CODE_ARRAYS = ("patch_origin", "patch_axes", "weights", "means", "variances", "origin", "axes")


def cache_file(folder: Path) -> Path:
    key = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:24]
    return user_cache_path("dejagaze") / "indexes" / f"{key}.npz"


def save(stored: StoredIndex, file: Path) -> None:
    entries = stored.entries
    listed = _Listed(stored.exact, entries.names, entries.stamps, entries.sha256)
    arrays = {name: getattr(entries, name) for name in _ENTRY_ARRAYS}
    arrays["listed"] = np.frombuffer(msgspec.json.encode(listed), np.uint8)
    for feature, ((patch_axes, *mixture), axes) in stored.codes.items():
        names = (f"{feature}_{name}" for name in _CODE_ARRAYS)
        arrays |= zip(names, (*patch_axes, *mixture, *axes), strict=True)
    with replaced_file(file) as draft:
        draft.touch(0o600)  # it names private files
        np.savez(draft, format=FORMAT, **arrays)


def load(file: Path) -> StoredIndex | None:
    """None where there is no index that this version can trust."""
    if not file.exists():
        return None
    try:
        with zipfile.ZipFile(file) as archive:
            arrays = {Path(name).stem: _array(archive, name) for name in archive.namelist()}
        if arrays["format"] != FORMAT:
            caution(f"{file}: this index is from another version, so it is made again")
            return None
        listed = msgspec.json.decode(arrays["listed"].tobytes(), type=_Listed)
        columns = [arrays[name] for name in _ENTRY_ARRAYS]
        entries = Entries(listed.names, listed.stamps, listed.sha256, *columns)
        codes = {}
        for feature in FEATURES:
            parts = [arrays[f"{feature}_{name}"] for name in _CODE_ARRAYS]
            codes[feature] = Code(Vocabulary(Axes(*parts[:2]), *parts[2:5]), Axes(*parts[5:]))
        return StoredIndex(codes, entries, listed.exact)
    except Exception:  # whatever is wrong with a cache, the fix is the same
        caution(f"{file}: this index is damaged, so it is made again")
        return None


def _array(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    with archive.open(name) as member:
        array: NDArray[Any] = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):  # the checksum is only checked at the end
            raise ValueError(name)
    return array
