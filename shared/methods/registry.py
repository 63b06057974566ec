"""The table of methods. Each is imported only when used, so that services start light."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Literal

from dejagaze.shared.errors import InputError, suggest

if TYPE_CHECKING:
    from dejagaze.shared.methods.method import Method

Task = Literal["seen", "page", "item"]
"""Was the picture seen before? Does the page hold a relevant picture? Which one is it?"""

_THESIS = {
    "msl": "thesis.discriminative:SaccadeLength",
    "vec": "thesis.discriminative:SaccadeVector",
    "dur": "thesis.discriminative:Durations",
    "exp": "thesis.discriminative:Experimental",
    "sig": "thesis.discriminative:Significance",
    "all-features": "thesis.discriminative:AllFeatures",
    "dcs": "thesis.spatial:MeanShiftClusters",
    "mog": "thesis.spatial:GaussianMixtures",
    "uc-ia": "thesis.string_edit:UniformImagewise",
    "ws-ia": "thesis.string_edit:WeightedImagewise",
    "uc-pa": "thesis.string_edit:UniformPairwise",
    "ws-pa": "thesis.string_edit:WeightedPairwise",
    "mc1": "thesis.markov:FirstOrderChain",
    "mc2": "thesis.markov:SecondOrderChain",
    "hmmm": "thesis.hidden_markov:PositionModel",
    "hmmd": "thesis.hidden_markov:DurationModel",
}
THESIS_METHODS = tuple(_THESIS)
METHODS = {
    "default": "default.method:Default",
    "default-no-baseline": "default.method:DefaultWithoutBaseline",
    "logistic": "logistic:Logistic",
    **_THESIS,
    "entropy": "thesis.markov:Entropy",
}
ITEM_BASELINES = {
    "last-fixated": "relevance.rules:LastFixated",
    "longest-dwell": "relevance.rules:LongestDwell",
}
METHODS_BY_TASK: dict[Task, dict[str, str]] = {
    "seen": METHODS,
    "page": {"default": "relevance.page:DefaultPage", "klami": "relevance.klami:KlamiPage"},
    "item": {
        "default": "relevance.item:DefaultItem",
        "klami": "relevance.klami:KlamiItem",
        **ITEM_BASELINES,
    },
}
DEFAULT_METHOD = "default"


def methods_of(task: Task) -> dict[str, str]:
    if task not in METHODS_BY_TASK:
        raise InputError(f"no task {task!r}; {suggest(task, METHODS_BY_TASK)}")
    return METHODS_BY_TASK[task]


def method_named(name: str, task: Task = "seen") -> "type[Method]":
    if name not in (methods := methods_of(task)):
        others = [one for one, theirs in METHODS_BY_TASK.items() if name in theirs]
        hint = f"it is for --task {' or '.join(others)}" if others else suggest(name, methods)
        raise InputError(f"no method {name!r} for the task {task!r}; {hint}")
    method: type[Method] = resolve_name(f"dejagaze.shared.methods.{methods[name]}")
    return method
