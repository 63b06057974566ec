from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dejagaze.shared.retrieval import ranker as ranking
from dejagaze.shared.retrieval.ranker import Ranker
from dejagaze.shared.retrieval.vocabulary import unit_length


def kinds_index(kinds):
    """With no names, which a ranker must do without."""
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(20, 32))[kinds] + rng.normal(size=(len(kinds), 32))
    edges, colour = np.hsplit(vectors.astype(np.float32), 2)
    return SimpleNamespace(edges=edges, colour=colour)


@settings(max_examples=20)
@given(st.lists(st.floats(0, 1) | st.just(np.nan), min_size=14, max_size=14), st.integers(0, 99))
def test_each_picture_comes_once_and_feedback_alone_rebuilds_the_ranker(p_relevant, seed):
    index = kinds_index(np.arange(14))
    live, pages = Ranker(index, seed=seed), []
    while page := live.next_page(4):
        rebuilt = Ranker(index, seed=seed)
        for earlier in pages:
            rebuilt.learn(earlier, [p_relevant[row] for row in earlier])
        assert rebuilt.next_page(4) == page == live.next_page(4)
        assert np.array_equal(rebuilt.ranking(), live.ranking())
        live.learn(page, [p_relevant[row] for row in page])
        pages.append(page)
    assert [len(page) for page in pages] == [4, 4, 4, 2]
    assert sorted(np.concatenate(pages)) == list(range(14))


def test_noisy_feedback_finds_a_rare_kind():
    kinds, found = np.arange(1000) % 20, []
    index = kinds_index(kinds)
    for seed in range(20):
        ranker, rng = Ranker(index, seed=seed), np.random.default_rng(seed)
        for _ in range(25):
            page = ranker.next_page(4)
            found += list(kinds[page] == seed)
            ranker.learn(page, 0.4 * (kinds[page] == seed) + 0.6 * rng.random(4) ** 3)
    assert np.mean(found) > 4 / 20


def test_without_evidence_the_order_of_rows_decides_nothing():
    index, shown, best = kinds_index(np.arange(100) // 50), [], []
    for seed in range(100):
        ranker = Ranker(index, seed=seed)
        ranker.learn(ranker.next_page(4), [np.nan] * 4)
        shown += ranker.next_page(4)
        best += ranker.ranking()[0][:4].tolist()
    assert [np.mean(shown), np.mean(best)] == pytest.approx([49.5, 49.5], abs=5)


def test_pages_differ_between_seeds_after_the_same_feedback():
    pages = set()
    for seed in range(10):
        ranker = Ranker(kinds_index(np.arange(1000) % 20), seed=seed)
        ranker.learn([0, 1], [1.0, 0.0])
        pages.add(frozenset(ranker.next_page(4)))
    assert len(pages) > 1  # with no exploration they would all be the same


def test_the_scores_are_those_of_ridge_regression():
    index, p_relevant = kinds_index(np.arange(60) % 20), np.random.default_rng(1).random(40)
    ranker = Ranker(index, seed=0)
    ranker.learn(range(40), p_relevant)
    rows, scores = ranker.ranking()

    vectors = np.hstack([unit_length(index.edges), unit_length(index.colour)]) / 2**0.5
    level = np.append(p_relevant, [ranking.USUAL_RELEVANCE] * ranking.USUAL_WEIGHT).mean()
    shown = vectors[:40]
    weights = np.linalg.solve(
        shown.T @ shown + ranking.NOISE * np.eye(32), (p_relevant - level) @ shown
    )
    expected = level + vectors @ weights
    expected[:40] = (expected[:40] + p_relevant) / 2
    assert scores == pytest.approx(expected[rows], abs=1e-5)
    assert (np.diff(scores) <= 0).all()
