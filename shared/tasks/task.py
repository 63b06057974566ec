"""What a task must say about itself. All other code acts on these facts, and never on its name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Literal, NamedTuple

from dejagaze.shared.gaze.geometry import Stimulus

if TYPE_CHECKING:
    from dejagaze.shared.methods.method import Method

DEFAULT_METHOD = "default"
GENERAL_METHODS = {
    DEFAULT_METHOD: "default.method:Default",
    "default-no-baseline": "default.method:DefaultWithoutBaseline",
    "logistic": "logistic:Logistic",
}
"""They can learn any binary label of single pictures."""

ONE_PICTURE, SEVERAL_PICTURES = "it shows only one picture", "it shows several pictures"
OTHER_DISPLAY = (ONE_PICTURE, SEVERAL_PICTURES)
"""The reasons for no prediction that are no failure: the task is not about that viewing."""


class DesignFactor(NamedTuple):
    """Something other than gaze that may predict a binary label."""

    subject: str
    risk: str | None = None
    """What a model may learn in place of the label. None for fair evidence."""
    advice: str = ""


DESIGN_FACTORS = {
    "position": DesignFactor(
        "position in the session",
        "fatigue, practice or a drifting calibration",
        "mix both classes throughout the session",
    ),
    "image": DesignFactor(
        "image",
        "what a picture shows",
        "rotate every image through both classes, and check with --hold-out-images",
    ),
    "category": DesignFactor(
        "category", "the category", "give every category the same share of each class"
    ),
    "duration": DesignFactor(
        "duration of the viewing", "viewing time", "show every image equally long"
    ),
    "data-loss": DesignFactor(
        "data loss", "blinks or poor tracking", "check the data quality of both classes"
    ),
}


@dataclass(frozen=True, kw_only=True, eq=False)
class Task:
    name: str
    kind: Literal["binary", "choice"] = "binary"
    """A yes or a no for each viewing, or one of the items of a page."""
    label: str
    """The column of the viewings that holds the truth. It may be a researcher's own."""
    pages: bool = False
    """Whether it is about displays of several pictures, or about single pictures."""
    fixed_window: bool = True
    """Whether methods get the same span of every viewing, so that they cannot learn its length."""
    judged_phase: str | None = None
    """Where this phase holds both classes, training and evaluation use it alone."""
    verdicts: bool = False
    """Whether the evidence of several viewings adds up to a verdict on a set of pictures."""
    protocols: Sequence[str] = ()

    methods: Mapping[str, str] = field(default_factory=GENERAL_METHODS.copy)
    """Each one's place in `shared.methods`. One of them must be the default.

    A method is imported only when it is used, so that services start light.
    """
    method_sets: Mapping[str, Sequence[str]] = field(default_factory=dict)
    rules: Sequence[str] = ()
    """The methods that are so simple that they serve as baselines."""
    baselines: Mapping[str, DesignFactor] = field(default_factory=DESIGN_FACTORS.copy)
    """For a binary task. Those of a choice are chance and the target's usual place."""

    classes: tuple[str, str]
    """The words for 0 and 1. For a choice, they say whether the chosen item is the target."""
    signal: str
    """What a model should learn, as in "it may learn viewing time instead of memory"."""
    question: str
    """Follows "the method predicted"."""
    response_question: str | None = None
    """The same for `response`, if that column holds the person's own answer to the question."""

    @property
    def binary(self) -> bool:
        return self.kind == "binary"

    @property
    def positive(self) -> str:
        return self.classes[1]

    @property
    def unit(self) -> str:
        """What one prediction is about."""
        return "page" if self.pages else "viewing"

    @property
    def probability_column(self) -> str:
        return f"p_{self.positive}" if self.binary else "p_item"

    @property
    def headlines(self) -> tuple[str, ...]:
        """The metrics that are compared and tested. The first ranks the methods."""
        return ("auc", "accuracy") if self.binary else ("accuracy",)

    def column(self, label: str) -> str:
        """The column of the viewings that is learnt under this `--label`."""
        return label if label == "response" else self.label

    def method(self, name: str) -> "type[Method]":
        method: type[Method] = resolve_name(f"dejagaze.shared.methods.{self.methods[name]}")
        return method

    def other_display(self, stimulus: Stimulus) -> str | None:
        """Why the task is not about this display. Imported data may not say what it shows."""
        if stimulus.picture_count is None or self.pages == (stimulus.picture_count > 1):
            return None
        return ONE_PICTURE if self.pages else SEVERAL_PICTURES
