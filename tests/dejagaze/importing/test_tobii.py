import gzip

import pytest

from dejagaze import InputError
from dejagaze.shared.gaze.geometry import Box, Screen
from dejagaze.shared.storage import text as text_files

HEADINGS = (
    "Recording timestamp|Sensor|Participant name|Recording name|Recording resolution width|"
    "Recording resolution height|Event|Event value|Presented Media name|"
    "Gaze point left X|Gaze point left Y|Gaze point right X|Gaze point right Y|"
    "Pupil diameter left|Pupil diameter right|Validity left|Validity right\n"
)
BOTH = "100|200|110|210|3,125|3,375|Valid|Valid"
RIGHT_ONLY = "||110|210||3,375|Invalid|Valid"
LOST = "0|0|0|0|||Invalid|Invalid"


def recording(person="007", name="R1", scale=1):
    def row(time_ms, sensor="Eye Tracker", event="|", image="", gaze=BOTH):
        return f"{time_ms * scale}|{sensor}|{person}|{name}|1000|800|{event}|{image}|{gaze}\n"

    def event(time_ms, what, sensor=""):
        return row(time_ms, sensor, what, gaze="|" * 7)

    rows = [row(0), row(10), event(16, "ImageStimulusStart|a")]
    rows += [row(20, image="a.png"), event(22, "|", "Mouse"), event(24, 'KeyboardEvent|"')]
    rows += [row(30, image="a.png", gaze=RIGHT_ONLY), row(40, image="a.png", gaze=LOST)]
    rows += [row(50, image="a.png"), event(58, "ImageStimulusStart|a")]
    rows += [row(time_ms, image="a.png") for time_ms in (60, 70, 80)]
    return "".join([*rows, row(90)])


def tabbed(text):
    return text.replace("|", "\t")


PRO_LAB = tabbed(HEADINGS + recording())


def assert_is_the_recording(study):
    assert study.screen == Screen(1000, 800, 30)
    viewings = study.viewings.select("participant", "trial", "image", "duration_ms").rows()
    assert viewings == [("007", 1, "a.png", 44), ("007", 2, "a.png", 32)]
    assert study.samples["time_ms"].to_list() == [-16, -6, 4, 14, 24, 34, 2, 12, 22, 32]
    # With one eye lost the point stays where the two eyes put it.
    gaze = study.samples.select("x", "y", "pupil").rows()
    assert gaze == [(105, 205, 3.25)] * 4 + [(None, None, None)] + [(105, 205, 3.25)] * 5


@pytest.mark.parametrize(
    "content",
    [
        PRO_LAB,
        tabbed(HEADINGS + recording(scale=1000)),
        PRO_LAB.replace("Recording timestamp", "Recording timestamp [ms]"),
        PRO_LAB.replace("\n", "\t\r\n").encode("utf-8-sig"),
        PRO_LAB.encode("utf-16"),
        gzip.compress(PRO_LAB.encode()),
        PRO_LAB.replace('"', "q").replace(",", ".").replace("\t", ","),
        tabbed("Exported on Monday\n\n" + HEADINGS.upper().replace(" ", ".") + recording()),
        PRO_LAB + tabbed("100|Eye Tracker|007|R1|1000|800||||10"),
    ],
    ids=["ms", "us", "stated", "windows", "utf-16", "gzip", "commas", "titled", "cut"],
)
def test_pro_lab_reads_the_same_however_it_was_saved(imported, content):
    assert_is_the_recording(imported(content, screen=None))


@pytest.mark.parametrize("characters", [1, 150, 400])
def test_the_size_of_the_blocks_changes_nothing(imported, monkeypatch, characters):
    monkeypatch.setattr(text_files, "BLOCK_CHARACTERS", characters)
    assert_is_the_recording(imported("A title\n\n" + PRO_LAB))


def test_one_file_may_hold_several_people_and_recordings(imported):
    parts = recording("B"), "\ufeff" + HEADINGS, recording("A"), recording("B", "R2")
    viewings = imported(tabbed(HEADINGS + "".join(parts)), labels="repeat").viewings
    assert viewings.select("participant", "trial", "recording", "seen").rows() == [
        ("A", 1, "R1", 0),
        ("A", 2, "R1", 1),
        *[("B", trial, f"R{(trial + 1) // 2}", int(trial > 1)) for trial in (1, 2, 3, 4)],
    ]


def test_the_trackers_own_geometry_gives_the_degree_and_the_pictures_place(imported):
    more = "|Gaze point left X (DACSmm)|Eye position left Z (DACSmm)|Presented Media width|"
    more += "Presented Media height|Presented Media position X|Presented Media position Y\n"
    text = HEADINGS.replace("\n", more) + recording().replace("\n", "|25,0|573,0|400|300|10|20\n")
    study = imported(tabbed(text), screen=None, px_per_degree=None)
    assert study.screen.px_per_degree == pytest.approx(40, abs=0.01)  # 4 px a mm, 10 mm a degree
    assert study.stimuli["a.png"].box == Box(10, 20, 400, 300)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            tabbed(HEADINGS.replace("stamp", "stamp [ms]") + recording(scale=1000)),
            "said to be in milliseconds but has a typical step of 1e.04; name its unit",
        ),
        (tabbed(HEADINGS + recording(scale=0) * 2), "mostly repeats"),
        (PRO_LAB.replace("Gaze point", "Point"), "no gaze position"),
        (PRO_LAB.replace("\t100\t", "\tleft\t", 1), "line 2: left_x 'left' is not a plain number"),
        (PRO_LAB + tabbed(recording("B").replace("|1000|", "|1280|")), "1000x800 and 1280x800"),
        (tabbed(HEADINGS), "no rows of gaze"),
    ],
    ids=range(6),
)
def test_a_fault_is_named(imported, content, message):
    with pytest.raises(InputError, match=message):
        imported(content)


def test_old_studio_has_codes_and_its_facts_above_the_headings(imported):
    text = (
        "Participant:|007\nRecording resolution:|1280 x 1024\n\n"
        "Timestamp|GazePointXLeft|GazePointYLeft|PupilLeft|ValidityLeft|GazePointXRight|"
        "GazePointYRight|PupilRight|ValidityRight|Event|StimuliName|\n"
        "0|10,5|20|3|0|10,5|20|3|0||No media|\n"
        "15|||||||||ImageStart||\n"
        "20|30|40|-1|1|-1280|-1024|-1|3||b.bmp|\n"
        "40|50|60|3|2|50|60|3|2||b.bmp|\n"
    )
    study = imported({"export.tsv": tabbed(text)}, screen=None)
    assert (study.screen.width_px, study.participants) == (1280, ["007"])
    rows = study.samples.select("time_ms", "x", "pupil").rows()
    assert rows == [(-15, 10.5, 3), (5, 30, None), (25, None, None)]


def test_studio_without_media_is_one_viewing_and_its_events_are_no_samples(imported):
    text = (
        "ParticipantName|MediaName|RecordingTimestamp|StudioEvent|GazePointX (ADCSpx)|"
        "GazePointY (ADCSpx)|GazePointX (MCSpx)|ValidityLeft|ValidityRight\n"
        "P||40||500|400|1|0|4\nP||44||||||\nP||48||7|7|1|4|4\nP||56||510|410|1|0|0\n"
    )
    study = imported(tabbed(text))
    assert study.viewings.height == 1
    assert study.samples.select("time_ms", "x").rows() == [(0, 500), (8, None), (16, 510)]


SDK = (
    "system_time_stamp;left_gaze_point_on_display_area;right_gaze_point_on_display_area;"
    "left_gaze_point_validity;left_gaze_point_validity;device_time_stamp\r\r\n"
    "1.5e+15;(0.5, 0.25);(0.5, 0.25);1;1;7000000\r\r\n"
    "1.5e+15;(nan, nan);(nan, nan);0;0;7010000\r\r\n"
    "1.5e+15;(0.9, 0.9);(0.1, 0.5);0;0;7020000\r\r\n"
    "1.5e+15;(0.5, 0.2"
)


def test_sdk_pairs_are_fractions_of_the_screen(imported, caplog):
    rows = imported(SDK).samples.select("time_ms", "x", "y").rows()
    assert rows == [(0, 500, 200), (10, None, None), (20, 100, 400)]
    assert "last row is cut off" in caplog.text


def test_what_a_file_lacks_is_asked_for_by_its_option(imported):
    with pytest.raises(InputError, match="give `screen` WxH and `px_per_degree` N"):
        imported(SDK, screen=None, px_per_degree=None)
    study = imported(SDK, px_per_degree=None, width_mm=250, distance_mm=573)
    assert study.screen.px_per_degree == pytest.approx(40, abs=0.01)
