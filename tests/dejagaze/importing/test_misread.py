"""Made-up files, each after an oddity of a real lab's, and what is right for each."""

from pathlib import Path

import polars as pl
import pytest

import dejagaze
from dejagaze.shared.storage.study_folder import read_study_folder

FILES = Path(__file__).parents[2] / "fixtures" / "misread"
PUPIL = "time=gaze_timestamp,x=norm_pos_x,y=norm_pos_y"
SMI = "left_x=L POR X [px],left_y=L POR Y [px],right_x=R POR X [px],right_y=R POR Y [px]"
PICTURES = [f"p{number}.png" for number in range(4)]

READ = [
    ("interest_period.txt", {}, {"first_onsets": [20] * 4, "duration_ms": [3000] * 4}),
    ("one_block.asc", {"onset": "pic_on", "offset": "pic_off"}, {"duration_ms": [1000] * 4}),
    ("one_block.asc", {}, {"caution": "regard to the messages 'pic_on', 'pic_off'"}),
    ("one_block_img.asc", {}, {"image": PICTURES, "duration_ms": [1000, 1001, 1002, 1003]}),
    (
        "clear_after_onset.asc",
        {"onset": "image_onset"},
        {"image": PICTURES, "duration_ms": [2000] * 4},
    ),
    (
        "event_marks.csv",
        {"columns": "image=event", "skip": "cross"},
        {"image": ["a.png", "b.png"], "within": [100, 100]},
    ),
    ("event_marks.csv", {"skip": "cross"}, {"image": ["a.png", "b.png"], "within": [100, 100]}),
    ("event_marks.csv", {}, {"caution": "regard to the messages 'cross'"}),
    (
        "clock_back.csv",
        {"labels": "repeat"},
        {"seen": [0, None, 0], "within": [100] * 3, "caution": "back by 500 ms at line 152"},
    ),
    ("pupil_norm.csv", {"columns": PUPIL}, {"points": [(480, 108)], "lost": 20}),
    ("pupil_norm.csv", {"columns": PUPIL + ",valid=confidence"}, {"lost": 20}),
    ("asc_back.asc", {}, {"rate_hz": 100, "rows": 200, "caution": "back by 500 ms at line 107"}),
    ("onset_other_image.asc", {"onset": "target_on"}, {"image": PICTURES[:2]}),
    ("onset_other_image.asc", {}, {"image": PICTURES[:2], "duration_ms": [1000] * 2}),
    ("late_first_fixation.tsv", {}, {"first_onsets": [0, 180, 60]}),
    ("nfd_gaze.csv", {"labels": FILES / "nfd_labels.csv"}, {"seen": [0, 1, 0]}),
    ("dash_lost.csv", {}, {"rows": 100, "lost": 10}),
    ("pygaze_like.tsv", {"columns": "time=time,x=rawx,y=rawy"}, {"rows": 90, "within": [90]}),
    ("smi_samples.txt", {"columns": SMI}, {"within": [100] * 2, "image": ["p0.jpg", "p1.jpg"]}),
    ("smi_samples.txt", {}, {"rows": 200, "points": [(505, 402)], "trial": [1, 2]}),
    (
        "smi_events.txt",
        {"columns": "onset=Start,duration=Duration,x=Location X,y=Location Y"},
        {"rows": 5, "within": [5]},
    ),
    ("samples_only.asc", {}, {"rows": 200, "rate_hz": 500}),
    ("unnumbered.csv", {"columns": "time=1,x=2,y=3"}, {"rows": 100, "within": [100]}),
    ("stream.xdf", {}, {"rows": 5, "rate_hz": 60, "points": [(960, 432)]}),
    ("aliases.csv", {}, {"participant": ["a1", "b2"]}),
]
REFUSED = [
    (
        "pupil_norm.csv",
        {"columns": PUPIL, "coordinates": "bottom-left"},
        "should be pixels from the bottom left but reach 0.9; .*fraction-bottom-left",
    ),
    ("calibration_only.tsv", {}, "holds only the calibration"),
    ("unnumbered.csv", {}, "has no headings; name its columns by number"),
    ("webgazer.json", {}, "is JSON"),
    (
        "gaze.csv",
        {"labels": FILES / "second_category.csv"},
        r"second_category\.csv: gives 'lake\.jpg' both the category 'outdoor' and 'Outdoor'",
    ),
    (
        "gaze.csv",
        {"labels": FILES / "thousands.csv"},
        r"thousands\.csv, line 3: rt_ms '1,250\.25' has a thousands comma",
    ),
]


def run(name, out, options):
    return dejagaze.import_files(FILES / name, out, screen="1920x1080", px_per_degree=38, **options)


@pytest.mark.parametrize(("name", "options", "right"), READ, ids=[case[0] for case in READ])
def test_the_file_is_read_right(tmp_path, caplog, name, options, right):
    imported = run(name, tmp_path, options)
    study = read_study_folder(tmp_path)
    gaze = study.fixations if study.samples is None else study.samples
    time = pl.col("onset_ms" if study.samples is None else "time_ms")
    timed = gaze.join(
        study.viewings.select("participant", "trial", shown="duration_ms"),
        on=["participant", "trial"],
        maintain_order="left",
    )
    within = (time >= 0) & (time < pl.col("shown").fill_null(1e9))
    by_viewing = timed.group_by("participant", "trial", maintain_order=True)
    found = {
        **study.viewings.to_dict(as_series=False),
        **by_viewing.agg(first_onsets=time.first(), within=within.sum()).to_dict(as_series=False),
        "rows": gaze.height,
        "lost": gaze["x"].null_count(),
        "points": gaze.select("x", "y").drop_nulls().unique().rows(),
        "rate_hz": round(imported.rate_hz or 0, 1),
        "caution": right.get("caution", "") in caplog.text and right.get("caution"),
    }
    assert {name: found[name] for name in right} == right


@pytest.mark.parametrize(("name", "options", "message"), REFUSED, ids=[case[0] for case in REFUSED])
def test_the_refusal_names_the_cause(tmp_path, name, options, message):
    with pytest.raises(dejagaze.InputError, match=message):
        run(name, tmp_path, options)
