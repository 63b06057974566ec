"""The plan of a search. Its screen is its model's, and its pages are filled as it goes."""

import math
from pathlib import Path

from dejagaze.shared.errors import InputError
from dejagaze.shared.experiments.collage import grid_page
from dejagaze.shared.experiments.keys import Keys
from dejagaze.shared.experiments.layout import Layout, centred
from dejagaze.shared.experiments.phases import (
    CalibrationPhase,
    CollagePhase,
    HeadPositionPhase,
    InstructionPhase,
    Interlude,
    ValidationPhase,
)
from dejagaze.shared.gaze.geometry import Screen, Stimulus
from dejagaze.shared.gaze.setup import Setup
from dejagaze.shared.methods.model import Model
from dejagaze.shared.retrieval.index import Index, index_folder
from dejagaze.shared.session.plan import Plan, Showing
from dejagaze.shared.session.settings import Settings

AREA_SHARE = 0.88  # trackers are least accurate at the edges
BACKGROUND = (52, 55, 62)
TIMING = CollagePhase(relevant="unknown")
"""Pages are timed as a collage's are by default, since the model has learnt from those."""
INSTRUCTION = InstructionPhase(
    "Think of what you are looking for, and look for it on each page.\n\n"
    "Press {continue} as soon as you have found it, or have seen that it is not there. "
    "Escape ends the search.\n\nPress {continue} to begin."
)
HOW_TO_TRAIN = (
    "record a collage on this screen (dejagaze init DIR --design klami), "
    "train on it with --task page, and give that as --model"
)


def only_model(settings: Settings) -> Path:
    if len(settings.model) != 1:
        mend = "give --model once" if settings.model else HOW_TO_TRAIN
        raise InputError(f"a search takes one model, not {len(settings.model)}; {mend}")
    return Path(settings.model[0])


def search_layout(screen: Screen, source: Path) -> Layout:
    width_px, height_px = (round(AREA_SHARE * px) for px in (screen.width_px, screen.height_px))
    return Layout(
        file=source,
        screen=screen,
        distance_mm=None,
        area=centred(width_px, height_px, screen),
        background=BACKGROUND,
        fit_width_px=None,
        fit_height_px=None,
        other_screen="give a --model trained for this screen (see docs/search.md)",
    )


def search_page(layout: Layout, settings: Settings) -> Stimulus:
    return grid_page(layout, *settings.columns_and_rows, "--grid")


def search_setup(settings: Settings, model: Model) -> Setup:
    trained = model.description.setup
    return Setup(
        screen=trained.screen,
        simulated=not settings.real_gaze,
        exposure_ms=None,
        has_onsets=True,
        detector=settings.detector or trained.detector or "default",
        collage=True,
    )


def page_count(index: Index, settings: Settings) -> int:
    """No picture is shown twice, and no page is left part empty."""
    cells = math.prod(settings.columns_and_rows)
    if len(index.names) < cells:
        raise InputError(f"{index.folder}: too few pictures for a page of {cells}; add some")
    return min(settings.pages, len(index.names) // cells)


def plan_search(settings: Settings, models: list[Model], participant: str) -> Plan:
    assert settings.search is not None
    source = only_model(settings)
    setup, index = search_setup(settings, models[0]), index_folder(Path(settings.search))
    layout = search_layout(setup.screen, source)
    page, image, key = search_page(layout, settings), f"search-{settings.grid}", Keys().go_on
    setting_up: list[Interlude] = [HeadPositionPhase(), CalibrationPhase(), ValidationPhase()]
    return Plan(
        participant=participant,
        experiment=f"search-{index.folder.name}",
        experiment_text=f"A search of {index.folder}, whose index is {index.fingerprint()}",
        setup=setup,
        stimuli={image: page},
        image_files={name: index.folder / name for name in index.names},
        picture_hashes=dict(zip(index.names, index.sha256, strict=True)),
        layout=layout,
        by_mouse=settings.tracker == "mouse",
        interludes=[(0, phase) for phase in (*setting_up * settings.real_gaze, INSTRUCTION)],
        index=index,
        showings=[
            Showing(
                trial=trial,
                image=image,
                phase="search",
                seen=None,
                lead_ms=TIMING.cross_ms,
                length_ms=TIMING.max_ms,
                keys=(key, key),
                ends_on_key=True,
            )
            for trial in range(1, page_count(index, settings) + 1)
        ],
    )
