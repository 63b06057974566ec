import shutil

import polars as pl
import pytest
from faults import cut_after
from live import completed, free_ports
from pages import SETUP, write_collage

import dejagaze
from dejagaze.shared.bus.messages import INTERRUPTED, Prediction
from dejagaze.shared.storage.data import load_data
from dejagaze.shared.storage.page_columns import pictures_in_cell
from dejagaze.shared.storage.recording import open_recording

FACTS = ["trial", "image", "response", "rt_ms", "duration_ms", "excluded", "relevant", "target"]


def both_models(folder):
    return ["--model", folder / "page.model", "--model", folder / "item.model", "--speed", "max"]


def assert_both_tasks_equal_offline(recording, models, data):
    assert dejagaze.verify(recording).whole
    live = load_data([recording]).viewings
    with open_recording(recording) as opened:
        finals = [one for one in opened.messages(Prediction) if one.index is None]
    for task in ("page", "item"):
        offline = dejagaze.predict(models / f"{task}.model", data)
        offline = offline.filter(participant=live["participant"][0])
        own = [one for one in finals if one.model == f"{task}.model"]
        assert [(one.trial, one.item) for one in own] == offline["trial", "item"].rows()
        highest = [max(one.items, default=None) for one in own]
        assert highest == pytest.approx(offline["p_item"].to_list(), abs=1e-9)
        column = "p_relevant" if task == "page" else "item"
        assert live[column].to_list() == pytest.approx(offline[column].to_list(), abs=1e-9)
        assert live[column].count() > 0.9 * live.height


@pytest.fixture(scope="module")
def session(collage, tmp_path_factory):
    words = ["dejagaze", "run", collage, "--participant", "sim01", *both_models(collage)]
    return completed(words, tmp_path_factory.mktemp("session"), rate_hz=60)


def test_a_live_collage_equals_its_simulation_and_its_offline_predictions(session, collage):
    assert_both_tasks_equal_offline(session.recording, collage, session.recording)
    live, simulated = (load_data([one]) for one in (session.recording, collage / "cohort"))
    expected = simulated.viewings.filter(participant="sim01")
    assert (
        live.viewings[[*FACTS, "pictures"]]
        .cast(pl.String)
        .equals(expected[[*FACTS, "pictures"]].cast(pl.String))
    )
    assert live.setup().collage
    assert session.output.count("P(relevant)") == 12
    assert session.output.count("(practice)") == 2
    assert " of 10 (" in session.output
    assert "are simulated" in session.output


@pytest.mark.parametrize("options", [{}, {"format": "bids"}, {"anonymise": True}])
def test_an_export_keeps_the_labels_and_the_live_results(session, collage, tmp_path, options):
    exported = dejagaze.export(session.recording, tmp_path / "out", **options)
    dejagaze.import_files([exported], tmp_path / "back")
    before, after = (load_data([one]).viewings for one in (session.recording, tmp_path / "back"))
    columns = ["relevant", "target", "item"]
    assert after[columns].cast(pl.String).equals(before[columns].cast(pl.String))
    offline = dejagaze.predict(collage / "page.model", tmp_path / "back")["p_relevant"]
    assert after["p_relevant"].cast(float).to_list() == pytest.approx(offline.to_list(), abs=1e-4)
    (codebook,) = exported.rglob("codebook.csv")
    assert "Kept as it was" not in codebook.read_text()


def test_a_study_folder_keeps_the_pictures_of_its_pages(session, tmp_path):
    once = dejagaze.export(session.recording, tmp_path / "once")
    twice = load_data([dejagaze.export(once, tmp_path / "twice")])
    shown = {name for cell in twice.viewings["pictures"] for name in pictures_in_cell(cell)}
    assert shown
    assert twice.image_files.keys() == shown


def test_a_collage_resumes_and_then_replays(session, collage, tmp_path):
    shutil.copytree(session.recording.parent, tmp_path / "recordings")
    cut_after(tmp_path / "recordings" / session.recording.name, "outcome", 5)

    resumed = completed(["dejagaze", "run", "--resume", "--speed", "max"], tmp_path).recording

    viewings = load_data([resumed]).viewings
    assert viewings.filter(excluded=INTERRUPTED)["trial"].to_list() == [6]
    assert viewings["image", "target"].equals(
        load_data([session.recording]).viewings["image", "target"]
    )
    assert_both_tasks_equal_offline(resumed, collage, resumed)
    (tmp_path / "again").mkdir()
    words = ["dejagaze", "replay", resumed, *both_models(collage)]
    replayed = completed(words, tmp_path / "again").recording
    assert_both_tasks_equal_offline(replayed, collage, resumed)
    assert (
        load_data([replayed]).viewings[[*FACTS, "pictures"]].equals(viewings[[*FACTS, "pictures"]])
    )


def test_the_doctor_knows_which_experiments_a_page_model_can_score(collage, tmp_path):
    dejagaze.train(collage / "cohort", tmp_path / "klami", task="item", method="klami")
    wider = write_collage(tmp_path / "wider", "columns = 3, relevant_pages = 2")

    def finding(experiment):
        checks = dejagaze.doctor(experiment, model=tmp_path / "klami", port=free_ports()).checks
        return next(one.detail for one in checks if one.check == "model")

    assert "fits the experiment" in finding(collage)
    assert "pages of 4 items, not of 6" in finding(wider)
    timed = "duration_ms = 500"
    memory = f'phase = [{{kind = "study", {timed}}}, {{kind = "test", {timed}}}]'
    (wider / "experiment.toml").write_text(memory + SETUP)
    assert "this experiment shows none" in finding(wider)


def test_a_real_person_replays_as_they_score_offline(real_data, tmp_path):
    mirman = real_data / "mirman"
    dejagaze.train(mirman, tmp_path / "item.model", task="item", exclude="p01")
    # Every page of it holds a target, so a page model can learn only from made-up labels.
    shutil.copytree(mirman, tmp_path / "halved")
    viewings, kept = pl.read_csv(mirman / "viewings.csv"), pl.col("trial") % 2
    viewings.with_columns(relevant=kept, target=pl.when(kept == 1).then("target")).write_csv(
        tmp_path / "halved/viewings.csv"
    )
    dejagaze.train(tmp_path / "halved", tmp_path / "page.model", task="page", exclude="p01")

    words = ["dejagaze", "replay", mirman, "--participant", "p01", *both_models(tmp_path)]
    command = completed(words, tmp_path)

    assert_both_tasks_equal_offline(command.recording, tmp_path, mirman)
    assert "targets right (guessing: 25%)" in command.output
