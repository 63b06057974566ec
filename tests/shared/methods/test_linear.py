import warnings

import numpy as np
import pytest

from dejagaze.shared.methods.linear import fit_linear, log_odds, probability


@pytest.mark.parametrize("value", [0.1, np.nan])
@pytest.mark.parametrize(("no", "yes"), [(3, 3), (48, 48), (5, 15)])
def test_constant_features_give_the_base_rate_without_a_warning(value, no, yes):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        linear = fit_linear(np.full((no + yes, 3), value), np.repeat([0, 1], [no, yes]))
    p_yes = probability(log_odds(linear, np.array([7.0, -2.0, np.nan])))
    assert p_yes == pytest.approx(yes / (no + yes), abs=1e-3)
