import polars as pl
import pytest

import dejagaze
from dejagaze.evaluation.predictions import running_predictions
from dejagaze.inputs import read_study
from dejagaze.shared.methods.dataset import Dataset
from dejagaze.shared.methods.method import Viewing


@pytest.fixture(scope="module")
def result(cohort, tmp_path_factory):
    report = tmp_path_factory.mktemp("usage") / "report.html"
    found = dejagaze.evaluate(cohort, personal=True, accuracy=0.7, report=report)
    return found, report.read_text()


def test_the_main_method_gets_curves_over_time_and_over_people(result):
    main = result[0]["methods"]["default"]
    assert [point["time_ms"] for point in main["anytime"]] == list(range(250, 2000, 250))
    assert {point["viewings"] for point in main["anytime"]} == {main["viewings"]}
    assert [point["participants"] for point in main["learning_curve"]] == [2, 4, 5]
    assert main["learning_curve"][-1]["auc"] == main["auc"]


def test_personal_figures_stand_apart(result, cohort):
    plain = dejagaze.evaluate(cohort)
    assert plain["personal"] == {}
    assert result[0]["methods"]["default"]["auc"] == plain["methods"]["default"]["auc"]
    assert result[0]["personal"]["default"]["brier"] != plain["methods"]["default"]["brier"]


def test_sets_grow_as_far_as_people_have_viewings(result):
    sizes = result[0]["methods"]["default"]["sets"]
    assert [size["pictures"] for size in sizes] == [1, 2, 4, 8]
    assert len(sizes[0]["by_participant"]) == 6
    gaps = [size["hit_rate"] - size["false_alarm_rate"] for size in sizes]
    assert gaps[-1] > gaps[0] > 0


def test_coverage_is_that_of_models_trained_without_the_person(result, cohort):
    tested = Dataset(read_study(cohort)).table["phase"] == "test"
    sure = 0
    for person in (f"sim0{number}" for number in range(1, 7)):
        table = dejagaze.predict(dejagaze.train(cohort, exclude=person, accuracy=0.7), cohort)
        sure += table.filter(tested, pl.col("call") != "unsure", participant=person).height
    assert result[0]["methods"]["default"]["unsure"]["coverage"] == pytest.approx(sure / 96)


def test_the_report_has_each_section_and_its_caveat(result):
    for text in ("Answering unsure", "learning curve", "not a lie detector", "own labels"):
        assert text in result[1]


def test_a_running_figure_uses_no_fixation_that_had_not_ended(cohort):
    model = dejagaze.train(cohort, exclude="sim01")
    whole = Dataset(read_study(cohort)).cropped(2000.0)[0]
    ended = whole.fixations[whole.fixations[:, 0] + whole.fixations[:, 1] <= 1000]
    early = Viewing(whole.image, whole.stimulus, ended)
    one, other = (
        running_predictions(model, [v], "time_ms", [1000, 1900])[0] for v in (whole, early)
    )
    assert one[0] == other[0]
    assert one[1] != other[1]


def test_an_impossible_accuracy_is_refused(cohort):
    with pytest.raises(dejagaze.InputError, match=r"between 0\.5 and 1"):
        dejagaze.evaluate(cohort, accuracy=85)
