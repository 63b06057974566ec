"""How the eye searches a page of pictures, and when it gives up.

Relevance enters the gaze, and the time on the page, through `interest` alone. The constants are set
so that Klami et al.'s method gives about its published figures on their design.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from dejagaze.shared.gaze.geometry import Box
from dejagaze.shared.simulation.looking import FIXATION_LOG_SD, MIN_FIXATION_MS, EyePath, centre

# Interest is in SDs of that of a picture which is not relevant.
CRITERION = 2.35  # above this, a picture is taken for what is sought
DOUBT_CRITERION = 1.0  # above this, it is worth checking again
PERIPHERAL_SHARE = 0.2  # of the interest, that shows before a picture is fixated
APPEAL_SD = 0.5  # some pictures hold the eye for no reason
DWELL_GAIN = 0.8  # the natural logarithm of the change in further fixations, on a find
FIND_FIXATION_GAIN = 0.12
SEARCH_PACE = 0.78  # fixations are shorter in search than in learning a picture
STEP_DEG = 2.5


@dataclass(frozen=True, kw_only=True)
class Habits:
    d_prime: float
    further_fixations: float
    """How many follow the first on a picture, on average."""
    skips: float
    """The chance of dismissing a dull picture without fixating it."""
    stops: float
    """The chance of ending the search at a find."""
    rechecks: float
    """The chance of each further look, where nothing was found."""
    wanders: float
    """The chance that the eye moves on while the hand presses the key."""
    reading_bias: float
    """How firmly they begin at the top left."""


def draw_habits(random: Random) -> Habits:
    def chance(median: float, logit_sd: float) -> float:
        return 1 / (1 + (1 - median) / median * random.lognormvariate(0, logit_sd))

    return Habits(
        d_prime=random.gauss(4.1, 0.35),
        further_fixations=0.55 * random.lognormvariate(0, 0.3),
        skips=chance(0.1, 0.6),
        stops=chance(0.78, 0.7),
        rechecks=chance(0.6, 0.4),
        wanders=chance(0.2, 0.6),
        reading_bias=random.uniform(0.5, 2.5),
    )


class PageSearch:
    def __init__(
        self, path: EyePath, habits: Habits, boxes: Sequence[Box], interest: Sequence[float]
    ) -> None:
        self._path, self._habits, self._random = path, habits, path.random
        self._boxes, self._interest = boxes, interest
        self._appeal = [self._random.lognormvariate(0, APPEAL_SD) for _ in boxes]
        self._pace = SEARCH_PACE * self._random.lognormvariate(0, 0.12)
        self._last: int | None = None

    def run(self) -> float:
        """Extends the path, and returns when the key is pressed."""
        random, habits = self._random, self._habits
        if not self._scan():
            while random.random() < habits.rechecks:
                self._inspect(self._another(lure=1.0))
        if random.random() < habits.wanders:
            self._look(self._landing(self._another(lure=0.0)))
        return self._path.times_ms[-1]

    def _scan(self) -> bool:
        """Once round the page. Whether anything was found."""
        random, habits = self._random, self._habits
        waiting, found = list(range(len(self._boxes))), None
        while waiting:
            picture = random.choices(waiting, [self._pull(place) for place in waiting])[0]
            waiting.remove(picture)
            dull = self._interest[picture] < DOUBT_CRITERION
            if dull and self._last is not None and random.random() < habits.skips:
                continue
            self._inspect(picture)
            if self._interest[picture] > CRITERION:
                found = picture
                if random.random() < habits.stops:
                    break
        if found is not None and found != self._last and random.random() < 0.5:
            self._inspect(found)
        return found is not None

    def _pull(self, picture: int) -> float:
        """The eye begins at the top left, and then prefers a neighbour."""
        box = self._boxes[picture]
        start = centre(self._boxes[self._last or 0])
        steps = abs(centre(box) - start) / max(box.width, box.height)
        nearness = -steps * (self._habits.reading_bias if self._last is None else 2.5)
        return math.exp(nearness + PERIPHERAL_SHARE * self._interest[picture])

    def _another(self, lure: float) -> int:
        others = [place for place in range(len(self._boxes)) if place != self._last] or [0]
        weights = [math.exp(lure * min(self._interest[place], CRITERION)) for place in others]
        return self._random.choices(others, weights)[0]

    def _inspect(self, picture: int) -> None:
        path, found = self._path, self._interest[picture] > CRITERION
        gain = found * path.traits.expressiveness
        further = self._habits.further_fixations * self._appeal[picture]
        further *= math.exp(DWELL_GAIN * gain)
        slowness = math.exp(FIND_FIXATION_GAIN * gain)
        self._look(self._landing(picture), slowness)
        while self._random.random() * (1 + further) < further:
            step_px = STEP_DEG * path.screen.px_per_degree
            self._look(path.step_within(self._boxes[picture], step_px), slowness)
        self._last = picture

    def _landing(self, picture: int) -> complex:
        box = self._boxes[picture]
        return centre(box) + self._path.scatter(box.width / 6, box.height / 6)

    def _look(self, point: complex, slowness: float = 1.0) -> None:
        path, random = self._path, self._random
        median_ms = self._pace * slowness * path.traits.fixation_ms
        path.saccade(point, blink=random.random() < path.traits.blinks_per_s * median_ms / 1000)
        path.fixate(max(median_ms * random.lognormvariate(0, FIXATION_LOG_SD), MIN_FIXATION_MS))
