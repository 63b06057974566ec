"""The pictures that a folder's sessions showed, kept beside the recordings under their hashes."""

import hashlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from dejagaze.shared.bus.messages import Onset, Start
from dejagaze.shared.errors import InputError
from dejagaze.shared.storage.new_paths import replaced_file
from dejagaze.shared.storage.pictures import picture_bytes, unchanged_bytes
from dejagaze.shared.storage.recording import RECORDS, records_folder


def keep_pictures(folder: Path, files: Mapping[str, Path], hashes: Mapping[str, str]) -> None:
    """Copy the file of each image in `hashes`, unless the folder has that picture already."""
    for image, sha256 in hashes.items():
        file = files[image]
        if not (kept := _kept(folder, file, sha256)).exists():
            records_folder(folder, "pictures")
            content = unchanged_bytes(file, sha256)
            with replaced_file(kept) as draft:
                draft.write_bytes(content)


def recorded_pictures(recording: Path, start: Start, onsets: Iterable[Onset]) -> dict[str, Path]:
    """By image, a file that still holds what was shown. An image with none is left out."""
    # A search lists its whole folder, so only the pictures on its pages count.
    hashes: dict[str, str | None] = {
        image: stimulus.sha256 for image, stimulus in start.stimuli.items()
    }
    for onset in onsets:
        hashes |= dict.fromkeys(onset.pictures) | onset.sha256
    found = {
        image: _find(Path(start.image_files[image]), sha256, recording, start)
        for image, sha256 in hashes.items()
        if image in start.image_files
    }
    return {image: file for image, file in found.items() if file}


def file_hashes(files: Mapping[str, Path]) -> dict[str, str]:
    """Of those that can be read."""
    return {image: sha256 for image, file in files.items() if (sha256 := _sha256(file))}


def _kept(folder: Path, file: Path, sha256: str) -> Path:
    return folder / RECORDS / "pictures" / f"{Path(sha256).name}{file.suffix.lower()}"


def _find(original: Path, sha256: str | None, recording: Path, start: Start) -> Path | None:
    if sha256 is None:  # format 1 has no hashes for the pictures on pages
        started_s = datetime.fromisoformat(start.started).timestamp() + 1
        return original if original.is_file() and original.stat().st_mtime < started_s else None
    for folder in (recording.parent, Path(start.settings.get("out", ""))):
        if (kept := _kept(folder, original, sha256)).is_file():
            return kept
    return original if _sha256(original) == sha256 else None


def _sha256(file: Path) -> str | None:
    with suppress(OSError, InputError):
        status = file.stat()
        return _hashed(file, (status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return None


@lru_cache(maxsize=20_000)  # every recording of a study names the same files
def _hashed(file: Path, _stamp: tuple[int, int, int]) -> str:
    return hashlib.sha256(picture_bytes(file)).hexdigest()
