"""What a simulated or replayed person does in one trial."""

from dataclasses import dataclass

from dejagaze.shared.bus.messages import Key, Stored
from dejagaze.shared.gaze.arrays import Samples


@dataclass(frozen=True, kw_only=True)
class TrialPlayback:
    """All times are session times."""

    samples: Samples
    rate_hz: float | None
    """None where the source has fixations in place of samples."""
    inputs: list[Key | Stored]
    offset_ms: float
    end_ms: float
    """Not before the offset or any input, and after every sample."""
