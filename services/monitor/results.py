"""The results so far: a row for each viewing, how often gaze and key were right, and quality."""

from statistics import fmean
from typing import Any

from dejagaze.services.monitor.state import SessionState
from dejagaze.services.monitor.viewings import LiveViewing
from dejagaze.shared.bus.messages import Prediction
from dejagaze.shared.session.tally import (
    binary_first,
    first_choice,
    is_right,
    key_is_right,
    probability_of,
    right_keys,
    tally,
    tasks_about,
    truth,
)
from dejagaze.shared.tasks.registry import DEFAULT_TASK
from dejagaze.shared.tasks.task import Task

MAX_ROWS = 200
MAX_VERDICTS = 12
MAX_BARS = 40
MAX_CHECKS = 3


def results(state: SessionState) -> dict[str, Any]:
    concluded, tasks = state.timeline.concluded, state.tasks
    main = state.models[0] if state.models else None
    verdicts = [verdict for (_, model), verdict in state.verdicts.items() if model == main]
    judged = [(viewing.outcome, viewing) for viewing in concluded if viewing.outcome]
    tallies = {
        task: tally(((outcome, _final(viewing, state, task)) for outcome, viewing in judged), task)
        for task in tasks
    }
    predicted = [task for task in tasks if state.answering(task)] or tasks[:1]
    titles = {
        f"P({task.positive})" if task.binary else "P(chosen)"
        for pages in (False, True)
        for task in binary_first(task for task in predicted if task.pages == pages)[:1]
    }
    return {
        "count": len(concluded),
        "pages": all(task.pages for task in tasks),
        "choices": any(not task.binary for task in tasks),
        "title": titles.pop() if len(titles) == 1 else "Probability",
        "rows": [_row(viewing, state, tasks) for viewing in concluded[-MAX_ROWS:]],
        "verdicts": verdicts[-MAX_VERDICTS:],
        "test_only": any(counts.phase for counts in tallies.values()),
        "gaze": {
            task.name: {
                "heading": _heading(task) if len(tasks) > 1 else "From gaze",
                **_share(tallies[task].right),
                "unscored": tallies[task].unscored,
            }
            for task in binary_first(predicted)
        },
        "keys": _share(right_keys(tallies.values())),
    }


def _heading(task: Task) -> str:
    return f"{task.name.capitalize() if task.binary else 'Target'}, from gaze"


def _final(viewing: LiveViewing, state: SessionState, task: Task | None) -> Prediction | None:
    return viewing.finals.get(state.answering(task))


def _share(right: list[bool]) -> dict[str, int]:
    return {"right": sum(right), "of": len(right)}


def _row(viewing: LiveViewing, state: SessionState, tasks: list[Task]) -> dict[str, Any]:
    outcome, about = viewing.outcome, tasks_about(state.stimulus(viewing), tasks)
    assert outcome is not None
    task, choice = binary_first(about)[0], first_choice(about)
    final, chosen = _final(viewing, state, task), _final(viewing, state, choice)
    return {
        "trial": viewing.trial,
        "image": viewing.onset.image if viewing.onset else None,
        "phase": outcome.phase,
        "truth": truth(outcome, task),
        "truth_words": ("none", task.positive) if task.pages else task.classes,
        "target": outcome.target,
        "response": outcome.response,
        "response_words": ("no", "yes") if task.pages else DEFAULT_TASK.classes,
        "answer": outcome.answer,
        "key_right": key_is_right(outcome),
        "rt_ms": outcome.rt_ms,
        "excluded": outcome.excluded,
        "probability": probability_of(final or chosen),
        "reason": viewing.final.reason if viewing.final else None,
        "call": final.call if final else None,
        "right": is_right(outcome, final, task),
        "item": chosen.item if chosen else None,
        "item_right": is_right(outcome, chosen, choice) if choice else None,
    }


def quality(state: SessionState) -> dict[str, Any]:
    lost = [
        (trial, viewing.lost_share)
        for trial, viewing in sorted(state.timeline.viewings.items())
        if viewing.lost_share is not None
    ]
    return {
        "lost": lost[-MAX_BARS:],
        "mean_lost_share": fmean(share for _, share in lost) if lost else None,
        "crosses": [
            {"trial": cross.trial, "offset_deg": cross.offset_deg, "error_deg": cross.error_deg}
            for cross in state.crosses
        ],
        "checks": [
            # The result comes once all its dots are measured.
            {"dots": state.checks[check], "result": state.validations.get(check)}
            for check in list(state.checks)[-MAX_CHECKS:]
        ],
        "check_count": len(state.checks),
    }
