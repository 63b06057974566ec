import numpy as np
import pytest

from dejagaze.shared.methods.participant_baseline import ParticipantBaseline, without_baselines


def test_the_mean_is_shrunk_clipped_and_passes_over_missing_values():
    baseline = ParticipantBaseline(between=[1, 1, 0.5], within=2, limit=10)
    baseline.update(np.array([4.0, np.nan, 99]))
    mean = baseline.update(np.array([2.0, 3, -4]))
    assert mean == pytest.approx([6 / (2 + 2), 3 / (1 + 2), (10 - 4) / (2 + 4)])


def test_people_and_page_sizes_are_kept_apart_and_nothing_later_counts():
    four, nine = np.full((4, 2), 6.0), np.full((9, 2), 6.0)
    pages = without_baselines([four, nine, four, four], np.array([0, 0, 0, 1]), within=2)
    assert [page.mean() for page in pages] == [6, 6, 4, 6]
