"""The keys of what `analyse` returns. A number that is undefined is None."""

from typing import Any, TypedDict


class Mean(TypedDict):
    """Over participants, with its 95% interval."""

    participants: int
    mean: float | None
    interval: list[float] | None


class _TTest(TypedDict):
    t: float | None
    df: int | None
    p: float | None
    effect_size: float | None


class MeanTest(Mean, _TTest):
    """Against zero."""


class PairedTest(_TTest):
    participants: int
    first: float
    second: float
    difference: float
    interval: list[float] | None
    p_holm: float | None
    by_participant: dict[str, list[float]]


class Behaviour(TypedDict):
    answers: int
    score: Mean
    accuracy: Mean
    hit_rate: Mean
    false_alarm_rate: Mean
    d_prime: MeanTest
    criterion: Mean
    rt_ms: Mean
    rt_correct_against_wrong: PairedTest | None
    accuracy_by_category: dict[str, Mean]
    answer_shares: dict[str, dict[str, Mean]]
    """By the right answer, then by the answer given. Empty without named answers."""
    by_participant: dict[str, dict[str, float | None]]


class Quality(TypedDict):
    viewings: int
    usable: int
    unusable_reasons: dict[str, int]
    lost_share: float | None
    fixations_per_viewing: float
    fixation_ms: float | None
    off_screen_share: float | None
    loss_unseen_against_seen: PairedTest | None
    by_participant: dict[str, dict[str, float | None]]


class Effect(TypedDict):
    viewings: int
    measures: dict[str, PairedTest]


class Markov(TypedDict):
    layouts: int
    across_phases: bool
    permutations: int
    markov_error: dict[str, float]
    path_distance: dict[str, float]
    measures: dict[str, PairedTest]
    by_category: dict[str, dict[str, float]]


class RepeatSimilarity(TypedDict):
    pairs: int
    permutations: int
    measures: dict[str, PairedTest]


class Analysis(TypedDict):
    data: str
    simulated: bool
    participants: int
    viewings: int
    settings: dict[str, Any]
    layouts: dict[str, float | None]
    behaviour: Behaviour | None
    quality: Quality
    effects: dict[str, Effect | None]
    parts: Effect | None
    markov: Markov | None
    likeness: RepeatSimilarity | None
    excluded: list[dict[str, str | int]]
    left_out: dict[str, str]
    confounds: list[str]
    warnings: list[str]


class AnalysisDict(dict[str, Any]):
    """An `Analysis` at run time: a dict that does not fill the screen when it is shown."""

    def __repr__(self) -> str:
        people = f"{self['participants']:,} {'simulated ' * self['simulated']}participants"
        keys = ", ".join(key for key, value in self.items() if value and isinstance(value, dict))
        return f"<Analysis of {self['data']!r}: {people}, {self['viewings']:,} viewings; {keys}>"
