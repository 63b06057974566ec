"""The averages of Nishimura 2015, from the counts in its appendix D."""

import numpy as np
import pytest

from dejagaze.evaluation.metrics import Scored, accuracy_over, plain_metrics

# TP, FP, FN and TN of participants 1 to 20, two lines for each of the three categories.
MC1 = """
    5,3,0,2 4,2,1,3 1,1,4,4 4,4,1,1 3,2,2,3 3,1,2,4 5,1,0,4 4,2,1,3 5,1,0,4 3,2,2,3
    1,0,4,5 5,3,0,2 5,2,0,3 4,5,1,0 5,1,0,4 3,5,2,0 4,1,1,4 3,0,2,5 4,4,1,1 5,2,0,3
    5,3,0,2 4,1,1,4 4,2,1,3 5,4,0,1 4,0,1,5 1,1,4,4 3,4,2,1 2,5,3,0 4,0,1,5 3,2,2,3
    4,4,1,1 3,0,2,5 3,0,2,5 3,2,2,3 4,2,1,3 4,3,1,2 3,1,2,4 1,1,4,4 4,3,1,2 5,5,0,0
    9,1,1,9 10,4,0,6 9,1,1,9 9,3,1,7 9,2,1,8 7,0,3,10 4,7,6,3 6,3,4,7 9,2,1,8 5,3,5,7
    4,2,6,8 6,1,4,9 8,1,2,9 7,3,3,7 10,4,0,6 9,4,1,6 7,0,3,10 2,0,8,10 10,7,0,3 9,8,1,2
"""
WS_IA = """
    5,3,0,2 4,2,1,3 5,2,0,3 5,4,0,1 5,4,0,1 4,1,1,4 4,3,1,2 4,4,1,1 5,3,0,2 2,2,3,3
    3,0,2,5 5,3,0,2 5,4,0,1 5,5,0,0 5,2,0,3 4,2,1,3 3,3,2,2 3,2,2,3 5,5,0,0 5,3,0,2
    4,1,1,4 4,0,1,5 4,1,1,4 4,0,1,5 5,1,0,4 2,0,3,5 3,2,2,3 5,5,0,0 4,2,1,3 3,1,2,4
    4,1,1,4 2,3,3,2 5,2,0,3 3,2,2,3 5,2,0,3 2,0,3,5 4,3,1,2 1,0,4,5 5,4,0,1 5,2,0,3
    10,2,0,8 9,0,1,10 6,3,4,7 6,1,4,9 7,2,3,8 5,2,5,8 4,2,6,8 5,4,5,6 6,1,4,9 4,1,6,9
    6,2,4,8 6,0,4,10 4,1,6,9 7,2,3,8 9,2,1,8 5,5,5,5 6,1,4,9 3,3,7,7 8,3,2,7 8,5,2,5
"""


@pytest.mark.parametrize(
    ("counts", "mean", "sd"), [(MC1, 0.678, 0.165), (WS_IA, 0.687, 0.124)], ids=["mc1", "ws-ia"]
)
def test_the_mean_and_sd_over_cells_are_the_published_ones(counts, mean, sd):
    table = np.array([cell.split(",") for cell in counts.split()], int)
    cells, outcome = np.divmod(np.repeat(np.arange(table.size), table.ravel()), 4)
    p_seen, labels = np.array([0.9, 0.9, 0.1, 0.1])[outcome], np.array([1, 0, 1, 0])[outcome]
    scored = Scored.of(p_seen, labels, cells % 20, np.zeros_like(cells))

    spread = accuracy_over(scored, cells)

    assert (len(scored), spread["count"]) == (800, 60)
    # The mean of MC1-CL is exactly 0.6775, and the thesis rounds a half up.
    assert [(round(spread[one] * 1e6) + 500) // 1000 / 1000 for one in ("mean", "sd")] == [mean, sd]
    assert plain_metrics(scored)["accuracy"] == table[:, [0, 3]].sum() / 800
