"""All that the phases need of a screen, a keyboard, a mouse, a loudspeaker and a clock."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from dejagaze.services.presenter.window.shapes import Picture, Point, Scene


@dataclass(frozen=True)
class Input:
    keys: list[str]
    """Those pressed since the last poll."""
    pointer: Point | None
    damaged: bool = False
    """Whether another window has wiped out part of the picture."""


class Canvas(ABC):
    frame_ms: float

    @abstractmethod
    def now_ns(self) -> int:
        """The monotonic clock."""

    @abstractmethod
    def nap(self) -> None:
        """Give up the processor for a moment."""

    @abstractmethod
    def load(self, pictures: Sequence[Picture]) -> None:
        """Begin to load these pictures, and let go of any others."""

    @abstractmethod
    def has_loaded(self, picture: Picture) -> bool:
        """Raises `InputError` if its file is no longer what was checked."""

    @abstractmethod
    def draw(self, scene: Scene) -> None:
        """Out of sight, in place of whatever was drawn since the last flip."""

    @abstractmethod
    def flip(self) -> int:
        """Show what is drawn. Returns the clock at that moment."""

    @abstractmethod
    def poll(self) -> Input: ...

    @abstractmethod
    def beep(self) -> None: ...

    @abstractmethod
    def close(self) -> None: ...
