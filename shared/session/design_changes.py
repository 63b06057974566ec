"""Whether an experiment is still the one that earlier participants had. Its wording may change."""

from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec
from msgspec.structs import asdict

from dejagaze.shared.errors import InputError
from dejagaze.shared.experiments.experiment import Experiment
from dejagaze.shared.experiments.loading import DEMO_IMAGE, ExperimentFile
from dejagaze.shared.experiments.phases import TrialPhase
from dejagaze.shared.gaze.geometry import Screen
from dejagaze.shared.paradigms.trial import Trial
from dejagaze.shared.session.earlier import Earlier
from dejagaze.shared.storage.text import plain_lines

FREE_TO_CHANGE = (
    "question",
    "prompt",
    "confidence_text",
    "answers",
    "key_sound",
    "break_every",
    "table",
)
MOST_NAMED = 3


def same_design(experiment: Experiment, detector: str, earlier: Sequence[Earlier]) -> list[Earlier]:
    """The sessions that had this design. It raises if the study so far had another."""
    differs = [any(design_changes(experiment, detector, past)) for past in earlier]
    # Format 1 gave one name to all studies of a ready design, so some may be another study's.
    if not all(differs) and not all(past.planned for past in earlier):
        earlier = [past for past, other in zip(earlier, differs, strict=True) if not other]
        differs = [False] * len(earlier)
    unlike = [
        past
        for past, other in zip(earlier, differs, strict=True)
        if other or not experiment.screen.matches(past.start.setup.screen)
    ]
    if not unlike:
        return list(earlier)
    past = unlike[-1]
    changes = list(design_changes(experiment, detector, past)) or [
        _screen_change(experiment.screen, past)
    ]
    more = f"; and {len(changes) - MOST_NAMED} more" if len(changes) > MOST_NAMED else ""
    raise InputError(
        f"{experiment.design.file}: changed since participant {past.start.participant!r} in "
        f"{past.path.parent}: {'; '.join(changes[:MOST_NAMED])}{more}. Undo that to go on with "
        "the study, or begin a new study in another folder with --out"
    )


def design_changes(experiment: Experiment, detector: str, past: Earlier) -> Iterator[str]:
    """Each step would only repeat, less clearly, what the one before it found."""
    if detector != past.start.setup.detector:
        yield f"the detector was {past.start.setup.detector!r} and is now {detector!r}"
    before, now = past.start.setup.screen, experiment.screen
    if (before.width_px, before.height_px) != (now.width_px, now.height_px):
        yield _screen_change(experiment.screen, past)
        return
    yield from (
        list(_setting_changes(_settings(past.start.experiment_text), _settings(experiment.text)))
        or list(_picture_changes(experiment, past))
        or list(_trial_changes(experiment, past))
    )


def _screen_change(screen: Screen, past: Earlier) -> str:
    return f"the screen was {past.start.setup.screen} and is now {screen}"


def _settings(text: str | None) -> dict[str, object]:
    """What an experiment file says of its trials. A `phases.txt` is known by its trials alone."""
    try:
        written = msgspec.toml.decode(plain_lines(text or ""), type=ExperimentFile)
    except msgspec.DecodeError:
        return {}
    phases = [phase for phase in written.phases if isinstance(phase, TrialPhase)]
    settings: dict[str, object] = {
        "seed": written.seed,
        "background": written.window.background,
        "the number of phases with trials": len(phases),
        **asdict(written.exclusion),
    }
    numbers: Counter[str] = Counter()
    for phase in phases:
        numbers[phase.kind] += 1
        for key, value in asdict(phase).items():
            if key not in FREE_TO_CHANGE:
                settings[f"{key} of {phase.kind} phase {numbers[phase.kind]}"] = value
    return settings


def _setting_changes(before: dict[str, object], now: dict[str, object]) -> Iterator[str]:
    for name, value in now.items():
        if before.get(name, value) != value:
            yield f"{name} was {_in_words(before[name])} and is now {_in_words(value)}"


def _in_words(value: object) -> str:
    return "unset" if value in (None, ()) else f"{value:g}" if type(value) is float else repr(value)


def _picture_changes(experiment: Experiment, past: Earlier) -> Iterator[str]:
    now, start = experiment.stimuli, past.start
    dealt = any(paradigm.deals_pictures for paradigm in experiment.paradigms)
    for image in sorted(experiment.image_files.keys() ^ start.image_files.keys()):
        if dealt and not DEMO_IMAGE.fullmatch(image):
            yield f"{image} was {'removed' if image in start.image_files else 'added'}"
    hashes = {image: stimulus.sha256 for image, stimulus in start.stimuli.items()}
    hashes |= {image: sha256 for onset in past.onsets for image, sha256 in onset.sha256.items()}
    changed = [
        f"{image} is another picture"
        for image, picture in experiment.design.pictures.items()
        if hashes.get(image, picture.sha256) != picture.sha256
    ]
    yield from changed or (
        f"{image} has another {'picture' if hashes[image] != stimulus.sha256 else 'size or parts'}"
        for image, stimulus in now.items()
        if start.stimuli.get(image, stimulus) != stimulus
    )


def _trial_changes(experiment: Experiment, past: Earlier) -> Iterator[str]:
    try:
        planned = experiment.planned(past.person)
    except InputError:  # a person's own table may be deleted once they have taken part
        return
    trials = [trial for trial in planned if trial.session == len(past.start.earlier) + 1]
    # Format 1 holds no plan, but only what was shown.
    before = list(map(_facts, past.planned)) or [
        {"image": onset.image, "duration_ms": onset.planned_ms} for onset in past.onsets
    ]
    if (past.planned or past.finished) and len(trials) != len(before):
        yield f"there were {len(before)} trials and are now {len(trials)}"
    for trial, facts in zip(trials, before, strict=False):
        for change in _setting_changes(facts, _facts(trial)):
            yield f"in trial {trial.number}, {change}"
            return


def _facts(trial: Trial) -> dict[str, object]:
    """The keys may differ from person to person, and other phases may come between."""
    facts = {"image": trial.image} | asdict(trial) | {"answers": sorted(trial.answers)}
    return {
        name: facts[name] for name in facts if name not in ("phase_number", "variables")
    } | dict(trial.variables)
