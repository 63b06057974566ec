from dataclasses import replace

import polars as pl
import pytest

import dejagaze
from dejagaze.shared.gaze.geometry import Screen
from dejagaze.shared.storage.data import load_data
from dejagaze.shared.storage.study_folder import write_study_folder


@pytest.fixture
def changed(cohort, tmp_path):
    def write(viewings=None, **fields):
        study = load_data([cohort])
        table = study.viewings.with_columns(**viewings or {})
        write_study_folder(replace(study, viewings=table, image_files={}, **fields), tmp_path / "s")
        return tmp_path / "s"

    return write


def test_predictions_need_no_labels_and_flag_people_from_training(cohort, model_file, changed):
    blanked = changed(dict.fromkeys(("seen", "response", "phase", "rt_ms"), pl.lit(None, pl.Int8)))

    table = dejagaze.predict(model_file, blanked)

    assert table.equals(dejagaze.predict(model_file, cohort))
    assert table.columns[:4] == ["participant", "trial", "p_seen", "reason"]
    assert set(table.filter(in_training=0)["participant"]) == {"sim01"}


def test_training_uses_the_test_phase_alone_where_it_holds_both_classes(cohort):
    trained = dejagaze.train(cohort).description
    assert 44 <= trained.seen_viewings <= 6 * 8
    assert 44 <= trained.unseen_viewings <= 6 * 8


@pytest.mark.parametrize("duration_ms", [0.5, 1500.0, 1900.0])
def test_a_short_viewing_gets_a_reason_and_leaves_the_window_alone(changed, caplog, duration_ms):
    odd = (pl.col("participant") == "sim02") & (pl.col("trial") == 9)
    folder = changed({"duration_ms": pl.when(odd).then(duration_ms).otherwise("duration_ms")})

    model = dejagaze.train(folder)

    assert model.description.window_ms == 2000
    assert "shown for less than the model's window of 2000 ms (1)" in caplog.text
    assert "shown for less" in dejagaze.predict(model, folder).filter(odd)["reason"].item()
    assert dejagaze.evaluate(folder, method="logistic")["settings"]["window_ms"] == 2000
    assert dejagaze.analyse(folder)["settings"]["window_ms"] == 2000


def test_the_window_is_short_enough_for_nearly_all_of_each_class(changed):
    few_but_seen = (pl.col("seen") == 1) & (pl.col("participant") == "sim02")
    shorter = pl.when(few_but_seen).then(1500.0).otherwise("duration_ms")
    assert dejagaze.train(changed({"duration_ms": shorter})).description.window_ms == 1500


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"simulated": False}, "never scores a real person"),
        ({"screen": Screen(1024, 768, 30)}, "trained on a screen of 1920x1080"),
        ({"viewings": {"duration_ms": pl.lit(5000.0)}}, "exposures of 2000 ms"),
    ],
)
def test_a_model_that_does_not_fit_is_refused_with_the_reason(model_file, changed, change, reason):
    with pytest.raises(dejagaze.InputError, match=reason):
        dejagaze.predict(model_file, changed(**change))


def test_one_class_only_is_a_clear_error(changed):
    with pytest.raises(dejagaze.InputError, match="both classes"):
        dejagaze.train(changed({"seen": pl.lit(1)}))


def test_a_misspelt_exclusion_is_not_ignored(cohort):
    with pytest.raises(dejagaze.InputError, match="no participant 'sim1' to exclude"):
        dejagaze.train(cohort, exclude="sim1")


def test_results_never_overwrite_data(cohort, model_file):
    for out in (cohort / "viewings.csv", model_file):
        with pytest.raises(dejagaze.InputError, match="never overwritten"):
            dejagaze.predict(model_file, cohort, out)


def test_final_predictions_come_with_a_call_and_plain_reasons(cohort, model_file):
    scored = dejagaze.predict(model_file, cohort).drop_nulls("p_seen")
    assert ((scored["call"] == "seen") == (scored["p_seen"] > 0.5)).all()
    assert scored["because"].str.contains(r"^[a-z][^;]+ \([+-]\d\.\d\d\)").all()


def test_a_verdict_pools_each_persons_test_viewings_of_a_set(cohort, model_file):
    verdicts = dejagaze.predict(model_file, cohort, sets="category")

    assert verdicts.columns[:3] == ["participant", "set", "p_seen"]
    assert (verdicts.height, verdicts["viewings"].max()) == (6 * 4, 4)
    with pytest.raises(dejagaze.InputError, match="did you mean 'category'"):
        dejagaze.predict(model_file, cohort, sets="categry")


def test_a_model_of_one_person_is_never_sure_of_a_set(cohort):
    others = [f"sim0{number}" for number in range(2, 7)]
    model = dejagaze.train(cohort, method="all-features", exclude=others)
    assert dejagaze.predict(model, cohort, sets="seen")["p_seen"].is_between(0.1, 0.9).all()


def test_excluded_viewings_are_counted_by_class_and_judged_nowhere(changed):
    folder = changed({"excluded": pl.when(pl.col("trial") == 9).then(pl.lit("sneezed"))})

    evaluated, analysed = dejagaze.evaluate(folder, method="logistic"), dejagaze.analyse(folder)

    assert evaluated["viewings"] == 6 * 15
    counts = [{"reason": "sneezed", "seen": 3, "unseen": 3, "unknown": 0}]
    assert evaluated["excluded"] == analysed["excluded"] == counts


def test_people_with_no_phases_are_trained_on_beside_people_with_them(cohort, changed):
    phase = pl.when(pl.col("participant") != "sim01").then("phase")
    mixed, plain = dejagaze.train(changed({"phase": phase})), dejagaze.train(cohort)
    assert mixed.description.seen_viewings == plain.description.seen_viewings
    assert mixed.description.unseen_viewings > plain.description.unseen_viewings


def test_an_excluded_viewing_does_not_shorten_the_window(changed):
    odd = pl.col("trial") == 9
    short = pl.when(odd).then(150.0).otherwise("duration_ms")
    folder = changed({"duration_ms": short, "excluded": pl.when(odd).then(pl.lit("a slip"))})
    assert dejagaze.train(folder).description.window_ms == 2000
