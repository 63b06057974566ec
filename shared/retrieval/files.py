"""The picture files of a folder, and each as a small upright RGB picture."""

import hashlib
import math
import os
import stat
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from dejagaze.shared.errors import InputError
from dejagaze.shared.experiments.images import (
    FORMATS,
    MAX_IMAGE_BYTES,
    SUFFIXES,
    UNSUPPORTED_SUFFIXES,
)

MAX_PICTURES = 100_000
BACKGROUND = (128, 128, 128)  # black and white drawings on nothing both show on it

Stamp = tuple[int, int, int]
"""A file's size and its two times of change. A copy can keep the first time, never the second."""


class UnreadableError(Exception):
    """One picture is lost, and the rest go on. The message is the reason and the mend."""


@dataclass(frozen=True)
class Listing:
    stamps: dict[str, Stamp]
    """By POSIX path from the folder, in order."""
    skipped: dict[str, str]


def list_pictures(folder: Path) -> Listing:
    """Hidden files and folders are passed over, and so are files that are not pictures."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder; name a folder of pictures")
    stamps: dict[str, Stamp] = {}
    skipped: dict[str, str] = {}
    waiting = [""]
    while waiting:
        prefix = waiting.pop()
        try:
            entries = [one for one in os.scandir(folder / prefix) if not one.name.startswith(".")]
        except OSError as error:
            skipped[prefix or "."] = f"{error.strerror}; mend its permissions"
            continue
        for entry in entries:
            name = prefix + entry.name
            try:
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(name + "/")
                elif stamp := _stamp(entry):
                    stamps[name] = stamp
            except UnreadableError as error:
                skipped[name.encode(errors="backslashreplace").decode()] = str(error)
            if len(stamps) > MAX_PICTURES:
                raise InputError(f"{folder}: over {MAX_PICTURES:,} pictures; name a sub-folder")
    return Listing(dict(sorted(stamps.items())), skipped)


def _stamp(entry: os.DirEntry[str]) -> Stamp | None:
    suffix = Path(entry.name).suffix.lower()
    try:
        if entry.is_dir():
            raise UnreadableError("a link to a folder is not followed; copy the folder here")
        if suffix in UNSUPPORTED_SUFFIXES:
            raise UnreadableError("this kind of picture is not read; save it as PNG or JPEG")
        if suffix not in SUFFIXES:
            return None
        entry.path.encode()
        status = entry.stat()
    except UnicodeEncodeError as error:
        raise UnreadableError("its path is not Unicode text; rename it") from error
    except OSError as error:
        raise UnreadableError(f"{error.strerror}; replace or remove it") from error
    if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_IMAGE_BYTES:
        raise UnreadableError(f"not a file of at most {MAX_IMAGE_BYTES:,} bytes; replace it")
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


@contextmanager
def strict_decoding() -> Iterator[None]:
    """Read pictures inside this. Enter it outside any threads: they share the warning filters."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="PIL")  # odd metadata harms nothing
        warnings.simplefilter("error", Image.DecompressionBombWarning)
        yield


def read_small(path: Path, area_px: int) -> tuple[Image.Image, str]:
    """The picture with about this many pixels, and the SHA-256 of its file."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise UnreadableError(f"{error.strerror}; replace or remove it") from error
    try:
        with Image.open(BytesIO(content), formats=FORMATS) as stored:
            stored.draft(None, _scaled(stored.size, area_px))
            ImageOps.exif_transpose(stored, in_place=True)
            picture = _opaque(_eight_bit(stored))
            size = _scaled(picture.size, area_px)
            picture = picture.resize(size, Image.Resampling.BICUBIC, reducing_gap=2.0)
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise UnreadableError("too many pixels; scale it down") from error
    except Exception as error:  # Pillow's decoders raise nearly anything on a damaged file
        raise UnreadableError("damaged, or not a picture; save it again as PNG") from error
    return picture, hashlib.sha256(content).hexdigest()


def why_unreadable(path: Path) -> str | None:
    try:
        with strict_decoding():
            read_small(path, 64)
    except UnreadableError as error:
        return str(error)
    return None


def _scaled(size: tuple[int, int], area_px: int) -> tuple[int, int]:
    """A strip is squeezed to four to one, so that it still has room for patches."""
    shape = min(max(size[0] / size[1], 1 / 4), 4)
    return round(math.sqrt(area_px * shape)), round(math.sqrt(area_px / shape))


def _opaque(picture: Image.Image) -> Image.Image:
    if not picture.has_transparency_data:
        return picture.convert("RGB")
    clear, opaque = picture.convert("RGBA"), Image.new("RGB", picture.size, BACKGROUND)
    opaque.paste(clear, mask=clear)
    return opaque


def _eight_bit(picture: Image.Image) -> Image.Image:
    """Pillow would clip deeper greys to white, or black, in place of scaling them."""
    if picture.mode != "F" and not picture.mode.startswith("I"):
        return picture
    levels = np.nan_to_num(np.asarray(picture, np.float32))
    whites = (65535,) if picture.mode.startswith("I;16") else (1, 255, 65535)
    white = next((one for one in whites if levels.max() <= one), levels.max())
    return Image.fromarray((levels * (255 / white)).clip(0, 255).round().astype(np.uint8))
