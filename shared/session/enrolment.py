"""Gives a new session its participant, list and history, from what its folder already holds."""

import re
from itertools import count
from pathlib import Path

from dejagaze.shared.errors import InputError
from dejagaze.shared.experiments.experiment import Experiment
from dejagaze.shared.ids import plain_id
from dejagaze.shared.paradigms.trial import Assignment
from dejagaze.shared.session.design_changes import design_changes, same_design
from dejagaze.shared.session.earlier import Earlier, earlier_sessions
from dejagaze.shared.storage.given_ids import given_ids, note_given_id
from dejagaze.shared.storage.locks import is_running
from dejagaze.shared.storage.recording import earlier_recordings
from dejagaze.shared.terminal import caution


class Enrolment:
    def __init__(self, folder: Path, *, simulated: bool) -> None:
        self._folder, self._simulated = folder, simulated
        sessions, damaged = earlier_sessions(folder)
        for error in damaged.values():
            caution(f"Passed over {error}.")
        # A session that ended before its first picture used up neither a person nor a list.
        self._sessions = [past for past in sessions if past.onsets or is_running(past.path)]
        noted = given_ids(folder)
        for past in self._sessions:
            if past.onsets and past.path not in noted:
                note_given_id(past.path, past.start)
        readable = {past.path for past in sessions}
        self._used = {path: path.name.partition("_")[0] for path in damaged if "_" in path.name}
        self._used |= {
            path: given.participant
            for path, given in noted.items()
            # A pilot that was deleted leaves its id to a real person.
            if path not in readable and (simulated or not given.simulated)
        }
        self._used |= {past.path: past.start.participant for past in self._sessions}

    def enrol(
        self, experiment: Experiment, detector: str, wanted: str | None, group: str | None
    ) -> tuple[Assignment, list[Path]]:
        """The person, and the recordings of their earlier sessions."""
        # Pilots and real people count apart.
        namesakes = [
            past
            for past in self._sessions
            if (past.start.experiment, past.start.setup.simulated)
            == (experiment.name, self._simulated)
        ]
        own = [past for past in namesakes if _alike(past.start.participant, wanted)]
        if own and len(own[-1].start.earlier) + 1 < experiment.session_count:
            return self._returning(own, experiment, detector, group)
        participant, group = self.new_id(wanted), experiment.group_named(group)
        peers = [
            past
            for past in same_design(experiment, detector, namesakes)
            if _alike(past.start.group, group)
        ]
        used = {past.start.list_number for past in peers}
        list_number = next(number for number in count() if number not in used)
        return Assignment(list_number, participant, peers[0].start.group if peers else group), []

    def new_id(self, wanted: str | None) -> str:
        """The id that is wanted, if nobody has had it; or else the number after the highest."""
        used = {plain_id(participant): path for path, participant in self._used.items()}
        if wanted is None:
            numbers = (int(plain[1:]) for plain in used if re.fullmatch(r"p\d+", plain))
            return f"p{max(numbers, default=0) + 1:02}"
        if (path := used.get(plain_id(wanted))) is None:
            return wanted
        taken = self._used[path]
        alike = "" if taken == wanted else f", and {wanted!r} is too like it"
        state = "already has the recording" if path.exists() else "had the removed recording"
        raise InputError(
            f"{self._folder}: participant {taken!r} {state} {path.stem}{alike}; "
            f"give another id{', or --resume' * path.exists()}"
        )

    def _returning(
        self, own: list[Earlier], experiment: Experiment, detector: str, group: str | None
    ) -> tuple[Assignment, list[Path]]:
        last = own[-1]
        place = f"{self._folder}: participant {last.start.participant!r}"
        if not last.finished:
            raise InputError(f"{place} has not finished session {len(own)}; go on with --resume")
        if group and not _alike(group, last.start.group):
            raise InputError(f"{place} is in the group {last.start.group!r}; leave out --group")
        # A removed session showed pictures too, and to give it again would show them twice.
        kept = {past.path for past in own}
        for path, participant in self._used.items():
            if path not in kept and _alike(participant, last.start.participant):
                raise InputError(
                    f"{place} also had the session {path.stem}; put its recording back"
                )
        for past in own:
            same_design(experiment, detector, [past])
        return last.person, [past.path for past in own]

    def refuse_replay_of(self, participant: str) -> None:
        for past in self._sessions:
            if past.start.participant == participant and past.start.experiment_text is not None:
                raise InputError(
                    f"{self._folder}: holds {participant!r}'s own session, and with a replay "
                    "beside it they would count twice; give another --out"
                )


def resumed_person(
    past: Earlier, experiment: Experiment, detector: str
) -> tuple[Assignment, list[Path]]:
    same_text = experiment.text == past.start.experiment_text
    if not same_text or any(design_changes(experiment, detector, past)):
        raise InputError(
            f"{experiment.design.file}: it, its tables or its images differ from {past.path}; "
            "restore them"
        )
    earlier = earlier_recordings(past.path.parent, past.start)
    if len(earlier) < len(past.start.earlier):
        raise InputError(
            f"{past.path}: needs {', '.join(past.start.earlier)} beside it; put it back"
        )
    return past.person, earlier


def _alike(name: str | None, other: str | None) -> bool:
    return plain_id(name or "") == plain_id(other or "")
