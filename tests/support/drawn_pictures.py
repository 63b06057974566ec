"""Small pictures of two kinds, which differ in their edges and in their colour."""

import numpy as np
from PIL import Image


def draw(path, seed, *, striped=False):
    rng = np.random.default_rng([seed, striped])
    blobs = Image.fromarray(rng.integers(0, 256, (6, 8, 3), dtype=np.uint8))
    pixels = np.array(blobs.resize((96, 72), Image.Resampling.BICUBIC))
    if striped:
        pixels[:, np.arange(96) // rng.integers(2, 6) % 2 == 0] //= np.uint8([1, 3, 3])
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


def draw_folder(folder, striped, plain):
    for seed in range(striped):
        draw(folder / "striped" / f"{seed}.png", seed, striped=True)
    for seed in range(plain):
        draw(folder / "plain" / f"{seed}.png", seed)
    return folder
