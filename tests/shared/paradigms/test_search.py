import math

import pytest
from pages import write_collage

from dejagaze.shared.paradigms.search import Judgement, Search
from dejagaze.shared.retrieval.index import index_folder


def test_two_pictures_that_both_held_the_gaze_do_not_share_one_vote():
    first, second, dull = Judgement((0.49, 0.49, 0.01), 0.99).relevance()
    assert first == second > 0.6 > 0.05 > dull
    assert Judgement((0.98, 0.02), 1.0).relevance() == pytest.approx([0.766, 0.0625], abs=1e-3)
    assert Judgement((0.7, 0.3)).relevance() == (0.7, 0.3)


def test_a_page_with_no_prediction_is_used_up_and_changes_no_score(tmp_path):
    search = Search(index_folder(write_collage(tmp_path) / "images"), seed=0)
    page, before = search.next_page(4), search.ranker.ranking()[1].tolist()

    search.learn((*page, "added-since.png"), Judgement.of(None))

    assert search.ranker.ranking()[1].tolist() == before
    assert [math.isnan(one) for one in search.feedback.values()] == [True] * 4
    assert not set(page) & set(search.next_page(48))
