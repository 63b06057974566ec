"""Pictures as the screen's own pixels, decoded ahead on a thread so that no loop waits for them."""

import warnings
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from dejagaze.services.presenter.window.shapes import Picture
from dejagaze.shared.experiments.layout import Colour
from dejagaze.shared.gaze.geometry import Stimulus
from dejagaze.shared.session.plan import Plan
from dejagaze.shared.storage.pictures import opened, unchanged_bytes, upright


@dataclass(frozen=True)
class Pixels:
    left: int
    top: int
    picture: Image.Image


def render(path: Path, stimulus: Stimulus, background: Colour) -> Pixels:
    """Upright, laid over the background, and scaled to the whole pixels nearest to its box."""
    picture, page = _read(path, stimulus.sha256), _blank(stimulus, background)
    picture = picture.resize(page.picture.size, Image.Resampling.LANCZOS)
    page.picture.paste(picture, mask=picture)
    return page


def render_page(
    files: Sequence[tuple[Path, str | None]], stimulus: Stimulus, background: Colour
) -> Pixels:
    """Each file, given with its hash, is scaled to fit its item, and centred there."""
    page = _blank(stimulus, background)
    for (path, sha256), item in zip(files, stimulus.items, strict=True):
        box = item.box
        side = int(max(box.width, box.height))  # either way up
        picture = _read(path, sha256, (side, side))
        scale = min(box.width / picture.width, box.height / picture.height)
        width, height = (max(round(side * scale), 1) for side in picture.size)
        picture = picture.resize((width, height), Image.Resampling.LANCZOS)
        left = _nearest(box.left + (box.width - width) / 2) - page.left
        top = _nearest(box.top + (box.height - height) / 2) - page.top
        page.picture.paste(picture, (left, top), picture)
    return page


def _read(path: Path, sha256: str | None, needed_px: tuple[int, int] | None = None) -> Image.Image:
    with opened(unchanged_bytes(path, sha256), path) as stored:
        return upright(stored, needed_px).convert("RGBA")


def _blank(stimulus: Stimulus, background: Colour) -> Pixels:
    box = stimulus.box
    assert box, "an experiment places every picture"
    left, top = _nearest(box.left), _nearest(box.top)
    right, bottom = _nearest(box.left + box.width), _nearest(box.top + box.height)
    size = max(right - left, 1), max(bottom - top, 1)
    return Pixels(left, top, Image.new("RGB", size, background))


def _nearest(position: float) -> int:
    return int(position + 0.5)  # `round` goes to even, and could then change a size by one


class Pictures:
    def __init__(self, plan: Plan, background: Colour) -> None:
        self._plan, self._background = plan, background
        self._thread = ThreadPoolExecutor(max_workers=1)
        self._loading: dict[Picture, Future[Pixels]] = {}
        warnings.filterwarnings("ignore", module="PIL")  # odd metadata harms nothing

    def load(self, pictures: Sequence[Picture]) -> None:
        self._loading = {
            picture: self._loading.get(picture) or self._thread.submit(self._render, picture)
            for picture in dict.fromkeys(pictures)
        }

    def get(self, picture: Picture) -> Pixels | None:
        """None while it is still loading."""
        loading = self._loading[picture]
        return loading.result() if loading.done() else None

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    def _render(self, picture: Picture) -> Pixels:
        plan, stimulus = self._plan, self._plan.stimuli[picture.image]
        if not picture.pictures:
            return render(plan.image_files[picture.image], stimulus, self._background)
        files = [(plan.image_files[name], plan.picture_hashes[name]) for name in picture.pictures]
        return render_page(files, stimulus, self._background)
