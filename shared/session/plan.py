"""What a session will show, whether it comes from an experiment or from replayed data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from dejagaze.shared.experiments.exclusion import Exclusion
from dejagaze.shared.experiments.keys import Keys
from dejagaze.shared.experiments.layout import Layout
from dejagaze.shared.experiments.phases import Interlude, RecognitionPhase
from dejagaze.shared.gaze.geometry import Stimulus
from dejagaze.shared.gaze.setup import Setup
from dejagaze.shared.retrieval.index import Index

Kind = TypeVar("Kind", bound=Interlude)


@dataclass(frozen=True, kw_only=True)
class Showing:
    trial: int
    image: str
    phase: str | None
    seen: bool | None
    lead_ms: float
    """From the end of the trial before to this onset."""
    length_ms: float
    timed: bool = True
    """False where replayed data does not say how long the image was shown."""
    keys: tuple[str, str] | None = None
    """As in `Onset`."""
    ends_on_key: bool = False
    pictures: tuple[str, ...] = ()
    relevant: bool | None = None
    target: str | None = None
    """These four are for a page, whose `length_ms` is the longest that it may stay."""
    stored_answer: tuple[bool | None, float | None] | None = None
    """A replayed person's response and reaction time, either of which may be unknown."""
    aborted: str | None = None
    excluded: str | None = None
    """These two pass on what the plan, or replayed data, says of the viewing."""
    test: RecognitionPhase | None = None
    """How a person is asked for the answer."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    participant: str
    experiment: str
    experiment_text: str | None = None
    list_number: int | None = None
    setup: Setup
    stimuli: Mapping[str, Stimulus]
    image_files: Mapping[str, Path]
    picture_hashes: Mapping[str, str] = field(default_factory=dict)
    """The SHA-256 of each of those files."""
    showings: list[Showing]
    interludes: list[tuple[int, Interlude]] = field(default_factory=list)
    """The phases without trials, in order, each with the number of showings before it."""
    exclusion: Exclusion = field(default_factory=Exclusion)
    keys: Keys = field(default_factory=Keys)
    layout: Layout | None = None
    """None for replayed data, which no window shows."""
    by_mouse: bool = False
    sets: Mapping[int, str] = field(default_factory=dict)
    """By trial, for those that count towards a verdict."""
    index: Index | None = None
    """In a search: what the pages are filled from."""

    def hashes(self, showing: Showing) -> dict[str, str]:
        """Of the picture files that it shows."""
        shown = showing.pictures or (showing.image,)
        return {
            image: self.picture_hashes[image] for image in shown if image in self.picture_hashes
        }

    def first(self, kind: type[Kind]) -> Kind | None:
        return next((phase for _, phase in self.interludes if isinstance(phase, kind)), None)
