import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from dejagaze.shared.errors import InputError
from dejagaze.shared.experiments.create import create_experiment
from dejagaze.shared.experiments.loading import load_experiment
from dejagaze.shared.gaze.arrays import DURATION, POINT_COLUMNS, X, Y
from dejagaze.shared.gaze.detection.detector import detect
from dejagaze.shared.simulation.cohort import simulate_cohort
from dejagaze.shared.storage.study import KEY, SAMPLE_TYPES, SESSION_TYPES, VIEWING_TYPES

MEASURES = ["saccade_px", "fixated_ms"]


@pytest.fixture(scope="module")
def thesis(tmp_path_factory):
    return load_experiment(create_experiment("thesis", tmp_path_factory.mktemp("thesis")))


def simulate(experiment, participants, **options):
    options = {"rate_hz": 60, "effect": 1.0, "seed": 0, **options}
    return simulate_cohort(experiment, participants=participants, **options)


def measured(study):
    rows = []
    for samples in study.samples.partition_by(KEY):
        fixations = detect(
            samples.select(POINT_COLUMNS).to_numpy(),
            preset="thesis",
            px_per_degree=study.screen.px_per_degree,
            rate_hz=60,
            end_ms=5000,
        )
        lengths_px = np.hypot(*np.diff(fixations[:, [X, Y]], axis=0).T)
        rows.append((lengths_px.mean(), fixations[:, DURATION].sum()))
    return study.viewings.hstack(pl.DataFrame(rows, schema=MEASURES, orient="row"))


def standardised_change(viewings, measure):
    twice = viewings.filter(pl.len().over("participant", "image") == 2).sort("participant", "image")
    change = twice.filter(seen=1)[measure] - twice.filter(seen=0)[measure]
    return change.mean() / change.std()


@pytest.fixture(scope="module")
def with_memory(thesis):
    return measured(simulate(thesis, 30))


def test_a_cohort_is_a_study_in_which_each_person_takes_the_next_list(thesis):
    ticks = []
    study = simulate(thesis, 3, progress=lambda: ticks.append(1))
    assert study.simulated
    assert study.fixations is None
    assert (study.participants, len(ticks)) == (["sim01", "sim02", "sim03"], 3)
    assert (dict(study.viewings.schema), dict(study.samples.schema)) == (
        VIEWING_TYPES | SESSION_TYPES,
        SAMPLE_TYPES,
    )
    for number, viewings in enumerate(study.viewings.partition_by("participant")):
        planned = [(t.number, t.image, t.seen, t.phase) for t in thesis.trials(number)]
        assert viewings.select("trial", "image", "seen", "phase").rows() == planned
        assert (viewings["response"].is_null() == (viewings["phase"] == "study")).all()
    assert study.samples.equals(study.samples.sort(*KEY, "time_ms"))
    assert study.samples["time_ms"].is_between(0, 5000, closed="left").all()
    assert study.samples["x"].null_count() > 0
    assert not study.samples["x"].is_nan().any()


def test_a_larger_cohort_begins_with_the_same_people(thesis):
    assert (
        simulate(thesis, 2).of_participants(["sim01"]).samples.equals(simulate(thesis, 1).samples)
    )


@pytest.mark.parametrize(("measure", "thesis_t"), [("saccade_px", -13.02), ("fixated_ms", 8.291)])
def test_the_memory_effect_has_the_size_of_table_3_1(with_memory, measure, thesis_t):
    assert standardised_change(with_memory, measure) == pytest.approx(-thesis_t / 20, abs=0.15)


def test_keys_are_right_about_as_often_as_in_the_thesis_and_errors_are_slower(with_memory):
    test = with_memory.filter(phase="test").with_columns(right=pl.col("response") == pl.col("seen"))
    assert test["right"].mean() == pytest.approx(0.728, abs=0.04)
    assert test.filter(right=False)["rt_ms"].mean() > test.filter(right=True)["rt_ms"].mean()


def test_with_no_effect_gaze_tells_neither_label_nor_phase_nor_position(thesis):
    # Only species 1 and 2 come both old and new, in both phases.
    viewings = measured(simulate(thesis, 40, effect=0.0))
    viewings = viewings.filter(pl.col("category").is_in(["species-1", "species-2"]))
    for target in (viewings["seen"], viewings["phase"] == "test", viewings["trial"] > 40):
        for measure in MEASURES:
            assert roc_auc_score(target, viewings[measure]) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(("participants", "expected"), [(0, "1 or more"), (10**6, "fewer")])
def test_an_absurd_cohort_is_refused(thesis, participants, expected):
    with pytest.raises(InputError, match=expected):
        simulate(thesis, participants)
