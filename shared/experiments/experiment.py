"""An experiment, loaded and checked in full: its file, its images and its lists."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dejagaze.shared.errors import InputError, suggest
from dejagaze.shared.experiments.collage import CollagePlan, arrange_pages, grid_page
from dejagaze.shared.experiments.exclusion import Exclusion
from dejagaze.shared.experiments.images import find_images, load_stimuli, load_stimulus
from dejagaze.shared.experiments.keys import Keys
from dejagaze.shared.experiments.layout import Layout, read_layout
from dejagaze.shared.experiments.lists import ListPlan
from dejagaze.shared.experiments.phases import CollagePhase, DemoPhase, Phase, TrialPhase
from dejagaze.shared.experiments.phases_txt import PHASES_FILE, PhasesText
from dejagaze.shared.experiments.pools import ScriptPlan
from dejagaze.shared.experiments.schema import ExperimentFile, Role, read_experiment_file
from dejagaze.shared.experiments.trial import Trial
from dejagaze.shared.gaze.geometry import Screen, Stimulus
from dejagaze.shared.storage.text import decode

EXPERIMENT_FILE = "experiment.toml"
DEMO_IMAGE = re.compile(r"demo-[0-9a-f]{8}\.\w+")
"""The id that the picture of a demo phase is given."""


@dataclass(frozen=True, kw_only=True)
class Experiment:
    name: str
    file: Path
    text: str
    """The file's source, for the recording."""
    layout: Layout
    keys: Keys
    exclusion: Exclusion
    phases: tuple[Phase, ...]
    stimuli: dict[str, Stimulus]
    """By image id: the path within the images folder, with forward slashes; or a page's id."""
    image_files: dict[str, Path]
    """A page has no file of its own: these are then the pictures on the pages."""
    picture_hashes: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each of those files."""
    demos: dict[str, tuple[Path, Stimulus]]
    """The pictures of the demo phases, which no trial shows."""
    plan: ListPlan | ScriptPlan | CollagePlan

    @property
    def screen(self) -> Screen:
        return self.layout.screen

    @property
    def list_count(self) -> int:
        """How many lists make one full counterbalancing."""
        return self.plan.list_count

    def trials(self, list_number: int) -> list[Trial]:
        """One participant's session. Lists count from 0 and never run out."""
        return self.plan.trials(list_number)


def load_experiment(path: Path, *, needs_trials: bool = True) -> Experiment:
    """Load a TOML file, a `phases.txt`, or a folder with either. Any fault is an `InputError`."""
    file = _find_file(path)
    source = _TomlFile(file) if file.suffix.lower() != ".txt" else PhasesText(file)
    setup = source.setup
    has_trials = any(isinstance(phase, TrialPhase) for phase in source.phases)
    if not source.phases or (needs_trials and not has_trials):
        unless = "; other phases need a person, as with --tracker mouse" if source.phases else ""
        raise InputError(f"{file}: phase: give study phases, then one test phase{unless}")
    layout, keys = read_layout(setup, source.setup_file), setup.keys.resolve(source.setup_file)
    folder = file.parent / setup.images.folder.replace("\\", "/")
    image_files = find_images(folder, file) if has_trials else {}
    stimuli = load_stimuli(image_files, folder, layout) if has_trials else {}
    plan = source.plan(folder, stimuli)
    demos: dict[str, tuple[Path, Stimulus]] = {}
    phases = list(source.phases)
    for index, phase in enumerate(phases):
        if isinstance(phase, DemoPhase):
            picture = file.parent / phase.image.replace("\\", "/")
            stimulus = _demo_stimulus(picture, layout, stimuli, source.places[index])
            image = f"demo-{str(stimulus.sha256)[:8]}{picture.suffix.lower()}"
            demos[image], phases[index] = (picture, stimulus), DemoPhase(image)
    hashes = {picture: str(stimulus.sha256) for picture, stimulus in stimuli.items()}
    if isinstance(plan, CollagePlan):
        place = source.places[plan.phase_number - 1]
        grid = grid_page(layout, plan.phase.columns, plan.phase.rows, place)
        stimuli = plan.stimuli(grid, hashes)
    return Experiment(
        name=setup.name or file.resolve().parent.name,
        file=file,
        text=source.text,
        layout=layout,
        keys=keys,
        exclusion=setup.exclusion,
        phases=tuple(phases),
        stimuli=stimuli,
        image_files=image_files,
        picture_hashes=hashes,
        demos=demos,
        plan=plan,
    )


class _TomlFile:
    """An experiment file, seen as `PhasesText` is."""

    def __init__(self, file: Path) -> None:
        self.setup_file = file
        self.setup = read_experiment_file(file)
        self.phases: Sequence[Phase] = self.setup.phases
        self.places = [f"{file}: phase {number + 1}" for number in range(len(self.phases))]
        self.text = decode(file.read_bytes(), file)

    def plan(self, folder: Path, stimuli: dict[str, Stimulus]) -> ListPlan | CollagePlan:
        for number, phase in enumerate(self.phases, 1):
            if isinstance(phase, CollagePhase):
                return self._collage(phase, number, list(stimuli))
        categories = {image: stimulus.category for image, stimulus in stimuli.items()}
        known = sorted({name for name in categories.values() if name})
        roles = _roles(self.setup, known, self.setup_file)
        plan = ListPlan(categories, roles, self.phases, self.setup.seed)
        if stimuli:
            plan.check(self.setup_file)
        return plan

    def _collage(self, phase: CollagePhase, number: int, pictures: list[str]) -> CollagePlan:
        if self.setup.categories:
            raise InputError(f"{self.setup_file}: category: a collage has no roles; remove them")
        pages = arrange_pages(pictures, phase, self.setup.seed, self.places[number - 1])
        return CollagePlan(pages, phase, number, self.setup.seed)


def _find_file(path: Path) -> Path:
    files = [path / EXPERIMENT_FILE, path / PHASES_FILE] if path.is_dir() else [path]
    if not (file := next(filter(Path.is_file, files), None)):
        raise InputError(f"{files[0]}: no such experiment file; `dejagaze init DIR` makes one")
    return file


def _demo_stimulus(
    picture: Path, layout: Layout, stimuli: dict[str, Stimulus], place: str
) -> Stimulus:
    if not picture.is_file():
        raise InputError(f"{place}: no image {picture}; add it, or mend the name")
    stimulus = load_stimulus(picture, layout)
    for image, other in stimuli.items():
        if other.sha256 == stimulus.sha256:
            raise InputError(
                f"{place}: its image is also the stimulus {image}, which could then not be new; "
                "use one from outside the images folder"
            )
    return stimulus


def _roles(written: ExperimentFile, known: list[str], file: Path) -> dict[str, Role]:
    roles: dict[str, Role] = {}
    for number, category in enumerate(written.categories, 1):
        place = f"{file}: category {number}"
        if category.name not in known:
            mend = suggest(category.name, known) if known else "put its images in one"
            raise InputError(f"{place}: no sub-folder of images named {category.name!r}; {mend}")
        if category.name in roles:
            raise InputError(f"{place}: {category.name!r} is listed twice; keep one")
        roles[category.name] = category.role
    return roles
