import pytest
from pages import write_collage

import dejagaze


@pytest.fixture(scope="session")
def collage(tmp_path_factory):
    """A folder with an experiment, and a `page` and an `item` model from people simulated on it."""
    folder = write_collage(tmp_path_factory.mktemp("collage"), "practice = 2")
    cohort = dejagaze.simulate(folder, participants=12, out=folder / "cohort", rate_hz=60)
    for task in ("page", "item"):
        dejagaze.train(cohort, folder / f"{task}.model", task=task)
    return folder
