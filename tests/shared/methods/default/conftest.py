import pytest

from dejagaze.shared.experiments.create import create_experiment
from dejagaze.shared.experiments.loading import load_experiment
from dejagaze.shared.methods.dataset import Dataset
from dejagaze.shared.methods.training import TrainingConfig, train_model
from dejagaze.shared.simulation.cohort import simulate_cohort


@pytest.fixture(scope="session")
def simulate_demo(tmp_path_factory):
    """8 images to study, then 16 to judge, each old for every other person."""
    experiment = load_experiment(create_experiment("demo", tmp_path_factory.mktemp("demo")))
    return lambda participants, effect: simulate_cohort(
        experiment, participants=participants, rate_hz=60, effect=effect, seed=1
    )


@pytest.fixture(scope="session")
def demo_study(simulate_demo):
    return simulate_demo(24, effect=1.0)


@pytest.fixture(scope="session")
def demo_dataset(demo_study):
    return Dataset(demo_study)


@pytest.fixture(scope="session")
def default_model(demo_dataset):
    """Trained on all but the first four people."""
    return train_model(
        demo_dataset, TrainingConfig(method="default"), rows=demo_dataset.people >= 4
    )


@pytest.fixture
def strangers_viewings(demo_dataset, default_model):
    cropped = demo_dataset.cropped(default_model.description.window_ms)
    return [cropped[row] for row in (demo_dataset.people == 0).nonzero()[0]]
