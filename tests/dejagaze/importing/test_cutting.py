"""Viewings are cut, named and checked alike, whichever format holds the events."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from dejagaze import InputError


def lines(messages, sample, message, end_ms):
    rows = [(time, 1, sample.format(time)) for time in range(1000, end_ms, 10)]
    rows += [(time, 0, message.format(time, text)) for time, text in messages]
    return "".join(f"{text}\n" for *_, text in sorted(rows, key=lambda row: row[:2]))


def asc(messages, end_ms=5000):
    block = [(999, "START\t1000\tLEFT"), (end_ms, f"END\t{end_ms}")]
    block += [(time, f"MSG\t{time} {text}") for time, text in messages]
    return lines(block, "{}\t500.0\t400.0\t900.0\t...", "{1}", end_ms)


def marker_rows(messages, end_ms=5000):
    return "time,x,y,message\n" + lines(messages, "{},500,400,", "{},,,{}", end_ms)


def message_rows(messages, end_ms=5000):
    return "time;x;y\n" + lines(messages, "{};500;400", "MSG;{};{}", end_ms)


def viewings(study, *columns):
    return study.viewings.select(columns or ("image", "duration_ms")).rows()


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    write=st.sampled_from([asc, marker_rows, message_rows]),
    trials=st.lists(
        st.tuples(st.integers(3, 40), st.integers(15, 30), st.booleans()), min_size=2, max_size=5
    ),
    logged_before=st.booleans(),
    lag_ms=st.integers(0, 60),
)
def test_every_onset_of_a_block_is_a_viewing_with_its_own_image_and_label(
    imported, write, trials, logged_before, lag_ms
):
    messages, right, time = [], [], 1200
    for number, (steps, pause, old) in enumerate(trials):
        shown_ms = 100 + 10 * steps
        messages += [
            (time - 20 if logged_before else time + shown_ms + 20, f"var old {int(old)}"),
            (time, "pic_on"),
            (time + lag_ms, "!V CLEAR 0 0 0"),
            (time + lag_ms, f"!V IMGLOAD FILL {number}.png"),
            (time + shown_ms, "blank_screen"),
        ]
        right.append((f"{number}.png", shown_ms, old))
        time += shown_ms + 10 * pause
    study = imported(write(messages, time), onset="pic_on", labels="old")
    assert viewings(study, "image", "duration_ms", "seen") == right
    assert (study.samples.height, study.samples["x"].null_count()) == ((time - 1000) / 10, 0)


def test_an_onset_is_not_a_longer_word_a_variable_or_the_offset(imported):
    messages = [
        (1100, "stim on"),
        (1200, "stimuli_ready"),
        (1600, "stim off"),
        (1700, "var stim a"),
    ]
    assert viewings(imported(asc(messages), onset="stim", offset="stim off")) == [("unknown", 500)]


def test_messages_bring_the_picture_and_the_conditions(imported):
    messages = [
        (start + after, text)
        for start, name, status, load in ((1100, "a", "new", 1), (3100, "b", "old", 2))
        for after, text in enumerate(
            [
                f"show pics/{name}.jpg load={load}",
                f"status {status}",
                "mode on",
                "phase a",
                "phase b",
            ]
        )
    ]
    study = imported(asc(messages), onset="show", labels="status")
    assert viewings(study, "image", "seen", "load") == [("a.jpg", 0, "1"), ("b.jpg", 1, "2")]
    assert not {"mode", "source_phase"} & {*study.viewings.columns}


def test_a_column_may_change_from_one_marked_viewing_to_the_next(imported):
    rows = [
        f"{10 * row},500,400,{'' if row % 50 else 'go'},{'old' if row >= 50 else 'new'}\n"
        for row in range(100)
    ]
    study = imported("time,x,y,marker,status\n" + "".join(rows), onset="go", labels="status")
    assert viewings(study, "duration_ms", "seen") == [(500, 0), (500, 1)]


def test_a_trial_number_may_stand_only_on_its_first_row(imported):
    rows = [f"{10 * row},500,400,{'' if row % 50 else 7 + row // 50}\n" for row in range(100)]
    study = imported("time,x,y,trial\n" + "".join(rows))
    assert viewings(study, "trial", "duration_ms") == [(7, 500), (8, 500)]


def test_an_image_logged_before_its_block_belongs_to_that_block(imported):
    blocks = [
        f"MSG\t{start - 50} !V IMGLOAD FILL {start}.png\nSTART\t{start}\tLEFT\n"
        + "".join(f"{start + 10 * row}\t500.0\t400.0\t900.0\n" for row in range(10))
        + f"END\t{start + 100}\n"
        for start in (1000, 2000)
    ]
    assert viewings(imported("".join(blocks))) == [("1000.png", 100), ("2000.png", 100)]


def test_a_variable_called_trial_gets_a_plain_name(imported):
    study = imported(asc([(1100, "TRIALID 1"), (1200, "!V TRIAL_VAR trial 9")]))
    assert viewings(study, "trial", "variable_trial") == [(1, "9")]


def test_an_onset_outside_the_recording_is_said(imported, caplog):
    assert imported(asc([(900 - 200, "go"), (2000, "go")]), onset="go").viewings.height == 1
    assert "1 of the 2 messages 'go' lie outside" in caplog.text


def test_an_unknown_message_is_answered_with_those_there_are(imported):
    with pytest.raises(InputError, match=r"`offset` names; its commonest are 'go'"):
        imported(asc([(2000, "go 1"), (3000, "go 2")]), onset="go", offset="stop")


def test_an_image_whose_onset_went_unused_makes_no_label(imported, caplog):
    messages = [(1100, "a.png"), (2000, "test"), (2000, "a.png"), (3000, "test"), (3000, "b.png")]
    trials = [(1050, "TRIALID 1"), (1900, "TRIALID 2"), (2900, "TRIALID 3")]
    messages = [
        (time, text if text == "test" else f"!V IMGLOAD FILL {text}") for time, text in messages
    ]
    study = imported(asc(trials + messages), onset="test", labels="repeat")
    assert viewings(study, "seen", "excluded") == [(None, "may have been shown before"), (0, None)]
    assert "1 trial had no onset" in caplog.text


def shown(*stretches):
    points = [(image, point) for image, count, point in stretches for _ in range(count)]
    rows = (f"{10 * row},{point},{image}\n" for row, (image, point) in enumerate(points))
    return "time,x,y,image\n" + "".join(rows)


def test_a_viewing_of_one_sample_or_in_a_corner_makes_no_label(imported, caplog):
    middle, corner = "500,400", "3,797"
    table = shown(("a", 1, middle), ("b", 30, corner), ("a", 30, middle), ("b", 30, middle))
    assert viewings(imported(table, labels="repeat"), "seen", "excluded") == [
        (None, "too short to be a viewing"),
        (None, "gaze stays in one corner"),
        (None, "may have been shown before"),
        (1, None),
    ]
    assert "excluded 1 viewing, the first at line 3, with no label: gaze stays" in caplog.text


def test_a_name_that_is_missing_for_a_row_does_not_make_a_repeat(imported):
    table = shown(("a", 30, "500,400"), ("", 1, ","), ("a", 30, "500,400"))
    assert viewings(imported(table, labels="repeat"), "duration_ms", "seen") == [(610, 0)]


def test_fixations_without_times_on_a_skipped_image_are_left_out(imported):
    table = "trial,image,x,y\n1,cross,100,100\n1,a,200,200\n1,a,300,300\n1,cross,400,400\n"
    assert imported(table, skip="cross").fixations["x"].to_list() == [200, 300]


def periods(zero_ms):
    heading = "TRIAL_INDEX,TRIAL_START_TIME,IP_LABEL,IP_START_TIME,IP_END_TIME,CURRENT_FIX_START,"
    rows = [
        f"1,7000,{label},{7000 + start},{8000 + start},{start * zero_ms + late},200,500,400\n"
        for label, start in (("cue", 0), ("scene", 2000))
        for late in (30, 330)
    ]
    return heading + "CURRENT_FIX_DURATION,CURRENT_FIX_X,CURRENT_FIX_Y\n" + "".join(rows)


@pytest.mark.parametrize("from_trial", [True, False])
def test_one_of_several_interest_periods_is_chosen(imported, from_trial):
    with pytest.raises(InputError, match=r"several interest periods \('cue', 'scene'\)"):
        imported(periods(from_trial))
    study = imported(periods(from_trial), onset="scene")
    assert (viewings(study), study.fixations["onset_ms"].to_list()) == (
        [("unknown", 1000)],
        [30, 330],
    )


def test_a_folder_of_eyelink_files_goes_by_date(imported):
    files = {
        f"p_{name}.asc": f"** DATE: Wed Mar  8 {hour}:00:00 2023\n" + asc([(hour * 100, "a.png")])
        for name, hour in (("test", 12), ("training", 11))
    }
    study = imported(files, participant="p", labels="repeat")
    assert viewings(study, "source_file", "seen") == [("p_training.asc", 0), ("p_test.asc", 1)]


def test_pictures_come_along_however_they_are_named(imported, tmp_path, caplog):
    folder = tmp_path / "pictures"
    (folder / "more").mkdir(parents=True)
    for name in ("cafe\u0301.png", "more/B.jpg", "c.png", "unused.png"):
        Image.new("RGB", (4, 4)).save(folder / name)
    names = ("caf\u00e9.png", "b", "C:\\lab\\c.png", "absent.png")
    study = imported(shown(*((name, 5, "500,400") for name in names)), images=folder)
    assert sorted(study.image_files) == ["b", "c.png", "caf\u00e9.png"]
    assert study.image_files["b"].read_bytes() == (folder / "more/B.jpg").read_bytes()
    assert "has no file for 1 image, such as 'absent.png'" in caplog.text
    with pytest.raises(InputError, match="no folder that holds pictures"):
        imported(shown(("a", 5, "500,400")), images=tmp_path / "absent")


def test_a_marker_column_may_hold_zero_between_its_markers(imported):
    table = shown(
        *((name, count, "500,400") for code in "78" for name, count in ((code, 1), ("0", 49)))
    )
    assert viewings(imported(table)) == [("7", 500), ("8", 500)]


def test_a_name_in_a_column_of_messages_may_stand_for_as_long_as_it_is_shown(imported):
    table = shown(("a.png", 30, "500,400"), ("", 20, "500,400"), ("b.png", 30, "500,400"))
    assert viewings(imported(table.replace("image", "event"))) == [("a.png", 300), ("b.png", 300)]


def test_an_image_logged_as_recording_ends_gives_way_to_the_sync_message(imported):
    messages = [(1010, "TRIALID 1"), (1500, "SYNCTIME"), (4950, "!V IMGLOAD FILL a.png")]
    assert viewings(imported(asc(messages))) == [("a.png", 3500)]


def test_a_picture_named_before_each_onset_is_that_onsets(imported):
    messages = [(1100, "next a.png"), (1500, "go"), (3100, "next b.png"), (3500, "go")]
    assert viewings(imported(asc(messages), onset="go"), "image") == [("a.png",), ("b.png",)]


def test_fixations_whose_onsets_are_empty_are_kept(imported):
    table = "trial,onset_ms,duration_ms,x,y\n1,,200,100,100\n1,,250,200,200\n2,,300,300,300\n"
    fixations = imported(table).fixations.select("trial", "onset_ms", "x").rows()
    assert fixations == [(1, None, 100), (1, None, 200), (2, None, 300)]


def test_a_tables_trial_loses_its_cross_but_no_image_is_guessed_at(imported):
    rows = [
        f"{trial},{f'{trial}.png' if row > 20 else 'cross'},{10 * row},500,400\n"
        for trial in (1, 2)
        for row in range(31)
    ]
    table = "trial,image,time,x,y\n" + "".join(rows)
    assert viewings(imported(table)) == [("1.png", 100), ("2.png", 100)]
    with pytest.raises(InputError, match=r"line 23: a trial shows both 'other' and '1\.png'"):
        imported(table.replace("1,cross", "1,other"))


def in_trials(*messages, names=("a", "b", "a")):
    """An ASC file with a trial of a second for each name, which fills the messages' `{}`."""
    timed = [
        (1000 * number + after, text.format(name))
        for number, name in enumerate(names, 1)
        for after, text in [(0, f"TRIALID {number}"), *messages]
    ]
    return asc(timed, 1000 * (len(names) + 1))


@pytest.mark.parametrize(
    ("messages", "options"),
    [
        ([(1, "!V IMGLOAD FILL {}.png"), (700, "blank_screen")], {}),
        ([(200, "!V IMGLOAD FILL {}.png")], {}),
        ([(401, "!V CLEAR 0 0 0")], {}),
        ([(200, "go")], {"onset": "go"}),
        ([(700, "stop")], {"offset": "stop"}),
    ],
)
def test_messages_are_listed_where_an_end_of_a_viewing_is_a_guess(
    imported, caplog, messages, options
):
    imported(in_trials((400, "mark"), *messages), **options)
    assert "without regard to the messages 'mark';" in caplog.text


def test_messages_are_not_listed_where_both_ends_are_marked(imported, caplog):
    imported(in_trials((200, "!V IMGLOAD FILL {}.png"), (400, "key"), (700, "blank_screen")))
    assert "'key'" not in caplog.text


def test_an_image_logged_as_its_trial_ends_is_not_its_onset(imported, caplog):
    study = imported(in_trials((890, "!V IMGLOAD FILL {}.png")))
    assert viewings(study) == [("a.png", 1000), ("b.png", 1000), ("a.png", 1000)]
    assert "logged only as their trials ended" in caplog.text


@pytest.mark.parametrize("message", ["!V TRIAL_VAR scene {}.png", "show {}.png"])
def test_one_name_on_all_viewings_gives_way_to_names_that_differ(imported, message):
    messages = (200, "!V IMGLOAD FILL screen.png"), (200, message), (900, "var mask m.png")
    study = imported(in_trials(*messages), labels="repeat")
    assert viewings(study, "image", "seen") == [("a.png", 0), ("b.png", 0), ("a.png", 1)]


@pytest.mark.parametrize("onset", ["a_on,b_on", "*_on"])
def test_an_onset_may_be_any_of_several_messages(imported, onset):
    study = imported(in_trials((200, "{}_on"), (700, "off")), onset=onset, offset="off")
    assert viewings(study, "duration_ms") == [(500,)] * 3


def test_a_comma_may_be_a_messages_own_and_a_missing_part_is_said(imported, caplog):
    file = in_trials((100, "go"), (200, "go, now"))
    assert viewings(imported(file, onset="go, now"), "duration_ms") == [(800,)] * 3
    assert "has no message" not in caplog.text
    imported(file, onset="now,nwo")
    assert "has no message 'nwo'" in caplog.text


def test_viewings_that_lack_their_offset_are_counted(imported, caplog):
    imported(in_trials((200, "on"), (700, "off")), onset="off", offset="on")
    assert "3 of 3 viewings had no 'on' after the onset" in caplog.text


@pytest.mark.parametrize(
    ("text", "image"),
    [
        ("C:\\my pics\\dog 1.jpg", "dog 1.jpg"),
        ('"dog 1.jpg"', "dog 1.jpg"),
        ("dog (1).jpg", "dog (1).jpg"),
        ("3/20 'old' dog.jpg", "dog.jpg"),
    ],
)
def test_a_name_in_a_message_keeps_its_spaces(imported, text, image):
    assert viewings(imported(asc([(2000, f"go {text}")]), onset="go"), "image") == [(image,)]


def test_names_whose_start_is_unclear_are_said(imported, caplog):
    imported(in_trials((200, "go {} 1.jpg"), names=("old", "new")), onset="go")
    assert "may hold spaces" not in caplog.text
    imported(in_trials((200, "go {} 1.jpg"), names=("dog", "cat", "cow", "hen")), onset="go")
    assert "may hold spaces" in caplog.text


def test_the_onsets_text_is_no_part_of_an_smi_pictures_name(imported):
    file = message_rows([(2000, "# Message: Show my dog.jpg")])
    assert viewings(imported(file, onset="Show"), "image") == [("my dog.jpg",)]


def test_tobiis_start_events_name_the_images_where_no_column_does(imported):
    events = [(1000, "ImageStimulusStart a"), (2000, "ImageStimulusEnd a")]
    events += [(3000, "ImageStimulusStart b c"), (3500, "ImageStimulusEnd b c")]
    assert viewings(imported(marker_rows(events))) == [("a", 1000), ("b c", 500)]


@pytest.mark.parametrize(
    ("pause", "skip"), [("None", ()), ("NA", ()), ("0", ()), ("stim/cross.png", "cross")]
)
def test_what_stands_between_images_is_no_viewing(imported, pause, skip):
    table = shown(*((name, 30, "500,400") for name in (pause, "a.png", pause, "b.png")))
    assert viewings(imported(table, skip=skip)) == [("a.png", 300), ("b.png", 300)]


@pytest.mark.parametrize(("numbers", "kept"), [("01020", [1, 2]), ("012", [0, 1, 2])])
def test_a_trial_zero_that_comes_again_is_a_pause(imported, numbers, kept):
    table = shown(*((number, 30, "500,400") for number in numbers)).replace("image", "trial")
    assert viewings(imported(table), "trial", "duration_ms") == [(trial, 300) for trial in kept]


def test_a_column_for_the_parts_of_a_trial_is_pointed_out(imported, caplog):
    table = shown(("fix", 30, "500,400"), ("pic", 50, "500,400")).replace("image", "screen")
    imported(table)
    assert "'screen' changes within viewings" in caplog.text
    assert viewings(imported(table, columns="message=screen", onset="pic")) == [("unknown", 500)]


def test_data_viewer_may_list_several_messages_on_one_sample(imported):
    messages = {10: "!V CLEAR 0 0 0;go", 60: "go"}
    rows = [f"p,{row // 50},{10 * row},500,400,{messages.get(row, '.')}\n" for row in range(100)]
    heading = (
        "RECORDING_SESSION_LABEL,TRIAL_INDEX,TIMESTAMP,LEFT_GAZE_X,LEFT_GAZE_Y,SAMPLE_MESSAGE\n"
    )
    assert viewings(imported(heading + "".join(rows), onset="go")) == [("unknown", 400)] * 2


def test_a_trial_zero_that_begins_each_block_is_no_pause(imported):
    rows = [f"{trial},{10 * row},500,400\n" for trial in "012" * 3 for row in range(30)]
    with pytest.raises(InputError, match="trial 0 starts again"):
        imported("trial,time,x,y\n" + "".join(rows))


@pytest.mark.parametrize(
    ("other", "text", "onset"), [("10", "2", "1,2"), ("cross on", "** on", "** on")]
)
def test_a_code_or_a_row_of_stars_means_only_itself(imported, other, text, onset):
    study = imported(asc([(2000, other), (3000, text)]), onset=onset)
    assert viewings(study, "duration_ms") == [(2000,)]
