"""Picture files, opened the same way for the window, the monitor, the reports and the index."""

import hashlib
import os
import stat
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from dejagaze.shared.errors import InputError

SUFFIXES = {".bmp", ".gif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
FORMATS = ("BMP", "GIF", "JPEG", "PNG", "TIFF", "WEBP")
# Passing over these in silence would change a design.
UNSUPPORTED_SUFFIXES = {".avif", ".eps", ".heic", ".heif", ".jfif", ".psd", ".svg"}
MAX_PICTURE_BYTES = 200_000_000
UNSUPPORTED = "this kind of picture is not read; save it as PNG or JPEG"
LINKED_FOLDER = "a link to a folder is not followed; copy the folder here"


class UnreadableError(InputError):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{path}: {reason}")
        self.reason = reason


@contextmanager
def strict_decoding() -> Iterator[None]:
    """Read pictures inside this. Enter it outside any threads: they share the warning filters."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="PIL")  # odd metadata harms nothing
        warnings.simplefilter("error", Image.DecompressionBombWarning)
        yield


def picture_status(path: Path) -> os.stat_result:
    with _accessing(path):
        status = path.stat()
    if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_PICTURE_BYTES:
        raise UnreadableError(
            path, f"not a file of at most {MAX_PICTURE_BYTES:,} bytes; replace or remove it"
        )
    return status


def picture_bytes(path: Path) -> bytes:
    picture_status(path)
    with _accessing(path):
        return path.read_bytes()


def unchanged_bytes(path: Path, sha256: str | None) -> bytes:
    """The picture as a session planned to show it."""
    try:
        content = picture_bytes(path)
    except UnreadableError as error:  # its own hint, to remove the file, would bar a resume
        raise InputError(f"{path}: {error.reason.partition(';')[0]}; restore it") from error
    if hashlib.sha256(content).hexdigest() != sha256:
        raise InputError(f"{path}: changed since the session began; restore it")
    return content


@contextmanager
def _accessing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnreadableError(path, f"{error.strerror}; replace or remove it") from error


@contextmanager
def opened(content: bytes, path: Path) -> Iterator[Image.Image]:
    """Decode inside this: Pillow reads the pixels only when they are used."""
    try:
        with Image.open(BytesIO(content), formats=FORMATS) as stored:
            yield stored
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise UnreadableError(path, "too many pixels; scale it down") from error
    except Exception as error:  # Pillow's decoders raise nearly anything on a damaged file
        raise UnreadableError(path, "damaged, or not a picture; save it again as PNG") from error


def upright(stored: Image.Image, needed_px: tuple[int, int] | None = None) -> Image.Image:
    """In RGB, or in RGBA if any of it is clear. A JPEG is decoded no larger than is needed."""
    if needed_px:
        stored.draft(None, needed_px)
    ImageOps.exif_transpose(stored, in_place=True)
    picture = _eight_bit(stored)
    return picture.convert("RGBA" if picture.has_transparency_data else "RGB")


def _eight_bit(picture: Image.Image) -> Image.Image:
    """Pillow would clip deeper greys to white, or black, in place of scaling them."""
    if picture.mode != "F" and not picture.mode.startswith("I"):
        return picture
    levels = np.nan_to_num(np.asarray(picture, np.float32))
    whites = (65535,) if picture.mode.startswith("I;16") else (1, 255, 65535)
    white = next((level for level in whites if levels.max() <= level), levels.max())
    return Image.fromarray((levels * (255 / white)).clip(0, 255).round().astype(np.uint8))
