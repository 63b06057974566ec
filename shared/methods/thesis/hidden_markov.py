"""A hidden Markov model for each class, whose states start as the group's areas (4.6).

hmmlearn fits them. They are scored without it, which spares a live session its import.
"""

import logging
import math
from collections.abc import Sequence

import numpy as np

from dejagaze.shared.compiled import compiled
from dejagaze.shared.gaze.arrays import DURATION, Floats
from dejagaze.shared.gaze.sequences import PSEUDOCOUNT, transition_matrix
from dejagaze.shared.methods.method import Parameters
from dejagaze.shared.methods.thesis.grouped import Contrast
from dejagaze.shared.methods.thesis.groups import Trace

# Observations are in degrees and tenths of a second, so that one prior suits every dimension.
DURATION_UNIT_MS = 100.0
TYPICAL_DURATION_MS = 250.0
# Each state has one imagined fixation at its area's centre, and one this far from it. Without
# them, a state that a class hardly visits shrinks to a point.
PRIOR_SD = 1.0
MAX_ITERATIONS = 10
# The gain in log-likelihood for each fixation under which Baum-Welch has converged.
TOLERANCE = 0.01
# hmmlearn's time goes by the number of sequences. So the scanpaths are joined into one, with a
# state between them that emits only this: its transitions are the probabilities of starting.
BETWEEN_SCANPATHS = -1e4


class PositionModel(Contrast):
    """HMMM-CL."""

    dimensions = 2

    @classmethod
    def fit_class(cls, traces: Sequence[Trace], seed: int) -> Parameters:
        from hmmlearn.hmm import GaussianHMM  # slow to import; scoring never needs it

        # It warns of more parameters than data, and of a likelihood that the priors hold back.
        logging.getLogger("hmmlearn").setLevel(logging.ERROR)
        count = traces[0].areas.count
        between = np.full((1, cls.dimensions), BETWEEN_SCANPATHS)
        joined = np.concatenate(
            [part for trace in traces for part in (between, cls.observed(trace))]
        )
        states = np.concatenate([part for trace in traces for part in ([count], trace.sequence)])
        typical = np.full((count, 1), TYPICAL_DURATION_MS / DURATION_UNIT_MS)
        centres = np.hstack((traces[0].areas.centres / traces[0].screen.px_per_degree, typical))
        centres = np.vstack((centres[:, : cls.dimensions], between))
        joined = np.where(np.isnan(joined), centres[states], joined)

        model = GaussianHMM(
            count + 1,
            transmat_prior=1 + PSEUDOCOUNT,
            means_prior=centres,
            means_weight=1,
            covars_prior=PRIOR_SD**2,
            covars_weight=2,
            n_iter=MAX_ITERATIONS,
            tol=TOLERANCE * len(joined),
            params="tmc",
            init_params="",
            implementation="scaling",
        )
        membership = np.eye(count + 1)[:, states]
        sizes = membership.sum(axis=1, keepdims=True) + 1
        model.startprob_ = membership[:, 0]
        model.transmat_ = transition_matrix([states], count + 1)
        model.means_ = (membership @ joined + centres) / sizes
        model.covars_ = (membership @ (joined - model.means_[states]) ** 2 + PRIOR_SD**2) / sizes
        try:
            model.fit(joined)
        except ValueError:  # a fixation far from every state underflows; logarithms are slower
            model.set_params(implementation="log").fit(joined)

        onward = model.transmat_[:, :count] / model.transmat_[:, :count].sum(axis=1, keepdims=True)
        return {
            "start": onward[count],
            "transitions": onward[:count],
            "means": model.means_[:count],
            "variances": np.diagonal(model.covars_, axis1=1, axis2=2)[:count].copy(),
        }

    @classmethod
    def class_score(cls, model: Parameters, trace: Trace) -> float:
        return forward_log_likelihood(cls.observed(trace), **model)

    @classmethod
    def observed(cls, trace: Trace) -> Floats:
        return trace.xy / trace.screen.px_per_degree


class DurationModel(PositionModel):
    """HMMD-CL."""

    dimensions = 3
    needs_durations = True

    @classmethod
    def observed(cls, trace: Trace) -> Floats:
        durations = trace.viewing.fixations[:, DURATION : DURATION + 1] / DURATION_UNIT_MS
        return np.concatenate((super().observed(trace), durations), axis=1)


@compiled
def forward_log_likelihood(
    observed: Floats, start: Floats, transitions: Floats, means: Floats, variances: Floats
) -> float:
    """Under Gaussian states with diagonal covariances. A missing value is integrated out."""
    count = len(start)
    expected, joint = start.copy(), np.empty(count)
    log_scales = np.log(2 * math.pi * variances)
    total = 0.0
    for row in observed:
        for state in range(count):
            joint[state] = math.log(expected[state])
            for axis, value in enumerate(row):
                if not math.isnan(value):
                    squared = (value - means[state, axis]) ** 2 / variances[state, axis]
                    joint[state] -= 0.5 * (squared + log_scales[state, axis])
        peak = joint.max()
        expected[:] = 0.0
        for state in range(count):
            weight = math.exp(joint[state] - peak)
            for following in range(count):
                expected[following] += weight * transitions[state, following]
        mass = expected.sum()
        expected /= mass
        total += peak + math.log(mass)
    return total
