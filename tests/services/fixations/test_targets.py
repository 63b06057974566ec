import numpy as np
import pytest

from dejagaze.services.fixations.targets import Targets
from dejagaze.shared.bus.gaze_payload import pack_samples
from dejagaze.shared.bus.messages import Gaze, Target
from dejagaze.shared.gaze.arrays import EYE_VALID, EYE_X, EYE_Y, LEFT, TIME, blank_samples

TARGET = Target(seq=7, time_ms=400, from_ms=200, point=(100, 100), check=1)


def half_a_second(valid):
    samples = blank_samples(50)
    samples[:, TIME] = np.arange(50) * 10
    samples[:, LEFT + EYE_X] = np.where(samples[:, TIME] < 200, 900, 130 + np.arange(50) % 2)
    samples[:, LEFT + EYE_Y] = 60
    samples[:, LEFT + EYE_VALID] = valid
    return Gaze(time_ms=500, rate_hz=100, samples=pack_samples(samples))


@pytest.mark.parametrize("order", [1, -1], ids=["announced before", "announced after"])
def test_gaze_is_measured_over_the_targets_span_only(order):
    targets, messages = Targets(px_per_degree=10), [TARGET, half_a_second(np.arange(50) < 36)]

    (accuracy,) = [accuracy for message in messages[::order] for accuracy in targets.take(message)]

    assert accuracy.offset_deg == pytest.approx((3.05, -4))
    assert accuracy.precision_deg == pytest.approx(0.1)
    assert (accuracy.target_seq, accuracy.lost_share) == (7, pytest.approx(0.2))


def test_no_gaze_gives_no_offset_rather_than_zero():
    targets = Targets(px_per_degree=10)
    (accuracy,) = [*targets.take(TARGET), *targets.take(half_a_second(0))]
    assert (accuracy.error_deg, accuracy.precision_deg, accuracy.lost_share) == (None, None, 1)
