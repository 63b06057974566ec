"""From settings to a plan. Whatever is wrong with either shows here, before anything is shown."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

from dejagaze.shared.bus.messages import Start
from dejagaze.shared.errors import InputError
from dejagaze.shared.experiments.experiment import Experiment, load_experiment
from dejagaze.shared.experiments.phases import BreakPhase, Interlude, RecognitionPhase, TrialPhase
from dejagaze.shared.experiments.trial import Trial
from dejagaze.shared.gaze.geometry import Stimulus
from dejagaze.shared.gaze.setup import Setup
from dejagaze.shared.session.demo import demo_experiment
from dejagaze.shared.session.earlier import earlier_sessions
from dejagaze.shared.session.plan import Plan, Showing
from dejagaze.shared.session.resuming import find_interrupted
from dejagaze.shared.session.search_plan import plan_search
from dejagaze.shared.session.settings import Settings
from dejagaze.shared.storage.model_file import load_model


def plan_session(settings: Settings) -> Plan:
    models = [load_model(Path(path)) for path in settings.model]
    detector = settings.detector or (models[0].description.setup.detector if models else None)
    if settings.search is not None:
        # A person may search as often as they like.
        name = settings.participant or _participant(settings, _earlier_sessions(Path(settings.out)))
        plan = plan_search(settings, models, name)
    elif settings.replay is None:
        plan = _from_experiment(settings, detector or "default")
    else:
        from dejagaze.shared.session.replay import plan_replay  # only replays pay for polars

        pages = any(model.description.task != "seen" for model in models)
        plan = plan_replay(settings, detector, pages=pages)
        if not settings.resume:
            _refuse_to_double(plan.participant, Path(settings.out))
        # A session goes on without a model, to collect. A replay has nothing to collect.
        if models and (reason := models[0].misfit(plan.setup)):
            raise InputError(f"{settings.model[0]} cannot score {settings.replay}: {reason}")
    _prepare_folder(Path(settings.out))
    return plan


def _from_experiment(settings: Settings, detector: str) -> Plan:
    if settings.experiment:
        experiment = load_experiment(Path(settings.experiment), needs_trials=settings.lockstep)
    else:
        experiment = demo_experiment()
    stimuli = experiment.stimuli | {image: one for image, (_, one) in experiment.demos.items()}
    files = experiment.image_files | {image: one for image, (one, _) in experiment.demos.items()}
    simulated = not settings.real_gaze
    if settings.resume:
        participant, list_number = _resumed(experiment, stimuli, settings)
    else:
        earlier = _earlier_sessions(Path(settings.out))
        # A pilot must not take a list from the real participants, or unbalance them.
        alike = [start for start in earlier if start.setup.simulated == simulated]
        participant, list_number = _participant(settings, earlier), _next_list(experiment, alike)
    trials = experiment.trials(list_number)
    exposures_ms = [trial.duration_ms for trial in trials if not trial.page]
    return Plan(
        participant=participant,
        experiment=experiment.name,
        experiment_text=experiment.text,
        list_number=list_number,
        setup=Setup(
            screen=experiment.screen,
            simulated=simulated,
            exposure_ms=(min(exposures_ms), max(exposures_ms)) if exposures_ms else None,
            has_onsets=True,
            detector=detector,
            collage=any(trial.page for trial in trials),
        ),
        stimuli=stimuli,
        image_files=files,
        picture_hashes=experiment.picture_hashes,
        exclusion=experiment.exclusion,
        keys=experiment.keys,
        layout=experiment.layout,
        by_mouse=settings.tracker == "mouse",
        sets=_sets(experiment, trials, settings.sets),
        interludes=list(_interludes(experiment, trials)),
        showings=[_showing(experiment, trial) for trial in trials],
    )


def _showing(experiment: Experiment, trial: Trial) -> Showing:
    keys, phase = experiment.keys, experiment.phases[trial.phase_number - 1]
    showing = Showing(
        trial=trial.number,
        image=trial.image,
        phase=trial.phase,
        seen=trial.seen,
        lead_ms=trial.cross_ms,
        length_ms=trial.duration_ms,
        keys=(keys.seen, keys.unseen) if trial.asks else None,
        test=phase if isinstance(phase, RecognitionPhase) else None,
    )
    if not (page := trial.page):
        return showing
    return replace(
        showing,
        keys=(keys.yes, keys.no),
        ends_on_key=True,
        pictures=page.pictures,
        relevant=page.target is not None,
        target=page.target_item(experiment.stimuli[trial.image]),
        excluded=page.excluded,
    )


def _sets(experiment: Experiment, trials: list[Trial], column: str | None) -> dict[int, str]:
    if column not in (None, "category"):
        raise InputError(f"sets is {column!r}; an experiment's sets are its sub-folders: category")
    tested = {one.number: experiment.stimuli[one.image] for one in trials if one.phase == "test"}
    return {number: one.category for number, one in tested.items() if column and one.category}


def _interludes(experiment: Experiment, trials: list[Trial]) -> Iterator[tuple[int, Interlude]]:
    # A break within a phase is worded as the experiment's own, and lasts as long as is wished.
    worded = next((one for one in experiment.phases if isinstance(one, BreakPhase)), BreakPhase())
    rest = BreakPhase(worded.text, worded.ready_text)
    shown = 0
    for number, phase in enumerate(experiment.phases, 1):
        if not isinstance(phase, TrialPhase):
            yield shown, phase
            continue
        length = sum(trial.phase_number == number for trial in trials)
        if every := phase.break_every:
            yield from ((shown + done, rest) for done in range(every, length, every))
        shown += length


def _resumed(
    experiment: Experiment, stimuli: dict[str, Stimulus], settings: Settings
) -> tuple[str, int]:
    path, start = find_interrupted(settings)
    same = (experiment.text, stimuli) == (start.experiment_text, start.stimuli)
    if not same or start.list_number is None:
        raise InputError(f"{experiment.file}: it or its images differ from {path}; restore them")
    return start.participant, start.list_number


def _earlier_sessions(folder: Path) -> list[Start]:
    return [one.start for one in earlier_sessions(folder) if one.shown]


def _refuse_to_double(participant: str, folder: Path) -> None:
    for start in _earlier_sessions(folder):
        if start.participant == participant and start.experiment_text is not None:
            raise InputError(
                f"{folder}: holds {participant!r}'s own session, and with a replay beside it they "
                "would count twice; give another --out"
            )


def _next_list(experiment: Experiment, earlier: list[Start]) -> int:
    used = {one.list_number for one in earlier if one.experiment == experiment.name}
    return next(number for number in count() if number not in used)


def _participant(settings: Settings, earlier: list[Start]) -> str:
    used = {start.participant: start.session for start in earlier}
    if settings.participant in used:
        raise InputError(
            f"{settings.out}: participant {settings.participant!r} already has the recording "
            f"{used[settings.participant]}; give another id, or --resume"
        )
    return settings.participant or next(f"p{n:02}" for n in count(1) if f"p{n:02}" not in used)


def _prepare_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"{folder}: cannot record there ({error.strerror}); set --out") from error
