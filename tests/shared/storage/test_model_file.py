import io
import json
import math
import random
import tracemalloc
import zipfile
from collections import Counter
from contextlib import suppress
from copy import deepcopy

import msgpack
import numpy as np
import pytest
from pages import write_collage

import dejagaze
from dejagaze.shared.methods.dataset import Dataset
from dejagaze.shared.methods.method import Viewing
from dejagaze.shared.methods.model import TrainedModel
from dejagaze.shared.methods.scoring import Scorer
from dejagaze.shared.methods.training import TrainingConfig, train_model
from dejagaze.shared.storage.model_file import load_model, save_model
from dejagaze.shared.tasks.registry import TASKS


def rewritten(source, target, **entries):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, entries.get(name.split(".")[0], old.read(name)))
    return target


def test_a_saved_model_scores_as_before_and_describes_itself(tmp_path, cohort):
    model = dejagaze.train(cohort, tmp_path / "m")

    assert dejagaze.predict(tmp_path / "m", cohort).equals(dejagaze.predict(model, cohort))
    with zipfile.ZipFile(tmp_path / "m") as archive:
        description = json.loads(archive.read("description.json"))
    assert (description["format"], description["window_ms"]) == (1, 2000)
    assert description["setup"]["simulated"]


def test_a_pickle_inside_a_model_is_refused(tmp_path, model_file):
    pickled = io.BytesIO()
    np.save(pickled, np.array([{}], dtype=object))
    parameters = msgpack.packb({"features": msgpack.ExtType(1, pickled.getvalue())})
    with pytest.raises(dejagaze.InputError, match="allow_pickle"):
        load_model(rewritten(model_file, tmp_path / "m", parameters=parameters))


def test_a_newer_or_damaged_model_is_refused(tmp_path, model_file):
    with pytest.raises(dejagaze.InputError, match="format 99 is too new"):
        load_model(rewritten(model_file, tmp_path / "new", description='{"format": 99}'))
    (tmp_path / "half").write_bytes(model_file.read_bytes()[:300])
    with pytest.raises(dejagaze.InputError, match="not a whole dejagaze model"):
        load_model(tmp_path / "half")


def test_saving_never_replaces_a_file_that_is_no_model(tmp_path, model_file):
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        archive.writestr("viewings.csv", "precious")
    (tmp_path / "notes.txt").write_text("precious")
    for name in ("data.zip", "notes.txt"):
        with pytest.raises(dejagaze.InputError, match="is not a model"):
            save_model(load_model(model_file), tmp_path / name)


def test_an_array_that_claims_terabytes_is_refused_before_any_is_taken(tmp_path, model_file):
    array = io.BytesIO()
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
    np.lib.format.write_array_header_1_0(array, header)
    parameters = msgpack.packb({"centre": msgpack.ExtType(1, array.getvalue())})
    with pytest.raises(dejagaze.InputError, match="larger than its data"):
        load_model(rewritten(model_file, tmp_path / "m", parameters=parameters))


@pytest.mark.parametrize("admits_it", [True, False])
def test_parameters_that_swell_are_refused_in_little_memory(tmp_path, model_file, admits_it):
    with zipfile.ZipFile(model_file) as old, zipfile.ZipFile(tmp_path / "m", "w") as new:
        new.writestr("description.json", old.read("description.json"))
        new.writestr("parameters.msgpack", bytes(30_000_000), zipfile.ZIP_DEFLATED)
        if not admits_it:
            new.getinfo("parameters.msgpack").file_size = 1000
    tracemalloc.start()
    try:
        with pytest.raises(dejagaze.InputError, match="not a whole dejagaze model"):
            load_model(tmp_path / "m")
        assert tracemalloc.get_traced_memory()[1] < 3_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("field", "value"),
    [("seen_viewings", 0), ("unseen_viewings", 0), ("seen_viewings", -4), ("window_ms", 0)],
)
def test_a_description_that_no_training_gives_is_refused(tmp_path, model_file, field, value):
    with zipfile.ZipFile(model_file) as archive:
        description = json.loads(archive.read("description.json")) | {field: value}
    with pytest.raises(dejagaze.InputError, match=f"'{field}' is not what training gives"):
        load_model(rewritten(model_file, tmp_path / "m", description=json.dumps(description)))


def test_a_changed_byte_is_refused_or_changes_nothing(tmp_path, cohort):
    model = dejagaze.train(cohort, tmp_path / "m", method="logistic")
    content, outcomes = (tmp_path / "m").read_bytes(), Counter()
    chance = random.Random(0)
    for place in range(len(content)):
        changed = bytearray(content)
        changed[place] ^= chance.choice([1, 8, 64, 255])
        (tmp_path / "changed").write_bytes(changed)
        try:
            loaded = load_model(tmp_path / "changed")
        except dejagaze.InputError:
            outcomes["refused"] += 1
        else:
            assert loaded.description == model.description
            np.testing.assert_equal(loaded.parameters, model.parameters)
    assert outcomes["refused"] > 0.9 * len(content)


@pytest.fixture(scope="module")
def datasets(cohort, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    pages = dejagaze.simulate(write_collage(folder), participants=3, out=folder / "s", rate_hz=60)
    searched = Dataset(dejagaze.load(pages))
    return {"seen": Dataset(dejagaze.load(cohort)), "page": searched, "item": searched}


def places(value):
    """Each container with a key of it. Of many like entries, the last stands for all."""
    keys = list(value) if isinstance(value, dict) else list(range(len(value)))
    alike = all(isinstance(value[key], dict | list | str) for key in keys) and len(keys) > 2
    for key in keys[-1:] if alike else keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def damaged(value):
    yield from (None, "text", -1, 0, 2.5, 10**12, math.nan, [], {}, np.zeros(1))
    if isinstance(value, np.ndarray):
        yield from (value[:0], value[1:], value[None], value > 0, np.zeros_like(value), -value)
        yield from (np.concatenate([value, value]), value + 10**6, value[::-1], value * math.nan)


@pytest.mark.parametrize(
    ("task", "method"), [(task, name) for task in TASKS for name in TASKS[task].methods]
)
def test_damaged_parameters_are_refused_or_still_give_probabilities(
    tmp_path, datasets, task, method
):
    model = train_model(datasets[task], TrainingConfig(task=TASKS[task], method=method))
    cropped = datasets[task].cropped(model.description.window_ms, model.task)
    viewings = [viewing for viewing in cropped if isinstance(viewing, Viewing)][:24:3]
    parameters = deepcopy(model.parameters)
    faults = [
        (*place, fault) for place in places(parameters) for fault in damaged(place[0][place[1]])
    ]
    save_model(model, tmp_path / "m")
    np.testing.assert_equal(load_model(tmp_path / "m").parameters, model.parameters)

    for container, key, fault in random.Random(0).sample(faults, min(len(faults), 100)):
        sound, container[key] = container[key], fault
        save_model(TrainedModel(model.description, parameters), tmp_path / "m")
        container[key] = sound
        with suppress(dejagaze.InputError):
            scorer = Scorer(load_model(tmp_path / "m"), explains=True)
            for viewing in viewings:
                running = scorer.running(viewing.image, viewing.stimulus, viewing.fixations[:2])
                for score in (running, scorer.final(viewing)):
                    assert score.reason or 0 <= score.probability <= 1, (key, fault)
