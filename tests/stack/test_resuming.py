import pytest
from faults import assert_nothing_lost_or_doubled, cut_after
from live import Command, completed

import dejagaze
from dejagaze.shared.bus.messages import INTERRUPTED
from dejagaze.shared.storage.recorded_study import read_recorded_study

RUN = ["dejagaze", "run", "--speed", "max"]


@pytest.fixture
def session(tmp_path, model_file):
    return completed(RUN, tmp_path, model=model_file, rate_hz=60)


def test_after_a_crash_between_trials_the_next_picture_counts_as_shown(session, model_file):
    cut_after(session.recording, "outcome", 10)

    completed([*RUN, "--resume"], session.folder)

    viewings = read_recorded_study(session.recording).viewings
    assert viewings["trial"].to_list() == list(range(1, 25))
    assert viewings.filter(excluded=INTERRUPTED)["trial"].to_list() == [11]
    assert_nothing_lost_or_doubled(session.recording, model_file)


def test_a_false_start_is_not_resumed_once_another_session_has_followed(session, model_file):
    cut_after(session.recording, "session", 1)
    assert "Participant p01" in completed(RUN, session.folder, model=model_file).output

    with Command([*RUN, "--resume"], session.folder) as command:
        assert command.finish() == 1

    assert "no interrupted session" in command.output


def test_a_replay_does_not_land_beside_its_original(session):
    with Command(["dejagaze", "replay", "recordings"], session.folder) as command:
        assert command.finish() == 1
    assert "would count twice" in command.output
    assert dejagaze.verify(session.recording).whole
