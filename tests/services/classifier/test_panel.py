import pytest

import dejagaze
from dejagaze.inputs import read_dataset
from dejagaze.services.classifier.panel import Candidate, Panel
from dejagaze.shared.bus.messages import Scanpath, Start, Verdict
from dejagaze.shared.experiments.exclusion import Exclusion
from dejagaze.shared.storage.model_file import load_model


@pytest.mark.parametrize("restart_after", [0, 5, 25])
def test_verdicts_equal_the_offline_ones_also_after_a_restart(cohort, model_file, restart_after):
    dataset = read_dataset(dejagaze.load(cohort), None)
    viewings = dataset.table.filter(participant="sim01")
    start = Start(
        time_ms=0,
        **dict.fromkeys(("session", "started", "participant", "experiment"), ""),
        **dict.fromkeys(("list_number", "experiment_text", "clock_origin_ns")),
        **{name: {} for name in ("image_files", "settings", "versions")},
        setup=dataset.setup,
        stimuli=dataset.stimuli,
        exclusion=Exclusion(),
        sets=tuple(viewings.filter(phase="test").select("trial", "category").rows()),
    )
    unknown = dict.fromkeys(("lost_share", "gaze_range", "aborted"))
    rows = viewings.select("trial", "image", "duration_ms").to_dicts()
    scanpaths = [
        Scanpath(time_ms=0, fixations=fixations.tolist(), **row, **unknown)
        for row, fixations in zip(rows, dataset.scanpaths, strict=False)
    ]
    candidates = {"model": Candidate(load_model(model_file), "hash")}

    first = Panel(candidates, start)
    sent = [message for scanpath in scanpaths for message in first.score(scanpath)][:restart_after]
    second = Panel(candidates, start, first.roster, sent)
    sent += [message for scanpath in scanpaths for message in second.score(scanpath)]

    verdicts = [message for message in sent if isinstance(message, Verdict)]
    offline = dejagaze.predict(model_file, cohort, sets="category").filter(participant="sim01")
    assert {verdict.set: verdict.p_seen for verdict in verdicts} == dict(
        offline["set", "p_seen"].rows()
    )
    assert len(verdicts) == offline["viewings"].sum()
