"""The simulated participant as a source."""

from msgspec.structs import replace

from dejagaze.services.tracker.player import Player, TrialPlayback
from dejagaze.shared.bus.messages import AnyMessage, Key, Onset, Schedule, Start, Stored
from dejagaze.shared.gaze.geometry import Stimulus
from dejagaze.shared.paradigms.collage import lies_in
from dejagaze.shared.paradigms.trial import Trial
from dejagaze.shared.session.settings import Settings
from dejagaze.shared.simulation.participant import SimulatedParticipant


class SimulatedSource(Player):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._settings = settings
        self._planned: dict[int, Trial] = {}
        self._earlier: list[Trial] = []

    def begin(self, start: Start) -> None:
        self._stimuli = start.stimuli
        self._person = SimulatedParticipant(
            participant=start.participant,
            seed=self._settings.seed,
            screen=start.setup.screen,
            rate_hz=self._settings.simulated_rate_hz,
            effect=self._settings.effect,
        )

    def hear(self, message: AnyMessage) -> None:
        if isinstance(message, Schedule):  # it may overtake the start, which is on another topic
            self._planned = {trial.number: trial for trial in message.trials}
            self._earlier = [*message.shown_before]
        super().hear(message)

    def pass_over(self, onset: Onset) -> None:
        self._person.remember(self._trial(onset), self._stimuli[onset.image])

    def perform(self, onset: Onset) -> TrialPlayback:
        while self._earlier:
            earlier = self._earlier.pop()
            self._person.remember(earlier, self._stimuli.get(earlier.image, Stimulus()))
        folder = self._settings.relevant if self._settings.search else None
        sought = [lies_in(picture, folder) for picture in onset.pictures] if folder else []
        viewed = self._person.perform(
            self._trial(onset), self._stimuli[onset.image], onset.time_ms, sought
        )
        inputs: list[Key | Stored] = []
        if viewed.answer and viewed.key_ms is not None:
            key = onset.answers[viewed.answer]
            inputs.append(Key(time_ms=float(viewed.key_ms), trial=onset.trial, key=key))
        return TrialPlayback(
            samples=viewed.samples,
            rate_hz=self._settings.simulated_rate_hz,
            inputs=inputs,
            offset_ms=viewed.offset_ms,
            end_ms=float(viewed.end_ms),
        )

    def _trial(self, onset: Onset) -> Trial:
        """The plan has what a person would know from life, and the onset what is really shown."""
        assert onset.planned_ms is not None, "an experiment times every viewing"
        return replace(
            self._planned.get(onset.trial) or Trial(image="", duration_ms=0),
            image=onset.image,
            pictures=onset.pictures,
            duration_ms=onset.planned_ms - onset.blank_ms,
            blank_ms=onset.blank_ms,
            answers=onset.answers,
        )
