"""How gaze was gathered: what must agree between a model and the data that it scores."""

from msgspec import Struct

from dejagaze.shared.gaze.geometry import Screen


class Setup(Struct, frozen=True, kw_only=True):
    screen: Screen
    simulated: bool
    exposure_ms: tuple[float, float] | None
    """The shortest and the longest showing, if known."""
    has_onsets: bool
    detector: str | None
    """None where the fixations came ready-made."""
    collage: bool = False
    """Whether it is known to hold pages that were searched, and no test of memory."""
    some_pages: bool = False
    """Whether it holds displays of several pictures among others of one."""
