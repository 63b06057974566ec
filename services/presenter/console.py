"""What the operator reads: a line for each viewing, any hold-up, and a summary."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

from dejagaze.shared.bus.messages import (
    NO_MODELS,
    AnyMessage,
    Device,
    End,
    Health,
    Hold,
    LateFrame,
    Models,
    Notice,
    Onset,
    Outcome,
    Prediction,
    Resume,
    Start,
    Validation,
    Verdict,
)
from dejagaze.shared.gaze.geometry import Stimulus
from dejagaze.shared.session.plan import Plan
from dejagaze.shared.session.tally import (
    TaskTally,
    binary_first,
    is_right,
    probability_of,
    right_keys,
    session_tasks,
    tally,
    tasks_about,
    truth,
)
from dejagaze.shared.storage.recording import Recording
from dejagaze.shared.storage.verification import Verification
from dejagaze.shared.tasks.task import Task
from dejagaze.shared.terminal import say

BAR_WIDTH = 10
MARKS = {True: "right", False: "wrong", None: ""}


class Console:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._images = {trial.number: trial.image for trial in plan.trials}
        self._image_width = min(40, max(map(len, self._images.values()), default=0))
        self._outcomes: dict[int, Outcome] = {}
        self._roster = NO_MODELS
        self._finals: dict[tuple[int, str | None], Prediction] = {}
        self._searched: dict[int, tuple[str, ...]] = {}
        self._warnings: dict[str, str | None] = {}
        self._verdicts: dict[tuple[str, str], Verdict] = {}
        self._unscored = False
        self._late: list[LateFrame] = []

    def recall(self, recording: Recording) -> None:
        self._late = list(recording.messages(LateFrame))
        self._outcomes = {outcome.trial: outcome for outcome in recording.messages(Outcome)}
        self._verdicts = {
            (verdict.set, verdict.model): verdict for verdict in recording.messages(Verdict)
        }
        self._roster = next(recording.messages(Models), self._roster)
        finals = (final for final in recording.messages(Prediction) if final.index is None)
        self._finals = {(final.trial, final.model): final for final in finals}

    def hear(self, message: AnyMessage) -> None:
        match message:
            case Start() | Resume():
                self._opening(resumed=isinstance(message, Resume))
            case Models():
                self._roster = message
                for notice in message.notices:
                    say(notice)
            case Onset():
                self._images[message.trial] = message.image
                if self._plan.is_search:
                    self._searched[message.trial] = message.pictures
            case Outcome():
                self._outcomes[message.trial] = message
                self._line(message.trial)
            case Prediction(index=None) if (message.trial, message.model) not in self._finals:
                self._finals[message.trial, message.model] = message
                if message.model == self._last_model:
                    self._line(message.trial)
            case Hold():
                say(
                    f"Holding the next viewing: {message.reason}."
                    if message.reason
                    else "Going on."
                )
            case Notice():
                say(message.text)
            case Validation():
                say(_validation_line(message))
                limit = self._plan.exclusion.calibration_limit_deg(failed=bool(message.problem))
                if limit and (message.error_deg or 0) > limit:
                    say(f"Viewings are excluded until a validation is within {limit:g}°.")
            case LateFrame():
                self._late.append(message)
            case Device():
                say(f"Tracker {message.event}: {message.detail}")
            case Health():
                if (message.service, message.state) == ("classifier", "gone"):
                    self._go_on_unscored()
                if message.warning and message.warning != self._warnings.get(message.service):
                    say(f"Warning: {message.warning}.")
                self._warnings[message.service] = message.warning
            case Verdict():
                self._verdicts[message.set, message.model] = message

    def summary(self, end: End, recording: Path, recorded: Verification | None) -> None:
        """`recorded` is None if the recorder never said that it had closed the file."""
        viewings = recorded.viewings if recorded else len(self._outcomes)
        count = f"{viewings} of {len(self._images)} viewings"
        resume = "" if self._plan.is_search else " --resume goes on from there."
        early = f"Ended early ({end.reason}): {count}.{resume}"
        say(f"Finished: {count}." if end.complete else early)
        scores = self._score_lines()
        for line in scores:
            say(line)
        for (pictures, model), verdict in sorted(self._verdicts.items()):
            basis = f"{verdict.viewings} viewings, by {model}"
            say(f"Set {pictures}: P(seen) {verdict.p_seen:.2f} from {basis}.")
        if self._plan.setup.simulated and scores:
            origin = "come from the mouse" if self._plan.by_mouse else "are simulated"
            say(f"These results {origin}, and are no evidence of accuracy.")
        if self._late:
            worst_ms = max(frame.late_ms for frame in self._late)
            say(f"Late frames: {len(self._late)}, by up to {worst_ms:.0f} ms.")
        session, experiment = len(self._plan.earlier) + 1, self._plan.experiment
        if end.complete and experiment and session < experiment.session_count:
            participant = self._plan.person.participant
            say(f"For session {session + 1}, run again with --participant {participant}")
        state = "not confirmed as whole"
        if recorded:
            state = f"{'' if recorded.whole else 'NOT WHOLE, '}{recorded.lost} messages lost"
        say(f"Recording ({state}): {recording}")

    @property
    def _tasks(self) -> list[Task]:
        return session_tasks(self._roster, self._plan.setup)

    @property
    def _last_model(self) -> str | None:
        """Its prediction is the last to come for a viewing."""
        return self._roster.scoring[-1] if self._roster.scoring else None

    def _final(self, trial: int, task: Task) -> Prediction | None:
        return self._finals.get((trial, self._roster.answering(task)))

    def _score_lines(self) -> list[str]:
        outcomes, stimuli = self._outcomes.items(), self._plan.stimuli
        tallies = {
            task: tally(((outcome, self._final(trial, task)) for trial, outcome in outcomes), task)
            for task in binary_first(self._tasks)
        }
        shown = {trial: stimuli[image] for trial, image in self._images.items() if image in stimuli}
        return score_lines(tallies, shown)

    def _opening(self, *, resumed: bool) -> None:
        plan = self._plan
        origin = "simulated gaze" if plan.setup.simulated else "real gaze"
        if plan.by_mouse:
            origin = "the mouse, which is not real gaze"
        count = f"{len(self._images)} viewings"
        done = f" Resumed after {len(self._outcomes)}." if resumed else ""
        about = [f"Participant {plan.person.participant}", plan.name]
        if plan.person.group:
            about.append(f"group {plan.person.group}")
        if plan.experiment and (sessions := plan.experiment.session_count) > 1:
            about.append(f"session {len(plan.earlier) + 1} of {sessions}")
        say(f"{', '.join(about)}: {count}, {origin}.{done}")

    def _go_on_unscored(self) -> None:
        """Viewings that still wait for their prediction get their line without it."""
        if not self._unscored:
            self._unscored = True
            for trial in self._outcomes:
                if (trial, self._last_model) not in self._finals:
                    self._line(trial)

    def _line(self, trial: int) -> None:
        outcome, last = self._outcomes.get(trial), self._finals.get((trial, self._last_model))
        if outcome is None or not (last or self._unscored):
            return
        image = self._images[trial]
        tasks = tasks_about(self._plan.stimuli.get(image), self._tasks)
        finals = {task: final for task in tasks if (final := self._final(trial, task))}
        if finals:
            reason = next(iter(finals.values())).reason
        else:
            reason = "no model for this display" if last else "no classifier"
        text = (
            _page_line(outcome, finals, self._searched.get(trial, ()), reason)
            if tasks[0].pages
            else _picture_line(outcome, finals.get(tasks[0]), tasks[0], reason)
        )
        phase = f"{outcome.phase:<5}  " if outcome.phase else ""
        say(f"{trial:>3}  {phase}{image:<{self._image_width}}  {text}")


def _picture_line(
    outcome: Outcome, final: Prediction | None, task: Task, reason: str | None
) -> str:
    if final is None or (probability := probability_of(final)) is None:
        score, remark = f"none {'':{BAR_WIDTH + 2}}", reason
    else:
        score = _bar(probability)
        remark = MARKS[is_right(outcome, final, task)] + " (unsure)" * (final.call == "unsure")
    label = truth(outcome, task)
    word = "unknown" if label is None else task.classes[bool(label)]
    return f"P({task.positive}) {score}  truth {word:<7} {remark}"


def _page_line(
    outcome: Outcome, finals: Mapping[Task, Prediction], names: Sequence[str], reason: str | None
) -> str:
    """With `names`, the likeliest picture is named by its file."""
    parts = []
    for task in binary_first(finals):
        final = finals[task]
        mark = f"{MARKS[is_right(outcome, final, task)]:<5}"
        if task.binary and final.p_relevant is not None:
            parts.append(f"P({task.positive}) {_bar(final.p_relevant)} {mark}")
        elif not task.binary and final.item is not None:
            highest = max(final.items)
            name = names[final.items.index(highest)] if names else f"item {final.item}"
            parts.append(f"{name} ({highest:.2f}) {mark}")
    if not parts:
        parts.append(f"no prediction: {reason}")
    if outcome.target is not None:
        parts.append(f"truth item {outcome.target}")
    elif outcome.relevant is not None:
        parts.append("truth relevant" if outcome.relevant else "truth none")
    if outcome.excluded and outcome.excluded not in parts[0]:
        parts.append(f"({outcome.excluded})")
    return "  ".join(parts).rstrip()


def score_lines(tallies: Mapping[Task, TaskTally], shown: Mapping[int, Stimulus]) -> list[str]:
    """How gaze did at each task, and then the keys. `shown` is by trial."""
    lines = []
    for task, counts in tallies.items():
        if not counts.right:
            continue
        phase = f"{counts.phase} " if counts.phase else ""
        units = f"{task.unit}s" if task.binary else "targets"
        guess = f" ({_without_gaze(task, counts.scored, shown)})" if task.pages else ""
        more = f"; {counts.unscored} more had no prediction" if counts.unscored else ""
        lines.append(f"From gaze: {_share(counts.right)} {phase}{units} right{guess}{more}.")
    if keys := right_keys(tallies.values()):
        lines.append(f"By key press: {_share(keys)} right.")
    return lines


def _without_gaze(task: Task, scored: Sequence[Outcome], shown: Mapping[int, Stimulus]) -> str:
    """What guessing would get. On pages that is seldom 50%."""
    if not task.binary:
        return f"guessing: {fmean(1 / len(shown[outcome.trial].items) for outcome in scored):.0%}"
    share = fmean(bool(truth(outcome, task)) for outcome in scored)
    return f"always saying {'yes' if share >= 0.5 else 'no'}: {max(share, 1 - share):.0%}"


def _bar(probability: float) -> str:
    return f"{probability:.2f} [{'#' * round(probability * BAR_WIDTH):<{BAR_WIDTH}}]"


def _share(right: list[bool]) -> str:
    return f"{sum(right)} of {len(right)} ({fmean(right):.0%})"


def _validation_line(result: Validation) -> str:
    error, precision = (
        "unknown" if degrees is None else f"{degrees:.2f}°"
        for degrees in (result.error_deg, result.precision_deg)
    )
    verdict = f"failed ({result.problem})" if result.problem else "passed"
    measures = f"accuracy {error}, precision {precision}, loss {result.lost_share:.0%}"
    return f"Validation {result.check} {verdict}: {measures}."
