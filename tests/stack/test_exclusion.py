import shutil
import sqlite3
from contextlib import closing

import polars as pl
from live import ROOT, assert_live_equals_offline, completed

import dejagaze
from dejagaze.shared.bus.messages import Accuracy, Onset, Validation, encode
from dejagaze.shared.storage.recorded_study import read_recorded_study
from dejagaze.shared.storage.recording import open_recording
from dejagaze.shared.storage.recording_writer import RecordingWriter


def test_rules_and_holes_give_reasons_and_keep_viewings_out_of_training(tmp_path, model_file):
    file = dejagaze.init(tmp_path / "strict", design="demo")
    file.write_text(file.read_text() + "\n[exclude]\nmax_lost_share = 0.1\nmax_rt_ms = 2500\n")
    run = completed(
        ["dejagaze", "run", file], tmp_path, model=model_file, speed="max", rate_hz=2000
    )

    viewings = read_recorded_study(run.recording).viewings
    reasons = (
        pl.when(pl.col("lost_share") > 0.1)
        .then(pl.lit("data loss over 10%"))
        .when(pl.col("rt_ms") > 2500)
        .then(pl.lit("reaction time over 2500 ms"))
    )
    assert viewings["excluded"].to_list() == viewings.select(reasons).to_series().to_list()
    assert viewings["excluded"].count() > 0
    assert viewings["cross_offset_deg"].median() < 2
    assert_live_equals_offline(run.recording, model_file)
    kept = viewings.filter(
        pl.col("excluded").is_null(), pl.col("p_seen").is_not_null(), phase="test"
    )
    trained = dejagaze.train(run.recording, method="logistic").description
    assert trained.seen_viewings + trained.unseen_viewings == kept.height

    trial = kept["trial"][0]
    with open_recording(run.recording) as recording:
        onset = next(one for one in recording.messages(Onset) if one.trial == trial)
    with closing(sqlite3.connect(run.recording)) as database, database:
        span = [onset.time_ms + 500, onset.time_ms + 1000]
        database.execute(
            "DELETE FROM messages WHERE topic = 'gaze' AND time_ms BETWEEN ? AND ?", span
        )
    holed = read_recorded_study(run.recording).viewings.filter(excluded="a hole in its gaze")
    assert holed["trial"].to_list() == [trial]


def test_viewings_after_a_badly_failed_validation_are_excluded_with_no_rule_given(tmp_path):
    file = shutil.copy(ROOT / "tests/fixtures/format-1/recording.sqlite", tmp_path / "r.sqlite")
    with open_recording(file) as recording:
        onsets = list(recording.messages(Onset))
    messages = []
    # Far off, then failed but near, then far off within a limit that the lab has chosen.
    for check, (error_deg, failed) in enumerate([(10.0, True), (1.4, True), (3.0, False)]):
        common = {"time_ms": onsets[2 * check].time_ms - 1, "seq": 100 + check, "check": check}
        common |= {"precision_deg": 0.1, "lost_share": 0.0}
        messages += [
            Accuracy(target_seq=0, point=(0, 0), trial=None, offset_deg=(error_deg, 0), **common),
            Validation(error_deg=error_deg, problem="error" if failed else None, **common),
        ]
    writer = RecordingWriter(file)
    writer.commit([(message, encode(message)) for message in messages], sync=True)
    writer.close()

    viewings = dejagaze.load(file).viewings

    assert viewings["validation_error_deg"].to_list() == [10.0, 10.0, 1.4, 1.4, 3.0, 3.0]
    assert viewings["excluded"].to_list() == ["calibration error over 2°"] * 2 + [None] * 4
