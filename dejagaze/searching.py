"""Search a folder of pictures by gaze, on the same stack as any session."""

from collections import Counter
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from dejagaze.pictures import indexing
from dejagaze.reports.ranking import Gaze, write_gallery
from dejagaze.reports.tables import counted
from dejagaze.sessions import Location, Models, run_stack
from dejagaze.shared.bus.messages import Outcome
from dejagaze.shared.errors import InputError
from dejagaze.shared.methods.scoring import Scorer
from dejagaze.shared.paradigms.collage import lies_in, pictures_in
from dejagaze.shared.paradigms.search import Search, recorded_pages
from dejagaze.shared.retrieval.index import Index
from dejagaze.shared.session.demo import demo_model
from dejagaze.shared.session.search_plan import (
    HOW_TO_TRAIN,
    only_model,
    page_count,
    search_layout,
    search_page,
    search_setup,
)
from dejagaze.shared.session.settings import Settings, load_settings
from dejagaze.shared.storage.model_file import load_model
from dejagaze.shared.storage.recording import open_recording
from dejagaze.shared.terminal import say

# Apart from the recordings of experiments, which `train` takes as a whole folder.
OUT = "searches"
NOT_GAZE: dict[str, Gaze] = {"simulated": "simulated", "mouse": "mouse"}


def search(
    folder: Location,
    *,
    model: Models = None,
    out: Location | None = None,
    **settings: object,
) -> Path:
    """Run one search and return its ranked gallery, which lies beside its recording.

    Args:
        folder: The pictures, with any sub-folders.
        model: A model for the task `page`. Real gaze needs one.
        out: The folder for the recording and the gallery. By default, `searches`.
        **settings: Any other setting, such as `tracker`, `pages`, `grid` or `relevant`.

    Example:
        gallery = dejagaze.search("photos", model="page.model", tracker="tobii", pages=10)
    """
    paths: dict[str, object] = {"search": folder, "model": model or None, "out": out}
    chosen = _with_model(_settings(paths | settings))
    index = indexing.index(str(chosen.search))
    if (pages := page_count(index, chosen)) < chosen.pages:
        say(f"The folder's {len(index.names)} pictures fill only {counted(pages, 'page')}.")
    if chosen.tracker == "simulated":
        chosen = replace(chosen, relevant=_sought(index, chosen.relevant))
    recording = run_stack(chosen, lambda recording: _conclude(recording, index, chosen))
    return recording.with_suffix(".html")


def _settings(options: dict[str, object]) -> Settings:
    settings = replace(load_settings(options), experiment=None, replay=None, sets=None)
    if settings.resume:
        raise InputError("a search is never resumed; unset resume, and start a new one")
    if settings.relevant and settings.tracker != "simulated":
        raise InputError("--relevant is only for the simulated searcher; leave it out")
    if options["out"] is None and settings.out == Settings().with_absolute_paths().out:
        return replace(settings, out=OUT).with_absolute_paths()
    return settings


def _with_model(settings: Settings) -> Settings:
    """Checked before the folder is indexed: a search cannot go on without predictions."""
    if not settings.model:
        if settings.real_gaze:
            raise InputError(f"a search by real gaze needs a model; {HOW_TO_TRAIN}")
        settings = replace(settings, model=(str(demo_model(settings, say)),))
    path = only_model(settings)
    model = load_model(path)
    setup = search_setup(settings, model)
    if not (reason := model.incompatibility(setup)):
        page = search_page(search_layout(setup.screen, path), settings)
        box = page.items[0].box
        one_look = np.array([[0, 200, box.left + box.width / 2, box.top + box.height / 2, np.nan]])
        tried = Scorer(model).running("", page, one_look)
        reason = None if tried.items else tried.reason or "it cannot tell which picture is relevant"
    if reason:
        raise InputError(f"{path} cannot steer a search: {reason}; {HOW_TO_TRAIN}")
    return settings


def _sought(index: Index, relevant: str | None) -> str:
    if relevant is None:
        sizes = Counter(name.partition("/")[0] for name in index.names if "/" in name)
        if not sizes:
            raise InputError(
                f"{index.folder}: the simulated searcher needs a sub-folder to look for; put some "
                "pictures in one, or search yourself with --tracker mouse"
            )
        relevant = min(sizes, key=sizes.__getitem__)
    pictures_in(index.names, relevant, f"{index.folder}: --relevant")
    say(f"The simulated searcher looks for the pictures in {relevant!r}; --relevant names others.")
    return relevant


def _conclude(recording: Path, index: Index, settings: Settings) -> None:
    """From the recording, so that it does not matter how the session ended."""
    found = Search(index, seed=settings.seed)
    with open_recording(recording) as opened:
        pages = recorded_pages(opened)
        cut_short = sum(outcome.excluded is not None for outcome in opened.messages(Outcome))
    for pictures, judgement in pages:
        found.learn(pictures, judgement)
    warnings = []
    if (unscored := sum(not judgement.items for _, judgement in pages)) > cut_short:
        warnings = [f"{unscored} of {counted(len(pages), 'page')} had no prediction to rank by."]
        say(f"Warning: {warnings[0]}")
    gallery, gaze = recording.with_suffix(".html"), NOT_GAZE.get(settings.tracker, "tracker")
    ranking = found.ranker.ranking()
    write_gallery(gallery, index, ranking, found.feedback, gaze=gaze, warnings=warnings)
    if settings.relevant:
        sought = [lies_in(name, settings.relevant) for name in index.names]
        by_chance = len(found.feedback) * sum(sought) / len(sought)
        say(
            f"Simulated, and no evidence of accuracy: {sum(sought[row] for row in found.feedback)} "
            f"of the {len(found.feedback)} pictures shown were relevant, against {by_chance:.1f} "
            "on random pages."
        )
    say(f"Gallery: {gallery}")
