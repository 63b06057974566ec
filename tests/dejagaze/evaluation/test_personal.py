from dataclasses import replace

import polars as pl
import pytest

import dejagaze


def personal(study):
    return dejagaze.evaluate(study, personal=True, folds=2, jobs=1)["personal"]["default"]


def test_it_learns_a_sign_that_only_this_person_shows(balanced, study_of):
    study = dejagaze.load(study_of(balanced(people=4, images=80), gain=2))
    flipped = pl.when(pl.col("participant") == "p00").then(1 - pl.col("seen")).otherwise("seen")
    result = personal(replace(study, viewings=study.viewings.with_columns(seen=flipped)))

    own = result["by_participant"]["p00"]
    assert own["user_specific"] > 0.8 > 0.3 > own["global"]
    assert result["auc"] == result["blend"]["pooled"]["auc"]


def test_a_persons_base_rate_gains_nothing(balanced, study_of):
    usual = pl.col("participant").is_in(["p00", "p01", "p02"])
    seen = ((pl.col("trial") % 5 == 0) != usual).cast(pl.Int8)
    result = personal(study_of(balanced(images=100).with_columns(seen=seen)))
    assert result["user_specific"]["pooled"]["auc"] == pytest.approx(0.5, abs=0.08)


def test_runs_of_labels_and_a_pictures_other_viewing_give_nothing(balanced, study_of):
    first = balanced(images=50).with_columns(seen=0)
    again = first.with_columns(pl.col("trial") + 50, seen=1)
    result = personal(study_of(pl.concat([first, again])))
    assert result["user_specific"]["pooled"]["auc"] == pytest.approx(0.5, abs=0.08)


def test_a_method_that_one_person_cannot_train_gives_its_reason(cohort):
    result = dejagaze.evaluate(cohort, method="mc1", personal=True, folds=6, jobs=1)
    assert all(own["reason"] for own in result["personal"]["mc1"]["by_participant"].values())
    assert result["personal"]["mc1"]["auc"] == result["methods"]["mc1"]["auc"]
