"""What the demo model of a search learns from. The simulated searcher needs no picture files."""

from pathlib import Path

from msgspec.structs import replace

from dejagaze.shared.experiments.collage import CollagePlan, arrange_pages
from dejagaze.shared.experiments.exclusion import Exclusion
from dejagaze.shared.experiments.experiment import Experiment
from dejagaze.shared.experiments.keys import Keys
from dejagaze.shared.gaze.geometry import Screen
from dejagaze.shared.session.search_plan import TIMING, search_layout, search_page
from dejagaze.shared.session.settings import Settings

NAME = "demo-search"
SCREEN = Screen(1920, 1080, 41.0)
PAGES, RELEVANT_PAGES = 50, 35


def demo_collage(settings: Settings) -> Experiment:
    layout = search_layout(SCREEN, Path(NAME))
    grid, (columns, rows) = search_page(layout, settings), settings.columns_and_rows
    phase = replace(TIMING, relevant="sought", columns=columns, rows=rows)
    pictures = [
        f"{phase.relevant if number < RELEVANT_PAGES else 'other'}/{number}"
        for number in range(PAGES * len(grid.items))
    ]
    pages = arrange_pages(pictures, phase, seed=0, place=NAME)
    return Experiment(
        name=NAME,
        file=layout.file,
        text="",
        layout=layout,
        keys=Keys(),
        exclusion=Exclusion(),
        phases=(phase,),
        stimuli=dict.fromkeys(pages, grid),
        image_files={},
        demos={},
        plan=CollagePlan(pages, phase, phase_number=1, seed=0),
    )
