"""Where the fixations of each class fall, whatever their order (4.4)."""

from collections.abc import Sequence

import numpy as np

from dejagaze.shared.gaze.areas.areas import THESIS_PX_PER_DEGREE
from dejagaze.shared.gaze.areas.mixture import MixtureAreas, log_normal, mixture_areas
from dejagaze.shared.methods.method import Parameters
from dejagaze.shared.methods.thesis.grouped import Contrast
from dejagaze.shared.methods.thesis.groups import Trace, areas_of

MIN_SD_DEG = 50**0.5 / THESIS_PX_PER_DEGREE


class MeanShiftClusters(Contrast):
    """DCS-CL: each fixation counts under the cluster that makes it likeliest."""

    @classmethod
    def fit_class(cls, traces: Sequence[Trace], seed: int) -> Parameters:
        screen = traces[0].screen
        areas = areas_of((trace.viewing for trace in traces), screen)
        squares = np.zeros_like(areas.centres)
        deviations = areas.members - areas.centres[areas.member_areas]
        np.add.at(squares, areas.member_areas, deviations**2)
        variances = squares / np.bincount(areas.member_areas)[:, None]
        variances = np.maximum(variances, (MIN_SD_DEG * screen.px_per_degree) ** 2)
        return {"centres": areas.centres, "covariances": variances[:, :, None] * np.eye(2)}

    @classmethod
    def class_score(cls, model: Parameters, trace: Trace) -> float:
        return float(log_normal(trace.xy, **model).max(axis=1).sum())


class GaussianMixtures(Contrast):
    """MOG-CL."""

    @classmethod
    def fit_class(cls, traces: Sequence[Trace], seed: int) -> Parameters:
        return _mixture(traces, seed, size=None)

    @classmethod
    def refit_class(cls, traces: Sequence[Trace], seed: int, whole: Parameters) -> Parameters:
        return _mixture(traces, seed, size=len(whole["weights"]))

    @classmethod
    def class_score(cls, model: Parameters, trace: Trace) -> float:
        return float(MixtureAreas(**model).log_density(trace.xy).sum())


def _mixture(traces: Sequence[Trace], seed: int, size: int | None) -> Parameters:
    pooled = np.concatenate([trace.viewing.fixations for trace in traces])
    scale = traces[0].screen.px_per_degree
    return mixture_areas(pooled, px_per_degree=scale, seed=seed, size=size).parameters()
