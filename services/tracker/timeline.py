"""Keeps a device's samples and watermarks in order. It reads no clock.

While samples come, the watermark is the last one's time, so it can never overtake the next. Only
in a silence does it follow the clock, far enough behind for whatever may still be on its way.
"""

from dejagaze.shared.gaze.arrays import TIME

Row = list[float]
"""One sample, in the order of `arrays.SAMPLE_COLUMNS`."""

SILENT_AFTER_MS = 1000.0
LAG_MS = 2000.0
# No clock correction is this wrong. Such a sample would close viewings that have yet to begin.
MAX_LEAD_MS = 250.0
# A longer gap between two looks means that we were stalled, and says nothing of the device.
LONGEST_LOOK_MS = 50.0


class Timeline:
    """All times are on the monotonic clock."""

    def __init__(self, now_ms: float) -> None:
        self.watermark_ms = now_ms - LAG_MS
        self.mistimed = 0
        """How many samples were left out: from before the watermark, or from the future."""
        self.quiet_ms = 0.0
        """How long it has looked in vain for a sample."""
        self._looked_ms = now_ms

    @property
    def silent(self) -> bool:
        return self.quiet_ms >= SILENT_AFTER_MS

    def crop_to_window(self, rows: list[Row], now_ms: float) -> list[Row]:
        """Those of the new samples that keep the order. Call it also when there are none."""
        cropped = []
        for row in rows:
            if self.watermark_ms <= row[TIME] <= now_ms + MAX_LEAD_MS:
                self.watermark_ms = row[TIME]
                cropped.append(row)
        self.mistimed += len(rows) - len(cropped)
        self.note_look(bool(cropped), now_ms)
        return cropped

    def note_look(self, found_samples: bool, now_ms: float) -> None:
        looked_ms, self._looked_ms = min(now_ms - self._looked_ms, LONGEST_LOOK_MS), now_ms
        self.quiet_ms = 0.0 if found_samples else self.quiet_ms + looked_ms
        if self.silent:
            self.watermark_ms = max(self.watermark_ms, now_ms - LAG_MS)
