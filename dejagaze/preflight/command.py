"""Runs every check, also after one has failed."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from dejagaze.feedback import working
from dejagaze.preflight.computer import check_disk, check_ports
from dejagaze.preflight.findings import Checkup, Finding
from dejagaze.preflight.screen import check_screen
from dejagaze.preflight.tracker import check_tracker
from dejagaze.sessions import Location, Models
from dejagaze.shared.errors import InputError
from dejagaze.shared.methods.model import TrainedModel
from dejagaze.shared.session.plan import Plan
from dejagaze.shared.session.planning import plan_session
from dejagaze.shared.session.resuming import with_resumed
from dejagaze.shared.session.settings import Settings, load_settings
from dejagaze.shared.storage.model_file import load_model


def doctor(
    experiment: Location | None = None,
    *,
    model: Models = None,
    out: Location | None = None,
    **settings: object,
) -> Checkup:
    """Check the session that `run` would start with the same arguments, and record nothing."""
    paths: dict[str, object] = {"experiment": experiment, "model": model or None, "out": out}
    chosen = with_resumed(load_settings(paths | settings))
    with working("Checking"):
        checks = list(_findings(chosen))
    return Checkup(ready=all(one.status != "failed" for one in checks), checks=checks)


def _findings(settings: Settings) -> Iterator[Finding]:
    disk = check_disk(Path(settings.out))
    models = {path: _model_or_problem(path) for path in settings.model}
    readable = tuple(path for path, model in models.items() if isinstance(model, TrainedModel))
    plan = None
    try:
        plan = _plan(replace(settings, model=readable), can_record=disk.status != "failed")
        summary = f"{len(plan.trials)} viewings, for participant {plan.person.participant}"
        yield Finding("experiment", "ok", f"{plan.name}: {summary}")
    except InputError as error:
        yield Finding("experiment", "failed", str(error))
    for path, model in models.items():
        yield _check_model(path, model, plan)
    if not models:
        yield _check_no_model(settings, plan)
    yield from check_tracker(settings, plan.setup.screen if plan else None)
    yield from check_screen(settings, plan)
    yield disk
    yield check_ports(settings.port)


def _plan(settings: Settings, *, can_record: bool) -> Plan:
    if can_record:
        return plan_session(settings)
    with tempfile.TemporaryDirectory() as stand_in:  # the disk's own check reports that fault
        return plan_session(replace(settings, out=stand_in))


def _model_or_problem(path: str) -> TrainedModel | str:
    try:
        return load_model(Path(path))
    except InputError as error:
        return str(error)


def _check_model(path: str, model: TrainedModel | str, plan: Plan | None) -> Finding:
    if isinstance(model, str):
        return Finding("model", "failed", model)
    if plan is None:
        return Finding("model", "skipped", f"{path}: fix the experiment first")
    if reason := model.incompatibility(
        plan.setup, of_experiment=plan.experiment is not None
    ) or _page_incompatibility(model, plan):
        hint = "train one on data from this experiment, or leave it out to only collect"
        return Finding("model", "failed", f"{path}: {reason}; {hint}")
    if cautions := model.cautions([plan.person.participant]):
        return Finding("model", "warning", f"{path} {', and '.join(cautions)}")
    return Finding("model", "ok", f"{path} fits the experiment")


def _page_incompatibility(model: TrainedModel, plan: Plan) -> str | None:
    if not model.task.pages or plan.experiment is None:
        return None
    pages = (plan.stimuli[trial.image] for trial in plan.trials)
    page = next((shown for shown in pages if shown.picture_count != 1), None)
    return model.for_one_person().refusal(page) if page else None


def _check_no_model(settings: Settings, plan: Plan | None) -> Finding:
    if plan and plan.setup.simulated and not (settings.experiment or settings.replay):
        return Finding("model", "skipped", "the demo brings its own")
    return Finding("model", "warning", "none, so the session only collects; set --model to predict")
