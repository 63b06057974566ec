import numpy as np
import pytest
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KNeighborsClassifier

from dejagaze.shared.gaze.areas.areas import item_areas
from dejagaze.shared.gaze.areas.mean_shift import (
    SCALE_DEG,
    MeanShiftAreas,
    cluster,
    mean_shift_areas,
)
from dejagaze.shared.gaze.areas.mixture import mixture_areas
from dejagaze.shared.gaze.geometry import Box, Item, Stimulus

PX_PER_DEGREE = 35.0
CENTRES = np.array([[200.0, 200.0], [600.0, 250.0], [400.0, 600.0]])


def fixations_at(xy, duration_ms=200.0):
    fixations = np.full((len(xy), 5), np.nan)
    fixations[:, 1], fixations[:, 2:4] = duration_ms, xy
    return fixations


def blobs(each=100, sd=20.0, seed=0):
    return np.random.default_rng(seed).normal(np.repeat(CENTRES, each, axis=0), sd)


def stimulus(**boxes):
    return Stimulus(items=tuple(Item(name, Box(*box)) for name, box in boxes.items()))


@pytest.mark.parametrize("find", [mean_shift_areas, mixture_areas])
class TestAreasFromGaze:
    def test_three_blobs_are_three_areas(self, find):
        areas = find(fixations_at(blobs()), px_per_degree=PX_PER_DEGREE)
        own = areas.assign(CENTRES)
        assert areas.count == 3
        assert areas.centres[own] == pytest.approx(CENTRES, abs=6)
        assert areas.assign(blobs(seed=1)).tolist() == np.repeat(own, 100).tolist()

    @pytest.mark.parametrize("repeats", [1, 4])
    def test_one_place_is_one_area_that_takes_everything(self, find, repeats):
        areas = find(fixations_at([[30.0, 40.0]] * repeats), px_per_degree=PX_PER_DEGREE)
        assert areas.centres.tolist() == [[30, 40]]
        assert areas.assign(CENTRES).tolist() == [0, 0, 0]

    def test_parameters_give_the_same_areas(self, find):
        areas = find(fixations_at(blobs()), px_per_degree=PX_PER_DEGREE)
        anywhere = np.random.default_rng(2).uniform(0, 800, (200, 2))
        again = type(areas)(**areas.parameters())
        assert again.assign(anywhere).tolist() == areas.assign(anywhere).tolist()

    def test_thresholds_are_degrees(self, find):
        coarse = find(fixations_at(blobs(sd=60)), px_per_degree=PX_PER_DEGREE)
        fine = find(fixations_at(4 * blobs(sd=60)), px_per_degree=4 * PX_PER_DEGREE)
        assert fine.centres == pytest.approx(4 * coarse.centres)


def test_the_scale_is_the_thesis_50_px():
    assert pytest.approx(50) == SCALE_DEG * PX_PER_DEGREE


def test_merging_points_gives_the_clusters_of_a_plain_mean_shift():
    xy = blobs(each=40, sd=35)
    shifted = xy / 50
    for _ in range(20):
        kernel = np.exp(-((shifted[:, None] - shifted) ** 2).sum(axis=2))
        shifted = kernel @ shifted / kernel.sum(axis=1, keepdims=True)
    together = np.linalg.norm(shifted[:, None] - shifted, axis=2) <= 1
    found = cluster(xy, 50.0)
    assert np.array_equal(found[:, None] == found, together)


@pytest.mark.parametrize(("duration_ms", "count", "members"), [(500, 3, 300), (700, 4, 301)])
def test_an_area_needs_one_percent_of_the_dwell_time(duration_ms, count, members):
    # The blobs hold 60,000 ms, so the bar is at 606 ms.
    stray = fixations_at([[1500.0, 900.0]], duration_ms)
    areas = mean_shift_areas(np.vstack((fixations_at(blobs()), stray)), px_per_degree=PX_PER_DEGREE)
    assert (areas.count, len(areas.members)) == (count, members)


def test_without_durations_the_dwell_filter_counts_fixations():
    xy = np.vstack((blobs(), [[1500.0, 900.0]]))
    assert mean_shift_areas(fixations_at(xy, np.nan), px_per_degree=PX_PER_DEGREE).count == 3


def test_assignment_agrees_with_scikit_learns_weighted_neighbours():
    random = np.random.default_rng(0)
    members, owners = random.uniform(0, 500, (80, 2)), random.integers(4, size=80)
    asked = np.vstack((random.uniform(0, 500, (300, 2)), members))
    expected = KNeighborsClassifier(5, weights="distance").fit(members, owners).predict(asked)
    areas = MeanShiftAreas(np.zeros((4, 2)), members, owners)
    assert areas.assign(asked).tolist() == expected.tolist()


def test_a_mixture_scores_as_scikit_learn_does():
    areas = mixture_areas(fixations_at(blobs(sd=70)), px_per_degree=PX_PER_DEGREE)
    theirs = GaussianMixture(areas.count)
    theirs.weights_, theirs.means_ = areas.weights, areas.centres
    theirs.precisions_cholesky_ = np.linalg.cholesky(
        np.linalg.inv(areas.covariances)[:, ::-1, ::-1]
    )[:, ::-1, ::-1].copy()
    asked = blobs(sd=150, seed=3)
    assert areas.log_density(asked) == pytest.approx(theirs.score_samples(asked))
    assert areas.assign(asked).tolist() == theirs.predict(asked).tolist()


def test_a_mixture_has_at_most_ten_components():
    places = np.array([[300.0 * (i % 4), 300.0 * (i // 4)] for i in range(12)])
    xy = np.random.default_rng(0).normal(np.repeat(places, 60, axis=0), 10)
    assert mixture_areas(fixations_at(xy), px_per_degree=PX_PER_DEGREE).count == 10


def test_variants_at_one_place_are_one_area():
    areas = item_areas(
        [
            stimulus(head1=(0, 0, 100, 100), tail1=(300, 0, 100, 100)),
            stimulus(tail2=(320, 0, 100, 60), head2=(0, 20, 100, 100), wing=(0, 500, 50, 50)),
        ]
    )
    assert areas.sizes.tolist() == [[100, 100], [100, 80], [50, 50]]
    assert areas.centres.tolist() == [[50, 60], [360, 40], [25, 525]]


def test_gaze_goes_to_the_smallest_box_that_holds_it_or_else_the_nearest():
    areas = item_areas(
        [stimulus(body=(0, 0, 400, 400), eye=(50, 50, 300, 300), tail=(500, 0, 9, 9))]
    )
    asked = np.array([[100.0, 100.0], [10.0, 10.0], [420.0, 5.0], [480.0, 5.0]])
    assert areas.assign(asked).tolist() == [1, 0, 0, 2]


def test_images_without_items_have_no_item_areas():
    assert item_areas([Stimulus(), Stimulus()]) is None
