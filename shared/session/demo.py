"""The demo's experiment and model: made on first use, and kept in the user's cache folder."""

import hashlib
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

from dejagaze.shared.errors import InputError
from dejagaze.shared.experiments.create import create_experiment
from dejagaze.shared.experiments.experiment import Experiment
from dejagaze.shared.experiments.loading import load_experiment
from dejagaze.shared.session.settings import Settings
from dejagaze.shared.storage.new_paths import new_folder
from dejagaze.shared.tasks.page import PAGE

COHORT_SIZE = 32
# Faster sampling changes the scanpaths very little, and would only slow the first start.
MAX_COHORT_RATE_HZ = 300.0


def demo_experiment() -> Experiment:
    folder = _cache() / "experiment"
    if not folder.exists():
        try:
            with new_folder(folder) as draft:
                create_experiment("demo", draft, name="demo")
        except InputError:
            if not folder.exists():  # otherwise another service got there first
                raise
    return load_experiment(folder)


def demo_model(settings: Settings, say: Callable[[str], None]) -> Path:
    detector = settings.detector or "default"
    rate_hz = min(settings.simulated_rate_hz, MAX_COHORT_RATE_HZ)
    name = f"demo-search-{settings.grid}" if settings.search else "demo"
    path = _cache() / f"{detector}-{rate_hz:g}hz" / f"{name}.model"
    if not path.exists():
        say(f"First run: training the demo model on {COHORT_SIZE} simulated participants.")
        _train(path, settings, detector, rate_hz)
    say(f"The demo model is trained on simulated gaze, and is kept in {path}")
    return path


def _train(path: Path, settings: Settings, detector: str, rate_hz: float) -> None:
    # Imported here: later runs and the other services need none of it.
    from dejagaze.shared.methods.dataset import Dataset
    from dejagaze.shared.methods.finishing import fit_final
    from dejagaze.shared.methods.training import TrainingConfig
    from dejagaze.shared.methods.warm_up import warm_up_training
    from dejagaze.shared.session.search_plan import demo_collage
    from dejagaze.shared.simulation.cohort import simulate_cohort
    from dejagaze.shared.storage.model_file import save_model

    if settings.search:
        experiment, config = demo_collage(settings), TrainingConfig(task=PAGE)
    else:
        # The fixation service is compiling the detector. Going second, this can load its result.
        warm_up_training(TrainingConfig().method)
        experiment, config = demo_experiment(), TrainingConfig()
    cohort = simulate_cohort(
        experiment, participants=COHORT_SIZE, rate_hz=rate_hz, effect=1.0, seed=0
    )
    save_model(fit_final(Dataset(cohort, detector=detector), config), path)


@cache
def _fingerprint() -> str:
    digest = hashlib.sha256()
    for file in sorted(Path(__file__).parents[1].rglob("*")):
        if file.suffix in (".py", ".toml"):
            digest.update(file.read_bytes())
    return f"{version('dejagaze')}-{digest.hexdigest()[:8]}"


def _cache() -> Path:
    """Named after the code that fills it, so that an upgrade never meets a stale demo."""
    return user_cache_path("dejagaze") / f"demo-{_fingerprint()}"
