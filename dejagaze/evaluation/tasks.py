"""What differs between the tasks when they are judged and described."""

from dataclasses import dataclass

from dejagaze.shared.methods.registry import Task


@dataclass(frozen=True, kw_only=True)
class Terms:
    unit: str
    """What one prediction is about."""
    headlines: tuple[str, ...]
    """The figures that are compared and tested. The first ranks the methods."""
    probability: str
    positive: str
    """What a probability is that of."""
    negative: str


TERMS: dict[Task, Terms] = {
    "seen": Terms(
        unit="viewing",
        headlines=("auc", "accuracy"),
        probability="p_seen",
        positive="seen",
        negative="unseen",
    ),
    "page": Terms(
        unit="page",
        headlines=("auc", "accuracy"),
        probability="p_relevant",
        positive="relevant",
        negative="irrelevant",
    ),
    "item": Terms(
        unit="page",
        headlines=("accuracy",),
        probability="p_item",
        positive="right",
        negative="wrong",
    ),
}
