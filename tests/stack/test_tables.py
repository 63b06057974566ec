"""A study from trial tables, over two sessions and two groups."""

import shutil
from dataclasses import replace

import polars as pl
import pytest
from faults import cut_after
from live import Command, assert_live_equals_offline, completed
from lures import write_lures

import dejagaze
from dejagaze.shared.paradigms.trial import MAYBE_SHOWN
from dejagaze.shared.session.planning import plan_session
from dejagaze.shared.session.settings import load_settings

RUN = ["dejagaze", "run", "lures", "--speed", "max", "--rate-hz", "60"]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """`ann` has had both sessions with both models, and `bo` the first."""
    lab = tmp_path_factory.mktemp("lab")
    cohort = dejagaze.simulate(
        write_lures(lab / "lures"), participants=8, out=lab / "cohort", rate_hz=60
    )
    models = []
    for task in ("seen", "item"):
        dejagaze.train(cohort, lab / f"{task}.model", task=task)
        models += ["--model", f"{task}.model"]
    first = completed([*RUN, *models, "--participant", "ann", "--group", "Older"], lab)
    assert "For session 2, run again with --participant ann" in first.output
    completed([*RUN, "--participant", "bo", "--group", "young"], lab)
    second = completed([*RUN, *models, "--participant", "ann"], lab)
    assert "Participant ann, lures, group older, session 2 of 2: 16 viewings" in second.output
    assert "no prediction" not in second.output
    assert "targets right (guessing: 50%)" in second.output
    return lab


@pytest.fixture
def lab(made, tmp_path):
    return shutil.copytree(made, tmp_path / "lab")


def plan(lab, **settings):
    return plan_session(
        load_settings({"experiment": lab / "lures", "out": lab / "recordings"} | settings)
    )


def test_the_export_has_every_variable(made, tmp_path):
    exported = dejagaze.load(dejagaze.export(made / "recordings", tmp_path / "export"))

    assert exported.viewings.equals(dejagaze.load(made / "recordings").viewings)
    people = exported.viewings.select("participant", "group", "list", "session").unique(
        maintain_order=True
    )
    assert people.rows() == [("ann", "older", 1, 1), ("ann", "older", 1, 2), ("bo", "young", 1, 1)]
    ann = exported.viewings.filter(participant="ann")
    assert ann["trial"].to_list() == list(range(1, 29))
    assert set(ann.filter(phase="study")["depth"]) == {"red", "alive"}
    assert set(ann.filter(phase="test")["answer"]) == {"old", "similar", "new"}
    shown_at = dict(ann.filter(phase="study").select("image", "trial").rows())
    for row in ann.filter(session=2).iter_rows(named=True):
        repeated = row["probe"] == "old" or row["phase"] == "pairs"
        assert (row["studied"] in shown_at) == (row["probe"] != "foil")
        assert row["lag"] == (row["trial"] - shown_at[row["studied"]] if repeated else None)
        assert (row["delay_s"] or 0) > 0 if repeated else row["delay_s"] is None
        assert row["studied_lag"] == (row["studied"] and row["trial"] - shown_at[row["studied"]])
    pairs = ann.filter(phase="pairs").select("target", "duration_ms", "blank_ms")
    assert pairs.rows() == [("2", 2200, 200), ("1", 2200, 200)] * 2


def test_live_predictions_equal_the_offline_ones_in_both_sessions(made):
    for session, recording in enumerate(sorted(made.glob("recordings/ann*")), 1):
        assert_live_equals_offline(recording, made / "seen.model")
        assert_live_equals_offline(
            recording, made / "seen.model", made / "recordings", {"session": session}
        )
    live = dejagaze.load(made / "recordings", exclude="bo").viewings
    offline = dejagaze.predict(made / "item.model", made / "recordings", exclude="bo")
    assert live["item"].equals(offline["item"])
    assert live["item"].is_not_null().equals(live["phase"] == "pairs")
    assert live.filter(phase="pairs")["p_seen"].count() == 0


def test_no_variable_session_lag_or_group_changes_a_prediction(made):
    study, model = dejagaze.load(made / "cohort"), dejagaze.load_model(made / "seen.model")
    columns = pl.col(
        "depth", "probe", "session", "lag", "delay_s", "group", "list", "studied", "answer"
    )
    shuffled = replace(study, viewings=study.viewings.with_columns(columns.shuffle(seed=1)))

    assert not shuffled.viewings.equals(study.viewings)
    assert model.predict(shuffled).equals(model.predict(study))
    assert dejagaze.train(shuffled).predict(study).equals(model.predict(study))


def test_lists_are_dealt_within_groups_and_slips_are_refused(lab):
    assert plan(lab, group="young").person == (1, "p01", "young")
    assert plan(lab, participant="BO").earlier == (next(lab.glob("recordings/bo*")).stem,)
    for settings, message in (
        ({}, "give the person's `group`; choose from young, older"),
        ({"group": "yung"}, "did you mean 'young'"),
        ({"participant": "bo", "group": "older"}, "is in the group 'young'"),
        ({"participant": "ann"}, "already has the recording"),
    ):
        with pytest.raises(dejagaze.InputError, match=message):
            plan(lab, **settings)
    max(lab.glob("recordings/ann*")).unlink()
    with pytest.raises(dejagaze.InputError, match="put its recording back"):
        plan(lab, participant="ann")
    table = lab / "lures/study-1.csv"
    table.write_text(table.read_text().replace("red", "blue"))
    with pytest.raises(dejagaze.InputError, match="depth was 'red' and is now 'blue'"):
        plan(lab, participant="bo")


def test_an_interruption_on_the_first_day_excludes_what_depends_on_it_on_the_second(lab):
    cut_after(next(lab.glob("recordings/bo*")), "outcome", 3)
    with pytest.raises(dejagaze.InputError, match="has not finished session 1"):
        plan(lab, participant="bo")

    completed([*RUN, "--resume"], lab)
    with Command([*RUN, "--participant", "bo"], lab) as second:
        assert second.finish() == 0

    viewings = dejagaze.load(lab / "recordings", where="participant=bo").viewings
    assert viewings.filter(excluded=MAYBE_SHOWN)["studied"].to_list() == [viewings["image"][3]]


def test_a_change_that_only_another_list_would_meet_is_refused(lab):
    completed([*RUN, "--group", "young"], lab)  # list 2
    table = lab / "lures/test-1.csv"
    table.write_text(table.read_text().replace("foil", "filler"))
    for settings in ({"group": "young"}, {"participant": "bo"}):
        with pytest.raises(dejagaze.InputError, match=r"since participant 'ann'.*probe was 'foil'"):
            plan(lab, **settings)


def test_copied_renamed_and_sorted_recordings_are_still_the_same_sessions(lab, caplog):
    before = dejagaze.load(lab / "recordings", exclude="bo").viewings
    (day_1, day_2), bo = sorted(lab.glob("recordings/ann*")), next(lab.glob("recordings/bo*"))
    shutil.copy(bo, bo.with_name("bo - Copy.sqlite"))
    assert len(plan(lab, participant="bo").earlier) == 1
    bo.unlink()
    assert plan(lab, participant="bo").earlier == (bo.stem,)

    day_1 = day_1.rename(day_1.with_name("first.sqlite"))
    assert_live_equals_offline(day_2, lab / "seen.model")
    day_1 = day_1.rename(lab / "first.sqlite")
    assert dejagaze.load([day_2, day_1]).viewings.equals(before)
    assert "is missing" not in caplog.text
    assert dejagaze.load(day_2).viewings.equals(before.filter(session=2).drop("depth"))
    assert "is missing, so predictions may differ" in caplog.text


def test_two_people_with_one_id_are_not_joined(lab):
    completed([*RUN, "--participant", "ann", "--group", "older", "--out", "other"], lab)
    with pytest.raises(dejagaze.InputError, match="'ann' is in both"):
        dejagaze.load([lab / "other", max(lab.glob("recordings/ann*"))])


def test_an_anonymous_export_gets_the_same_predictions(made, tmp_path):
    shared = dejagaze.export(made / "recordings", tmp_path / "shared", anonymise=True, exclude="bo")
    for model in (made / "seen.model", made / "item.model"):
        before = dejagaze.predict(model, made / "recordings", exclude="bo")
        assert (
            dejagaze.predict(model, shared).drop("participant").equals(before.drop("participant"))
        )
