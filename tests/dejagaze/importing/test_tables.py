import json

import pytest
from live import completed

import dejagaze
from dejagaze import InputError

MAP = "participant=Who,trial=Nr,image=Pic,time=T,x=Gaze X,y=Gaze Y"


def table(step=10, x=300, y=200, people=("007",)):
    rows = [
        f"{who},{trial},{image}.png,{(trial * 50 + row) * step},{x},{y},{status}\n"
        for who in people
        for trial, (image, status) in enumerate([("a", "new"), ("b", "new"), ("a", "old")], 1)
        for row in range(3)
    ]
    return "Who,Nr,Pic,T,Gaze X,Gaze Y,Status\n" + "".join(rows)


@pytest.mark.parametrize("step", [0.01, 10, 10_000, 10_000_000])
def test_the_unit_of_time_is_told_from_the_step(imported, step):
    assert imported(table(step), columns=MAP).samples["time_ms"].to_list() == [0, 10, 20] * 3


def test_a_step_that_fits_no_unit_is_asked_about(imported):
    with pytest.raises(InputError, match=r"fits no unit of time; name its unit with `time_unit`"):
        imported(table(200), columns=MAP)
    assert imported(table(200), columns=MAP, time_unit="ms").samples["time_ms"][1] == 200


@pytest.mark.parametrize(
    ("x", "y", "coordinates"),
    [
        (300, 200, None),
        (0.3, 0.25, None),
        (-200, 200, "psychopy-pix"),
        (-0.4, 0.5, "psychopy-norm"),
        (-0.25, 0.25, "psychopy-height"),
    ],
)
def test_positions_become_pixels_from_the_top_left(imported, x, y, coordinates):
    samples = imported(table(x=x, y=y), columns=MAP, coordinates=coordinates).samples
    assert samples.select("x", "y").unique().rows() == [(300, 200)]


def test_a_whole_last_row_needs_no_line_end(imported):
    text = 'time,x,y,note\n0,"100,5",100,"a, b"\n10,200,100,c'
    assert imported(text).samples["x"].to_list() == [100.5, 200]


def test_times_that_restart_in_each_trial_count_from_its_onset(imported):
    rows = [
        f"p,{trial},a,{ms},{ms and 90},{ms and 90}\n" for trial in (1, 2) for ms in (-10, 0, 10)
    ]
    samples = imported("participant,trial,image,time_ms,x,y\n" + "".join(rows)).samples
    assert samples.select("time_ms", "x").rows() == [(-10, 90), (0, None), (10, 90)] * 2


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (table(), {"columns": None}, "no time column; name it with `columns`"),
        ("a,b\n1,2\n", {"columns": None}, "no known format; .* name them with `columns`"),
        (table(), {"columns": MAP + ",pupl=T"}, "did you mean 'pupil'"),
        (table(), {"columns": MAP.replace("Pic", "Pict")}, "no column 'Pict'.* did you mean 'Pic'"),
        (table(x=-200), {}, "100% are negative; say what they are with `coordinates`"),
        (table(x=12, y=9), {}, "`coordinates`"),
        (table(people=("1", "2", "1")), {}, "line 20: trial 1 of participant '1' starts again"),
        ({"a.csv": table(), "b.csv": table()}, {}, "'007' stand twice"),
        (table().replace("300", "300,5", 1), {}, "line 2: more cells than headings"),
        (table().replace("300", '"1,300"'), {}, "decimal or a thousands comma"),
        (table().replace("007,2", ",2"), {}, "line 5: participant is empty"),
        (table().replace("new", "old", 1), {"labels": "Status"}, "changes within a viewing"),
        (table().replace("new", "lure"), {"labels": "Status"}, "`labels` Status=VALUE"),
        (table(), {"labels": "Status=seen"}, "is never 'seen'; it holds new, old"),
        (table(), {"labels": "absent.csv"}, "no such file"),
        (table(), {"screen": "wide"}, "such as 1920x1080"),
        (table(), {"width_mm": 53, "distance_mm": 60}, "`distance_mm` is 60"),
        (table(), {"skip": "*"}, "correct `skip`"),
        ('time,x,y,pupil\n0,99.5,99,"1,430"', {"columns": None}, "pupil '1,430' may hold"),
        ("", {}, "is empty"),
    ],
    ids=range(20),
)
def test_a_fault_is_named(imported, content, options, message):
    with pytest.raises(InputError, match=message):
        imported(content, **{"columns": MAP} | options)


@pytest.mark.parametrize(
    "options", [{"labels": "status"}, {"labels": "repeat"}, {"columns": MAP + ",seen=Status"}]
)
def test_labels_come_from_a_column_or_from_repeats(imported, options):
    study = imported(table(people="pq"), **{"columns": MAP} | options)
    assert study.viewings["seen"].to_list() == [0, 0, 1] * 2


@pytest.mark.parametrize(
    ("side", "seen", "excluded"),
    [
        ("Participant;Trial;Seen\n007;3;yes\n007;2;no\n", [None, 0, 1], 1),
        ("trial,image,seen\n1,a,0\n2,b,0\n3,a,1\n", [0, 0, 1], 0),
        ("image,seen\npictures/A,old\nb,new\n", [None, 0, 1], 0),
    ],
)
def test_labels_come_from_a_side_table(imported, tmp_path, side, seen, excluded):
    (tmp_path / "labels.csv").write_text(side)
    viewings = imported(table(), columns=MAP, labels=tmp_path / "labels.csv").viewings
    assert viewings["image"].to_list() == ["a.png", "b.png", "a.png"]
    assert (viewings["seen"].to_list(), viewings["excluded"].count()) == (seen, excluded)


@pytest.mark.parametrize(
    ("side", "message"),
    [
        ("participant,trial,seen\n7,1,0\n", "no row fits any viewing, such as participant '007'"),
        ("trial,seen\n1,0\n1,1\n", "trial 1 stands twice"),
        ("trial,image,seen\n1,b,0\n", "is 'b' here but 'a.png' in the gaze"),
        ("participant,seen\n007,1\n", "and trial or image"),
    ],
)
def test_a_side_table_that_does_not_fit_is_refused(imported, tmp_path, side, message):
    (tmp_path / "labels.csv").write_text(side)
    with pytest.raises(InputError, match=message):
        imported(table(), columns=MAP, labels=tmp_path / "labels.csv")


def gazepoint(ids):
    heading = "MEDIA_NAME,TIME(2024/01/02 10:00:00.000),"
    heading += "FPOGX,FPOGY,FPOGS,FPOGD,FPOGID,BPOGX,BPOGY,BPOGV,\n"
    return heading + "".join(
        f"{image},{row * 0.02},0.1,0.1,{row * 0.25},0.2,{ids(row)},0.5,0.25,{row % 2},\n"
        for image in "ab"
        for row in range(3)
    )


def test_gazepoint_files_are_joined_by_the_id_in_their_names(imported):
    files = {
        f"p7_block{block}_all_gaze.csv": gazepoint(lambda row: 1).replace("\nb,", f"\n{block},")
        for block in (10, 2)
    }
    study = imported(files, id_pattern=r"^p(\d+)")
    assert study.participants == ["7"]
    assert study.viewings["image"].to_list() == ["a", "2", "a", "10"]
    assert study.samples.select("time_ms", "x").rows()[:3] == [(0, None), (20, 500), (40, None)]


def test_gazepoints_fixation_export_is_not_taken_for_samples(imported):
    numbers = iter(range(6))
    fixations = imported(gazepoint(lambda row: next(numbers))).fixations
    assert fixations.select("onset_ms", "duration_ms", "x").rows()[:2] == [
        (0, 200, 100),
        (250, 200, 100),
    ]


def test_bids_from_elsewhere_joins_its_eyes_and_inherits_its_sidecars(imported):
    stem = "sub-007/beh/sub-007_task-x_"
    physio = {"Columns": ["timestamp", "x_coordinate", "y_coordinate"], "StartTime": -0.01}
    shown = {"ScreenResolution": [1000, 800], "ScreenSize": [0.25, 0.2], "ScreenDistance": 0.573}
    files = {
        "dataset_description.json": "{}",
        "task-x_physio.json": json.dumps(physio | {"x_coordinate": {"Units": "pixel"}}),
        "task-x_events.json": json.dumps({"StimulusPresentation": shown}),
        stem + "events.tsv": "onset\tduration\tstim_file\tkind\n"
        "0\t0.015\ta.png\tnew\n0.01\t0\tn/a\tn/a\n0.02\tn/a\tb.png\told\n",
        stem + "recording-eye1_physio.tsv.gz": "\ufeff500\t100\t90\n510\tn/a\tn/a\n"
        "520\tn/a\tn/a\n530\t100\t90\n540\t100\t90\n",
        stem + "recording-eye2_physio.tsv.gz": "500\t110\t90\n510\tn/a\tn/a\n"
        "520\t120\t90\n530\t110\t90\n540\t110\t90\n",
    }
    study = imported(files, screen=None, px_per_degree=None, labels="kind")
    assert study.screen.px_per_degree == pytest.approx(40, abs=0.01)
    viewings = study.viewings.select("participant", "image", "duration_ms", "seen").rows()
    assert viewings == [("007", "a.png", 15, 0), ("007", "b.png", 20, 1)]
    rows = study.samples.select("trial", "time_ms", "x").rows()
    assert rows == [(1, -10, 105), (1, 0, None), (1, 10, 115), (2, 0, 105), (2, 10, 105)]


@pytest.mark.parametrize(
    ("people", "labels", "message"),
    [("p", "Status", "one participant"), ("pq", "Status=old,new", "needs both classes")],
)
def test_too_little_to_evaluate_is_said(imported, tmp_path, people, labels, message):
    study = imported(table(people=people), columns=MAP, labels=labels)
    with pytest.raises(InputError, match=message):
        dejagaze.evaluate(tmp_path / study.name)


def test_two_commands_give_an_evaluation(cohort, tmp_path):
    study = dejagaze.load(cohort)
    rows = study.samples.join(study.viewings, on=["participant", "trial"], maintain_order="left")
    names = {"participant": "Who", "trial": "Nr", "image": "Pic", "time_ms": "T", "x": "Gaze X"}
    names |= {"y": "Gaze Y", "seen": "Old", "phase": "phase"}
    rows.select(*names).rename(names).write_csv(tmp_path / "lab.tsv", separator="\t")
    screen = f"{study.screen.width_px}x{study.screen.height_px}"
    words = ["lab.tsv", "--out", "study", "--columns", MAP, "--labels", "Old", "--screen", screen]

    said = completed(["dejagaze", "import", *words, "--px-per-degree", 40], tmp_path).output
    result = dejagaze.evaluate(tmp_path / "study", method="logistic", jobs=1)

    lost = rows["x"].null_count()
    assert f"{rows.height:,} samples at 60 Hz, {lost:,} lost" in said
    assert "'T' is in milliseconds, told from its values" in said
    assert result["participants"] == 6
    assert result["viewings"] == (study.viewings["phase"] == "test").sum()
