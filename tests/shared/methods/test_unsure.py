import numpy as np
import pytest

from dejagaze.shared.methods.finishing import NEVER_SURE, margin_for


def calibrated(seed, count=4000):
    random = np.random.default_rng(seed)
    p_seen = random.beta(2, 2, count)
    return p_seen, (random.random(count) < p_seen).astype(int)


@pytest.mark.parametrize("wanted", [0.75, 0.85])
def test_the_margin_gives_new_viewings_the_wanted_accuracy_and_little_more(wanted):
    p_seen, labels = calibrated(99, 200_000)
    right, sureness = (p_seen > 0.5) == labels, np.abs(p_seen - 0.5)
    margins = [margin_for(*calibrated(seed), wanted) for seed in range(30)]
    achieved = np.mean([right[sureness >= margin].mean() for margin in margins])
    assert wanted <= achieved <= wanted + 0.02


def test_a_few_lucky_calls_do_not_make_noise_sure():
    p_seen, labels = calibrated(0)
    assert margin_for(p_seen, np.random.default_rng(0).permutation(labels), 0.9) == NEVER_SURE


def test_equally_sure_calls_count_together():
    assert margin_for(np.full(100, 0.9), np.repeat([1, 0], 50), 0.7) == NEVER_SURE
