"""The sessions that a folder of recordings already holds."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from dejagaze.shared.bus.messages import End, Onset, Start
from dejagaze.shared.storage.recording import find_recordings, open_recording


class Earlier(NamedTuple):
    path: Path
    start: Start
    shown: bool
    """One that showed nothing used up neither a person nor a list."""
    finished: bool


def earlier_sessions(folder: Path) -> Iterator[Earlier]:
    for path in find_recordings(folder):
        with open_recording(path) as recording:
            shown = next(recording.messages(Onset), None) is not None
            finished = any(end.complete for end in recording.messages(End))
            start = recording.start()
        yield Earlier(path, start, shown, finished)
