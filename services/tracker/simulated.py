"""The simulated participant as a source."""

from dejagaze.services.tracker.performance import Performance
from dejagaze.services.tracker.player import Player
from dejagaze.shared.bus.messages import Key, Onset, Start, Stored
from dejagaze.shared.experiments.collage import lies_in
from dejagaze.shared.experiments.schema import sought_folder
from dejagaze.shared.session.settings import Settings
from dejagaze.shared.simulation.participant import SimulatedParticipant, Viewed


class SimulatedSource(Player):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._settings = settings

    def begin(self, start: Start) -> None:
        self._stimuli, self._sought = start.stimuli, self._settings.relevant
        if start.setup.collage and not self._settings.search:
            self._sought = sought_folder(start.experiment_text or "")
        self._person = SimulatedParticipant(
            participant=start.participant,
            seed=self._settings.seed,
            screen=start.setup.screen,
            rate_hz=self._settings.simulated_rate_hz,
            effect=self._settings.effect,
        )

    def perform(self, onset: Onset) -> Performance:
        viewed = self._view(onset)
        inputs: list[Key | Stored] = []
        if onset.keys and viewed.key_ms is not None:
            key = onset.keys[0 if viewed.response else 1]
            inputs.append(Key(time_ms=float(viewed.key_ms), trial=onset.trial, key=key))
        return Performance(
            samples=viewed.samples,
            rate_hz=self._settings.simulated_rate_hz,
            inputs=inputs,
            offset_ms=viewed.offset_ms,
            end_ms=float(viewed.end_ms),
        )

    def _view(self, onset: Onset) -> Viewed:
        assert onset.planned_ms is not None, "an experiment times every viewing"
        stimulus, sought = self._stimuli[onset.image], self._sought
        if onset.ends_on_key:
            return self._person.search(
                stimulus=stimulus,
                relevant=[sought is not None and lies_in(one, sought) for one in onset.pictures],
                onset_ms=onset.time_ms,
                max_ms=onset.planned_ms,
            )
        return self._person.view(
            image=onset.image,
            stimulus=stimulus,
            onset_ms=onset.time_ms,
            duration_ms=onset.planned_ms,
            asks=onset.keys is not None,
        )
