"""From settings to a plan. Whatever is wrong with either shows here, before anything is shown."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from dejagaze.shared.errors import InputError
from dejagaze.shared.experiments.experiment import Experiment, load_experiment
from dejagaze.shared.experiments.phases import BreakPhase, Interlude, RecognitionPhase, TrialPhase
from dejagaze.shared.experiments.trial import Trial
from dejagaze.shared.gaze.geometry import Stimulus
from dejagaze.shared.gaze.setup import Setup
from dejagaze.shared.session.demo import demo_experiment
from dejagaze.shared.session.enrolment import Enrolment
from dejagaze.shared.session.plan import Plan, Showing
from dejagaze.shared.session.resuming import find_interrupted
from dejagaze.shared.session.search_plan import plan_search
from dejagaze.shared.session.settings import Settings
from dejagaze.shared.storage.locks import is_running
from dejagaze.shared.storage.model_file import load_model
from dejagaze.shared.storage.recording import log_files, open_recording


def plan_session(settings: Settings, lock_folder: Callable[[], None] = lambda: None) -> Plan:
    """`lock_folder` is called before an id or a list is chosen, once all else has been checked."""

    def enrolment() -> Enrolment:
        lock_folder()
        return Enrolment(Path(settings.out), simulated=not settings.real_gaze)

    models = [load_model(Path(path)) for path in settings.model]
    detector = settings.detector or (models[0].description.setup.detector if models else None)
    if settings.resume:
        _refuse_unsafe_resume(find_interrupted(settings)[0])
    if settings.search is not None:
        # A person may search as often as they like.
        name = settings.participant or enrolment().participant(None)
        plan = plan_search(settings, models, name)
    elif settings.replay is None:
        plan = _from_experiment(settings, detector or "default", enrolment)
    else:
        from dejagaze.shared.session.replay import plan_replay  # only replays pay for polars

        pages = any(model.description.task != "seen" for model in models)
        plan = plan_replay(settings, detector, pages=pages)
        if not settings.resume:
            enrolment().refuse_replay_of(plan.participant)
        # A session goes on without a model, to collect. A replay has nothing to collect.
        if models and (reason := models[0].misfit(plan.setup)):
            raise InputError(f"{settings.model[0]} cannot score {settings.replay}: {reason}")
    return plan


def _from_experiment(settings: Settings, detector: str, enrolment: Callable[[], Enrolment]) -> Plan:
    if settings.experiment:
        experiment = load_experiment(Path(settings.experiment), needs_trials=settings.lockstep)
    else:
        experiment = demo_experiment()
    stimuli = experiment.stimuli | {image: one for image, (_, one) in experiment.demos.items()}
    files = experiment.image_files | {image: one for image, (one, _) in experiment.demos.items()}
    if settings.resume:
        participant, list_number = _resumed(experiment, stimuli, settings)
    else:
        earlier = enrolment()
        participant = earlier.participant(settings.participant)
        list_number = earlier.list_number(experiment, detector)
    trials = experiment.trials(list_number)
    exposures_ms = [trial.duration_ms for trial in trials if not trial.page]
    return Plan(
        participant=participant,
        experiment=experiment.name,
        experiment_text=experiment.text,
        list_number=list_number,
        setup=Setup(
            screen=experiment.screen,
            simulated=not settings.real_gaze,
            exposure_ms=(min(exposures_ms), max(exposures_ms)) if exposures_ms else None,
            has_onsets=True,
            detector=detector,
            collage=any(trial.page for trial in trials),
        ),
        stimuli=stimuli,
        image_files=files,
        picture_hashes=experiment.picture_hashes
        | {image: str(demo.sha256) for image, (_, demo) in experiment.demos.items()},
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


def _refuse_unsafe_resume(path: Path) -> None:
    if is_running(path):
        raise InputError(f"{path}: its session is still running; end that one first")
    with open_recording(path) as recording:
        if recording.may_lack_its_end():
            raise InputError(
                f"{path}: its last viewings are in {log_files(path)[0].name}, so without that "
                "file it would show pictures again; copy it here from where the session ran"
            )


def _resumed(
    experiment: Experiment, stimuli: dict[str, Stimulus], settings: Settings
) -> tuple[str, int]:
    path, start = find_interrupted(settings)
    same = (experiment.text, stimuli) == (start.experiment_text, start.stimuli)
    if not same or start.list_number is None:
        raise InputError(f"{experiment.file}: it or its images differ from {path}; restore them")
    return start.participant, start.list_number
