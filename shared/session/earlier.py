"""The sessions that a folder of recordings already holds."""

from pathlib import Path
from typing import NamedTuple

from dejagaze.shared.bus.messages import End, Onset, Schedule, Start
from dejagaze.shared.paradigms.trial import Assignment, Trial
from dejagaze.shared.storage.recording import DamagedError, find_recordings, open_recording


class Earlier(NamedTuple):
    path: Path
    start: Start
    onsets: list[Onset]
    finished: bool
    planned: list[Trial]
    """Empty in format 1."""

    @property
    def person(self) -> Assignment:
        return Assignment(self.start.list_number or 0, self.start.participant, self.start.group)


def earlier_sessions(folder: Path) -> tuple[list[Earlier], dict[Path, DamagedError]]:
    """Oldest first, and the files that cannot be read: those must not stop a new session."""
    sessions, damaged = [], {}
    for path in find_recordings(folder):
        try:
            with open_recording(path) as recording:
                start, onsets = recording.start(), list(recording.messages(Onset))
                finished = any(end.complete for end in recording.messages(End))
                planned = next((plan.trials for plan in recording.messages(Schedule)), [])
        except DamagedError as error:
            damaged[path] = error
        else:
            sessions.append(Earlier(path, start, onsets, finished, planned))
    return sorted(sessions, key=lambda session: session.start.started), damaged
