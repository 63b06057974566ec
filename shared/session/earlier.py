"""The sessions that a folder of recordings already holds."""

from pathlib import Path
from typing import NamedTuple

from dejagaze.shared.bus.messages import End, Onset, Start
from dejagaze.shared.storage.recording import DamagedError, find_recordings, open_recording


class Earlier(NamedTuple):
    path: Path
    start: Start
    onsets: list[Onset]
    finished: bool


def earlier_sessions(folder: Path) -> tuple[list[Earlier], dict[Path, DamagedError]]:
    """Oldest first, and the files that cannot be read: those must not stop a new session."""
    sessions, damaged = [], {}
    for path in find_recordings(folder):
        try:
            with open_recording(path) as recording:
                start, onsets = recording.start(), list(recording.messages(Onset))
                finished = any(end.complete for end in recording.messages(End))
        except DamagedError as error:
            damaged[path] = error
        else:
            sessions.append(Earlier(path, start, onsets, finished))
    return sorted(sessions, key=lambda session: session.start.started), damaged
