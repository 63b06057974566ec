"""Gives a new session its participant id and its list, from what its folder already holds."""

import re
import unicodedata
from itertools import count
from pathlib import Path

from dejagaze.shared.errors import InputError
from dejagaze.shared.experiments.experiment import Experiment
from dejagaze.shared.session.design_changes import same_design
from dejagaze.shared.session.earlier import earlier_sessions
from dejagaze.shared.storage.given_ids import given_ids, note_given_id
from dejagaze.shared.storage.locks import is_running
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

    def participant(self, wanted: str | None) -> str:
        """The id that is wanted, if nobody has had it; or else the number after the highest."""
        used = {_plain(participant): path for path, participant in self._used.items()}
        if wanted is None:
            numbers = (int(plain[1:]) for plain in used if re.fullmatch(r"p\d+", plain))
            return f"p{max(numbers, default=0) + 1:02}"
        if (path := used.get(_plain(wanted))) is None:
            return wanted
        taken = self._used[path]
        alike = "" if taken == wanted else f", and {wanted!r} is too like it"
        state = "already has the recording" if path.exists() else "had the removed recording"
        raise InputError(
            f"{self._folder}: participant {taken!r} {state} {path.stem}{alike}; "
            f"give another id{', or --resume' * path.exists()}"
        )

    def list_number(self, experiment: Experiment, detector: str) -> int:
        """The first that this experiment has not used. Pilots and real people count apart."""
        namesakes = [
            past
            for past in self._sessions
            if (past.start.experiment, past.start.setup.simulated)
            == (experiment.name, self._simulated)
        ]
        used = {past.start.list_number for past in same_design(experiment, detector, namesakes)}
        return next(number for number in count() if number not in used)

    def refuse_replay_of(self, participant: str) -> None:
        for past in self._sessions:
            if past.start.participant == participant and past.start.experiment_text is not None:
                raise InputError(
                    f"{self._folder}: holds {participant!r}'s own session, and with a replay "
                    "beside it they would count twice; give another --out"
                )


def _plain(participant: str) -> str:
    """People, Windows and spreadsheets all take `P01` and `p1` for one id."""
    text = unicodedata.normalize("NFKC", participant).casefold().strip()
    return re.sub(r"(?<!\d)0+(?=\d)", "", text)
