import json
import shutil
from dataclasses import replace

import polars as pl
import pytest
from live import completed
from matplotlib.figure import Figure

import dejagaze


def test_load_gives_frames_with_the_fixations_that_the_command_finds(cohort):
    study = dejagaze.load(cohort)
    assert study.viewings["lost_share"].is_between(0, 1).all()
    assert study.fixations.equals(dejagaze.fixations(cohort))
    klami = dejagaze.load(cohort, detector="klami").fixations
    assert klami.equals(dejagaze.fixations(cohort, detector="klami"))


def test_a_scanpath_is_drawn_over_its_picture_with_y_downwards(cohort):
    study = dejagaze.load(cohort)
    axes = Figure().subplots()

    figure = dejagaze.plot_scanpath(study, "sim02", 3, axes=axes)

    own = study.fixations.filter(pl.col("participant") == "sim02", pl.col("trial") == 3)
    assert figure is axes.figure
    assert list(map(tuple, axes.lines[0].get_xydata()[::-1])) == own.select("x", "y").rows()
    assert axes.get_ylim() == (study.screen.height_px, 0)
    assert len(axes.images) == 1
    assert "simulated" in axes.get_title()


@pytest.mark.parametrize(
    ("participant", "trial", "message"),
    [("sim1", 1, "did you mean 'sim01'"), ("sim01", 99, "no trial 99; choose from 1 to 24")],
)
def test_a_viewing_that_is_not_there_is_named(cohort, participant, trial, message):
    with pytest.raises(dejagaze.InputError, match=message):
        dejagaze.plot_scanpath(cohort, participant, trial)


@pytest.fixture
def grouped(cohort, tmp_path):
    folder = shutil.copytree(cohort, tmp_path / "study")
    rows = (
        f"SIM{number};{'older' if number % 2 else 'young'};{20 + number}" for number in range(1, 7)
    )
    (folder / "participants.csv").write_text("\n".join(["Participant;Group;age", *rows]))
    return folder


def test_a_participants_table_gives_its_columns_to_each_viewing(grouped):
    older = dejagaze.load(grouped).filter(pl.col("group") == "older")
    assert older.viewings.select("participant", "age").unique(maintain_order=True).rows() == [
        ("sim01", "21"),
        ("sim03", "23"),
        ("sim05", "25"),
    ]
    assert (
        set(older.samples["participant"])
        == set(older.fixations["participant"])
        == {*older.participants}
    )
    assert (
        repr(older)
        == "<Study 'study': 3 simulated participants, 72 viewings, fixations and samples>"
    )


def test_a_loaded_study_gives_what_its_path_gives(cohort, tmp_path):
    study = dejagaze.load(cohort)
    for detector in (None, "thesis"):
        model = dejagaze.train(study, method="logistic", detector=detector)
        from_path = dejagaze.train(cohort, method="logistic", detector=detector)
        assert model.description == from_path.description
        model.save(tmp_path / "a.model")
        assert (
            dejagaze.load_model(tmp_path / "a.model")
            .predict(study)
            .equals(dejagaze.predict(from_path, cohort))
        )
    assert (
        repr(model) == "<Model 'logistic' for the task 'seen', trained on 6 simulated participants>"
    )


def test_no_filter_changes_a_prediction(cohort, model_file):
    model, study = dejagaze.load_model(model_file), dejagaze.load(cohort)
    everything = model.predict(study).filter(study.viewings["seen"] == 1)
    assert model.predict(study.filter(seen=1)).equals(everything)
    assert model.predict(study.filter(phase="test").filter(seen=1)).equals(everything)
    assert model.predict(cohort, where="seen=1").equals(everything)


@pytest.mark.parametrize(
    "command", ["train", "predict", "evaluate", "analyse", "fixations", "export"]
)
def test_every_command_that_reads_data_selects_from_it(grouped, model_file, tmp_path, command):
    words = ["dejagaze", command, *[model_file] * (command == "predict"), grouped]
    words += ["--where", "group=older", "--where", "phase=test", "--exclude", "sim03"]
    as_json = command in ("evaluate", "analyse")
    output = completed([*words, *(["--json"] if as_json else ["--out", "result"])], tmp_path).output
    if as_json:
        result = json.loads(output.splitlines()[-1])
        assert (result["participants"], result["viewings"]) == (2, 32)
    elif command == "train":
        trained = dejagaze.load_model(tmp_path / "result").description
        assert trained.participants == ("sim01", "sim05")
    else:
        table = pl.read_csv(tmp_path / ("result/viewings.csv" if command == "export" else "result"))
        assert (set(table["participant"]), table["trial"].min()) == ({"sim01", "sim05"}, 9)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "grop=older"}, "`where` names no column 'grop'; did you mean 'group'"),
        ({"where": {"group": "Older"}}, "no viewing has the group 'Older'; did you mean 'older'"),
        ({"where": "older"}, "write COLUMN=VALUE"),
        ({"where": ["seen=1", "phase=study"]}, "no viewing meets the conditions"),
        ({"exclude": "sim7"}, "no participant 'sim7' to exclude"),
        ({"window_ms": 5}, "^`window_ms` is 5"),
    ],
)
def test_a_slip_is_named_by_its_keyword(grouped, options, message):
    with pytest.raises(dejagaze.InputError, match=message):
        dejagaze.train(grouped, **options)


def test_the_detector_takes_plain_arrays_on_any_clock():
    time_ms = [5000 + 4 * step for step in range(200)]
    x = [100] * 100 + [500] * 100
    found = dejagaze.detect_fixations(time_ms, x, [300] * 200, px_per_degree=38)
    assert found["x"].to_list() == [100, 500]
    assert found["onset_ms"][0] == 5000
    assert found["duration_ms"].is_between(360, 400).all()
    with pytest.raises(dejagaze.InputError, match="in milliseconds"):
        dejagaze.detect_fixations([time / 1000 for time in time_ms], x, x, px_per_degree=38)


def test_a_participants_table_can_exclude_and_one_of_another_kind_stops_nothing(grouped, caplog):
    (grouped / "participants.csv").write_text("participant,excluded\nsim01,no\nsim02,asleep")
    excluded = dejagaze.load(grouped).viewings.drop_nulls("excluded")
    assert excluded.select("participant", "excluded").unique().rows() == [("sim02", "asleep")]
    assert "has no row for sim03" in caplog.text

    (grouped / "participants.csv").write_text("name,phone\nx,y")
    assert "phone" not in dejagaze.load(grouped).viewings.columns
    assert "Passed over" in caplog.text


def test_an_anonymous_export_hides_the_ids_that_a_filter_removed(cohort, tmp_path):
    study = dejagaze.load(cohort)
    image = study.viewings["image"][0]
    named = study.viewings.with_columns(pl.col("image").replace(image, "friend-of-sim06.png"))
    others = replace(study, viewings=named).filter(pl.col("participant") != "sim06")
    folder = dejagaze.export(others, tmp_path / "shared", anonymise=True)
    assert "sim06" not in (folder / "viewings.csv").read_text()
