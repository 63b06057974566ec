import json

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import dejagaze
from dejagaze.evaluation import dispatch
from dejagaze.shared.gaze.geometry import Stimulus
from dejagaze.shared.methods.estimator import _balanced_rows
from dejagaze.shared.methods.method import TrainingSet, Viewing


def test_estimators_are_judged_beside_our_methods(balanced, study_of, tmp_path):
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    result = dejagaze.evaluate(
        study_of(balanced(), gain=2),
        method=[{"scaled": pipeline}, "default", GaussianNB()],
        folds=2,
        accuracy=0.7,
        personal=True,
        report=tmp_path / "report.html",
    )

    assert list(result["methods"]) == ["scaled", "default", "GaussianNB"]
    assert min(method["auc"] for method in result["methods"].values()) > 0.8
    assert len(result["comparisons"]) == 3
    assert not hasattr(pipeline[-1], "coef_")
    assert json.loads(json.dumps(result, allow_nan=False)) == result
    best = max(result["methods"], key=lambda name: result["methods"][name]["auc"])
    assert f"6 participants: auc of {best} " in repr(result)
    assert len(repr(result)) < 150


def test_a_persons_own_labels_never_reach_their_predictions(balanced, study_of, tmp_path):
    seen, own = pl.col("seen"), pl.col("participant") == "p00"
    predicted = []
    for viewings in (
        balanced(),
        balanced().with_columns(pl.when(own).then(1 - seen).otherwise(seen).alias("seen")),
    ):
        out = tmp_path / f"{len(predicted)}.csv"
        dejagaze.evaluate(study_of(viewings), method=GaussianNB(), folds=2, predictions=out)
        predicted.append(pl.read_csv(out).filter(own)["p_seen"])
    assert predicted[0].equals(predicted[1])


def test_with_no_signal_a_flexible_estimator_is_at_chance(balanced, study_of):
    study = study_of(balanced(people=12, images=60))
    result = dejagaze.evaluate(study, method=KNeighborsClassifier(n_jobs=1), folds=3)
    assert result["methods"]["KNeighborsClassifier"]["auc"] == pytest.approx(0.5, abs=0.05)


def test_no_image_is_more_often_seen_than_unseen_in_what_an_estimator_gets():
    images, labels = (
        np.array(list("aaaabbbbccdd")),
        np.array([1, 1, 1, 0, 0, 0, 1, -1, 1, 1, 0, -1]),
    )
    viewings = [Viewing(image, Stimulus(), np.empty((1, 5))) for image in images]
    rows = _balanced_rows(TrainingSet(viewings, np.arange(12), labels, None, seed=0))
    kept = sorted(zip(images[rows], labels[rows], strict=True))
    assert kept == [("a", 0), ("a", 1), ("b", 0), ("b", 1), ("c", 1), ("d", 0)]


def test_a_random_estimator_is_seeded_and_runs_in_workers(balanced, study_of, monkeypatch):
    study, tree = study_of(balanced()), DecisionTreeClassifier(max_features=1)
    alone = dejagaze.evaluate(study, method={"tree": tree}, folds=2, jobs=1)
    monkeypatch.setattr(dispatch, "_is_worth_workers", lambda *_: True)
    spread = dejagaze.evaluate(study, method={"tree": tree}, folds=2, jobs=2)
    assert alone["methods"]["tree"]["brier"] == spread["methods"]["tree"]["brier"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": LinearSVC()}, "LinearSVC gives no probabilities"),
        ({"method": GaussianNB}, "give an instance"),
        ({"method": {"default": GaussianNB()}}, "two methods are named 'default'"),
        ({"method": [GaussianNB(), GaussianNB()]}, "two methods are named 'GaussianNB'"),
        ({"method": GaussianNB(), "task": "item"}, "is for the task 'seen' only"),
    ],
)
def test_an_unusable_estimator_is_refused_before_any_data_is_read(options, message):
    with pytest.raises(dejagaze.InputError, match=message):
        dejagaze.evaluate("nowhere", **options)
