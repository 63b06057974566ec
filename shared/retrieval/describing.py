"""Pictures to vectors, on all cores. Memory holds a few pictures and the short vectors only."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from joblib import Parallel, cpu_count, delayed
from PIL import Image
from threadpoolctl import threadpool_limits

from dejagaze.shared.retrieval.files import Progress, Stamp, read_small
from dejagaze.shared.retrieval.index_file import FEATURES, Code, Entries, StoredIndex
from dejagaze.shared.retrieval.patches import (
    HISTOGRAM_LEVELS,
    colour_histogram,
    colour_patches,
    edge_patches,
)
from dejagaze.shared.retrieval.vocabulary import Axes, Patches, Vectors, Vocabulary
from dejagaze.shared.storage.pictures import UnreadableError, strict_decoding

AREA_PX = 256 * 192
VOCABULARY_PICTURES = 200
VOCABULARY_PATCHES = 24_000
AXES_PICTURES = 2_000
AXES = 256
MAX_THREADS = 16
"""Each may hold a whole decoded picture."""
PATCHES = {"edges": edge_patches, "colour": colour_patches}
WORDS = {"edges": 32, "colour": 64}

Made = TypeVar("Made")


class Reader:
    def __init__(self, folder: Path, stamps: Mapping[str, Stamp], progress: Progress) -> None:
        self._folder, self._stamps, self._progress = folder, stamps, progress
        self._sha256: dict[str, str] = {}
        self.skipped: dict[str, str] = {}

    def learn(self, names: Sequence[str]) -> StoredIndex | None:
        """Learn the codes from a random sample, and describe all. None if none can be read."""
        shuffled = [names[row] for row in np.random.default_rng(0).permutation(len(names))]
        with threadpool_limits(1):  # the same sums on any number of cores
            vocabularies = self._vocabularies(shuffled)
            return self._coded(shuffled, vocabularies) if vocabularies else None

    def describe(self, names: Sequence[str], codes: dict[str, Code]) -> Entries:
        with self._progress("Indexing new pictures", len(names)) as advance, threadpool_limits(1):
            return self._describe(names, codes, advance, learnt=False)

    def _vocabularies(self, names: Sequence[str]) -> dict[str, Vocabulary]:
        count = min(len(names), VOCABULARY_PICTURES)

        def some_patches(picture: Image.Image) -> list[Patches]:
            return [
                PATCHES[feature](picture).sample(VOCABULARY_PATCHES // count)
                for feature in FEATURES
            ]

        with self._progress("Learning visual words", count + len(FEATURES)) as advance:
            sample, _ = self._first(count, names, some_patches, advance)
            vocabularies = {}
            for feature, patches in zip(FEATURES, zip(*sample.values(), strict=True), strict=False):
                pooled = Patches(*map(np.concatenate, zip(*patches, strict=True)))
                vocabularies[feature] = Vocabulary.fit(pooled, WORDS[feature])
                advance()
        return vocabularies

    def _coded(
        self, names: Sequence[str], vocabularies: dict[str, Vocabulary]
    ) -> StoredIndex | None:
        def in_full(picture: Image.Image) -> list[Vectors]:
            fisher = [
                vocabularies[feature].fisher_vector(PATCHES[feature](picture))
                for feature in FEATURES
            ]
            return [*fisher, colour_histogram(picture)]

        with self._progress("Indexing pictures", len(names)) as advance:
            sample, rest = self._first(AXES_PICTURES, names, in_full, advance)
            if not sample:
                return None
            *fisher, histograms = map(np.array, zip(*sample.values(), strict=True))
            codes, short = {}, []
            for feature, vectors in zip(FEATURES, fisher, strict=True):
                codes[feature] = Code(vocabularies[feature], Axes.fit(vectors, AXES))
                short.append(codes[feature].axes.project(vectors))
            first = self._entries(list(sample), [*short, histograms], learnt=True)
            others = self._describe(rest, codes, advance, learnt=True)
        return StoredIndex(codes, first.joined(others), exact=True)

    def _describe(
        self,
        names: Sequence[str],
        codes: dict[str, Code],
        advance: Callable[[], None],
        *,
        learnt: bool,
    ) -> Entries:
        def in_short(picture: Image.Image) -> list[Vectors]:
            short = [
                axes.project(vocabulary.fisher_vector(PATCHES[feature](picture)))
                for feature, (vocabulary, axes) in codes.items()
            ]
            return [*short, colour_histogram(picture)]

        widths = [*(code.axes.directions.shape[0] for code in codes.values()), HISTOGRAM_LEVELS**3]
        columns = [np.empty((len(names), width), np.float32) for width in widths]
        read: list[str] = []
        for name, vectors in self._each(names, in_short, advance):
            for column, vector in zip(columns, vectors, strict=True):
                column[len(read)] = vector
            read.append(name)
        return self._entries(read, [column[: len(read)] for column in columns], learnt=learnt)

    def _entries(self, names: list[str], columns: list[Vectors], *, learnt: bool) -> Entries:
        stamps, sha256 = (
            [self._stamps[name] for name in names],
            [self._sha256[name] for name in names],
        )
        return Entries(names, stamps, sha256, np.full(len(names), learnt), *columns)

    def _first(
        self,
        count: int,
        names: Sequence[str],
        make: Callable[[Image.Image], Made],
        advance: Callable[[], None],
    ) -> tuple[dict[str, Made], Sequence[str]]:
        """What is made of the first pictures that can be read, and the names not yet tried."""
        made: dict[str, Made] = {}
        while names and (missing := count - len(made)):
            made.update(self._each(names[:missing], make, advance))
            names = names[missing:]
        return made, names

    def _each(
        self, names: Sequence[str], make: Callable[[Image.Image], Made], advance: Callable[[], None]
    ) -> Iterator[tuple[str, Made]]:
        def attempt(name: str) -> Made | None:
            try:
                picture, self._sha256[name] = read_small(self._folder / name, AREA_PX)
            except UnreadableError as error:
                self.skipped[name] = error.reason
                return None
            self.skipped.pop(name, None)
            return make(picture)

        threads = Parallel(
            min(cpu_count(), MAX_THREADS), require="sharedmem", return_as="generator"
        )
        with strict_decoding():
            for name, made in zip(names, threads(map(delayed(attempt), names)), strict=True):
                advance()
                if made is not None:
                    yield name, made
