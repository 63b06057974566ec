import gzip

import pytest

from dejagaze import InputError
from dejagaze.shared.gaze.geometry import Screen
from dejagaze.shared.storage import text as text_files

ASC = """** CONVERTED FROM 007.edf
MSG|4000 DISPLAY_COORDS 0 0 1023 767
MSG|4990 TRIALID first
START|5000 |RIGHT|SAMPLES|EVENTS
EVENTS|GAZE|RIGHT|RATE|2000.00
SAMPLES|GAZE|RIGHT|RATE|2000.00
MSG|5000 !V IMGLOAD FILL cross.png
5000|  10.0|  20.0|  900.0|...
5000|  11.0|  20.0|  900.0|...
5001|   .|   .|    0.0|...
5001|  13.0|  20.0|  900.0|...
MSG|5002 1 !V IMGLOAD CENTER C:\\my pictures\\café 1.png 512 384
5002|  14.0|  20.0|  900.0|...
MSG|5003 answered
EFIX R   5000|5003|300|  12.0|  20.0|    900
END|5005 |SAMPLES|EVENTS|RES|  35.00|  35.10
MSG|5010 !V TRIAL_VAR status old
MSG|5011 TRIAL_RESULT 0
MSG|5990 TRIALID second
START|6000 |LEFT|RIGHT|SAMPLES|EVENTS
SAMPLES|GAZE|LEFT|RIGHT|HTARGET|RATE|500.00
MSG|6000 !V IMGLOAD FILL b.png
6000| 100.0| 200.0|  800.0| 110.0| 210.0|  900.0|.....
6002|   .|   .|    0.0| 120.0| 210.0|  900.0|.C...
END|6004 |SAMPLES|EVENTS|RES|  35.00|  35.10
MSG|6010 !V TRIAL_VAR status new
""".replace("|", "\t")
GAZE = [
    (1, -1, 10),
    (1, -0.5, 11),
    (1, 0, None),
    (1, 0.5, 13),
    (1, 1, 14),
    (2, 0, 105),
    (2, 2, 115),
]


@pytest.mark.parametrize("characters", [None, 1, 100])
@pytest.mark.parametrize(
    "content",
    [
        ASC,
        gzip.compress(ASC.replace("\n", "\r\n").encode("cp1252")),
        ASC.replace("\t", " "),
        ASC.partition("END\t6004")[0] + "MSG\t6003 !V TRIAL_VAR status new\n6004\t 10",
    ],
    ids=["plain", "windows gzip", "spaces", "cut"],
)
def test_asc_gives_its_trials_screen_and_gaze(imported, monkeypatch, content, characters):
    if characters:
        monkeypatch.setattr(text_files, "BLOCK_CHARACTERS", characters)
    study = imported(content, screen=None, px_per_degree=None, labels="status")
    assert study.screen == Screen(1024, 768, 35)
    assert study.viewings.select("participant", "image", "seen", "TRIALID").rows() == [
        ("007", "café 1.png", 1, "first"),
        ("007", "b.png", 0, "second"),
    ]
    assert study.samples.select("trial", "time_ms", "x").rows() == GAZE


def test_messages_may_be_named_as_onset_and_offset(imported, caplog):
    study = imported(ASC, onset="cross", offset="answered", skip="cross*")
    assert study.viewings.select("image", "duration_ms").rows() == [("café 1.png", 3)]
    assert "1 trial had no onset" in caplog.text
    with pytest.raises(InputError, match="no trial has the message 'absent'"):
        imported(ASC, onset="absent")


def test_without_trial_messages_each_recording_block_is_a_viewing(imported):
    bare = "".join(line for line in ASC.splitlines(keepends=True) if not line.startswith("MSG"))
    assert imported(bare).viewings["duration_ms"].to_list() == [5, 4]


def test_joined_recordings_keep_their_own_gaze(imported):
    samples = imported(ASC + ASC).samples
    assert samples.select("time_ms", "x").rows() == [row[1:] for row in GAZE] * 2
    assert samples["trial"].max() == 4


def test_a_file_of_events_gives_the_trackers_fixations(imported):
    events = "".join(line for line in ASC.splitlines(keepends=True) if not line[0].isdigit())
    assert imported(events).fixations.rows() == [("007", 1, -1, 300, 12, 20, 900)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ASC.replace("SAMPLES\tGAZE", "SAMPLES\tHREF"), "line 6: .* head-referenced .* edf2asc"),
        (ASC.replace("13.0", "1x.0"), "line 11: left_x '1x.0' is not"),
        (b"SR_RESEARCH_1000FILE\n\0", "convert it with edf2asc"),
        (gzip.compress(ASC.encode())[:-30], "cannot be read"),
    ],
    ids=range(4),
)
def test_a_fault_is_named(imported, content, message):
    with pytest.raises(InputError, match=message):
        imported(content)


def test_a_fixation_report_keeps_its_trial_variables(imported):
    text = (
        "RECORDING_SESSION_LABEL|TRIAL_INDEX|CURRENT_FIX_DURATION|CURRENT_FIX_INDEX|"
        "CURRENT_FIX_X|CURRENT_FIX_Y|file|condition|word|response\n"
        "007|4|83|1|900.50|200.00|b.jpg|target|the|j\n"
        "007|4|191|2|.|.|b.jpg|target|cat|j\n"
        "007|9|250|1|300.00|400.00|a.jpg|foil|sat|f\n"
    )
    study = imported(
        {"report.xls": text.replace("|", "\t").encode("utf-16")}, labels="condition=target"
    )
    viewings = study.viewings.select("trial", "image", "seen", "condition", "source_response")
    assert viewings.rows() == [(4, "b.jpg", 1, "target", "j"), (9, "a.jpg", 0, "foil", "f")]
    assert "word" not in study.viewings.columns
    rows = study.fixations.select("onset_ms", "duration_ms", "x").rows()
    assert rows == [(None, 83, 900.5), (None, 191, None), (None, 250, 300)]
