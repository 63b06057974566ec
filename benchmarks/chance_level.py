"""Methods where there is nothing to find. Exits 1 if a mean AUC leaves 0.48 to 0.52.

    python benchmarks/chance_level.py [DATA] [--cases NAME...] [--method NAME...] [--seeds N]

One person is left out at a time in these cases:

    8, 20      that many simulated people with no memory effect, on the counterbalanced design
    yes-rates  random gaze, and `--label response` of people who say yes 30 to 70% of the time
    one-class  random gaze, and 95% of the viewings seen

`shuffled` needs DATA, and uses seven folds. It is `foulsham` (Foulsham & Underwood 2008) with each
person's labels dealt out at random.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl

import dejagaze
from dejagaze.shared.experiments.loading import load_experiment
from dejagaze.shared.gaze.geometry import Screen
from dejagaze.shared.simulation.cohort import simulate_cohort
from dejagaze.shared.storage.data import load_data
from dejagaze.shared.storage.study import KEY, Study
from dejagaze.shared.storage.study_folder import write_study_folder

LOWEST, HIGHEST = 0.48, 0.52
OPTIONS: dict[str, dict[str, Any]] = {
    "8": {},
    "20": {},
    "yes-rates": {"label": "response"},
    "one-class": {},
    "shuffled": {"folds": 7},
}
PEOPLE, IMAGES, FIXATIONS = 12, 200, 8
RATE_HZ = 60


def random_gaze(seen_share: float, seed: int) -> Study:
    """People differ in their gaze and in their answers, and the two are unrelated."""
    random, count = np.random.default_rng(seed), PEOPLE * IMAGES
    people = np.arange(PEOPLE).repeat(IMAGES)
    viewings = pl.DataFrame(
        {
            "participant": [f"p{person:02}" for person in people],
            "trial": np.tile(np.arange(IMAGES) + 1, PEOPLE),
            "image": [f"i{image}" for _ in range(PEOPLE) for image in random.permutation(IMAGES)],
            "seen": (random.random(count) < seen_share).astype(int),
            "response": (random.random(count) < np.linspace(0.3, 0.7, PEOPLE)[people]).astype(int),
            "duration_ms": 250.0 * FIXATIONS,
        }
    )
    rows = viewings.join(pl.DataFrame({"onset_ms": 250.0 * np.arange(FIXATIONS)}), how="cross")
    spreads = random.uniform(90, 110, PEOPLE).repeat(IMAGES * FIXATIONS)
    x, y = 500 + spreads * random.normal(size=(2, rows.height))
    durations_ms = random.uniform(120, 230, rows.height)
    fixations = rows.select(*KEY, "onset_ms", duration_ms=durations_ms, x=x, y=y)
    return Study(
        name="noise", screen=Screen(1000, 1000, 30), viewings=viewings, fixations=fixations
    )


def study_of(case: str, seed: int, data: Path | None, folder: Path) -> Study:
    if case.isdigit():
        design = folder / "experiment"
        experiment = load_experiment(design if design.exists() else dejagaze.init(design))
        cohort = simulate_cohort(
            experiment, participants=int(case), rate_hz=RATE_HZ, effect=0.0, seed=seed
        )
        return replace(cohort, image_files={})
    if case != "shuffled":
        return random_gaze(0.95 if case == "one-class" else 0.5, seed)
    if data is None:
        sys.exit(f"The case {case} needs DATA.")
    study = load_data([data / "foulsham"])
    draws = pl.Series(np.random.default_rng(seed).random(study.viewings.height))
    shuffled = study.viewings.with_columns(draw=draws).with_columns(
        pl.col("seen").sort_by("draw").over("participant")
    )
    return replace(study, viewings=shuffled.drop("draw"))


def entries(result: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Everything in a result that has an AUC."""
    for name, method in result["methods"].items():
        yield f"`{name}`", method
        yield from ((f"after {point['time_ms']:g} ms", point) for point in method["anytime"][::3])
        for point in method["learning_curve"][:-1]:
            yield f"from {point['participants']} people", point
    yield from ((f"`{name}`, personal", entry) for name, entry in result["personal"].items())
    yield from ((f"baseline `{name}`", entry) for name, entry in result["baselines"].items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--cases", nargs="+", choices=list(OPTIONS))
    parser.add_argument("--method", nargs="+", default=["all"])
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--curves", action="store_true", help="also the curves and --personal")
    options = parser.parse_args()
    outside = []
    for case in options.cases or [name for name in OPTIONS if options.data or name != "shuffled"]:
        figures = defaultdict(list)
        with TemporaryDirectory() as temporary:
            for seed in range(options.seeds):
                folder = Path(temporary) / str(seed)
                write_study_folder(study_of(case, seed, options.data, folder.parent), folder)
                result = dejagaze.evaluate(
                    folder,
                    method=options.method,
                    curves=options.curves and case != "shuffled",
                    personal=options.curves,
                    seed=seed,
                    jobs=options.jobs,
                    **OPTIONS[case],
                )
                for name, entry in entries(result):
                    figures[name].append((entry["auc"], entry["balanced_accuracy"]))
        print(f"\n{case}; seeds: {options.seeds}\n")
        print("| | Mean AUC | SD | Mean balanced accuracy |\n|---|---|---|---|")
        for name, values in figures.items():
            (auc, balanced), spread = np.mean(values, axis=0), np.std(values, axis=0)[0]
            print(f"| {name} | {auc:.3f} | {spread:.3f} | {balanced:.3f} |", flush=True)
            if not LOWEST <= auc <= HIGHEST:
                outside.append(f"{name} ({case})")
    if outside:
        sys.exit(f"Not at chance: {', '.join(outside)}")


if __name__ == "__main__":
    main()
