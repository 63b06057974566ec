"""Every method where there is nothing to find. Exits 1 if a mean AUC leaves 0.47 to 0.53.

    python benchmarks/chance_level.py [DATA] [--cases NAME...] [--method NAME...] [--seeds N]

The cases `8` and `20` are cohorts of that many simulated people with no memory effect, on the
default, counterbalanced design, with one person left out at a time. The other two need DATA, and
use seven folds: `ziman` (Ziman et al.), whose people were near chance themselves, and `shuffled`,
which is `foulsham` (Foulsham & Underwood 2008) with each person's labels dealt out at random.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.metrics import roc_auc_score

import dejagaze
from dejagaze.evaluation.crossvalidation import cross_validate
from dejagaze.evaluation.folds import make_folds
from dejagaze.evaluation.protocols import choose_labels
from dejagaze.shared.experiments.loading import load_experiment
from dejagaze.shared.gaze.arrays import Integers
from dejagaze.shared.methods.dataset import Dataset
from dejagaze.shared.methods.method import UNLABELLED
from dejagaze.shared.methods.registry import METHODS
from dejagaze.shared.methods.training import Recipe
from dejagaze.shared.simulation.cohort import simulate_cohort
from dejagaze.shared.storage.data import load_data

LOWEST, HIGHEST = 0.47, 0.53
# One run's AUC has an SD of about 0.03 at 8 people, and 0.02 at 20.
SEEDS = {"8": 30, "20": 10, "shuffled": 3, "ziman": 1}
FOLDS = 7
RATE_HZ = 60


def runs(
    case: str, seeds: int, data: Path | None
) -> Iterator[tuple[Dataset, Integers, int | None]]:
    """For each seed: the data, its labels and the number of folds."""
    if case.isdigit():
        with TemporaryDirectory() as folder:
            experiment = load_experiment(dejagaze.init(Path(folder) / "experiment"))
        for seed in range(seeds):
            cohort = simulate_cohort(
                experiment, participants=int(case), rate_hz=RATE_HZ, effect=0.0, seed=seed
            )
            dataset = Dataset(cohort)
            yield dataset, dataset.labels(), None
        return
    if data is None:
        sys.exit(f"The case {case} needs DATA.")
    dataset = Dataset(load_data([data / ("foulsham" if case == "shuffled" else case)]))
    for seed in range(seeds):
        labels = choose_labels(dataset, "seen", None, seed)
        if case == "shuffled":
            labels = labels.shuffled(dataset.people, np.random.default_rng(seed))
        yield dataset, labels.judged, FOLDS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--cases", nargs="+", choices=list(SEEDS))
    parser.add_argument("--method", nargs="+", default=list(METHODS))
    parser.add_argument("--seeds", type=int)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    outside = []
    for case in options.cases or [one for one in SEEDS if options.data or one.isdigit()]:
        seeds = options.seeds or SEEDS[case]
        aucs: dict[str, list[float]] = {}
        for seed, (dataset, labels, count) in enumerate(runs(case, seeds, options.data)):
            recipes = [Recipe(method=name, seed=seed) for name in options.method]
            folds = make_folds(dataset, count, seed=seed)
            [(methods, _)] = cross_validate(dataset, recipes, folds, [labels], jobs=options.jobs)
            for name, one in methods.items():
                rows = (labels != UNLABELLED) & ~np.isnan(one.probability)
                aucs.setdefault(name, []).append(roc_auc_score(labels[rows], one.probability[rows]))
        title = f"{case} simulated people" if case.isdigit() else case
        print(f"\n{title}; seeds: {seeds}\n")
        print("| Method | Mean AUC | Lowest | Highest |\n|---|---|---|---|")
        for name, values in aucs.items():
            print(f"| `{name}` | {np.mean(values):.3f} | {min(values):.3f} | {max(values):.3f} |")
            if not LOWEST <= np.mean(values) <= HIGHEST:
                outside.append(f"{name} ({title})")
    if outside:
        sys.exit(f"Not at chance: {', '.join(outside)}")


if __name__ == "__main__":
    main()
