"""The thesis's way to make a list: scripts that draw from pools of images (its section 3.1.3)."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from random import Random

from dejagaze.shared.errors import InputError
from dejagaze.shared.experiments.phases import TrialPhase
from dejagaze.shared.paradigms.paradigm import Design, Paradigm
from dejagaze.shared.paradigms.trial import Assignment, Trial

ACTIONS = ("next", "prev", "randomnew", "randomold")


@dataclass(frozen=True, kw_only=True)
class Draw:
    """One line of a script."""

    place: str
    phase_number: int
    action: str
    pool: int
    cross_ms: float
    duration_ms: float


class _Pool:
    def __init__(self, images: Sequence[str], random: Random) -> None:
        self._images, self._random = images, random
        self._free: list[str] = []
        self._used: list[str] = []

    def take(self, draw: Draw) -> str:
        if draw.action in ("next", "randomnew"):
            self._free = self._free or list(self._images)
            image = self._free[0] if draw.action == "next" else self._any(self._free)
            self._free.remove(image)
        elif not self._used:
            raise InputError(
                f"{draw.place}: {draw.action} needs an image of pool {draw.pool} that was shown; "
                "put next or randomnew before it"
            )
        else:
            image = self._used[-1] if draw.action == "prev" else self._any(sorted(set(self._used)))
        self._used.append(image)
        return image

    def _any(self, images: Sequence[str]) -> str:
        # Python promises the same stream in every version for `random()` only.
        return images[int(self._random.random() * len(images))]


class Script(Paradigm[TrialPhase]):
    """Scripts do not counterbalance; only their random draws vary from list to list."""

    def __init__(
        self,
        design: Design,
        number: int,
        settings: TrialPhase,
        pools: Mapping[int, Sequence[str]],
        draws: Sequence[Draw],
    ) -> None:
        """`draws` are those of all phases, since a pool keeps its state from one to the next."""
        super().__init__(design, number, settings)
        self._pools, self._draws = pools, draws

    def plan(self, person: Assignment) -> Iterator[Trial]:
        random = self.design.random(person.list_number)
        pools = {number: _Pool(images, random) for number, images in self._pools.items()}
        asked = self.design.keys.recognition if self.settings.kind == "test" else {}
        for draw in self._draws:
            image = pools[draw.pool].take(draw)
            if draw.phase_number == self.number:
                yield self.trial(
                    image=image, cross_ms=draw.cross_ms, duration_ms=draw.duration_ms, **asked
                )
