"""One person's data, cut into trials that the presenter announces and the tracker plays."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dejagaze.shared.gaze.arrays import (
    DURATION,
    EYE_PUPIL,
    EYE_VALID,
    EYE_X,
    LEFT,
    ONSET,
    SAMPLE_COLUMNS,
    TIME,
    Fixations,
    Floats,
    Points,
    Samples,
    blank_samples,
)
from dejagaze.shared.paradigms.trial import Assignment, Trial
from dejagaze.shared.session.plan import Plan
from dejagaze.shared.session.settings import Settings
from dejagaze.shared.storage.data import load_participant
from dejagaze.shared.storage.kept_pictures import file_hashes
from dejagaze.shared.storage.page_columns import pictures_in_cell
from dejagaze.shared.storage.page_labels import relevant_pages, target_items
from dejagaze.shared.storage.selection import Selection
from dejagaze.shared.storage.study import Study, viewing_sets
from dejagaze.shared.storage.viewing_gaze import by_viewing, sampled_viewings, stored_fixations

ANSWERS, PAGE_ANSWERS = ("seen", "unseen"), ("yes", "no")
# Paces fixations whose timing was not stored. It never reaches a prediction.
NOMINAL_FIXATION_MS = 250.0


@dataclass(frozen=True, kw_only=True)
class StoredGaze:
    """One trial's gaze, timed from its onset: either samples or fixations."""

    length_ms: float
    samples: Samples
    rate_hz: float | None = None
    fixations: Fixations | None = None
    fixation_ends_ms: Floats | None = None


def replayed_study(settings: Settings) -> Study:
    selection = Selection(settings.where, settings.exclude)
    return load_participant(Path(str(settings.replay)), settings.participant, selection)


def plan_replay(settings: Settings, detector: str | None, *, pages: bool) -> Plan:
    """With `pages`, the viewings count as pages even where the data does not show it."""
    data, sets = Path(str(settings.replay)), settings.sets
    study = replayed_study(settings)
    setup = study.setup(detector)
    set_names = viewing_sets(study.viewings, sets, study.name).to_list() if sets else []
    paged = pages or setup.collage or setup.some_pages
    viewings, no_labels = study.viewings, [None] * study.viewings.height
    relevant = relevant_pages(viewings, study.name) if paged else no_labels
    targets = target_items(viewings, study.stimuli, study.name) if paged else no_labels
    trials = []
    for row, gaze, holds, target in zip(
        viewings.iter_rows(named=True), stored_gaze(study), relevant, targets, strict=True
    ):
        names = PAGE_ANSWERS if paged and not setup.some_pages else ANSWERS
        trial = Trial(
            number=row["trial"],
            phase=row["phase"],
            image=row["image"],
            pictures=pictures_in_cell(row.get("pictures")) if paged else (),
            cross_ms=math.ceil(-gaze.samples[:, TIME].min(initial=0.0)),
            duration_ms=gaze.length_ms,
            timed=row["duration_ms"] is not None,
            answers={} if row["response"] is None else {name: name for name in names},
            yes=names[:1],
            stored_answer=(_known(row["response"]), row["rt_ms"]),
            seen=_known(row["seen"]),
            relevant=_known(holds),
            target=target,
            aborted=row["aborted"],
            excluded=row["excluded"],
        )
        trials.append(trial)
    shown = {image for trial in trials for image in (trial.image, *trial.pictures)}
    files = {image: file for image, file in study.image_files.items() if image in shown}
    return Plan(
        name=f"replay-{data.resolve().stem}",
        person=Assignment(participant=study.participants[0]),
        setup=setup,
        stimuli={image: stimulus for image, stimulus in study.stimuli.items() if image in shown},
        image_files=files,
        picture_hashes=file_hashes(files),
        steps=[*trials],
        sets={trial.number: name for trial, name in zip(trials, set_names, strict=False) if name},
    )


def stored_gaze(study: Study) -> list[StoredGaze]:
    """One for each viewing. As offline, a study's own fixations come before its samples."""
    if study.fixations is not None:
        scanpaths = stored_fixations(study.viewings, study.fixations)
        return list(map(_from_fixations, scanpaths, study.viewings["duration_ms"]))
    assert study.samples is not None
    sampled = sampled_viewings(study.viewings, study.samples)
    if set(SAMPLE_COLUMNS) <= set(study.samples.columns):
        raw = by_viewing(
            study.viewings, study.samples.cast(dict.fromkeys(SAMPLE_COLUMNS, float)), SAMPLE_COLUMNS
        )
    else:
        raw = [_as_one_eye(viewing.points) for viewing in sampled]
    return [
        StoredGaze(length_ms=viewing.end_ms, samples=samples, rate_hz=viewing.rate_hz)
        for viewing, samples in zip(sampled, raw, strict=True)
    ]


def _from_fixations(fixations: Fixations, duration_ms: float | None) -> StoredGaze:
    durations_ms = np.nan_to_num(fixations[:, DURATION], nan=NOMINAL_FIXATION_MS)
    ends_ms = fixations[:, ONSET] + durations_ms
    ends_ms = np.where(np.isnan(ends_ms), durations_ms.cumsum(), ends_ms)
    length_ms = duration_ms or math.ceil(ends_ms.max(initial=1.0))
    return StoredGaze(
        length_ms=length_ms,
        samples=blank_samples(0),
        fixations=fixations,
        fixation_ends_ms=np.maximum.accumulate(ends_ms).clip(0, length_ms),
    )


def _as_one_eye(points: Points) -> Samples:
    samples = blank_samples(len(points))
    samples[:, TIME] = points[:, 0]
    samples[:, LEFT + EYE_X : LEFT + EYE_PUPIL + 1] = points[:, 1:]
    samples[:, LEFT + EYE_VALID] = ~np.isnan(points[:, 1] + points[:, 2])
    return samples


def _known(answer: int | None) -> bool | None:
    return None if answer is None else bool(answer)
