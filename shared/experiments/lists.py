"""Seeded, counterbalanced lists of trials.

Lists come in pairs. A pair splits each rotating category in two at random: the half that is old
in its first list is new in its second. The second list also takes the first one's sequence of old
and new, inverted, so that over a pair neither the image nor the position predicts the label.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from random import Random

from dejagaze.shared.errors import InputError, suggest
from dejagaze.shared.experiments.phases import DEFAULT_MAX_RUN, ImagePhase, Phase, RecognitionPhase
from dejagaze.shared.experiments.schema import Role
from dejagaze.shared.experiments.trial import Trial


@dataclass(frozen=True)
class ListPlan:
    """All that decides the lists."""

    categories: Mapping[str, str | None]
    """Each image's category. Images with none are balanced as one group."""
    roles: Mapping[str, Role]
    """By category; one that is left out rotates."""
    phases: Sequence[Phase]
    seed: int

    @property
    def list_count(self) -> int:
        return 2 if any(self._role(name) == "rotate" for name in self.categories.values()) else 1

    def trials(self, list_number: int) -> list[Trial]:
        trials: list[Trial] = []
        shown: set[str] = set()
        old = self._old_images(list_number)
        # Seeded by its place among these, so that adding an instruction changes no list.
        for index, (number, phase) in enumerate(self._image_phases()):
            asks = isinstance(phase, RecognitionPhase)
            images = shuffled(self.categories if asks else old, self._random(list_number, index))
            if phase.category_order:
                images = self._by_category(images, phase.category_order)
            elif isinstance(phase, RecognitionPhase):
                olds = (image for image in images if image in old)
                news = (image for image in images if image not in old)
                labels = self._labels(list_number, phase.max_run or DEFAULT_MAX_RUN)
                images = [next(olds if label else news) for label in labels]
            for image in images:
                trials.append(
                    Trial(
                        number=len(trials) + 1,
                        phase="test" if asks else "study",
                        image=image,
                        seen=image in shown,
                        cross_ms=phase.cross_ms,
                        duration_ms=phase.duration_ms,
                        asks=asks,
                        phase_number=number,
                    )
                )
                shown.add(image)
        return trials

    def check(self, file: object) -> None:
        """Refuse a plan that cannot make every list. Counts repeat from pair to pair."""
        for list_number in (0, 1):
            old = self._old_images(list_number)
            fewer, more = sorted((len(old), len(self.categories) - len(old)))
            if fewer == 0:
                raise InputError(
                    f"{file}: images: no image would be {'new' if old else 'old'} at test; "
                    'add images, or give a category the role "rotate"'
                )
            for number, phase in self._image_phases():
                place = f"{file}: phase {number}"
                if phase.category_order:
                    images = self.categories if isinstance(phase, RecognitionPhase) else old
                    self._check_order(list(images), phase.category_order, place)
                elif isinstance(phase, RecognitionPhase):
                    max_run, needed = phase.max_run or DEFAULT_MAX_RUN, -(-more // (fewer + 1))
                    if max_run < needed:
                        raise InputError(
                            f"{place}: {len(old)} old and {len(self.categories) - len(old)} new "
                            f"images do not fit in runs of {max_run}; raise max_run to {needed}"
                        )

    def _image_phases(self) -> list[tuple[int, ImagePhase]]:
        return [(n, one) for n, one in enumerate(self.phases, 1) if isinstance(one, ImagePhase)]

    def _check_order(self, images: list[str], order: Sequence[str], place: str) -> None:
        known = sorted({name for name in self.categories.values() if name is not None})
        if None in self.categories.values():
            raise InputError(f"{place}: category_order needs every image in a sub-folder")
        for name in order:
            if name not in known:
                raise InputError(f"{place}: unknown category {name!r}; {suggest(name, known)}")
        have = Counter(self.categories[image] for image in images)
        want = Counter(islice(cycle(order), len(images)))
        for name in known:
            if have[name] != want[name]:
                raise InputError(
                    f"{place}: category_order has {want[name]} places for {name!r}, but the phase "
                    f"shows {have[name]} of its images; change the order or the images"
                )

    def _role(self, category: str | None) -> Role:
        return "rotate" if category is None else self.roles.get(category, "rotate")

    def _random(self, *purpose: object) -> Random:
        return Random(repr((self.seed, *purpose)))

    def _old_images(self, list_number: int) -> set[str]:
        pair, second = divmod(list_number, 2)
        groups: dict[str | None, list[str]] = {}
        for image in sorted(self.categories):
            groups.setdefault(self.categories[image], []).append(image)
        old: set[str] = set()
        spare = 0  # Categories of odd size take turns to give their spare image to the first list.
        for category, images in groups.items():
            if self._role(category) == "old":
                old.update(images)
            elif self._role(category) == "rotate":
                spare ^= len(images) % 2
                half = (len(images) + spare) // 2
                images = shuffled(images, self._random("split", pair, category))
                old.update(images[half:] if second else images[:half])
        return old

    def _labels(self, list_number: int, max_run: int) -> list[bool]:
        old = len(self._old_images(list_number))
        new = len(self.categories) - old
        if list_number % 2 and len(self._old_images(list_number - 1)) == new:
            return [not label for label in self._labels(list_number - 1, max_run)]
        return _limited_runs(old, new, max_run, self._random("labels", list_number))

    def _by_category(self, images: list[str], order: Sequence[str]) -> list[str]:
        pools = {name: [i for i in images if self.categories[i] == name] for name in set(order)}
        return [pools[name].pop() for name in islice(cycle(order), len(images))]


def shuffled(images: Iterable[str], random: Random) -> list[str]:
    # Python promises the same stream in every version for `random()` only, not for `shuffle`.
    return sorted(sorted(images), key=lambda _: random.random())


def _limited_runs(old: int, new: int, max_run: int, random: Random) -> list[bool]:
    """Draw labels as from an urn, but never one after which the rest could not be placed."""
    left = {True: old, False: new}
    labels: list[bool] = []
    run = 0
    for remaining in range(old + new, 0, -1):
        label = random.random() * remaining < left[True]
        grown = run + 1 if labels[-1:] == [label] else 1
        same, other = left[label] - 1, left[not label]
        if grown > max_run or same > max_run * (other + 1) - grown or other > max_run * (same + 1):
            label = not label
        run = run + 1 if labels[-1:] == [label] else 1
        left[label] -= 1
        labels.append(label)
    # Forced draws gather at the end; turning half the lists round leaves no trend over position.
    return labels[::-1] if random.random() < 0.5 else labels
