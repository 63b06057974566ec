"""How a session is going: how often gaze and key were right."""

from collections.abc import Iterable
from typing import NamedTuple

from dejagaze.shared.bus.messages import Outcome, Prediction
from dejagaze.shared.methods.registry import Task


class Tally(NamedTuple):
    test_only: bool
    """Where the test phase holds both classes, it alone counts."""
    gaze: list[bool]
    keys: list[bool]
    unscored: int


def truth(outcome: Outcome, task: Task) -> bool | str | None:
    """For `item`, only a page that holds a relevant picture has one."""
    return {"seen": outcome.seen, "page": outcome.relevant, "item": outcome.target}[task]


def is_right(outcome: Outcome | None, final: Prediction | None, task: Task = "seen") -> bool | None:
    if outcome is None or final is None or (label := truth(outcome, task)) is None:
        return None
    if task == "item":
        return None if final.item is None else final.item == label
    probability = final.p_seen if task == "seen" else final.p_relevant
    return None if probability is None else (probability > 0.5) == label


def key_is_right(outcome: Outcome) -> bool | None:
    if outcome.answer and outcome.correct:
        return outcome.answer == outcome.correct
    label = outcome.relevant if outcome.seen is None else outcome.seen
    return None if outcome.response is None or label is None else outcome.response == label


def tally(results: Iterable[tuple[Outcome, Prediction | None]], task: Task = "seen") -> Tally:
    known = [
        (one, final) for one, final in results if truth(one, task) is not None and not one.excluded
    ]
    tested = [(outcome, final) for outcome, final in known if outcome.phase == "test"]
    test_only = task == "seen" and len({outcome.seen for outcome, _ in tested}) == 2
    judged = tested if test_only else known
    gaze = [right for result in judged if (right := is_right(*result, task)) is not None]
    keys = [right for outcome, _ in judged if (right := key_is_right(outcome)) is not None]
    return Tally(test_only, gaze, keys, len(judged) - len(gaze))
