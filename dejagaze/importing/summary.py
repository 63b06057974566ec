"""What an import understood, for the user to check."""

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from dejagaze.importing.gaze_table import Tally
from dejagaze.importing.options import SHOWN_BEFORE
from dejagaze.importing.viewings import UNKNOWN_IMAGE
from dejagaze.reports.tables import counted
from dejagaze.shared.gaze.geometry import Screen

MAX_OFF_SCREEN_SHARE = 0.3
MIN_RATE_HZ = 25
MAX_SHOWINGS = 8


@dataclass(frozen=True, kw_only=True)
class Imported:
    """Stands for its study folder wherever DATA is taken, and prints as a summary."""

    folder: Path
    formats: Sequence[str]
    """One for each file."""
    facts: Sequence[str]
    screen: Screen
    viewings: pl.DataFrame
    table: str
    tally: Tally
    simulated: bool = False

    def __fspath__(self) -> str:
        return str(self.folder)

    @property
    def rate_hz(self) -> float | None:
        return statistics.median(self.tally.rates_hz) if self.tally.rates_hz else None

    def __str__(self) -> str:
        viewings, tally = self.viewings, self.tally
        people = viewings["participant"].unique(maintain_order=True).to_list()
        seen, unseen = ((viewings["seen"] == value).sum() for value in (1, 0))
        gaze = f"{tally.rows:,} {'simulated ' * self.simulated}{self.table}"
        gaze += f" at {self.rate_hz:.4g} Hz" if self.rate_hz else ""
        gaze += f", {tally.lost:,} lost ({tally.lost / max(tally.rows, 1):.1%})"
        gaze += f", {tally.in_viewings:,} within viewings"
        durations = viewings["duration_ms"].drop_nulls().sort()
        shown = (
            f", shown for {durations[0]:,.0f} to {durations[-1]:,.0f} ms" if len(durations) else ""
        )
        listed = ", ".join(people[:5]) + ", ..." * (len(people) > 5)
        images, unlabelled = viewings["image"].n_unique(), viewings["seen"].null_count()
        lines = {
            "Files": ", ".join(f"{count} {name}" for name, count in Counter(self.formats).items()),
            "Understood": "; ".join(dict.fromkeys(self.facts)),
            "Screen": str(self.screen),
            "Participants": f"{len(people):,} ({listed})",
            "Viewings": f"{viewings.height:,} of {counted(images, 'image')}{shown}",
            "Labels": f"{seen:,} seen, {unseen:,} unseen, {unlabelled:,} without",
            "Gaze": gaze,
        }
        return "\n".join(f"{name + ':':<14}{text}" for name, text in lines.items() if text)

    def cautions(self) -> list[str]:
        viewings, tally = self.viewings, self.tally
        used = viewings.filter(pl.col("excluded").is_null(), pl.col("image") != UNKNOWN_IMAGE)
        often = used.group_by("participant", "image").len().filter(pl.col("len") > MAX_SHOWINGS)
        cautions = []
        if nameless := (viewings["image"] == UNKNOWN_IMAGE).sum():
            hint = "if a column names it, give --columns image=COLUMN"
            cautions.append(f"The image is unknown in {counted(int(nameless), 'viewing')}; {hint}")
        if often.height:
            cautions.append(
                f"{often['image'].min()!r} is shown to one person over {MAX_SHOWINGS} times; "
                "if it is a cross or a blank, leave it out with --skip"
            )
        if not viewings["seen"].count():
            hint = f"to evaluate, give --labels COLUMN, FILE or {SHOWN_BEFORE}"
            cautions.append(f"No viewing has a label; {hint}")
        if tally.strays:
            cautions.append(f"{tally.strays:,} {self.table} of no viewing were left out")
        if tally.off_screen > MAX_OFF_SCREEN_SHARE * (tally.rows - tally.lost):
            hint = "check --screen and --coordinates"
            cautions.append(f"{tally.off_screen:,} {self.table} lie off the screen; {hint}")
        if self.rate_hz and self.rate_hz < MIN_RATE_HZ:
            cautions.append("The rate is too low to find fixations well")
        return cautions
