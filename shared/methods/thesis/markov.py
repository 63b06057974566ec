"""Transitions between a group's areas: a Markov chain for each class (4.6), and entropy (5.2.4)."""

from collections.abc import Sequence

import numpy as np

from dejagaze.shared.gaze.sequences import transition_cells, transition_matrix
from dejagaze.shared.methods.method import Parameters
from dejagaze.shared.methods.thesis.grouped import Contrast
from dejagaze.shared.methods.thesis.groups import Trace


class FirstOrderChain(Contrast):
    """MC1-CL."""

    order = 1

    @classmethod
    def fit_class(cls, traces: Sequence[Trace], seed: int) -> Parameters:
        sequences = (trace.sequence for trace in traces)
        matrix = transition_matrix(sequences, traces[0].areas.count, order=cls.order)
        return {"log_transitions": np.log(matrix).ravel()}

    @classmethod
    def class_score(cls, model: Parameters, trace: Trace) -> float:
        cells = transition_cells(trace.sequence, trace.areas.count, cls.order)
        return float(model["log_transitions"][cells].sum())


class SecondOrderChain(FirstOrderChain):
    """MC2-CL."""

    order = 2


class Entropy(Contrast):
    """How near a scanpath's transition entropy lies to those of each class."""

    @classmethod
    def fit_class(cls, traces: Sequence[Trace], seed: int) -> Parameters:
        return {"entropies": np.array([trace.entropy for trace in traces])}

    @classmethod
    def class_score(cls, model: Parameters, trace: Trace) -> float:
        return -float(np.abs(model["entropies"] - trace.entropy).mean())
