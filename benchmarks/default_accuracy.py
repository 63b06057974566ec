"""Accuracy and calibration of the default method on public studies, with people held out.

    python benchmarks/default_accuracy.py DATA_FOLDER [--folds K] [--draws N] [--seed N]

DATA_FOLDER holds the study folders named in STUDIES. docs/default-method.md credits their authors.
"""

import argparse
from pathlib import Path

import numpy as np

from dejagaze.evaluation.bootstrap import interval, resample_people
from dejagaze.evaluation.crossvalidation import cross_validate
from dejagaze.evaluation.folds import Fold, codes, make_folds
from dejagaze.evaluation.metrics import Scored, calibration, compute_metrics, plain_metrics
from dejagaze.shared.gaze.arrays import DURATION, ONSET, Floats
from dejagaze.shared.methods.dataset import Dataset
from dejagaze.shared.methods.method import Viewing
from dejagaze.shared.methods.scoring import Scorer
from dejagaze.shared.methods.training import TrainingConfig, score_rows, train_model
from dejagaze.shared.storage.data import load_data

STUDIES = ("wynn", "figrim", "foulsham", "foulsham-ordered", "ziman")
COMPARED = ("default", "default-no-baseline", "logistic")
TIMES_MS = (500, 1000, 1500, 2000, 2500)
STUDY_SIZES = (2, 8, 20)
SCORED_IN_A_DRAW = 8


def scored(dataset: Dataset, p_seen: Floats) -> Scored:
    return Scored.of(p_seen, dataset.labels(), dataset.people, codes(dataset.table["image"]))


def auc_with_interval(result: Scored, people: int, seed: int) -> str:
    aucs = compute_metrics(result, resample_people(people, seed))["auc"]
    low, high = interval(aucs, people) or (np.nan, np.nan)
    return f"{aucs[0]:.3f} ({low:.3f} to {high:.3f})"


def calibration_error(result: Scored) -> float:
    gaps = [one["viewings"] * abs(one["p_seen"] - one["share_seen"]) for one in calibration(result)]
    return sum(gaps) / len(result)


def accuracy(dataset: Dataset, folds: list[Fold], methods: tuple[str, ...], seed: int) -> None:
    configs = [TrainingConfig(method=name, seed=seed) for name in methods]
    (held_out,) = cross_validate(dataset, configs, [(folds, dataset.labels())], jobs=1)
    for name, one in held_out.methods.items():
        result = scored(dataset, one.judged)
        auc = auc_with_interval(result, len(dataset.participants), seed)
        print(f"  {dataset.name:18}{name:21}{auc}  {calibration_error(result):.3f}", flush=True)


def over_time(dataset: Dataset, folds: list[Fold], seed: int) -> None:
    """The running score that stood at each time: that of the last fixation to have ended."""
    p_seen = np.full((len(TIMES_MS), dataset.table.height), np.nan)
    for fold in folds:
        model = train_model(
            dataset, TrainingConfig(method="default", seed=seed), rows=fold.training
        )
        cropped = dataset.cropped(model.description.window_ms)
        for person in np.unique(dataset.people[fold.held_out]):
            scorer = Scorer(model)
            for row in np.flatnonzero(dataset.people == person):
                if isinstance(viewing := cropped[row], Viewing):
                    ends_ms = viewing.fixations[:, ONSET] + viewing.fixations[:, DURATION]
                    for step, time_ms in enumerate(TIMES_MS):
                        ended = viewing.fixations[ends_ms <= time_ms]
                        score = scorer.running(viewing.image, viewing.stimulus, ended)
                        p_seen[step, row] = score.probability
                scorer.final(viewing)
    for time_ms, standing in zip(TIMES_MS, p_seen, strict=True):
        result = scored(dataset, standing)
        auc = auc_with_interval(result, len(dataset.participants), seed)
        share = len(result) / len(standing)
        print(f"  {time_ms:5} ms  {auc}  {calibration_error(result):.3f}  {share:.1%}", flush=True)


def small_study(dataset: Dataset, size: int, draws: int, seed: int) -> None:
    """Train on one person fewer than `size`, as leaving one out would, and score others."""
    random = np.random.default_rng(seed)
    aucs: dict[str, list[float]] = {"default": [], "logistic": []}
    for _ in range(draws):
        rank = random.permutation(len(dataset.participants))[dataset.people] - (size - 1)
        training, held_out = rank < 0, (rank >= 0) & (rank < SCORED_IN_A_DRAW)
        for name, found in aucs.items():
            model = train_model(dataset, TrainingConfig(method=name, seed=seed), rows=training)
            p_seen = np.full(dataset.table.height, np.nan)
            p_seen[held_out] = [one.probability for one in score_rows(model, dataset, held_out)]
            found.append(plain_metrics(scored(dataset, p_seen))["auc"])
    means = "  ".join(f"{name} {np.mean(found):.3f}" for name, found in aucs.items())
    print(f"  {dataset.name:18}{size:3} people  {means}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--folds", type=int, default=7)
    parser.add_argument("--draws", type=int, default=12)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    seed = options.seed
    datasets = {name: Dataset(load_data([options.data / name])) for name in STUDIES}
    wynn = datasets["wynn"]

    print("Final AUC (95% interval over people), expected calibration error")
    for dataset in datasets.values():
        accuracy(dataset, make_folds(dataset, options.folds, seed=seed), COMPARED, seed)
    print("The same, with images held out too")
    folds = make_folds(wynn, options.folds, hold_out_images=True, seed=seed)
    accuracy(wynn, folds, ("default",), seed)
    print("wynn while the viewing is open: AUC, calibration error, viewings with a score")
    over_time(wynn, make_folds(wynn, options.folds, seed=seed), seed)
    print(f"Small studies: mean AUC of {options.draws} draws")
    for name in ("wynn", "figrim", "foulsham"):
        for size in STUDY_SIZES:
            small_study(datasets[name], size, options.draws, seed)


if __name__ == "__main__":
    main()
