"""What the methods of the task `item` share."""

from abc import abstractmethod
from collections.abc import Sequence

from dejagaze.shared.gaze.geometry import Stimulus
from dejagaze.shared.methods.method import Method, Viewing


class ItemMethod(Method):
    """Its probabilities suppose that the page holds a relevant picture, and so add up to 1."""

    @abstractmethod
    def score_items(self, viewing: Viewing, *, finished: bool) -> Sequence[float]: ...

    def score(self, viewing: Viewing) -> float:
        return max(self.score_items(viewing, finished=True))

    def score_so_far(self, viewing: Viewing) -> float:
        return max(self.score_items(viewing, finished=False))

    def refusal(self, stimulus: Stimulus) -> str | None:
        return None if stimulus.items else "its page has no items"
