import numpy as np
import polars as pl
import pytest
from pages import write_collage
from sklearn.metrics import roc_auc_score

from dejagaze.shared.experiments.loading import load_experiment
from dejagaze.shared.methods.dataset import Dataset
from dejagaze.shared.methods.training import TrainingConfig, score_rows, train_model
from dejagaze.shared.paradigms.trial import Trial
from dejagaze.shared.simulation.cohort import simulate_cohort
from dejagaze.shared.simulation.participant import SimulatedParticipant
from dejagaze.shared.tasks.page import PAGE
from dejagaze.shared.tasks.registry import TASKS


@pytest.fixture(scope="module")
def experiment(tmp_path_factory):
    return load_experiment(write_collage(tmp_path_factory.mktemp("collage")))


def searched(experiment, relevant, *, effect, seed=0, max_ms=30_000):
    person = SimulatedParticipant(
        participant="a", seed=seed, screen=experiment.screen, rate_hz=60, effect=effect
    )
    page = experiment.stimuli["page-001"]
    trial = Trial(image="", duration_ms=max_ms, answers={"yes": "f", "no": "j"}, yes=("yes",))
    return person.perform(trial, page, 500, relevant)


def test_at_effect_0_relevance_changes_the_key_but_not_one_sample(experiment):
    answers = []
    for seed in range(20):
        none = searched(experiment, [False] * 4, effect=0, seed=seed)
        one = searched(experiment, [False, True, False, False], effect=0, seed=seed)
        np.testing.assert_array_equal(none.samples, one.samples)
        assert none.key_ms == one.key_ms == one.offset_ms
        answers.append((none.answer == "yes", one.answer == "yes"))
    assert answers.count((False, True)) >= 15


def test_a_page_that_is_taken_away_gets_no_key(experiment):
    viewed = searched(experiment, [False] * 4, effect=1, max_ms=200)
    assert (viewed.answer, viewed.key_ms, viewed.end_ms) == (None, None, 700)
    assert 680 < viewed.samples[-1, 0] < 700


def test_klami_s_method_does_about_as_well_as_in_the_paper_and_keys_err_as_often(experiment):
    cohort = simulate_cohort(experiment, participants=100, rate_hz=60, effect=1, seed=0)
    dataset = Dataset(cohort)
    trained = dataset.people < 50
    held_out = {}
    for task in ("page", "item"):
        model = train_model(dataset, TrainingConfig(task=TASKS[task], method="klami"), rows=trained)
        pairs = zip(
            dataset.labels(task=TASKS[task]), score_rows(model, dataset), trained, strict=True
        )
        held_out[task] = [(label, one) for label, one, used in pairs if label >= 0 and not used]
    labels, scores = zip(*held_out["page"], strict=True)
    assert 0.76 < roc_auc_score(labels, [one.probability for one in scores]) < 0.9
    assert 0.55 < np.mean([one.item == str(label + 1) for label, one in held_out["item"]]) < 0.76
    assert (
        0.92 < cohort.viewings.select(pl.col("response") == pl.col("relevant")).mean().item() < 0.99
    )


def test_a_page_model_does_not_take_a_larger_grid_for_relevance(tmp_path):
    def cohort(columns):
        folder = write_collage(
            tmp_path / str(columns),
            f"columns = {columns}, pages = 6, relevant_pages = 3, practice = 0",
        )
        how = {"participants": 30, "rate_hz": 60, "effect": 1.0, "seed": columns}
        return Dataset(simulate_cohort(load_experiment(folder), **how))

    model, larger = train_model(cohort(2), TrainingConfig(task=PAGE)), cohort(3)
    p_relevant = np.array([one.probability for one in score_rows(model, larger)], float)
    assert np.nanmean(p_relevant) == pytest.approx(0.5, abs=0.1)
