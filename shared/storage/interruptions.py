"""What an interruption leaves unknown about the pictures that a person was shown."""

import math

from dejagaze.shared.bus.messages import Offset, Onset, Resume
from dejagaze.shared.storage.recording import Recording


def maybe_shown(recording: Recording) -> dict[str, int]:
    """By picture, its first trial that was broken off with no gaze to prove that it had begun."""
    if recording.start().experiment_text is None:  # a replay passes on its data's own exclusions
        return {}
    completed = {offset.trial for offset in recording.messages(Offset) if not offset.aborted}
    resumed_ms = [resume.time_ms for resume in recording.messages(Resume)]
    trials: dict[str, int] = {}
    for onset in recording.messages(Onset):
        until_ms = next((time_ms for time_ms in resumed_ms if time_ms > onset.time_ms), math.inf)
        if not (onset.trial in completed or recording.has_gaze_between(onset.time_ms, until_ms)):
            trials = dict.fromkeys(onset.pictures or [onset.image], onset.trial) | trials
    return trials
