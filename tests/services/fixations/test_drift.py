import numpy as np

from dejagaze.services.fixations.targets import Drift


def warnings_for(offsets_deg):
    drift = Drift()
    return [drift.update(tuple(offset)) or bool(drift.warning) for offset in offsets_deg.tolist()]


def steady(count):
    return np.random.default_rng(0).normal([1.2, -0.4], 0.35, (count, 2))


def test_a_steady_offset_and_one_ignored_cross_are_no_drift():
    offsets = steady(200)
    offsets[[2, 50]] = 12, 9
    assert not any(warnings_for(offsets))


def test_a_slip_is_noticed_within_a_few_crosses():
    offsets = steady(40)
    offsets[30:, 1] += 1.8
    assert 30 < warnings_for(offsets).index(True) <= 36
