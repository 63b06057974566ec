"""A trained method, with what it was trained on and therefore what it may score."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from msgspec import Struct

from dejagaze.shared.gaze.setup import Setup
from dejagaze.shared.methods.method import Method, Parameters, ScoringContext
from dejagaze.shared.methods.pooling import Pooling
from dejagaze.shared.methods.registry import Task, method_named

Label = Literal["seen", "response"]
Call = Literal["seen", "unseen", "unsure"]
EXPOSURE_TOLERANCE = 1.1


class Unsure(Struct, frozen=True):
    accuracy: float
    margin: float
    """A P(seen) nearer to 0.5 than this is called unsure, so that the rest reach `accuracy`."""


class Description(Struct, frozen=True, kw_only=True):
    method: str
    task: Task
    label: Label
    """Whatever the task, "seen" stands for the truth."""
    window_ms: float | None
    """None: all fixations are used, as on a page, or where the data had no timing."""
    setup: Setup
    trained_on: str
    participants: tuple[str, ...]
    seen_viewings: int = 0
    unseen_viewings: int = 0
    relevant_pages: int = 0
    other_pages: int = 0
    seed: int
    unsure: Unsure | None = None
    pooling: Pooling | None = None
    """None in older models, which get the usual values."""


@dataclass(frozen=True)
class Model:
    description: Description
    parameters: Parameters

    def for_one_person(self) -> Method:
        trained = self.description
        context = ScoringContext(trained.setup.screen, trained.window_ms)
        return method_named(trained.method, trained.task)(self.parameters, context)

    @property
    def prior_log_odds(self) -> float:
        """What it says of a viewing whose gaze tells nothing. Not for the task `item`."""
        trained = self.description
        if not method_named(trained.method, trained.task).learns_prior:
            return 0.0
        if trained.task == "seen":
            return math.log(trained.seen_viewings / trained.unseen_viewings)
        return math.log(trained.relevant_pages / trained.other_pages)

    @property
    def pooling(self) -> Pooling:
        return self.description.pooling or Pooling(centre=self.prior_log_odds)

    def call(self, p_seen: float) -> Call:
        if (unsure := self.description.unsure) and abs(p_seen - 0.5) < unsure.margin:
            return "unsure"
        return "seen" if p_seen > 0.5 else "unseen"

    def incompatibility(self, data: Setup, *, of_experiment: bool = False) -> str | None:
        """Why this model must not score such data, if it must not.

        Only an experiment is sure to say so if it shows pages.
        """
        trained = self.description.setup
        if trained.simulated and not data.simulated:
            return "it was trained on simulated gaze, and never scores a real person"
        if self.description.task == "seen" and data.collage:
            return "it tells seen from unseen pictures, and these are pages to be searched"
        if (
            self.description.task != "seen"
            and of_experiment
            and not (data.collage or data.some_pages)
        ):
            return "it is for pages that are searched, and this experiment shows none"
        if not trained.screen.matches(data.screen):
            return f"it was trained on a screen of {trained.screen}, and this one is {data.screen}"
        if self.description.window_ms is not None and not data.has_onsets:
            return "it scores a window of time, and these fixations have no onsets"
        if trained.detector and data.detector and trained.detector != data.detector:
            return f"it was trained with the {trained.detector!r} detector, not {data.detector!r}"
        ours, theirs = trained.exposure_ms, data.exposure_ms
        if (
            self.description.task == "seen"
            and ours
            and theirs
            and max(ours[0], theirs[0]) > EXPOSURE_TOLERANCE * min(ours[1], theirs[1])
        ):
            return f"it was trained on exposures of {_span(ours)}, and these are {_span(theirs)}"
        return None

    def cautions(self, participants: Collection[str]) -> list[str]:
        """What a reader of these people's scores must know, each to follow the model's name."""
        cautions = []
        if known := [one for one in participants if one in self.description.participants]:
            names = ", ".join(known[:5]) + (f" and {len(known) - 5} more" if known[5:] else "")
            cautions.append(
                f"was trained on {names}: those scores are not held out, and flatter it"
            )
        if self.description.task == "seen" and self.description.window_ms is None:
            cautions.append("was trained on data with no timing, so it uses all fixations")
        return cautions


def _span(exposure_ms: tuple[float, float]) -> str:
    shortest, longest = (round(one) for one in exposure_ms)
    return f"{shortest} ms" if shortest == longest else f"{shortest} to {longest} ms"
