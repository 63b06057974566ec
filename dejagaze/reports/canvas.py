"""The look of all figures, and their way into a page."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO

import matplotlib.style
from matplotlib.figure import Figure

from dejagaze.reports.page import Picture, data_uri

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
INK, GREY, PALE = "#1f2933", "#7b8794", "#cbd2d9"
WIDE_IN, HALF_IN = 11.0, 5.3

_STYLE = {
    "text.parse_math": False,
    "font.size": 9.5,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "svg.hashsalt": "dejagaze",  # the same data gives the same file
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), INK),
}


class Canvas:
    """Users' text belongs in captions: a browser has the fonts for it, and matplotlib may not."""

    def __init__(self, simulated: bool) -> None:
        self._simulated = simulated

    def chart(self, figure: Figure, caption: str) -> Picture:
        return self._picture(figure, caption, "svg", "image/svg+xml", metadata={"Date": None})

    def photograph(self, figure: Figure, caption: str) -> Picture:
        return self._picture(figure, caption, "jpeg", "image/jpeg", pil_kwargs={"quality": 88})

    def _picture(
        self, figure: Figure, caption: str, kind: str, media_type: str, **options: object
    ) -> Picture:
        if self._simulated:  # in the figure itself, which may be copied out of the report
            figure.suptitle("SIMULATED", x=0.995, ha="right", size=7.5, color="#6b3fa0")
        file = BytesIO()
        figure.savefig(file, format=kind, dpi=170, **options)  # type: ignore[arg-type]
        return Picture(
            data_uri(file.getvalue(), media_type), caption, figure.get_figwidth() > HALF_IN
        )


@contextmanager
def drawing(simulated: bool) -> Iterator[Canvas]:
    """Make figures inside this: a user's matplotlib settings then neither enter nor change."""
    with matplotlib.style.context(_STYLE, after_reset=True):
        yield Canvas(simulated)
