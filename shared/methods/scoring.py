"""One person's viewings through one model, in order. Live and offline both go this way."""

from typing import NamedTuple

from dejagaze.shared.gaze.arrays import Fixations
from dejagaze.shared.gaze.geometry import Stimulus
from dejagaze.shared.gaze.items import any_on_screen, in_reading_order
from dejagaze.shared.methods.linear import logit
from dejagaze.shared.methods.method import Viewing
from dejagaze.shared.methods.model import TrainedModel
from dejagaze.shared.methods.window import cut

NO_PREFERENCE = 1e-9


class Score(NamedTuple):
    probability: float | None
    """Of the positive class, or for a choice, of `item`."""
    reason: str | None = None
    call: str | None = None
    because: tuple[tuple[str, float], ...] = ()
    items: tuple[float, ...] = ()
    """Of each of the page's items being the target, where the method can tell."""
    item: str | None = None
    """The likeliest of them."""
    evidence: float | None = None
    """For verdicts: the log-odds of seen without the person's baseline."""


class Scorer:
    def __init__(self, model: TrainedModel, *, explains: bool = False) -> None:
        self.model, self._explains = model, explains
        self.window_ms, self.task = model.description.window_ms, model.task
        self._method = model.for_one_person()

    def running(self, image: str, stimulus: Stimulus, fixations: Fixations) -> Score:
        if reason := self.task.other_display(stimulus):
            return Score(None, reason)
        inside = cut(fixations, self.window_ms, self.task)
        if not len(inside):
            return Score(None, "too little gaze: no fixation")
        viewing = Viewing(image, stimulus, inside)
        if self.task.pages:
            return self._page(viewing, finished=False)
        return Score(self._method.score_so_far(viewing))

    def final(self, cropped: Viewing | str) -> Score:
        """Score what `window.crop_to_window` returned, and only then learn from it."""
        if isinstance(cropped, str):
            return Score(None, cropped)
        score = self._page(cropped, finished=True) if self.task.pages else self._picture(cropped)
        self.recall(cropped)
        return score

    def recall(self, cropped: Viewing | str) -> None:
        """Learn from a viewing without scoring it, as after a restart."""
        if not isinstance(cropped, str) and not self._method.refusal(cropped.stimulus):
            self._method.remember(_as_trained(cropped) if self.task.pages else cropped)

    def _picture(self, viewing: Viewing) -> Score:
        probability, evidence = self._method.score(viewing), None
        because = tuple(self._method.explain(viewing)) if self._explains else ()
        if self.task.verdicts and (evidence := self._method.verdict_evidence(viewing)) is None:
            evidence = logit(probability)
        return Score(probability, None, self.model.call(probability), because, evidence=evidence)

    def _page(self, viewing: Viewing, *, finished: bool) -> Score:
        method, listed, viewing = self._method, viewing.stimulus, _as_trained(viewing)
        if reason := method.refusal(viewing.stimulus):
            return Score(None, reason)
        if not any_on_screen(viewing.fixations, method.context.screen):
            return Score(None, "too little gaze: no fixation on the screen")
        items = tuple(method.score_items(viewing, finished=finished))
        if not self.task.binary and len(items) > 1 and max(items) - min(items) < NO_PREFERENCE:
            return Score(None, "too little gaze: none that tells its pictures apart")
        places = viewing.stimulus.items
        likeliest = places[items.index(max(items))].name if items else None
        if items and viewing.stimulus is not listed:
            items = tuple(items[places.index(item)] for item in listed.items)
        probability = method.score(viewing) if finished else method.score_so_far(viewing)
        return Score(probability, items=items, item=likeliest)


def _as_trained(viewing: Viewing) -> Viewing:
    """A replayed study may list a page's items in any order."""
    page = in_reading_order(viewing.stimulus)
    return viewing if page == viewing.stimulus else Viewing(viewing.image, page, viewing.fixations)
