"""The models that score one session, side by side. It reads no clock and owns no socket."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from dejagaze.shared.bus.messages import (
    Fixation,
    FixationRow,
    Models,
    Prediction,
    Scanpath,
    Start,
    Verdict,
)
from dejagaze.shared.gaze.arrays import FIXATION_COLUMNS
from dejagaze.shared.gaze.geometry import Stimulus
from dejagaze.shared.methods.model import Model
from dejagaze.shared.methods.pooling import Verdicts
from dejagaze.shared.methods.registry import Task
from dejagaze.shared.methods.scoring import Score, Scorer
from dejagaze.shared.methods.window import crop_to_window

ONLY_COLLECTING = Score(None, "only collecting: no model fits this session")
CHANGED = Score(None, "the model's file has changed since the session began")
UNKNOWN_STIMULUS = Stimulus()
VERDICT = -1  # in a key, where a prediction has its index


class Candidate(NamedTuple):
    model: Model
    sha256: str


class Panel:
    def __init__(
        self,
        candidates: Mapping[str, Candidate],
        start: Start,
        roster: Models | None = None,
        recorded: Iterable[Prediction | Verdict] = (),
    ) -> None:
        """After a restart, give the session's roster and what is already recorded."""
        self.roster = roster or _choose(candidates, start)
        self._stimuli, self._sets = start.stimuli, dict(start.sets)
        self._recorded = {
            (one.trial, one.index if isinstance(one, Prediction) else VERDICT, one.model)
            for one in recorded
        }
        self._verdicts: dict[str, Verdicts] = {}
        self._so_far: list[FixationRow] = []
        self._scorers = {
            name: Scorer(candidate.model, explains=True)
            for name, candidate in candidates.items()
            if self.roster.sha256.get(name) == candidate.sha256
        }

    def score(self, message: Fixation | Scanpath) -> Iterator[Prediction | Verdict]:
        return self._running(message) if isinstance(message, Fixation) else self._final(message)

    def _running(self, message: Fixation) -> Iterator[Prediction]:
        self._so_far[message.index :] = [message.fixation]
        stimulus = self._stimuli.get(message.image, UNKNOWN_STIMULUS)
        for name in self.roster.scoring:
            if (message.trial, message.index, name) not in self._recorded:
                scorer, fixations = self._scorers.get(name), np.array(self._so_far)
                score = scorer.running(message.image, stimulus, fixations) if scorer else CHANGED
                yield self._prediction(message, name, score, message.index, message.cause_ns)

    def _final(self, message: Scanpath) -> Iterator[Prediction | Verdict]:
        names: list[str | None] = [*self.roster.scoring] or [None]
        for name in names:
            recorded = (message.trial, None, name) in self._recorded
            if name is None or name not in self._scorers:
                if not recorded:
                    yield self._prediction(message, name, CHANGED if name else ONLY_COLLECTING)
                continue
            scorer = self._scorers[name]
            cropped = message.aborted or crop_to_window(
                message.image,
                self._stimuli.get(message.image, UNKNOWN_STIMULUS),
                np.array(message.fixations).reshape(-1, len(FIXATION_COLUMNS)),
                duration_ms=message.duration_ms,
                window_ms=scorer.window_ms,
                task=scorer.task,
            )
            score = scorer.final(cropped)
            if not recorded:
                yield self._prediction(message, name, score)
            if self._sets and score.evidence is not None:
                yield from self._verdict(message, name, score.evidence)

    def _verdict(self, message: Scanpath, name: str, evidence: float) -> Iterator[Verdict]:
        pictures = self._sets.get(message.trial)
        verdicts = self._verdicts.setdefault(name, Verdicts(self._scorers[name].model.pooling))
        verdicts.add(pictures, evidence)
        if pictures is not None and (message.trial, VERDICT, name) not in self._recorded:
            yield Verdict(
                time_ms=message.time_ms,
                trial=message.trial,
                set=pictures,
                viewings=verdicts.count(pictures),
                model=name,
                p_seen=verdicts.p_seen(pictures),
            )

    def _prediction(
        self,
        cause: Fixation | Scanpath,
        model: str | None,
        score: Score,
        index: int | None = None,
        cause_ns: int | None = None,
    ) -> Prediction:
        task = self.roster.tasks.get(model or "", "seen")
        return Prediction(
            time_ms=cause.time_ms,
            trial=cause.trial,
            index=index,
            model=model,
            p_seen=score.probability if task == "seen" else None,
            reason=score.reason,
            cause_ns=cause_ns,
            call=score.call,
            because=score.because,
            p_relevant=score.probability if task == "page" else None,
            item=score.item,
            items=score.items,
        )


def _choose(candidates: Mapping[str, Candidate], start: Start) -> Models:
    hashes, notices = {}, []
    tasks: dict[str, Task] = {}
    for name, (model, sha256) in candidates.items():
        task = model.description.task
        if reason := model.incompatibility(
            start.setup, of_experiment=start.experiment_text is not None
        ):
            notices.append(f"Model {name} is refused: {reason}.")
        else:
            hashes[name] = sha256
            if task != "seen":
                tasks[name] = task
            notices += [f"Model {name} {note}." for note in model.cautions([start.participant])]
    if not hashes:
        notices.append("With no fitting model, this session is only collecting.")
    return Models(
        time_ms=start.time_ms, scoring=list(hashes), sha256=hashes, notices=notices, tasks=tasks
    )
