"""Leave-one-out of the sixteen thesis methods, against the same code on one core with numba off.

    python benchmarks/thesis_speed.py [--jobs N] [--slow-folds N]

The study is 20 simulated people with 60 viewings each, on the thesis's design, with study and test
viewings alike in use. The slow side would take hours, so it is a lower bound: `--slow-folds` folds
are timed and scaled to all 20, and the three methods that numba helps most are left out of it.
Exits 1 if the gain is under tenfold, or if any predictions differ.
"""

import argparse
import importlib
import json
import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import dejagaze
from dejagaze.evaluation.folds import make_folds
from dejagaze.shared.experiments.loading import load_experiment
from dejagaze.shared.gaze.geometry import Stimulus
from dejagaze.shared.methods.dataset import Dataset
from dejagaze.shared.methods.scoring import Scorer
from dejagaze.shared.methods.training import TrainingConfig, score_rows, train_model
from dejagaze.shared.simulation.cohort import simulate_cohort
from dejagaze.shared.storage.data import load_data
from dejagaze.shared.storage.model_file import load_model
from dejagaze.shared.storage.study_folder import write_study_folder
from dejagaze.shared.tasks.seen import THESIS_METHODS

PEOPLE, RATE_HZ, TARGET_GAIN = 20, 60, 10
TOO_SLOW = ("ws-ia", "uc-pa", "ws-pa")
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
# Compiled and interpreted sums round differently.
ROUNDING = 1e-6


def write_study(folder: Path) -> Path:
    experiment = load_experiment(dejagaze.init(folder / "experiment", design="thesis"))
    study = simulate_cohort(experiment, participants=PEOPLE, rate_hz=RATE_HZ, effect=1.0, seed=0)
    unphased = study.viewings.with_columns(pl.col("phase").replace(["study", "test"], None))
    write_study_folder(replace(study, viewings=unphased), folder / "study")
    dejagaze.fixations(folder / "study", folder / "fixations.csv")
    (folder / "fixations.csv").rename(folder / "study" / "fixations.csv")
    next((folder / "study").glob("samples.*")).unlink()  # detection has its own benchmark
    return folder / "study"


def slow_side(study: Path, fold_count: int) -> None:
    """Prints each method's seconds and scores. Imports and loading are not timed."""
    for module in ("sklearn.linear_model", "sklearn.mixture", "hmmlearn.hmm"):
        importlib.import_module(module)
    dataset = Dataset(load_data([study]))
    results = {name: {"s": 0.0, "p_seen": []} for name in THESIS_METHODS if name not in TOO_SLOW}
    for fold in make_folds(dataset, None)[:fold_count]:
        for name, result in results.items():
            started = time.perf_counter()
            model = train_model(dataset, TrainingConfig(method=name), rows=fold.training)
            result["p_seen"] += [one.probability for one in score_rows(model, dataset, fold.played)]
            result["s"] += (time.perf_counter() - started) * PEOPLE / fold_count
    print(json.dumps(results))


def live_ms(model_file: Path, dataset: Dataset) -> float:
    """The median time of a running score, over each fixation of the last person's viewings."""
    scorer, times = Scorer(load_model(model_file)), []
    for row in np.flatnonzero(dataset.people == PEOPLE - 1).tolist():
        image, scanpath = dataset.table["image"][row], dataset.scanpaths[row]
        for count in range(1, len(scanpath) + 1):
            started = time.perf_counter()
            scorer.running(image, dataset.stimuli.get(image, Stimulus()), scanpath[:count])
            times.append(time.perf_counter() - started)
    return 1000 * float(np.median(times))


def compare(folder: Path, jobs: int | None, slow_folds: int) -> list[str]:
    """Prints the table, and returns what failed."""
    study = write_study(folder)
    dataset, failures, live, alone = Dataset(load_data([study])), [], {}, {}
    last = dataset.participants[-1]
    for name in THESIS_METHODS:  # also fills numba's cache, as any earlier use would have
        dejagaze.train(study, folder / name, method=name, exclude=last)
        alone[name] = dejagaze.predict(folder / name, study).filter(participant=last)["p_seen"]
        live[name] = live_ms(folder / name, dataset)

    started = time.perf_counter()
    fast = dejagaze.evaluate(study, method="thesis", jobs=jobs, predictions=folder / "held-out.csv")
    fast_s = time.perf_counter() - started
    command = [sys.executable, __file__, "--slow-side", str(study), "--slow-folds", str(slow_folds)]
    environment = {**os.environ, **ONE_THREAD, "NUMBA_DISABLE_JIT": "1"}
    slow = json.loads(subprocess.check_output(command, env=environment))

    predictions = pl.read_csv(folder / "held-out.csv")
    print("| Method | All folds (s) | Numba off, scaled (s) | Live score (ms) |\n|---|---|---|---|")
    for name in THESIS_METHODS:
        own = predictions.filter(method=name)
        if own.filter(participant=last)["p_seen"].to_list() != alone[name].to_list():
            failures.append(f"{name} differs from train and predict")
        slow_s = "not run"
        if name in slow:
            slow_s, theirs = f"{slow[name]['s']:.0f}", np.array(slow[name]["p_seen"], float)
            ours = own["p_seen"].to_numpy()[: len(theirs)]
            if not np.allclose(ours, theirs, rtol=0, atol=ROUNDING, equal_nan=True):
                failures.append(f"{name} differs with numba off")
        print(
            f"| `{name}` | {fast['methods'][name]['seconds']:.1f} | {slow_s} | {live[name]:.2f} |"
        )
    total_s = sum(one["s"] for one in slow.values())
    print(
        f"\nevaluate: {fast_s:.0f} s. Numba off: at least {total_s:.0f} s, {total_s / fast_s:.0f}x."
    )
    if total_s < TARGET_GAIN * fast_s:
        failures.append(f"the gain is under {TARGET_GAIN}x")
    return failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--slow-folds", type=int, default=1, choices=range(1, PEOPLE + 1))
    parser.add_argument("--slow-side", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.slow_side:
        slow_side(options.slow_side, options.slow_folds)
        return
    with TemporaryDirectory() as folder:
        if failures := compare(Path(folder), options.jobs, options.slow_folds):
            sys.exit("; ".join(failures))
    print("The predictions equal those of train and predict, and those with numba off.")


if __name__ == "__main__":
    main()
