"""The results so far: a row for each viewing, and how often gaze and key were right."""

from typing import Any

from dejagaze.services.monitor.state import SessionState
from dejagaze.services.monitor.viewings import Viewing, probability
from dejagaze.shared.bus.messages import Prediction
from dejagaze.shared.methods.registry import Task
from dejagaze.shared.session.tally import is_right, key_is_right, tally, truth

MAX_ROWS = 200
MAX_VERDICTS = 12


def results(state: SessionState) -> dict[str, Any]:
    concluded = state.timeline.concluded
    main = state.models[0] if state.models else None
    verdicts = [one for (_, model), one in state.verdicts.items() if model == main]
    tasks: list[Task] = ["seen"] if state.task == "seen" else ["page", "item"]
    counts = {
        task: tally(
            ((one.outcome, _final(one, state, task)) for one in concluded if one.outcome), task
        )
        for task in tasks
    }
    first = counts[tasks[0]]
    return {
        "count": len(concluded),
        "pages": state.task != "seen",
        "rows": [_row(viewing, state, tasks[0]) for viewing in concluded[-MAX_ROWS:]],
        "verdicts": verdicts[-MAX_VERDICTS:],
        "test_only": first.test_only,
        "gaze": {
            task: {**_share(one.gaze), "unscored": one.unscored}
            for task, one in counts.items()
            if task == state.task or state.answering(task)
        },
        "keys": _share(first.keys),
    }


def _final(viewing: Viewing, state: SessionState, task: Task) -> Prediction | None:
    return viewing.final if task == "seen" else viewing.finals.get(state.answering(task))


def _share(right: list[bool]) -> dict[str, int]:
    return {"right": sum(right), "of": len(right)}


def _row(viewing: Viewing, state: SessionState, task: Task) -> dict[str, Any]:
    outcome, final = viewing.outcome, _final(viewing, state, task)
    assert outcome is not None
    chosen = _final(viewing, state, "item") if task == "page" else None
    return {
        "trial": viewing.trial,
        "image": viewing.onset.image if viewing.onset else None,
        "phase": outcome.phase,
        "truth": truth(outcome, task),
        "target": outcome.target,
        "response": outcome.response,
        "answer": outcome.answer,
        "key_right": key_is_right(outcome),
        "rt_ms": outcome.rt_ms,
        "excluded": outcome.excluded,
        "probability": probability(final or chosen),
        "reason": viewing.final.reason if viewing.final else None,
        "call": final.call if final else None,
        "right": is_right(outcome, final, task),
        "item": chosen.item if chosen else None,
        "item_right": is_right(outcome, chosen, "item"),
    }
