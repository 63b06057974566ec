"""The simulated memory effect beside the one in the thesis (Nishimura 2015, tables 3.1 and 3.4).

    python benchmarks/simulated_effect.py [--cohorts N] [--effect E] [--preset NAME] [--rate-hz N]

Each cohort is 20 simulated people on the thesis's design. The figures say whether the simulation
is set to the right size. They are no evidence of accuracy on real people.
"""

import argparse
import math
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from dejagaze.shared.experiments.create import create_experiment
from dejagaze.shared.experiments.loading import load_experiment
from dejagaze.shared.gaze.arrays import DURATION, ONSET, POINT_COLUMNS, Fixations, Integers, X, Y
from dejagaze.shared.gaze.detection.detector import detect
from dejagaze.shared.gaze.detection.presets import PRESETS
from dejagaze.shared.gaze.geometry import Stimulus
from dejagaze.shared.simulation.cohort import simulate_cohort
from dejagaze.shared.storage.study import KEY, Study

PARTICIPANTS = 20
PAIRS = 400
# The mean at the first viewing and at the second, and the paired t of first minus second.
TABLE_3_1 = {
    "Mean saccade length (px)": (126.418, 157.842, -13.020),
    "Mean time between fixations (ms)": (42.623, 79.758, -6.362),
    "SD of total time in each part (ms)": (758.528, 702.328, 2.617),
    "SD of visit duration (ms)": (450.869, 350.446, 4.912),
    "SD of fixation duration (ms)": (103.936, 94.479, 2.513),
    "Total fixation time (ms)": (4266.571, 3868.940, 8.291),
}
MEASURES = list(TABLE_3_1)
TABLE_3_4_MS = (375.491, 449.610)
THESIS_ACCURACY, THESIS_BEST_AUC = 0.728, 0.741


def nearest_parts(fixations: Fixations, stimulus: Stimulus) -> Integers:
    boxes = [item.box for item in stimulus.items]
    centres = np.array([(b.left + b.width / 2, b.top + b.height / 2) for b in boxes])
    distances = np.linalg.norm(fixations[:, np.newaxis, [X, Y]] - centres, axis=2)
    return np.asarray(distances.argmin(axis=1))


def six_measures(fixations: Fixations, parts: Integers, part_count: int) -> list[float]:
    durations = fixations[:, DURATION]
    visits = np.cumsum(np.diff(parts, prepend=parts[0]) != 0)
    return [
        np.linalg.norm(np.diff(fixations[:, [X, Y]], axis=0), axis=1).mean(),
        (np.diff(fixations[:, ONSET]) - durations[:-1]).mean(),
        np.bincount(parts, durations, part_count).std(),
        np.bincount(visits, durations).std(),
        durations.std(),
        durations.sum(),
    ]


def measure(study: Study, preset: str) -> tuple[pl.DataFrame, dict[bool, list[float]]]:
    """The viewings with their measures, and fixation durations by whether the part was seen."""
    assert study.samples is not None
    gaze = study.samples.partition_by(KEY, as_dict=True)
    rows = []
    shown: set[tuple[str, str, str]] = set()
    on_parts_ms: dict[bool, list[float]] = {True: [], False: []}
    for viewing in study.viewings.iter_rows(named=True):
        fixations = detect(
            gaze[viewing["participant"], viewing["trial"]].select(POINT_COLUMNS).to_numpy(),
            preset=preset,
            px_per_degree=study.screen.px_per_degree,
            rate_hz=viewing["rate_hz"],
            end_ms=viewing["duration_ms"],
        )
        stimulus = study.stimuli[viewing["image"]]
        parts = nearest_parts(fixations, stimulus)
        rows.append(six_measures(fixations, parts, len(stimulus.items)))
        names = [(viewing["participant"], viewing["category"], i.name) for i in stimulus.items]
        # The first fixation began on the cross, and the offset cuts the last one short.
        for part, duration_ms in zip(parts[1:-1], fixations[1:-1, DURATION], strict=True):
            on_parts_ms[names[part] in shown].append(duration_ms)
        shown.update(names)
    return study.viewings.hstack(pl.DataFrame(rows, schema=MEASURES, orient="row")), on_parts_ms


def held_out_auc(viewings: pl.DataFrame) -> float:
    """Logistic regression on the six measures, leaving one participant out."""
    labels = viewings["seen"].to_numpy()
    scores = cross_val_predict(
        make_pipeline(StandardScaler(), LogisticRegression()),
        viewings.select(MEASURES).to_numpy(),
        labels,
        groups=viewings["participant"].to_numpy(),
        cv=LeaveOneGroupOut(),
        method="decision_function",
    )
    return float(roc_auc_score(labels, scores))


def cohort_figures(study: Study, preset: str) -> dict[str, float]:
    viewings, on_parts_ms = measure(study, preset)
    twice = viewings.filter(pl.len().over("participant", "image") == 2).sort("participant", "image")
    first, second = twice.filter(seen=0), twice.filter(seen=1)
    test = viewings.filter(phase="test")
    figures = {
        "seen part": float(np.mean(on_parts_ms[True])),
        "unseen part": float(np.mean(on_parts_ms[False])),
        "keys": float(np.mean((test["response"] == test["seen"]).to_numpy())),
        "auc twice": held_out_auc(twice),
        "auc test": held_out_auc(test),
    }
    for name in MEASURES:
        before, after = first[name].to_numpy(), second[name].to_numpy()
        figures[f"{name} first"], figures[f"{name} second"] = before.mean(), after.mean()
        figures[f"{name} d"] = (after - before).mean() / (after - before).std(ddof=1)
    return figures


def report(cohorts: pl.DataFrame) -> None:
    mean, sd = cohorts.mean().row(0, named=True), cohorts.std(ddof=0).row(0, named=True)
    print("| Measure | Thesis: first, second | Simulated | Thesis: d | Simulated d (SD) |")
    print("|---|---|---|---|---|")
    for name, (first, second, t) in TABLE_3_1.items():
        print(
            f"| {name} | {first:.0f}, {second:.0f} "
            f"| {mean[f'{name} first']:.0f}, {mean[f'{name} second']:.0f} "
            f"| {-t / math.sqrt(PAIRS):+.2f} | {mean[f'{name} d']:+.2f} ({sd[f'{name} d']:.2f}) |"
        )
    print("\n| Figure | Thesis | Simulated |\n|---|---|---|")
    print(
        f"| Fixation on a seen, an unseen part (ms) | {TABLE_3_4_MS[0]:.0f}, {TABLE_3_4_MS[1]:.0f} "
        f"| {mean['seen part']:.0f}, {mean['unseen part']:.0f} |"
    )
    print(f"| Keys that are right | {THESIS_ACCURACY:.1%} | {mean['keys']:.1%} |")
    for title, key, thesis in (
        ("first against second viewing", "auc twice", f"{THESIS_BEST_AUC} (its best method)"),
        ("old against new at test", "auc test", "none"),
    ):
        print(f"| Held-out AUC, {title} | {thesis} | {mean[key]:.3f} (SD {sd[key]:.3f}) |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=10)
    parser.add_argument("--effect", type=float, default=1.0)
    parser.add_argument("--preset", choices=PRESETS, default="thesis")
    parser.add_argument("--rate-hz", type=float, default=60.0)
    parser.add_argument("--seed", type=int, default=0, help="of the first cohort")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        experiment = load_experiment(create_experiment("thesis", Path(folder)))
    figures = []
    for seed in range(options.seed, options.seed + options.cohorts):
        study = simulate_cohort(
            experiment,
            participants=PARTICIPANTS,
            rate_hz=options.rate_hz,
            effect=options.effect,
            seed=seed,
        )
        figures.append(cohort_figures(study, options.preset))
    print(
        f"SIMULATED gaze: {options.cohorts} cohorts of {PARTICIPANTS}, effect {options.effect:g}, "
        f"{options.rate_hz:g} Hz, detector preset {options.preset}\n"
    )
    report(pl.DataFrame(figures))


if __name__ == "__main__":
    main()
