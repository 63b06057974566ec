"""A study that shows single pictures and pairs. Each task keeps to its own viewings."""

from dataclasses import replace

import polars as pl
import pytest
from lures import write_lures

import dejagaze


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    lab = tmp_path_factory.mktemp("lab")
    cohort = dejagaze.simulate(write_lures(lab / "lures"), participants=4, out=lab / "cohort")
    study = dejagaze.load(cohort)
    blinked = pl.when(pl.col("participant") == "sim01").then(pl.format("blinked at {}", "phase"))
    return replace(study, viewings=study.viewings.with_columns(excluded=blinked))


@pytest.mark.parametrize(
    ("task", "judged", "unjudged", "phases"),
    [("seen", 36, 60, ["study", "test"]), ("item", 12, 4, ["pairs"])],
)
def test_the_other_displays_are_neither_failures_nor_exclusions(
    study, tmp_path, caplog, task, judged, unjudged, phases
):
    result = dejagaze.evaluate(study, task=task, predictions=tmp_path / "held-out.csv")
    dejagaze.train(study, task=task)

    assert (result["viewings"], result["unjudged_viewings"]) == (judged, unjudged)
    assert result["methods"]["default"]["no_prediction"] == 0
    assert [entry["reason"] for entry in result["excluded"]] == [
        f"blinked at {phase}" for phase in phases
    ]
    held_out = pl.read_csv(tmp_path / "held-out.csv")
    assert (held_out.height, held_out["reason"].count()) == (judged + unjudged, 0)
    assert "Left out" not in caplog.text


def test_what_a_filter_left_out_is_not_counted_at_all(study):
    result = dejagaze.evaluate(study, where=["probe=old", "probe=foil"], exclude="sim01")
    assert (result["viewings"], result["unjudged_viewings"], result["excluded"]) == (24, 0, [])
