"""Pages of pictures in a grid, with none or one relevant: where they lie, and seeded lists.

The seed and the pictures alone decide a page, so its id means the same to every participant. Ids
are dealt at random, and all pages have the same boxes: neither tells what a page holds.
"""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random

from dejagaze.shared.errors import InputError, suggest
from dejagaze.shared.experiments.layout import Layout
from dejagaze.shared.experiments.lists import shuffled
from dejagaze.shared.experiments.phases import CollagePhase
from dejagaze.shared.experiments.trial import Page, Trial
from dejagaze.shared.gaze.geometry import Box, Item, Stimulus

# Trackers are about a degree out, so gaze cannot tell smaller or closer pictures apart.
GAP_DEG, MIN_CELL_DEG = 1.0, 2.0


def grid_page(layout: Layout, columns: int, rows: int, place: str) -> Stimulus:
    """A page with no pictures yet. Its items are 1, 2, 3 and so on, in reading order."""
    area, px_per_degree = layout.area, layout.screen.px_per_degree
    gap = round(GAP_DEG * px_per_degree)
    width = int(min((area.width + gap) / columns - gap, layout.fit_width_px or area.width))
    height = int(min((area.height + gap) / rows - gap, layout.fit_height_px or area.height))
    if min(width, height) < (least_px := MIN_CELL_DEG * px_per_degree):
        fits = layout.fit_width_px, layout.fit_height_px
        held_by_fit = any(fit_px and fit_px < least_px for fit_px in fits)
        mend = f"raise the images' fit to {math.ceil(least_px)} px" if held_by_fit else "give fewer"
        raise InputError(
            f"{place}: {columns} by {rows} pictures would each be under {MIN_CELL_DEG:g} degrees "
            f"across; {mend}"
        )
    whole_width, whole_height = columns * (width + gap) - gap, rows * (height + gap) - gap
    left = area.left + (area.width - whole_width) // 2
    top = area.top + (area.height - whole_height) // 2
    cells = [
        Box(left + column * (width + gap), top + row * (height + gap), width, height)
        for row in range(rows)
        for column in range(columns)
    ]
    return Stimulus(
        category=f"grid-{columns}x{rows}",
        box=Box(left, top, whole_width, whole_height),
        items=tuple(Item(str(number), cell) for number, cell in enumerate(cells, 1)),
    )


def lies_in(picture: str, sub_folder: str) -> bool:
    return picture.startswith(sub_folder.replace("\\", "/").strip("/") + "/")


def pictures_in(pictures: Sequence[str], sub_folder: str, place: str) -> list[str]:
    if not (found := [one for one in pictures if lies_in(one, sub_folder)]):
        known = sorted({one.rpartition("/")[0] for one in pictures} - {""})
        mend = suggest(sub_folder, known) if known else "put the relevant pictures in one"
        raise InputError(f"{place}: no sub-folder of pictures named {sub_folder!r}; {mend}")
    return found


@dataclass(frozen=True)
class CollagePlan:
    """All that decides the lists. They differ only in the order of the pages."""

    pages: Mapping[str, Page]
    phase: CollagePhase
    phase_number: int
    seed: int
    list_count: int = 1

    def trials(self, list_number: int) -> list[Trial]:
        mixed = shuffled(self.pages, Random(repr((self.seed, "order", list_number))))
        practice_first = sorted(mixed, key=lambda image: not self.pages[image].practice)
        return [
            Trial(
                number=number,
                phase="collage",
                image=image,
                seen=None,
                cross_ms=self.phase.cross_ms,
                duration_ms=self.phase.max_ms,
                asks=True,
                phase_number=self.phase_number,
                page=self.pages[image],
            )
            for number, image in enumerate(practice_first, 1)
        ]

    def stimuli(self, grid: Stimulus, hashes: Mapping[str, str | None]) -> dict[str, Stimulus]:
        """A page's hash covers its pictures and their order, so that a change to either shows."""

        def sha256(page: Page) -> str:
            return hashlib.sha256(repr([hashes[one] for one in page.pictures]).encode()).hexdigest()

        return {
            image: Stimulus(grid.category, grid.box, grid.items, sha256(page))
            for image, page in self.pages.items()
        }


def arrange_pages(
    pictures: Sequence[str], phase: CollagePhase, seed: int, place: str
) -> dict[str, Page]:
    """By id. No picture is on two pages, and the relevant ones take each place in turn."""
    random, cells = Random(repr((seed, "pages"))), phase.columns * phase.rows
    relevant = shuffled(pictures_in(pictures, phase.relevant, f"{place}: relevant"), random)
    others = shuffled(set(pictures) - set(relevant), random)
    count, with_target = _counts(phase, len(relevant), len(others), place)
    practice_with_target = min(round(phase.practice * with_target / count), with_target - 1)
    # Those that count come first, so that the places are balanced among them.
    kinds = [
        *[(False, True)] * (with_target - practice_with_target),
        *[(False, False)] * (count - phase.practice - with_target + practice_with_target),
        *[(True, True)] * practice_with_target,
        *[(True, False)] * (phase.practice - practice_with_target),
    ]
    ids = shuffled((f"page-{number:03}" for number in range(1, count + 1)), random)
    pages = {}
    for image, (practice, has_target) in zip(ids, kinds, strict=True):
        shown = [others.pop() for _ in range(cells - has_target)]
        if has_target:
            cell = len(relevant) % cells
            shown.insert(cell, relevant.pop())
        pages[image] = Page(tuple(shown), cell if has_target else None, practice)
    return dict(sorted(pages.items()))


def _counts(phase: CollagePhase, relevant: int, others: int, place: str) -> tuple[int, int]:
    """How many pages there are, and how many of them hold a relevant picture."""
    cells = phase.columns * phase.rows
    with_target = phase.relevant_pages or relevant
    count = phase.pages or max((with_target + others) // cells, with_target)
    if cells < 2:
        raise InputError(f"{place}: a page needs two pictures or more; raise columns or rows")
    if with_target > min(relevant, count):
        raise InputError(
            f"{place}: {with_target} relevant pages, from {relevant} relevant pictures and "
            f"{count} pages; give relevant_pages of at most {min(relevant, count)}"
        )
    if (needed := count * cells - with_target) > others:
        raise InputError(
            f"{place}: {count} pages need {needed} pictures outside {phase.relevant!r}, and there "
            f"are {others}; add some, or lower {'pages' if phase.pages else 'relevant_pages'}"
        )
    if phase.practice >= count:
        raise InputError(f"{place}: all {count} pages would be practice; lower practice")
    return count, with_target
