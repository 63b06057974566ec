"""With nothing to find, every figure sits at chance. The data is the benchmark's own."""

import runpy
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import dejagaze
from dejagaze.shared.storage.study import KEY
from dejagaze.shared.storage.study_folder import write_study_folder

BENCHMARK = Path(__file__).parents[3] / "benchmarks" / "chance_level.py"
benchmark = SimpleNamespace(**runpy.run_path(str(BENCHMARK)))


def mean_figures(studies, folder, figure="auc", **options):
    figures = defaultdict(list)
    for seed, study in enumerate(studies):
        write_study_folder(study, folder / str(seed))
        result = dejagaze.evaluate(folder / str(seed), seed=seed, jobs=1, **options)
        for name, entry in benchmark.entries(result):
            figures[name].append(entry[figure])
    return {name: np.mean(values) for name, values in figures.items()}


def assert_at_chance(figures):
    assert figures == pytest.approx(dict.fromkeys(figures, 0.5), abs=0.02)


def test_people_who_differ_in_yes_rate_leave_every_curve_at_chance(tmp_path):
    studies = (benchmark.random_gaze(0.5, seed) for seed in range(4))
    options = {"method": ["default", "logistic"], "curves": True, "personal": True}
    assert_at_chance(mean_figures(studies, tmp_path, label="response", **options))


def test_they_leave_accuracy_there_too_and_the_saved_predictions_give_the_figure(tmp_path):
    write_study_folder(benchmark.random_gaze(0.5, 0), tmp_path / "noise")
    out = tmp_path / "held-out.csv"

    result = dejagaze.evaluate(tmp_path / "noise", label="response", predictions=out, jobs=1)

    method, table = result["methods"]["default"], pl.read_csv(out)
    assert method["balanced_accuracy"] == pytest.approx(0.5, abs=0.02)
    assert method["auc"] == pytest.approx(roc_auc_score(table["label"], table["p_adjusted"]))


def test_a_rare_class_leaves_methods_and_baselines_at_chance(tmp_path):
    assert_at_chance(mean_figures((benchmark.random_gaze(0.95, s) for s in range(20)), tmp_path))


def test_counterbalancing_leaves_a_small_study_at_chance(tmp_path):
    def counterbalanced(seed):
        study = benchmark.random_gaze(0.5, seed)
        person, image = (pl.col(name).rank("dense") for name in ("participant", "image"))
        viewings = study.viewings.with_columns(seen=(person + image) % 2)
        return replace(study, viewings=viewings).of_participants(study.participants[:6])

    assert_at_chance(mean_figures(map(counterbalanced, range(16)), tmp_path))


def test_quick_keys_do_not_pose_as_memory_where_the_viewings_have_no_duration(tmp_path):
    def ended_by_keys(seed):
        study = benchmark.random_gaze(0.5, seed)
        seen = study.fixations.join(study.viewings, on=KEY, maintain_order="left")["seen"] == 1
        fixations = study.fixations.filter(~(seen & (study.fixations["onset_ms"] >= 1500)))
        viewings = study.viewings.with_columns(duration_ms=pl.lit(None, pl.Float64))
        return replace(study, viewings=viewings, fixations=fixations)

    assert_at_chance(mean_figures(map(ended_by_keys, range(3)), tmp_path, folds=3))


def test_pages_sit_at_chance_though_people_differ_in_how_many_are_relevant(tmp_path):
    def searched(seed):
        study = benchmark.random_gaze(0.5, seed)
        return replace(study, viewings=study.viewings.with_columns(relevant="response"))

    assert_at_chance(mean_figures(map(searched, range(4)), tmp_path, task="page", method="klami"))
