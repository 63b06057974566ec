"""Leave-one-out against training afresh for each person, and how `train` grows with the people.

    python benchmarks/training_speed.py [STUDY] [--afresh N] [--method NAME] [--people N]

STUDY is the study folder for leave-one-out, such as wynn; without it only growth is measured.
`--afresh N` trains afresh for N evenly spaced people, and scales that time to all of them.
Growth is measured on simulated gaze. Exits 1 if a target is missed, or if any predictions differ.
"""

import argparse
import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl

import dejagaze

TARGET_GAIN, GROWTH, MOST_COST = 3, 10, 12
WARM_UP_PEOPLE, WARM_UP_IMAGES, REPEATS = 6, 4, 3
# The size and shape of wynn.
PEOPLE, IMAGES, FIXATIONS, DURATION_MS = 73, 240, 10, 3000
SAMPLED_PEOPLE, RATE_HZ = 20, 60
Result = TypeVar("Result")


class Cost(NamedTuple):
    whole_s: float
    net_s: float
    """Of processor time, which other work on the machine disturbs least."""
    whole_mb: float
    net_mb: float


def alone(function: Callable[..., Result], *arguments: object) -> Result:
    """In a new process. This one stays small, since a child's peak memory starts from it."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def write_sampled(folder: Path, people: int) -> None:
    experiment = dejagaze.init(folder.with_suffix(".experiment"), design="default")
    dejagaze.simulate(experiment, participants=people, out=folder, rate_hz=RATE_HZ)


def write_fixated(folder: Path, people: int, images: int = IMAGES) -> None:
    """Random fixations: the simulated participant would take minutes over so many viewings."""
    random, count = np.random.default_rng(people), people * images
    person, trial = np.divmod(np.arange(count), images)
    image = random.permuted(trial.reshape(people, images), axis=1).ravel()
    seen = (person + image) % 2
    keys = pl.DataFrame({"participant": person, "trial": trial + 1})
    owner, order = np.divmod(np.arange(count * FIXATIONS), FIXATIONS)
    x, y = random.normal(400, 100 + 10 * seen[owner], (2, len(owner))).round(1)
    folder.mkdir()
    (folder / "study.toml").write_text(
        "simulated = true\n[screen]\nwidth_px = 800\nheight_px = 800\npx_per_degree = 30\n"
    )
    keys.with_columns(image=image, seen=seen, duration_ms=DURATION_MS).write_csv(
        folder / "viewings.csv"
    )
    slot_ms = DURATION_MS // FIXATIONS
    keys[owner].with_columns(
        x=x, y=y, onset_ms=order * slot_ms, duration_ms=random.integers(80, slot_ms, len(owner))
    ).write_csv(folder / "fixations.csv")


def peak_mb() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def train_once(warm_up: Path, study: Path, method: str) -> tuple[float, float, float]:
    """Training on a few people first takes in all imports and loading."""
    dejagaze.train(warm_up, method=method)
    started, start_mb = time.process_time(), peak_mb()
    dejagaze.train(study, method=method)
    return time.process_time() - started, peak_mb(), peak_mb() - start_mb


def training_cost(warm_up: Path, study: Path, method: str) -> Cost:
    runs = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        measured = alone(train_once, warm_up, study, method)
        runs.append((time.perf_counter() - started, *measured))
    return Cost(*np.median(runs, axis=0))


def growth(folder: Path, method: str, people: int) -> list[str]:
    """Prints the table, and returns what failed."""
    warm_up, failures = folder / "warm-up", []
    alone(write_fixated, warm_up, WARM_UP_PEOPLE, WARM_UP_IMAGES)
    print("| Simulated study | Time (s) | Net processor time (s) | Peak (MB) | Net peak (MB) |")
    print("|---|---|---|---|---|")
    for kind, write, fewer in (
        ("samples", write_sampled, SAMPLED_PEOPLE),
        ("fixations", write_fixated, people),
    ):
        costs = []
        for count in (fewer, GROWTH * fewer):
            alone(write, study := folder / f"{kind}-{count}", count)
            costs.append(cost := training_cost(warm_up, study, method))
            cells = "{:.2f} | {:.2f} | {:.0f} | {:.0f}".format(*cost)
            print(f"| {count} people, {kind} | {cells} |", flush=True)
        ratios = np.divide(costs[1], costs[0])
        print("| Ratio |", " | ".join(f"{ratio:.1f}" for ratio in ratios), "|", flush=True)
        if ratios.max() > MOST_COST:
            failures.append(f"with {kind}, {GROWTH} times the people cost over {MOST_COST} times")
    return failures


def leave_one_out(folder: Path, data: Path, method: str, afresh: int | None) -> list[str]:
    """Both sides run in this one process, warm. Afresh, only the held-out person is predicted."""
    from dejagaze.shared.storage.data import load_data
    from dejagaze.shared.storage.study_folder import write_study_folder

    study = load_data([data])
    everyone = study.participants
    count = min(afresh or len(everyone), len(everyone))
    chosen = [everyone[place * len(everyone) // count] for place in range(count)]
    for place, person in enumerate(chosen):
        write_study_folder(study.of_participants([person]), folder / f"person-{place}")
    dejagaze.evaluate(data, method=method, folds=2, jobs=1)

    started, cpu_started = time.perf_counter(), time.process_time()
    dejagaze.evaluate(data, method=method, jobs=1, predictions=folder / "held-out.csv")
    shared = np.array([time.perf_counter() - started, time.process_time() - cpu_started])

    started, cpu_started = time.perf_counter(), time.process_time()
    predictions = [
        dejagaze.predict(
            dejagaze.train(data, method=method, exclude=person), folder / f"person-{place}"
        )
        for place, person in enumerate(chosen)
    ]
    slow = np.array([time.perf_counter() - started, time.process_time() - cpu_started])
    slow *= len(everyone) / count

    held_out = pl.read_csv(folder / "held-out.csv", schema_overrides={"participant": pl.String})
    ours = held_out.filter(pl.col("participant").is_in(chosen))["p_seen"]
    same = ours.equals(pl.concat(predictions)["p_seen"])
    print(f"\n| Leave-one-out of {len(everyone)} people | Time (s) | Processor time (s) |")
    print("|---|---|---|")
    for name, row in (("Afresh", slow), ("`evaluate`", shared), ("Ratio", slow / shared)):
        print(f"| {name} | {row[0]:.1f} | {row[1]:.1f} |")
    print(f"\nThe {len(ours):,} predictions compared {'are identical' if same else 'differ'}.")
    failures = [] if same else ["the predictions differ"]
    return failures + [f"the gain is under {TARGET_GAIN}x"] * bool(
        slow[0] < TARGET_GAIN * shared[0]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("study", type=Path, nargs="?")
    parser.add_argument("--afresh", type=int)
    parser.add_argument("--method", default="default")
    parser.add_argument("--people", type=int, default=PEOPLE, help="of the study of fixations")
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        failures = growth(Path(name), options.method, options.people)
        if options.study:
            failures += leave_one_out(Path(name), options.study, options.method, options.afresh)
    if failures:
        sys.exit("; ".join(failures))


if __name__ == "__main__":
    main()
