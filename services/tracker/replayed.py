"""A recording or a study folder as a source."""

import math

from dejagaze.services.tracker.player import Player, TrialPlayback
from dejagaze.shared.bus.messages import Key, Onset, Stored
from dejagaze.shared.gaze.arrays import TIME
from dejagaze.shared.session.replay import replayed_study, stored_gaze
from dejagaze.shared.session.settings import Settings


class ReplayedSource(Player):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        study = replayed_study(settings)
        rows = study.viewings.select("trial", "response", "rt_ms").rows()
        self._trials = {
            trial: (gaze, response, rt_ms)
            for (trial, response, rt_ms), gaze in zip(rows, stored_gaze(study), strict=True)
        }

    def perform(self, onset: Onset) -> TrialPlayback:
        gaze, response, rt_ms = self._trials[onset.trial]
        samples = gaze.samples.copy()
        samples[:, TIME] += onset.time_ms
        inputs: list[Key | Stored] = []
        if gaze.fixations is not None and gaze.fixation_ends_ms is not None:
            inputs += (
                Stored(time_ms=onset.time_ms + end_ms, trial=onset.trial, fixation=tuple(fixation))
                for fixation, end_ms in zip(
                    gaze.fixations.tolist(), gaze.fixation_ends_ms.tolist(), strict=True
                )
            )
        if onset.keys and rt_ms is not None:
            key = onset.keys[0 if response else 1]
            inputs.append(Key(time_ms=onset.time_ms + max(rt_ms, 0), trial=onset.trial, key=key))
        offset_ms = onset.time_ms + gaze.length_ms
        last_ms = max([offset_ms, *samples[-1:, TIME], *(event.time_ms for event in inputs)])
        return TrialPlayback(
            samples=samples,
            rate_hz=gaze.rate_hz,
            inputs=inputs,
            offset_ms=offset_ms,
            # Whole milliseconds, so that moving stored times to an onset and back is exact.
            end_ms=math.floor(last_ms) + 1.0,
        )
