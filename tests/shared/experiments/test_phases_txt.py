import pytest
from PIL import Image

from dejagaze.shared.errors import InputError
from dejagaze.shared.experiments.keys import Keys
from dejagaze.shared.experiments.loading import load_experiment
from dejagaze.shared.gaze.geometry import Box

SETUP = "[screen]\nwidth_px = 1000\nheight_px = 800\npx_per_degree = 40\n"
IMAGES = ["neutral.jpg", "a/1.png", "a/2.png", "a/3.png", "C/1.png", "C/2.png"]


@pytest.fixture
def write(tmp_path):
    """Pool 1 is a, pool 2 is the empty b, and pool 3 is C."""
    for name in ("a", "b", "C"):
        (tmp_path / "images" / name).mkdir(parents=True)
    for shade, image in enumerate(IMAGES):
        Image.new("L", (2000, 100), shade).save(tmp_path / "images" / image)
    (tmp_path / "setup.toml").write_text(SETUP)

    def write(phases="study one.txt", one="next 1", two="next 1"):
        for name, text in {"phases": phases, "one": one, "two": two}.items():
            (tmp_path / f"{name}.txt").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
        return tmp_path

    return write


def images(folder, list_number=0):
    return [trial.image for trial in load_experiment(folder).trials(list_number)]


def test_every_phase_of_the_thesis_loads(write):
    folder = write(
        "keytrigger\tGood day! \\nSit down.\\\n      nPress green\n      to go on.\n\n"
        "instruction  Watch the dot\ncalibration\neyetrigger\nimage one.txt\nstudy  one.txt\n"
        "score two.txt\ndemo crowd.png\nend\n"
    )
    Image.new("L", (20, 20), 200).save(folder / "crowd.png")
    experiment = load_experiment(folder)
    assert experiment.design == load_experiment(folder / "phases.txt").design
    key, timed, check, *rest = experiment.design.phases
    assert (key.text, key.duration_ms) == ("Good day! \nSit down.\nPress green to go on.", None)
    assert (timed.text, timed.duration_ms) == ("Watch the dot", 3000)
    assert (check.kind, check.dots, check.dot_ms, check.retry) == ("validation", 8, 5000, False)
    assert [one.kind for one in rest] == ["eye_trigger", "study", "study", "test", "demo", "score"]
    trials = [
        (t.phase_number, bool(t.answers), t.cross_ms, t.duration_ms) for t in experiment.trials(0)
    ]
    assert trials == [(5, False, 3000, 5000), (6, False, 3000, 5000), (7, True, 3000, 5000)]
    assert experiment.design.keys == Keys("space", "insert", "space")
    assert experiment.stimuli["a/1.png"].box == Box(50, 377.5, 900, 45)


def test_next_starts_again_and_prev_repeats_across_phases(write):
    folder = write("study one.txt\nscore two.txt", "next 3\nnext 1\nnext 3", "next 3\nprev 1")
    trials = load_experiment(folder).trials(0)
    assert images(folder) == ["C/1.png", "a/1.png", "C/2.png", "C/1.png", "a/1.png"]
    assert [trial.seen for trial in trials] == [False, False, False, True, True]


def test_random_draws_are_new_or_old_as_asked_and_follow_the_list(write):
    folder = write(one="randomnew 1\nrandomnew 1\nrandomold 1\nrandomnew 1")
    lists = [images(folder, number) for number in range(12)]
    for first, second, old, third in lists:
        assert sorted([first, second, third]) == IMAGES[1:4]
        assert old in (first, second)
    assert len(set(map(tuple, lists))) > 4
    assert images(folder, 5) == lists[5]


def test_a_line_for_the_neutral_image_times_the_cross(write):
    trials = load_experiment(write(one="next 1 800\nnext 0 1200\nnext 1\nnext 1")).trials(0)
    assert [(t.cross_ms, t.duration_ms) for t in trials] == [
        (3000, 800),
        (1200, 5000),
        (3000, 5000),
    ]


def test_the_pool_defaults_to_the_loose_images_without_the_neutral_one(write):
    folder = write(one="next\nnext")
    Image.new("L", (20, 20), 200).save(folder / "images/top.png")
    assert images(folder) == ["top.png", "top.png"]


def test_the_text_kept_for_resuming_changes_with_a_script(write):
    assert load_experiment(write(one="next 1")).text != load_experiment(write(one="next 3")).text


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"phases": "\nkeytriger Hi"}, "phases.txt: line 2: unknown phase 'keytriger'; did you"),
        ({"phases": "study three.txt"}, "phases.txt: line 1: no script"),
        ({"phases": "score"}, "line 1: score lacks its file"),
        ({"phases": "calibration 9"}, "line 1: calibration takes nothing"),
        ({"phases": "study one.txt\ndemo gone.png"}, "phases.txt: line 2: no image"),
        ({"phases": ""}, "give at least one phase with trials"),
        ({"one": "next 1\nrandom_new 1"}, "one.txt: line 2: unknown action 'random_new'; did you"),
        ({"one": "next 2"}, "one.txt: line 1: pool 2 has no images; choose from 1, 3"),
        ({"one": "next 9"}, "line 1: pool 9 has no images"),
        ({"one": "next a"}, "line 1: 'a' is not a pool"),
        ({"one": "next 1 5"}, "line 1: duration 5: give 100"),
        ({"one": "next 1\nrandomold 3"}, "line 2: randomold needs an image of pool 3 that was"),
        ({"one": "next 0 3000"}, "one.txt: it shows no image"),
    ],
)
def test_a_fault_is_named_with_its_file_and_line(write, files, expected):
    with pytest.raises(InputError) as caught:
        load_experiment(write(**files))
    assert expected in str(caught.value)


def test_without_the_screen_it_says_where_to_put_it(write):
    folder = write()
    (folder / "setup.toml").unlink()
    with pytest.raises(InputError, match=r"write .*setup\.toml with a \[screen\] table"):
        load_experiment(folder)
