"""SMI, PyGaze, Pupil Labs, XDF and bare tables, in the shapes that their makers write."""

import struct

import pytest

import dejagaze
from dejagaze import InputError
from dejagaze.shared.gaze.geometry import Screen


def tabbed(*lines):
    return "".join(f"{line}\n" for line in lines).replace("|", "\t")


def viewings(study, *columns):
    return study.viewings.select(columns or ("image", "duration_ms")).rows()


def points(gaze):
    return gaze.select("x", "y").unique(maintain_order=True).rows()


def test_smi_samples_bring_their_screen_person_and_pictures(imported):
    def samples(start):
        return [f"{start + 4000 * row}|SMP|1|300.00|200.00|0.00|0.00|0||-" for row in range(50)]

    text = tabbed(
        "## [iView]",
        "## Subject:|P07",
        "## Calibration Area:|1000|800",
        "## Stimulus Dimension [mm]:|250|200",
        "## Head Distance [mm]:|573",
        "Time|Type|Trial|L POR X [px]|L POR Y [px]|R POR X [px]|R POR Y [px]|Timing|Aux1|Frame",
        "5000000|MSG|1|# Message: my cat.jpg",
        *samples(5000000),
        "5200000|MSG|1|# Message: dog.jpg",
        *samples(5200000),
    )
    study = imported(text, screen=None, px_per_degree=None)
    assert study.screen.px_per_degree == pytest.approx(40, abs=0.01)
    assert viewings(study) == [("my cat.jpg", 200), ("dog.jpg", 200)]
    assert (study.participants, points(study.samples)) == (["P07"], [(300, 200)])


def test_smi_events_give_one_eyes_fixations_from_the_pictures_onset(imported):
    rows = [
        row
        for trial, start in ((1, 7_000_000), (2, 9_000_000))
        for row in (
            f"UserEvent,{trial},1,{start},# Message: {trial}.jpg",
            f"Saccade L,{trial},1,{start},{start + 40_000},40000,1,2,3,4,5,6",
            f"Fixation R,{trial},1,{start + 39_000},0,250000,310,200,16",
            f"Fixation L,{trial},1,{start + 40_000},0,250000,300,200,16",
            f"Blink L,{trial},1,{start + 300_000},0,90000",
            f"Fixation L,{trial},2,{start + 400_000},0,200000,500,200,16",
        )
    ]
    text = tabbed(
        "[BeGaze]\nSubject:|P07\n\nTable Header for Fixations:",
        "Event Type,Trial,Number,Start,End,Duration,Location X,Location Y,Avg. Pupil Size X",
        "\nTable Header for User Events:\nEvent Type,Trial,Number,Start,Description\n",
        *rows,
    )
    study = imported(text)
    assert viewings(study, "participant", "image") == [("P07", "1.jpg"), ("P07", "2.jpg")]
    fixations = study.fixations.select("onset_ms", "duration_ms", "x").rows()
    assert fixations == [(40, 250, 300), (400, 200, 500)] * 2


def test_begaze_raw_data_leaves_out_rows_that_are_no_samples(imported):
    text = tabbed(
        "RecordingTime [ms]|Trial|Stimulus|Participant|Category Group|"
        "Point of Regard Right X [px]|Point of Regard Right Y [px]",
        "5000.0|Trial001|a.jpg|P1|Information|-|-",
        "5001.0|Trial001|a.jpg|P1|Eye|300.5|200.0",
        "5005.0|Trial001|a.jpg|P1|Eye|-|-",
        "5009.0|Trial001|a.jpg|P1|Eye|0.0|0.0",
    )
    study = imported(text)
    assert viewings(study) == [("a.jpg", 12)]
    assert study.samples["x"].to_list() == [300.5, None, None]


def test_begaze_event_statistics_give_fixations(imported):
    text = tabbed(
        "Trial|Stimulus|Participant|Category|Eye L/R|Event Start Trial Time [ms]|"
        "Event Duration [ms]|Fixation Position X [px]|Fixation Position Y [px]",
        "Trial001|a.jpg|P1|Separator|-|0.0|-|-|-",
        "Trial001|a.jpg|P1|Fixation|Right|12.0|200.0|300.0|200.0",
        "Trial001|a.jpg|P1|Saccade|Right|212.0|30.0|-|-",
        "Trial001|a.jpg|P1|Fixation|Right|242.0|200.0|500.0|200.0",
    )
    assert imported(text).fixations.select("onset_ms", "x").rows() == [(12, 300), (242, 500)]


def opensesame_trials(sample, message, between=()):
    for number, status in enumerate(("new", "old")):
        start = 5000 + 1000 * number
        yield from between
        yield message.format(start, "start_trial")
        yield from (sample.format(start + 20 * row) for row in range(10))
        for text in (f"var picture {number}.png", f"var status {status}", "stop_trial"):
            yield message.format(start + 200, text)


@pytest.mark.parametrize(
    "text",
    [
        tabbed(
            "timestamp|time|fix|rawx|rawy|avgx|avgy|psize|Lrawx|Lrawy|Rrawx|Rrawy",
            "MSG|2017-07-21 12:24:16.54||display resolution: 1280x1024",
            *opensesame_trials(
                "2017-07-21 12:24:37.875|{}|True|1|1|1|1|15|290.0|200.0|310.0|200.0",
                "MSG|2017-07-21 12:24:37.897|{}|{}",
            ),
        ),
        tabbed(
            "pygaze initiation report start\ndisplay resolution: 1280x1024",
            "TimeStamp|Event|GazePointXLeft|GazePointYLeft|ValidityLeft|GazePointXRight|"
            "GazePointYRight|ValidityRight|PupilSizeLeft|PupilValidityLeft",
            *opensesame_trials(
                "{}||300.0|200.0|1|-1|-1|0|2.5|1", "{}|{}", ["pygaze calibration report start"]
            ),
        ),
    ],
    ids=["EyeTribe", "Tobii"],
)
def test_opensesame_logs_give_trials_and_their_variables(imported, text):
    study = imported(text, screen=None, labels="status")
    assert study.screen == Screen(1280, 1024, 30)
    assert viewings(study, "image", "duration_ms", "seen") == [("0.png", 200, 0), ("1.png", 200, 1)]
    assert (study.samples.height, points(study.samples)) == (20, [(300, 200)])


def test_pupil_surfaces_are_cut_at_the_annotations_beside_them(tmp_path):
    heading = "world_timestamp,world_index,gaze_timestamp,x_norm,y_norm,on_surf,confidence\n"
    rows = (
        f"0,0,{row / 100 - 5},0.25,0.75,True,{0.3 if row == 20 else 0.9}\n" for row in range(99)
    )
    gaze = heading + "".join(rows)
    notes = "index,timestamp,label,duration,status\n1,-4.9,a.png,0,new\n9,-4.5,b.png,0,old\n"
    files = [tmp_path / person / "exports/000/surfaces/gaze.csv" for person in ("p1", "p2")]
    for file in files:
        file.parent.mkdir(parents=True)
        file.write_text(gaze)
        (file.parents[1] / "annotations.csv").write_text(notes)
    options = {"screen": "1000x800", "px_per_degree": 30, "labels": "status"}
    study = dejagaze.load(dejagaze.import_files(files, tmp_path / "study", **options))
    assert study.participants == ["p1", "p2"]
    assert viewings(study, "image", "duration_ms", "seen")[:2] == [
        ("a.png", 400, 0),
        ("b.png", 490, 1),
    ]
    assert points(study.samples) == [(250, 200), (None, None)]


def test_a_pupil_fixation_counts_once_however_many_frames_it_spans(imported):
    heading = "world_index,fixation_id,start_timestamp,duration,norm_pos_x,norm_pos_y,on_surf\n"
    rows = (
        f"{frame},{frame // 3},{90 + frame // 3 * 0.25},200,0.25,0.75,True\n" for frame in range(6)
    )
    fixations = imported(heading + "".join(rows)).fixations
    assert fixations.select("onset_ms", "duration_ms", "y").rows() == [
        (0, 200, 200),
        (250, 200, 200),
    ]


def test_neon_surfaces_start_at_the_top_left(imported):
    heading = "timestamp [ns],gaze position on surface x [normalized],"
    heading += "gaze position on surface y [normalized]\n"
    rows = (f"{1_700_000_000_000_000_000 + 5_000_000 * row},0.25,0.75\n" for row in range(9))
    assert points(imported(heading + "".join(rows)).samples) == [(250, 600)]


@pytest.mark.parametrize(
    ("headings", "columns"),
    [
        ("gaze_timestamp,world_index,confidence,norm_pos_x,norm_pos_y", None),
        ("gaze_timestamp,base_data,confidence,norm_pos_x,norm_pos_y", "x=norm_pos_x,y=norm_pos_y"),
        ("timestamp [ns],gaze x [px],gaze y [px],worn,blink id", None),
        ("Recording timestamp,Gaze point X,Gaze point Y,Gaze point 3D X,Gaze point 3D Y", None),
    ],
)
def test_gaze_in_a_scene_camera_is_refused(imported, headings, columns):
    with pytest.raises(InputError, match="gaze in a scene camera's picture"):
        imported(f"{headings}\n1,1,1,1,1\n", columns=columns)


def chunk(tag, content):
    return struct.pack("<BIH", 4, len(content) + 2, tag) + content


def stream(number, kind, channels, samples, clock_offset_s=0.0):
    """`samples` are pairs of a time and either text or numbers."""
    textual = isinstance(samples[0][1], str)
    described = "".join(f"<channel>{channel}</channel>" for channel in channels)
    header = (
        f"<info><name>{kind}</name><type>{kind}</type><nominal_srate>0</nominal_srate>"
        f"<channel_count>{len(channels)}</channel_count>"
        f"<channel_format>{'string' if textual else 'float32'}</channel_format>"
        f"<desc><channels>{described}</channels></desc></info>"
    )
    body = struct.pack("<BI", 4, len(samples))
    for time, value in samples:
        body += struct.pack("<Bd", 8, time - clock_offset_s)
        body += (
            bytes([1, len(value)]) + value.encode()
            if textual
            else struct.pack(f"<{len(value)}f", *value)
        )
    own, offset = struct.pack("<I", number), struct.pack("<dd", 0.0, clock_offset_s)
    return chunk(2, own + header.encode()) + chunk(3, own + body) + chunk(4, own + offset)


def xdf(x_channel="<type>ScreenX</type>"):
    channels = ["<type>Confidence</type>", "<label>v</label><type>ScreenY</type>", x_channel]
    gaze = [(50 + row / 100, (row != 30, 0.25, 0.5)) for row in range(100)]
    marks = [(50.2, "show a.png"), (50.5, "hide"), (50.6, "show b.png"), (50.8, "hide")]
    return (
        b"XDF:"
        + chunk(1, b"<info><version>1.0</version></info>")
        + stream(1, "EEG", [""], [(row / 100, (1.0,)) for row in range(200)])
        + stream(2, "Gaze", channels, gaze)
        + stream(3, "Markers", [""], marks, clock_offset_s=7.0)
    )


@pytest.mark.parametrize(
    ("content", "columns"), [(xdf(), None), (xdf(""), "x=3,y=v,valid=1")], ids=["typed", "named"]
)
def test_xdf_is_cut_at_the_markers_of_another_computer(imported, content, columns):
    study = imported({"p.xdf": content}, onset="show", offset="hide", columns=columns)
    assert viewings(study) == [("a.png", 300), ("b.png", 200)]
    assert (study.samples.height, points(study.samples)) == (100, [(500, 200), (None, None)])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (xdf(""), "is XDF, and does not say which of the channels 1, v, 3 hold gaze"),
        (xdf("<type>ScreenX</type><coordinate_system>world</coordinate_system>"), "scene camera"),
        (xdf().replace(b"<name>Gaze", b"<name>Neon"), "scene camera"),
        (xdf().replace(b"Gaze", b"Pose"), "no stream of type Gaze"),
        (xdf()[:100], "is XDF, but damaged"),
    ],
    ids=range(5),
)
def test_an_xdf_that_cannot_be_used_says_why(imported, content, message):
    with pytest.raises(InputError, match=message):
        imported({"p.xdf": content})


@pytest.mark.parametrize(
    ("title", "separator"),
    [("", ","), ("", ";"), ("", "\t"), ("", "   "), ("Exported today\n", ","), ("a,b,c,d\n", ",")],
)
def test_columns_may_be_given_by_number(imported, title, separator):
    rows = [(10 * row, 300.5, 200, row // 3) for row in range(6)]
    text = title + "".join(separator.join(map(str, row)) + "\n" for row in rows)
    study = imported(text, columns="time=1,x=2,y=3,trial=4")
    assert study.samples.select("trial", "time_ms", "x").rows() == [
        (trial, time, 300.5) for trial in (0, 1) for time in (0, 10, 20)
    ]


def test_samples_alone_of_two_eyes_are_cut_where_recording_paused(imported):
    times = [*range(1000, 1100, 2), *range(3000, 3100, 2)]
    text = tabbed(
        *(f"{time}|  290.0|  200.0| 900.0|  310.0|  200.0| 900.0|....." for time in times)
    )
    study = imported(text)
    assert (study.viewings.height, points(study.samples)) == (2, [(300, 200)])
