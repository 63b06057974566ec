"""What the operator reads of pages: a line for each, and how gaze did against guessing."""

from collections.abc import Mapping, Sequence

from dejagaze.services.presenter.wording import bar, share
from dejagaze.shared.bus.messages import Outcome, Prediction
from dejagaze.shared.gaze.geometry import Stimulus
from dejagaze.shared.session.tally import is_right, tally

Results = Sequence[tuple[Outcome, Prediction | None]]
MARKS = {True: " right", False: " wrong", None: ""}


def page_line(
    outcome: Outcome,
    page: Prediction | None,
    item: Prediction | None,
    names: Sequence[str],
    reason: str | None,
) -> str:
    """`page` and `item` answer the two questions. With `names`, the likeliest picture is named."""
    parts = []
    if page and page.p_relevant is not None:
        mark = MARKS[is_right(outcome, page, "page")]
        parts.append(f"P(relevant) {bar(page.p_relevant)}{mark:<6}")
    if item and item.item is not None:
        mark = MARKS[is_right(outcome, item, "item")]
        highest = max(item.items)
        name = names[item.items.index(highest)] if names else f"item {item.item}"
        parts.append(f"{name} ({highest:.2f}){mark:<6}")
    if not parts:
        parts.append(f"no prediction: {reason}")
    if outcome.target is not None:
        parts.append(f"truth item {outcome.target}")
    elif outcome.relevant is not None:
        parts.append("truth relevant" if outcome.relevant else "truth none")
    if outcome.excluded and outcome.excluded not in parts[0]:
        parts.append(f"({outcome.excluded})")
    return "  ".join(parts).rstrip()


def page_summary(pages: Results, items: Results, shown: Mapping[int, Stimulus]) -> list[str]:
    """`shown` is by trial. Pages with a relevant picture are often most, so 50% is no bar."""
    lines = []
    counts = tally(pages, "page")
    if counts.gaze:
        held = [one.relevant for one, final in pages if tally([(one, final)], "page").gaze]
        usual = max((True, False), key=held.count)
        guess = f"always saying {'yes' if usual else 'no'}: {held.count(usual) / len(held):.0%}"
        lines.append(_from_gaze("pages", counts.gaze, counts.unscored, guess))
    if (picked := tally(items, "item")).gaze:
        scored = [one.trial for one, final in items if tally([(one, final)], "item").gaze]
        chance = sum(1 / len(shown[trial].items) for trial in scored) / len(scored)
        guess = f"guessing: {chance:.0%}"
        lines.append(_from_gaze("relevant pictures", picked.gaze, picked.unscored, guess))
    if counts.keys:
        lines.append(f"By key press: {share(counts.keys)} right.")
    return lines


def _from_gaze(what: str, right: list[bool], unscored: int, guess: str) -> str:
    more = f"; {unscored} more had no prediction" if unscored else ""
    return f"From gaze: {share(right)} {what} right ({guess}){more}."
