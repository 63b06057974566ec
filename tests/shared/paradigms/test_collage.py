from collections import Counter

import pytest
from designs import experiment_of
from hypothesis import given
from hypothesis import strategies as st
from pages import write_collage

from dejagaze.shared.errors import InputError
from dejagaze.shared.experiments.create import create_experiment
from dejagaze.shared.experiments.loading import load_experiment
from dejagaze.shared.gaze.geometry import Stimulus
from dejagaze.shared.paradigms.collage import CollagePhase


def arranged(seed, *, count=100, with_target=70, practice=10, columns=2):
    phase = CollagePhase(
        relevant="red", columns=columns, pages=count, relevant_pages=with_target, practice=practice
    )
    pictures = [
        f"{'red' if n < count else 'reddish'}/{n}" for n in range(count * (2 * columns + 1))
    ]
    return experiment_of([phase], dict.fromkeys(pictures, Stimulus()), seed)


@given(st.integers(), st.integers(1, 4), st.integers(2, 30), st.data())
def test_pages_hold_one_target_at_most_in_balanced_places(seed, columns, count, data):
    with_target, practice = data.draw(st.integers(1, count)), data.draw(st.integers(0, count - 1))
    plan = arranged(seed, count=count, with_target=with_target, practice=practice, columns=columns)
    pages = plan.trials(data.draw(st.integers(0, 50)))
    assert [(page.excluded == "practice") for page in pages] == [True] * practice + [False] * (
        count - practice
    )
    assert sum(page.target is not None for page in pages) == with_target
    assert len({one for page in pages for one in page.pictures}) == count * columns * 2
    for page in pages:
        red = [place for place, one in enumerate(page.pictures) if one.startswith("red/")]
        assert red == ([] if page.target is None else [int(page.target) - 1])
    places = Counter(page.target for page in pages[practice:])
    counts = [places[str(place + 1)] for place in range(columns * 2)]
    assert max(counts) - min(counts) <= 1


def test_everybody_gets_the_same_pages_in_their_own_order():
    first, second = (arranged(3).trials(number) for number in (0, 1))
    assert {one.image: (one.pictures, one.target, one.excluded) for one in first} == {
        one.image: (one.pictures, one.target, one.excluded) for one in second
    }
    assert [one.image for one in first] != [one.image for one in second]


def test_neither_a_page_s_id_nor_its_turn_tells_whether_it_is_relevant():
    by_id, by_turn = Counter(), Counter()
    for seed in range(150):
        for trial in arranged(seed, count=20, with_target=10, practice=4).trials(0):
            by_id[trial.image] += trial.target is not None
            by_turn[trial.number] += trial.target is not None
    assert all(50 < count < 100 for count in (*by_id.values(), *by_turn.values()))


def test_the_paper_s_design_has_its_counts_and_pages_that_look_alike_to_a_method(tmp_path):
    experiment = load_experiment(create_experiment("klami", tmp_path))
    pages = experiment.trials(0)
    assert (len(pages), sum((page.excluded == "practice") for page in pages)) == (100, 10)
    assert Counter(one.split("/")[0] for page in pages for one in page.pictures) == {
        "hoop": 70,
        "other": 330,
    }
    assert (experiment.screen.width_px, experiment.screen.height_px) == (1280, 1024)
    assert len({(one.category, one.box, one.items) for one in experiment.stimuli.values()}) == 1
    assert len({one.sha256 for one in experiment.stimuli.values()}) == 100


def test_a_larger_grid_lies_in_reading_order_within_the_working_area(tmp_path):
    experiment = load_experiment(write_collage(tmp_path, "columns = 3, relevant_pages = 2"))
    boxes = [item.box for item in experiment.stimuli["page-001"].items]
    assert [(box.left, box.top) for box in boxes] == [
        (left, top) for top in (30, 312) for left in (40, 288, 536)
    ]
    assert {(box.width, box.height) for box in boxes} == {(223, 257)}


@pytest.mark.parametrize(
    ("options", "more", "message"),
    [
        ("pages = 50", (), "50 pages need 192 pictures outside 'red', and there are 40"),
        ("columns = 4, rows = 4", (), "there are 40; add some, or lower relevant_pages"),
        ("relevant_pages = 9", (), "relevant_pages of at most 8"),
        ("practice = 12", (), "all 12 pages would be practice"),
        ("columns = 1, rows = 1", (), "two pictures or more"),
        ("columns = 1, rows = 10, relevant_pages = 1", (), "under 2 degrees"),
        ("colums = 3", (), "did you mean 'columns'"),
    ],
)
def test_a_collage_that_cannot_be_shown_is_refused_with_the_mend(tmp_path, options, more, message):
    with pytest.raises(InputError, match=message):
        load_experiment(write_collage(tmp_path, options, *more))


def test_cells_that_the_fit_makes_too_small_are_blamed_on_it(tmp_path):
    with (write_collage(tmp_path) / "experiment.toml").open("a") as file:
        file.write("[images]\nfit_width_px = 40\n")
    with pytest.raises(InputError, match="raise the images' fit to 50 px"):
        load_experiment(tmp_path)


def test_practice_never_takes_every_relevant_page(tmp_path):
    trials = load_experiment(write_collage(tmp_path, "relevant_pages = 1, practice = 9")).trials(0)
    assert [one.target is not None for one in trials] == [False] * 9 + [True]


def test_a_misspelt_sub_folder_is_refused_with_the_nearest(tmp_path):
    write_collage(tmp_path)
    (tmp_path / "images/red").rename(tmp_path / "images/reds")
    with pytest.raises(InputError, match=r"phase 1: relevant: .*did you mean 'reds'"):
        load_experiment(tmp_path)


def test_a_second_collage_has_its_own_pages_and_keeps_its_labels(tmp_path):
    folder = write_collage(tmp_path, "", 'kind = "collage", relevant = "red"')
    trials = load_experiment(folder).trials(0)
    assert len({trial.image for trial in trials}) == len({trial.pictures for trial in trials}) == 24
    for trial in trials:
        red = [str(n) for n, name in enumerate(trial.pictures, 1) if name.startswith("red/")]
        assert [trial.target] == (red or [None])
