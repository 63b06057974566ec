import os
import sys

import numpy as np
import pytest
from PIL import ExifTags, Image

from dejagaze.shared.errors import InputError
from dejagaze.shared.retrieval import files
from dejagaze.shared.retrieval.files import list_pictures, read_small, why_unreadable

RAMP = np.tile(np.arange(0, 256, 4, dtype=np.uint8), (48, 1))


def small(path):
    return np.asarray(read_small(path, RAMP.size)[0], int)


@pytest.mark.parametrize(
    ("name", "picture"),
    [
        ("grey.png", Image.fromarray(RAMP)),
        ("palette.gif", Image.fromarray(RAMP)),
        ("alpha.webp", Image.fromarray(RAMP).convert("RGBA")),
        ("grey-alpha.png", Image.fromarray(RAMP).convert("LA")),
        ("cmyk.JPG", Image.fromarray(RAMP).convert("CMYK")),
        ("deep.png", Image.fromarray(RAMP.astype(np.uint16) * 257)),
        ("float.tif", Image.fromarray(RAMP.astype(np.float32) / 255)),
        ("large.jpeg", Image.fromarray(RAMP).resize((1280, 960))),
    ],
)
def test_every_way_of_saving_gives_the_same_picture(tmp_path, name, picture):
    picture.save(tmp_path / name)
    assert abs(small(tmp_path / name) - RAMP[..., None]).max() <= 6


@pytest.mark.parametrize("name", ["turned.jpg", "turned.tif", "turned.png"])
def test_a_turned_camera_gives_an_upright_picture(tmp_path, name):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(RAMP).transpose(Image.Transpose.ROTATE_90).save(tmp_path / name, exif=exif)
    assert abs(small(tmp_path / name) - RAMP[..., None]).max() <= 6


def test_what_is_transparent_does_not_show(tmp_path):
    Image.new("RGBA", (64, 48), (255, 0, 0, 0)).save(tmp_path / "clear.png")
    assert (small(tmp_path / "clear.png") == files.BACKGROUND).all()


def test_a_damaged_or_huge_picture_has_its_reason(tmp_path, monkeypatch):
    whole, cut = tmp_path / "whole.png", tmp_path / "cut.png"
    Image.fromarray(RAMP).save(whole)
    cut.write_bytes(whole.read_bytes()[:-40])
    assert why_unreadable(whole) is None
    assert "damaged" in why_unreadable(cut)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", RAMP.size - 1)
    assert "too many pixels" in why_unreadable(whole)


@pytest.mark.skipif(sys.platform != "linux", reason="needs pipes, links and raw file names")
def test_the_listing_passes_over_what_is_no_picture_and_names_what_it_cannot_take(tmp_path):
    (tmp_path / "deep.png/er").mkdir(parents=True)
    (tmp_path / ".hidden").mkdir()
    found = ["A.JPG", "deep.png/er/été 1.png"]
    for name in [*found, "._A.JPG", ".hidden/b.png", "notes.txt", "phone.HEIC", "caf\udce9.png"]:
        (tmp_path / name).touch()
    os.mkfifo(tmp_path / "pipe.png")
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "gone.png").symlink_to(tmp_path / "absent")

    listing = list_pictures(tmp_path)
    assert list(listing.stamps) == found
    assert set(listing.skipped) == {"phone.HEIC", "pipe.png", "loop", "gone.png", "caf\\udce9.png"}


def test_too_many_pictures_are_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_PICTURES", 2)
    for name in "abc":
        (tmp_path / f"{name}.png").touch()
    with pytest.raises(InputError, match="over 2 pictures"):
        list_pictures(tmp_path)
