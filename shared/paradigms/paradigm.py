"""What every paradigm is given, and what it must do."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any, ClassVar, Generic, TypeVar

from dejagaze.shared.experiments.keys import Keys
from dejagaze.shared.experiments.layout import Layout
from dejagaze.shared.experiments.phases import PhaseSettings, TrialPhase
from dejagaze.shared.experiments.schema import CategoryTable
from dejagaze.shared.gaze.geometry import Stimulus
from dejagaze.shared.paradigms.trial import Assignment, History, Trial

Settings = TypeVar("Settings", bound=TrialPhase)
Thing = TypeVar("Thing", str, int)


@dataclass(frozen=True, kw_only=True)
class Design:
    """The experiment around a phase."""

    file: Path
    seed: int
    layout: Layout
    keys: Keys
    phases: Sequence[PhaseSettings]
    pictures: Mapping[str, Stimulus]
    """Every picture of the images folder, by its path there, as it lies when shown alone."""
    categories: Sequence[CategoryTable] = ()

    @property
    def trial_phases(self) -> list[TrialPhase]:
        return [phase for phase in self.phases if isinstance(phase, TrialPhase)]

    def random(self, *purpose: object) -> Random:
        """A stream that is the same on every machine, if only its `random()` is used."""
        return Random(repr((self.seed, *purpose)))


class Paradigm(ABC, Generic[Settings]):
    """Gives the trials of one phase. Its constructor refuses what could not run."""

    settings_type: ClassVar[type[TrialPhase]]
    """The phase as an experiment file has it. Its tag is the phase's `kind`."""
    adaptive: ClassVar[bool] = False
    """Whether `next_trial` must wait for the prediction of the trial before."""
    deals_pictures: ClassVar[bool] = True
    """Whether its trials depend on which other pictures the images folder holds."""

    def __init__(self, design: Design, number: int, settings: Settings) -> None:
        self.design, self.number, self.settings = design, number, settings
        self.place = f"{design.file}: phase {number}"
        self.stimuli: Mapping[str, Stimulus] = design.pictures
        """Every display that it may show, by id."""
        self.lists: set[int] = set()
        self.groups: set[str] = set()
        self.participants: set[str] = set()
        """These three hold those that it has tables for."""

    @abstractmethod
    def plan(self, person: Assignment) -> Iterable[Trial]:
        """All the trials that it may show this person. The experiment numbers and labels them."""

    def next_trial(self, planned: Trial, history: History) -> Trial | None:
        """What to show now in the place of `planned`, or None to end the phase."""
        return planned

    def count_before(self, kind: type[TrialPhase]) -> int:
        """The earlier phases of a kind. Seed by this, and an added instruction changes no list."""
        return sum(isinstance(phase, kind) for phase in self.design.phases[: self.number - 1])

    def trial(self, **fields: Any) -> Trial:
        """A trial with the settings that every phase has."""
        settings = self.settings
        usual = {"blank_ms": settings.blank_ms, "deadline_ms": settings.deadline_ms}
        return Trial(**{"phase": settings.kind, **usual, **fields})


def shuffled(things: Iterable[Thing], random: Random) -> list[Thing]:
    # Python promises the same stream in every version for `random()` only, not for `shuffle`.
    return sorted(sorted(things), key=lambda _: random.random())
