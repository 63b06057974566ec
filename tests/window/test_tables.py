"""A study from trial tables in the real window, over two sessions."""

import polars as pl
from live import Command, assert_live_equals_offline
from lures import write_lures
from person import Person

import dejagaze
from dejagaze.shared.bus.messages import Offset, Outcome


def test_lures_pairs_and_two_sessions_run_in_the_window(display, tmp_path):
    folder = write_lures(tmp_path / "lures", duration_ms=500, each=1)
    cohort = dejagaze.simulate(folder, participants=24, out=tmp_path / "cohort", rate_hz=60)
    dejagaze.train(cohort, tmp_path / "seen.model")
    words = ["dejagaze", "run", folder, "--tracker", "mouse", "--model", "seen.model"]
    words += ["--participant", "ann", "--group", "young"]
    with Command(words, tmp_path, env=display.env) as command:
        assert command.finish() == 0, command.output
    first = command.recording
    with Command(words, tmp_path, env=display.env) as command:
        command.earlier = {first}
        person = Person(display, command)
        for trial, key in enumerate("fgj", 1):
            person.wait_for(lambda n=trial: len(person.recorded(Offset)) >= n)
            person.look_at(300 + 50 * trial, 300)
            person.press_until(key, lambda n=trial: len(person.recorded(Outcome)) >= n)
        assert command.finish() == 0, command.output

    viewings = dejagaze.load(dejagaze.export(first.parent, tmp_path / "export")).viewings
    assert viewings["session"].to_list() == [1] * 3 + [2] * 4
    assert viewings["answer"].to_list() == [None] * 3 + ["old", "similar", "new", None]
    assert (
        viewings.filter(phase="test")
        .select(pl.col("seen") == (pl.col("probe") == "old"))
        .to_series()
        .all()
    )
    assert viewings.row(-1, named=True)["target"] == "2"
    assert_live_equals_offline(command.recording, tmp_path / "seen.model")
