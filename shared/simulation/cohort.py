"""Many simulated participants run through an experiment, without the bus."""

import math
from collections.abc import Callable

import numpy as np
import polars as pl

from dejagaze.shared.errors import InputError
from dejagaze.shared.experiments.collage import CollagePlan
from dejagaze.shared.experiments.experiment import Experiment
from dejagaze.shared.experiments.trial import Trial
from dejagaze.shared.gaze.arrays import POINT_COLUMNS, TIME
from dejagaze.shared.gaze.eyes import merge_eyes
from dejagaze.shared.gaze.geometry import Stimulus
from dejagaze.shared.simulation.participant import MAX_RATE_HZ, SimulatedParticipant, Viewed
from dejagaze.shared.storage.page_columns import PAGE_TYPES, pictures_cell
from dejagaze.shared.storage.study import KEY, SAMPLE_TYPES, VIEWING_TYPES, Study

MAX_SAMPLES = 100_000_000  # about 6 GB in memory
LIKELY_MS_A_PICTURE = 600


def simulate_cohort(
    experiment: Experiment,
    *,
    participants: int,
    rate_hz: float,
    effect: float,
    seed: int,
    progress: Callable[[], None] | None = None,
) -> Study:
    """`sim01` takes list 0, `sim02` list 1, and so on. `progress` is called after each person."""
    if participants < 1:
        raise InputError(f"cannot simulate {participants} participants; give 1 or more")
    viewing_s = sum(map(_likely_ms, experiment.trials(0))) / 1000
    if participants * viewing_s * min(rate_hz, MAX_RATE_HZ) > MAX_SAMPLES:
        raise InputError(
            f"{participants:,} participants at {rate_hz:g} Hz make over {MAX_SAMPLES:,} samples; "
            "simulate fewer, or at a lower rate"
        )
    sessions = {}
    for list_number in range(participants):
        name = f"sim{list_number + 1:02}"
        person = SimulatedParticipant(
            participant=name, seed=seed, screen=experiment.screen, rate_hz=rate_hz, effect=effect
        )
        sessions[name] = _run_session(experiment, list_number, person, name, rate_hz)
        if progress is not None:
            progress()
    # A study is sorted by name, in which sim100 comes before sim11.
    viewings, samples = zip(*(sessions[name] for name in sorted(sessions)), strict=True)
    return Study(
        name=experiment.name,
        screen=experiment.screen,
        viewings=pl.concat(viewings, rechunk=True),
        samples=pl.concat(samples, rechunk=True),
        stimuli=experiment.stimuli,
        image_files=experiment.image_files,
        simulated=True,
    )


def _likely_ms(trial: Trial) -> float:
    search_ms = LIKELY_MS_A_PICTURE * len(trial.page.pictures) if trial.page else math.inf
    return min(trial.duration_ms, search_ms)


def _perform(
    person: SimulatedParticipant, trial: Trial, stimulus: Stimulus, onset_ms: float
) -> Viewed:
    if page := trial.page:
        relevant = [place == page.target for place in range(len(page.pictures))]
        return person.search(
            stimulus=stimulus, relevant=relevant, onset_ms=onset_ms, max_ms=trial.duration_ms
        )
    return person.view(
        image=trial.image,
        stimulus=stimulus,
        onset_ms=onset_ms,
        duration_ms=trial.duration_ms,
        asks=trial.asks,
    )


def _labels(trial: Trial, stimulus: Stimulus) -> dict[str, object]:
    if not (page := trial.page):
        return {"seen": trial.seen, "phase": trial.phase}
    return {
        "relevant": page.target is not None,
        "target": page.target_item(stimulus),
        "pictures": pictures_cell(page.pictures),
        "excluded": page.excluded,
    }


def _run_session(
    experiment: Experiment,
    list_number: int,
    person: SimulatedParticipant,
    name: str,
    rate_hz: float,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """One person's viewings and samples."""
    rows, gaze = [], []
    now_ms = 0.0
    for trial in experiment.trials(list_number):
        stimulus, onset_ms = experiment.stimuli[trial.image], now_ms + trial.cross_ms
        viewed = _perform(person, trial, stimulus, onset_ms)
        now_ms = viewed.end_ms
        first, last = np.searchsorted(viewed.samples[:, TIME], (onset_ms, viewed.offset_ms))
        gaze.append(merge_eyes(viewed.samples[first:last], onset_ms))
        rows.append(
            {
                "participant": name,
                "trial": trial.number,
                "image": trial.image,
                "response": None if viewed.response is None else int(viewed.response),
                "rt_ms": None if viewed.key_ms is None else viewed.key_ms - onset_ms,
                "duration_ms": round(viewed.offset_ms - onset_ms, 3),
                "category": stimulus.category,
                "rate_hz": float(rate_hz),
                **_labels(trial, stimulus),
            }
        )
    pages = isinstance(experiment.plan, CollagePlan)
    types = VIEWING_TYPES | PAGE_TYPES if pages else VIEWING_TYPES
    viewings = pl.from_dicts(rows, schema=types)
    owners = np.repeat(np.arange(len(gaze)), [len(points) for points in gaze])
    columns = dict(zip(POINT_COLUMNS, np.concatenate(gaze).T, strict=True))
    samples = viewings.select(KEY)[owners].hstack(pl.DataFrame(columns, nan_to_null=True))
    return viewings, samples.select(list(SAMPLE_TYPES))
