"""One showing of an image, as planned."""

from typing import Literal

from msgspec import Struct

from dejagaze.shared.gaze.geometry import Stimulus

PRACTICE = "practice"


class Page(Struct, frozen=True):
    pictures: tuple[str, ...]
    """The image at each of the page's items."""
    target: int | None
    """Where the relevant one stands among them, if there is one."""
    practice: bool

    @property
    def excluded(self) -> str | None:
        return PRACTICE if self.practice else None

    def target_item(self, stimulus: Stimulus) -> str | None:
        return None if self.target is None else stimulus.items[self.target].name


class Trial(Struct, frozen=True):
    """A cross, then the image for `duration_ms` whatever the key, then a blank until the key.

    A page ends at the key, and `duration_ms` is the longest that it may stay.
    """

    number: int
    """From 1, over the whole session."""
    phase: Literal["study", "test", "collage"]
    image: str
    seen: bool | None
    """Whether an earlier trial of this session showed the image. None for a page."""
    cross_ms: float
    duration_ms: float
    asks: bool
    """Whether a key is wanted."""
    phase_number: int
    """Which of the experiment's phases it belongs to, from 1."""
    page: Page | None = None
