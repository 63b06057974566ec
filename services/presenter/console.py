"""What the operator reads: a line for each viewing, any hold-up, and a summary."""

from pathlib import Path

from dejagaze.services.presenter.page_lines import page_line, page_summary
from dejagaze.services.presenter.wording import BAR_WIDTH, bar, share
from dejagaze.shared.bus.messages import (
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
from dejagaze.shared.methods.registry import Task
from dejagaze.shared.session.plan import Plan
from dejagaze.shared.session.tally import is_right, tally
from dejagaze.shared.storage.recording import Recording
from dejagaze.shared.storage.verification import Verification
from dejagaze.shared.terminal import say

WORDS = {True: "seen", False: "unseen", None: "unknown"}


class Console:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._images = {trial.number: trial.image for trial in plan.trials}
        self._image_width = min(40, max(map(len, self._images.values()), default=0))
        self._outcomes: dict[int, Outcome] = {}
        self._roster = Models(time_ms=0.0, scoring=[], sha256={}, notices=[])
        self._finals: dict[tuple[int, str | None], Prediction] = {}
        self._searched: dict[int, tuple[str, ...]] = {}
        self._warnings: dict[str, str | None] = {}
        self._verdicts: dict[tuple[str, str], Verdict] = {}
        self._unscored = False
        self._late: list[LateFrame] = []

    def recall(self, recording: Recording) -> None:
        self._late = list(recording.messages(LateFrame))
        self._outcomes = {outcome.trial: outcome for outcome in recording.messages(Outcome)}
        self._verdicts = {(one.set, one.model): one for one in recording.messages(Verdict)}
        self._roster = next(recording.messages(Models), self._roster)
        finals = (one for one in recording.messages(Prediction) if one.index is None)
        self._finals = {(one.trial, one.model): one for one in finals}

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
        figures = [] if self._shows_pages else self._memory_figures()
        if self._shows_pages or self._plan.setup.some_pages:
            figures += [line for line in self._page_figures() if line not in figures]
        for line in figures:
            say(line)
        for (pictures, model), verdict in sorted(self._verdicts.items()):
            basis = f"{verdict.viewings} viewings, by {model}"
            say(f"Set {pictures}: P(seen) {verdict.p_seen:.2f} from {basis}.")
        if self._plan.setup.simulated and figures:
            origin = "come from the mouse" if self._plan.by_mouse else "are simulated"
            say(f"These figures {origin}, and are no evidence of accuracy.")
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
    def _shows_pages(self) -> bool:
        tasks = [self._roster.tasks.get(name) for name in self._roster.scoring]
        return self._plan.setup.collage or (any(tasks[:1]) and not self._plan.setup.some_pages)

    @property
    def _last_model(self) -> str | None:
        """Its prediction is the last to come for a viewing."""
        return self._roster.scoring[-1] if self._roster.scoring else None

    def _final(self, trial: int, task: Task) -> Prediction | None:
        return self._finals.get((trial, self._roster.answering(task)))

    def _results(self, task: Task) -> list[tuple[Outcome, Prediction | None]]:
        return [(one, self._final(trial, task)) for trial, one in self._outcomes.items()]

    def _page_figures(self) -> list[str]:
        stimuli = self._plan.stimuli
        shown = {trial: stimuli[image] for trial, image in self._images.items() if image in stimuli}
        return page_summary(self._results("page"), self._results("item"), shown)

    def _memory_figures(self) -> list[str]:
        test_only, calls, keys, unscored = tally(self._results("seen"))
        lines = []
        if calls:
            more = f"; {unscored} more had no prediction" if unscored else ""
            lines.append(f"From gaze: {share(calls)} {'test ' * test_only}viewings right{more}.")
        if keys:
            lines.append(f"By key press: {share(keys)} right.")
        return lines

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
        outcome = self._outcomes.get(trial)
        final = self._final(trial, "seen") or self._finals.get((trial, self._last_model))
        if outcome is None or not ((trial, self._last_model) in self._finals or self._unscored):
            return
        phase = f"{outcome.phase:<5}  " if outcome.phase else ""
        place = f"{trial:>3}  {phase}{self._images[trial]:<{self._image_width}}"
        shown = self._plan.stimuli.get(self._images[trial])
        if self._shows_pages or (shown and (shown.picture_count or 1) > 1):
            page, item = self._final(trial, "page"), self._final(trial, "item")
            final = page or item or final
            reason = final.reason if final else "no classifier"
            say(f"{place}  {page_line(outcome, page, item, self._searched.get(trial, ()), reason)}")
            return
        if final is None or final.p_seen is None:
            score, remark = f"none {'':{BAR_WIDTH + 2}}", final.reason if final else "no classifier"
        else:
            score = bar(final.p_seen)
            remark = {True: "right", False: "wrong", None: ""}[is_right(outcome, final)]
            remark += " (unsure)" * (final.call == "unsure")
        say(f"{place}  P(seen) {score}  truth {WORDS[outcome.seen]:<7} {remark}")


def _validation_line(result: Validation) -> str:
    error, precision = (
        "unknown" if degrees is None else f"{degrees:.2f}°"
        for degrees in (result.error_deg, result.precision_deg)
    )
    verdict = f"failed ({result.problem})" if result.problem else "passed"
    measures = f"accuracy {error}, precision {precision}, loss {result.lost_share:.0%}"
    return f"Validation {result.check} {verdict}: {measures}."
