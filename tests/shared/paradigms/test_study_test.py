from collections import Counter
from itertools import groupby

import numpy as np
import pytest
from designs import experiment_of
from hypothesis import given, settings
from hypothesis import strategies as st

from dejagaze.shared.errors import InputError
from dejagaze.shared.gaze.geometry import Stimulus
from dejagaze.shared.paradigms.study_test import RecognitionPhase, StudyPhase

repeatable = settings(derandomize=True, deadline=None, database=None, max_examples=80)
category_sizes = st.lists(st.integers(1, 12), min_size=1, max_size=5).filter(lambda s: sum(s) > 1)
seeds = st.integers(-10, 10**6)


def plan_of(sizes, *, max_run=3, seed=0, roles=None, studies=1):
    pictures = {
        f"c{c}/{i}.png": Stimulus(f"c{c}") for c, size in enumerate(sizes) for i in range(size)
    }
    study = StudyPhase(duration_ms=1000)
    test = RecognitionPhase(duration_ms=1000, max_run=max_run)
    return experiment_of([*[study] * studies, test], pictures, seed, roles or {})


def asked(plan, list_number):
    return [trial for trial in plan.trials(list_number) if trial.answers]


def longest_run(trials):
    return max(len(list(run)) for _, run in groupby(trial.seen for trial in trials))


@repeatable
@given(category_sizes, seeds, st.integers(0, 500))
def test_a_pair_of_lists_makes_each_image_and_each_position_old_once(sizes, seed, pair):
    plan = plan_of(sizes, seed=seed)
    old = [t for number in (2 * pair, 2 * pair + 1) for t in asked(plan, number) if t.seen]
    assert sorted(trial.image for trial in old) == sorted(plan.stimuli)
    for first, second in zip(asked(plan, 2 * pair), asked(plan, 2 * pair + 1), strict=True):
        assert first.seen != second.seen


@repeatable
@given(category_sizes, seeds, st.integers(0, 500))
def test_old_and_new_balance_within_a_person_and_within_each_category(sizes, seed, number):
    plan = plan_of(sizes, seed=seed)
    surplus = Counter()
    for trial in asked(plan, number):
        surplus[plan.stimuli[trial.image].category] += 1 if trial.seen else -1
    assert max(map(abs, surplus.values())) <= 1
    assert abs(surplus.total()) <= 1


@repeatable
@given(category_sizes, seeds, st.integers(0, 500), st.integers(1, 3))
def test_seen_means_shown_earlier_and_the_test_shows_every_image_once(sizes, seed, number, studies):
    plan = plan_of(sizes, seed=seed, studies=studies)
    trials = plan.trials(number)
    assert [trial.number for trial in trials] == list(range(1, len(trials) + 1))
    for index, trial in enumerate(trials):
        assert trial.seen == any(earlier.image == trial.image for earlier in trials[:index])
        assert bool(trial.answers) == (trial.phase == "test")
    assert sorted(trial.image for trial in asked(plan, number)) == sorted(plan.stimuli)


@settings(repeatable, max_examples=300)
@given(st.integers(1, 25), st.integers(1, 25), st.integers(1, 5), seeds, st.integers(0, 3))
def test_runs_are_limited_and_only_impossible_limits_are_refused(old, new, max_run, seed, number):
    options = {"max_run": max_run, "seed": seed, "roles": {"c0": "old", "c1": "new"}}
    if max(old, new) > max_run * (min(old, new) + 1):
        with pytest.raises(InputError, match="raise max_run"):
            plan_of([old, new], **options)
    else:
        trials = asked(plan_of([old, new], **options), number)
        assert longest_run(trials) <= max_run
        assert [trial.seen for trial in trials] == [t.image.startswith("c0/") for t in trials]


@repeatable
@given(category_sizes, st.integers(1, 5), seeds, st.integers(0, 500))
def test_runs_are_limited_when_images_rotate(sizes, max_run, seed, number):
    assert longest_run(asked(plan_of(sizes, max_run=max_run, seed=seed), number)) <= max_run


def test_position_has_no_trend_even_when_most_images_are_old():
    plan = plan_of([14, 12], roles={"c0": "old"}, max_run=4)
    labels = np.array([[trial.seen for trial in asked(plan, number)] for number in range(400)])
    assert labels[:, :13].mean() == pytest.approx(labels[:, 13:].mean(), abs=0.015)


def test_the_split_changes_from_pair_to_pair_and_with_the_seed():
    splits = {
        frozenset(t.image for t in asked(plan_of([10, 10], seed=seed), number) if t.seen)
        for seed in (0, 1)
        for number in (0, 2, 4, 6)
    }
    assert len(splits) == 8


def test_lists_do_not_change_between_versions():
    # A study that is half collected must go on with the same lists after an upgrade.
    assert [trial.image for trial in plan_of([2, 2], seed=7).trials(3)] == [
        "c0/1.png",
        "c1/1.png",
        "c1/1.png",
        "c1/0.png",
        "c0/0.png",
        "c0/1.png",
    ]
