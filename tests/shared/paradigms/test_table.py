import pytest
from lures import write_lures

import dejagaze
from dejagaze.shared.errors import InputError
from dejagaze.shared.experiments.loading import load_experiment


@pytest.fixture
def folder(tmp_path):
    return write_lures(tmp_path / "lures", each=2)


def one_table(folder, content, settings="", name="t.csv", encoding="utf-8"):
    head = (folder / "experiment.toml").read_text().partition("[[phase]]")[0]
    phase = f'[[phase]]\nkind = "trials"\nduration_ms = 1000\ntable = "{name}"\n{settings}'
    (folder / "experiment.toml").write_text(head.replace("groups", "#") + phase)
    if content:
        (folder / name).write_text(content, encoding)
    return folder


def test_labels_follow_from_what_was_shown_in_any_session(folder):
    trials = load_experiment(folder).trials(0, group="young")
    studied = {trial.image for trial in trials if trial.session == 1}
    assert [trial.number for trial in trials] == list(range(1, 15))
    for trial in trials[6:12]:
        probe = trial.variables["probe"]
        assert trial.seen == (probe == "old") == (trial.image in studied)
        assert (trial.studied in studied) == (probe != "foil")
        assert [trial.response(name) for name in trial.answers] == [True, False, False]
    assert [(trial.target, trial.seen) for trial in trials[12:]] == [("2", None), ("1", None)]
    assert {trial.response("yes") for trial in trials[:6]} == {None}  # it answers the question


def test_lists_take_turns_and_each_person_gets_an_order_and_crosses_of_their_own(folder):
    experiment = load_experiment(folder)
    first, second, third = (experiment.trials(number, group="older")[:6] for number in range(3))
    images = [[trial.image for trial in trials] for trials in (first, second, third)]
    assert set(images[0]) == set(images[2])
    assert images[0] != images[2]
    assert not set(images[0]) & set(images[1])
    assert [experiment.list_name(number) for number in range(3)] == [1, 2, 1]
    crosses_ms = {trial.cross_ms for trial in first + second}
    assert len(crosses_ms) > 6
    assert 100 <= min(crosses_ms) < max(crosses_ms) <= 200
    assert first == experiment.trials(0, group="older")[:6]


def test_cells_take_the_place_of_the_phase_s_settings_and_of_the_defaults(folder):
    table = (
        "image,image_1,image_2,image_3,duration_ms,cross_ms,seen,target,practice,trial\n"
        "0a.png,,,,500,0,yes,,,7\n,1a.png,2a.png,3a.png,,,,3a.png,,8\n4a.png,,,,,,,,1,9"
    )
    experiment = load_experiment(one_table(folder, table, 'order = "shuffled"'))
    practice, *rest = experiment.trials(0)
    known, row = sorted(rest, key=lambda trial: len(trial.shown))
    assert (practice.excluded, practice.variables) == ("practice", {"source_trial": "9"})
    assert (known.duration_ms, known.cross_ms, known.seen) == (500, 0, True)
    assert (row.duration_ms, row.cross_ms, row.target) == (1000, 1000, "3")
    boxes = [item.box for item in experiment.stimuli[row.image].items]
    assert [box.left for box in boxes] == sorted({box.left for box in boxes})


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        ("image,correct,kind\n0a.png,old,é\n1a.png,new,007\n", "utf-8"),
        (
            "List\r\n\r\nImage; Correct ;kind;\r\n0A.PNG;Old;é;\r\n;;;\r\nimages\\1a.png;NEW;007;",
            "cp1252",
        ),
        ("image\tcorrect\tkind\n./0a.png\told\té\n 1a.png \tnew\t007", "utf-16"),
    ],
)
def test_a_table_reads_as_people_save_it(folder, content, encoding):
    one_table(folder, content, 'answers = {old = "f", new = "j"}', encoding=encoding)
    rows = [(t.image, t.correct, t.variables) for t in load_experiment(folder).trials(0)]
    assert rows == [("0a.png", "old", {"kind": "é"}), ("1a.png", "new", {"kind": "007"})]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("image\n0a.png\n0c.png", r"t.csv, line 3: no image '0c.png'"),
        ("image,correct\n0a.png,olde", r"t.csv, line 2: correct is 'olde'.*did you mean 'old'"),
        ("image,studied\n0a.png,x.png", "line 2: studied: no image 'x.png'"),
        ("image,duration_ms\n0a.png,2", "line 2: duration_ms is 2; give 100"),
        ("image,duration\n0a.png,2000", "did you mean the column 'duration_ms'"),
        ("image1,image2\n0a.png,1a.png", "it needs headings, such as image"),
        ("image,response\n0a.png,1", "its own column 'response'"),
        ("image,image_1\n0a.png,1a.png", "line 2: fill in either"),
        ("image_1,image_2,target\n0a.png,1a.png,3", "line 2: target '3' is not one of"),
        ("image_1,image_2,seen\n0a.png,1a.png,1", "line 2: seen is for one picture"),
        ("image,kind\n", "no rows"),
    ],
)
def test_a_fault_in_a_table_is_named_with_its_file_and_line(folder, content, message):
    one_table(folder, content, 'answers = {old = "f", new = "j"}')
    with pytest.raises(InputError, match=message):
        load_experiment(folder)


def test_a_missing_list_is_refused_before_anybody_needs_it(folder):
    (folder / "test-2.csv").unlink()
    with pytest.raises(InputError, match=r"phase 3: test-\{list\}.csv lacks list 2"):
        load_experiment(folder)


def test_two_people_may_have_different_pictures(folder, tmp_path):
    for name, image in (("ann", "0a.png"), ("bo", "1a.png")):
        (folder / f"for-{name}.csv").write_text(f"image,seen\n{image},1\n2a.png,0")
    experiment = load_experiment(one_table(folder, "", name="for-{participant}.csv"))
    with pytest.raises(InputError, match=r"no table for participant '\.\./ann'"):
        experiment.trials(0, "../ann")

    cohort = dejagaze.simulate(folder, participants=2, out=tmp_path / "cohort", rate_hz=30)

    known = dejagaze.load(cohort).viewings.filter(seen=1)
    assert known.select("participant", "image").rows() == [("ann", "0a.png"), ("bo", "1a.png")]


@pytest.mark.parametrize(
    ("file", "old", "new", "slip"),
    [
        ("test-1.csv", "0a.png,,old", "9b.png,,old", "9b.png is not shown before, yet its correct"),
        ("test-1.csv", "4b.png,4a.png", "4b.png,5a.png", "stands for 5a.png, which is not shown"),
        ("pairs-1.csv", "9a.png", "0a.png", "0a.png + 8a.png has no target"),
        ("experiment.toml", "{depth}", "{dept}", "{dept} is neither an answer nor a column"),
        ("test-2.csv", "probe", "prob", "only some of its tables have the column 'prob'"),
    ],
)
def test_a_likely_slip_is_named(folder, caplog, file, old, new, slip):
    load_experiment(folder)
    assert not caplog.text
    (folder / file).write_text((folder / file).read_text().replace(old, new))
    load_experiment(folder)
    assert slip in caplog.text
