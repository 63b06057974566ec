"""Charts of plain numbers: how they all look, and how they get into a page."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import BytesIO
from typing import NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from dejagaze.reports.page import ReportImage, data_uri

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
BARS = 30


class ReportCanvas:
    """Users' text belongs in captions: a browser has the fonts for it, and matplotlib may not."""

    def __init__(self, simulated: bool) -> None:
        self._simulated = simulated

    def chart(self, figure: Figure, caption: str) -> ReportImage:
        return self._picture(figure, caption, "svg", "image/svg+xml", metadata={"Date": None})

    def photograph(self, figure: Figure, caption: str) -> ReportImage:
        return self._picture(figure, caption, "jpeg", "image/jpeg", pil_kwargs={"quality": 88})

    def _picture(
        self, figure: Figure, caption: str, kind: str, media_type: str, **options: object
    ) -> ReportImage:
        if self._simulated:  # in the figure itself, which may be copied out of the report
            figure.suptitle("SIMULATED", x=0.995, ha="right", size=7.5, color="#6b3fa0")
        file = BytesIO()
        figure.savefig(file, format=kind, dpi=170, **options)  # type: ignore[arg-type]
        return ReportImage(
            data_uri(file.getvalue(), media_type), caption, figure.get_figwidth() > HALF_IN
        )


@contextmanager
def drawing(simulated: bool) -> Iterator[ReportCanvas]:
    """Make figures inside this: a user's matplotlib settings then neither enter nor change."""
    with matplotlib.style.context(_STYLE, after_reset=True):
        yield ReportCanvas(simulated)


class Estimate(NamedTuple):
    name: str
    value: float | None
    interval: Sequence[float] | None
    colour: str


class Point(NamedTuple):
    x: float
    value: float | None
    interval: Sequence[float] | None


def trends(
    lines: Mapping[str, Sequence[Point]],
    x_label: str,
    y_label: str,
    *,
    chance: float | None = None,
    doubling: bool = False,
) -> Figure:
    """Lines with a band for their intervals. `doubling` puts x on a log scale."""
    figure = Figure((HALF_IN, 3.4))
    axes = figure.subplots()
    for (name, points), colour in zip(lines.items(), COLOURS, strict=False):
        x, values = (
            [point.x for point in points],
            np.array([point.value for point in points], float),
        )
        low, high = np.array([point.interval or (None, None) for point in points], float).T
        axes.plot(x, values, marker="o", markersize=3.5, color=colour, label=name)
        axes.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
        if doubling:
            axes.set_xscale("log", base=2)
            axes.set_xticks(x, [f"{tick:g}" for tick in x])
    if chance is not None:
        axes.axhline(chance, color=GREY, linestyle=":")
    axes.set(xlabel=x_label, ylabel=y_label)
    figure.legend(loc="outside lower center", ncols=4, fontsize=8.5)
    return figure


def intervals(panels: Mapping[str, tuple[Sequence[Estimate], float]]) -> Figure:
    """Panels that list the same names, each with its level of chance."""
    count = max(len(estimates) for estimates, _ in panels.values())
    figure = Figure((WIDE_IN, 0.9 + 0.24 * count))
    row = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (title, (estimates, chance)) in zip(row, panels.items(), strict=True):
        axes.axvline(chance, color=GREY, linestyle=":")
        for place, estimate in enumerate(estimates):
            if estimate.interval:
                axes.plot(estimate.interval, [place, place], color=estimate.colour, linewidth=2)
            if estimate.value is not None:
                axes.plot(estimate.value, place, "o", color=estimate.colour)
        axes.set_yticks(range(len(estimates)), [estimate.name for estimate in estimates])
        axes.grid(axis="y", color=PALE, linewidth=0.4)
        axes.set(xlabel=title, ylim=(count - 0.4, -0.6))
    return figure


def curves(
    lines: Mapping[str, tuple[ArrayLike, ArrayLike]],
    x_label: str,
    y_label: str,
    *,
    diagonal: bool = False,
    marker: str = "",
) -> Figure:
    """The first few lines get a colour and a name, and the rest are grey."""
    figure = Figure((HALF_IN, 4.3 if diagonal else 3.4))
    axes = figure.subplots()
    for index, (name, (x, y)) in enumerate(lines.items()):
        if index < len(COLOURS):
            axes.plot(x, y, marker=marker, markersize=3.5, color=COLOURS[index], label=name)
        else:
            label = "the others" if index == len(COLOURS) else None
            axes.plot(x, y, color=PALE, linewidth=0.8, zorder=1, label=label)
    if diagonal:
        axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", zorder=1)
        axes.set_ylim(-0.02, 1.02)
    axes.set(xlabel=x_label, ylabel=y_label, xlim=(-0.02, 1.02))
    figure.legend(loc="outside lower center", ncols=4, fontsize=8.5)
    return figure


def boxes(groups: Mapping[str, Sequence[float]], label: str, chance: float | None = None) -> Figure:
    """A box and a dot for each value, one group to a row."""
    figure = Figure((HALF_IN, 1.3 + 0.3 * len(groups)))
    axes = figure.subplots()
    _draw_boxes(axes, list(groups.values()), [COLOURS[0]] * len(groups), upright=False)
    axes.set_yticks(range(len(groups)), list(groups))
    axes.set(xlabel=label, ylim=(len(groups) - 0.4, -0.6))
    if chance is not None:
        axes.axvline(chance, color=GREY, linestyle=":")
    return figure


def paired_boxes(panels: Mapping[str, Sequence[Sequence[float]]], sides: Sequence[str]) -> Figure:
    """For each panel, every participant's two values, joined by a line."""
    figure = Figure((WIDE_IN, 2.7))
    # Few panels keep a panel's shape, and do not stretch over the page.
    grid = figure.add_gridspec(1, max(len(panels), 4))
    for index, (title, pairs) in enumerate(panels.items()):
        axes, values = figure.add_subplot(grid[index]), np.array(pairs).T
        axes.plot([0.3, 0.7], values, color=GREY, linewidth=0.5, alpha=0.5)
        _draw_boxes(axes, list(values), COLOURS[:2], upright=True)
        axes.set_xticks([0, 1], sides)
        axes.set(xlim=(-0.45, 1.45), ylabel=title)
    return figure


def answer_rates(false_alarm_rates: Sequence[float], hit_rates: Sequence[float]) -> Figure:
    figure = Figure((HALF_IN, 3.4))
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":")
    axes.plot(false_alarm_rates, hit_rates, "o", color=COLOURS[0], alpha=0.6, markeredgewidth=0)
    axes.set(xlabel="False-alarm rate", ylabel="Hit rate")
    return figure


def histogram(values: ArrayLike, label: str, counted: str) -> Figure:
    figure = Figure((HALF_IN, 3.4))
    axes = figure.subplots()
    values = np.asarray(values)
    top = np.quantile(values, 0.995)  # so that one stray value cannot squeeze the rest
    values = np.minimum(values, top)
    # Counts and sampled times come in steps, and bars of unequally many steps would look ragged.
    steps = np.diff(np.unique(values.round(3)))
    step = np.median(steps) if len(steps) else 1.0
    width = step * max(1.0, np.ceil(np.ptp(values) / BARS / step))
    edges = np.arange(values.min() - step / 2, top + width, width).tolist()
    axes.hist(values, edges, color=COLOURS[0], edgecolor="white", linewidth=0.5)
    axes.set(xlabel=label, ylabel=counted)
    return figure


def _draw_boxes(
    axes: Axes, groups: Sequence[Sequence[float]], colours: Sequence[str], *, upright: bool
) -> None:
    for place, (values, colour) in enumerate(zip(groups, colours, strict=True)):
        if not len(values):
            continue
        axes.boxplot(
            values,
            positions=[place],
            widths=0.45 if upright else 0.6,
            orientation="vertical" if upright else "horizontal",
            showfliers=False,
            showcaps=False,
            patch_artist=True,
            manage_ticks=False,
            boxprops={"facecolor": f"{colour}22", "edgecolor": colour},
            whiskerprops={"color": colour},
            medianprops={"color": INK, "linewidth": 1.5},
        )
        spread = place + np.random.default_rng(0).uniform(-0.15, 0.15, len(values))
        x, y = (spread, np.array(values)) if upright else (np.array(values), spread)
        axes.plot(x, y, "o", color=colour, markersize=3, alpha=0.55, markeredgewidth=0)
