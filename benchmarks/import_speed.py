"""Time and peak memory of `dejagaze import` by file size, and ASC reading beside pymovements.

    python benchmarks/import_speed.py [--megabytes 250 500 1000] [--scratch DIR] [--against PROGRAM]

The files are synthetic. Needs the `benchmark` extra, and free disk of three times the largest size.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import dejagaze

TRIAL_MS, ROUNDS, SIDE_BY_SIDE_MB = 4000, 3, 15
UNUSED_COLUMNS = 60
SCREEN = ["--px-per-degree", "40"]


def gaze(trial: int, step_ms: int) -> pl.DataFrame:
    random, rows = np.random.default_rng(trial), TRIAL_MS // step_ms
    points = random.uniform(100, 900, (rows // 50, 2)).repeat(50, axis=0)
    x, y = (points + random.normal(0, 3, points.shape)).round(1).T
    time_ms = 1_000_000 + trial * (TRIAL_MS + 500) + np.arange(rows) * step_ms
    return pl.DataFrame({"time": time_ms, "x": x, "y": y, "pupil": 900.0})


def asc_trials() -> Iterator[str]:
    """One eye at 1000 Hz: the format with the most samples to a gigabyte."""
    yield "** CONVERTED FROM synthetic.edf\nMSG\t1000 DISPLAY_COORDS 0 0 1919 1079\n"
    for trial in count():
        rows = gaze(trial, 1).with_columns(flags=pl.lit("..."))
        first, last = rows["time"][[0, -1]]
        mode = "GAZE\tLEFT\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2"
        yield (
            f"MSG\t{first} TRIALID {trial}\nMSG\t{first} RECCFG CR 1000 2 1 L\n"
            f"START\t{first} \tLEFT\tSAMPLES\tEVENTS\nEVENTS\t{mode}\nSAMPLES\t{mode}\n"
            f"MSG\t{first} !V IMGLOAD FILL {trial}.png\n"
            + rows.write_csv(separator="\t", include_header=False)
            + f"END\t{last + 1} \tSAMPLES\tEVENTS\tRES\t  40.00\t  40.00\n"
        )


def pro_lab_trials() -> Iterator[str]:
    """Two eyes at 250 Hz, with decimal commas and as many columns as a full export."""
    for trial in count():
        columns = {
            "Recording timestamp": pl.col("time") * 1000,
            "Participant name": pl.lit(f"P{trial // 100}"),
            "Recording resolution width": 1920,
            "Recording resolution height": 1080,
            "Presented Media name": pl.lit(f"{trial}.png"),
            **{f"Other {number}": pl.col("y") for number in range(UNUSED_COLUMNS)},
        }
        for eye in ("left", "right"):
            columns |= {
                f"Gaze point {eye} X": pl.col("x"),
                f"Gaze point {eye} Y": pl.col("y"),
                f"Pupil diameter {eye}": 3.25,
                f"Validity {eye}": pl.lit("Valid"),
            }
        rows = gaze(trial, 4).select(**columns)
        yield rows.write_csv(separator="\t", include_header=not trial, decimal_comma=True)


def write(path: Path, trials: Iterator[str], megabytes: int) -> Path:
    with path.open("w") as file:
        while file.tell() < megabytes * 1e6:
            file.write(next(trials))
    return path


def run_import(program: Path, file: Path) -> tuple[float, float, float]:
    """The whole command's seconds, processor seconds and peak resident megabytes."""
    out = file.with_name("study")
    command = [program, "import", file, "--out", out, *SCREEN]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        complaint = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(complaint)
    shutil.rmtree(out)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return seconds, usage.ru_utime + usage.ru_stime, peak


def side_by_side(folder: Path) -> None:
    import pymovements  # here, so that the processes measured above do not start from its memory

    file = write(folder / "both.asc", asc_trials(), SIDE_BY_SIDE_MB)
    outs = (folder / f"out{number}" for number in count())
    readers: dict[str, Callable[[], int]] = {
        "dejagaze": lambda: dejagaze.import_files(file, next(outs), labels="repeat").tally.rows,
        "pymovements": lambda: pymovements.gaze.from_asc(file).samples.height,
    }
    seconds: dict[str, list[float]] = {name: [] for name in readers}
    rows = set()
    for _ in range(ROUNDS + 1):
        for name, read in readers.items():
            start = time.perf_counter()
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # it misses metadata that this file does not have
                rows.add(read())
            seconds[name].append(time.perf_counter() - start)
    (samples,) = rows
    ours, theirs = (statistics.median(times[1:]) for times in seconds.values())
    print(f"{samples:,} ASC samples: dejagaze {ours:.2f} s, with writing; ", end="")
    print(
        f"pymovements {pymovements.__version__} {theirs:.2f} s; {theirs / ours:.1f} times as fast"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--megabytes", type=int, nargs="*", default=[250, 500, 1000])
    parser.add_argument("--scratch", type=Path, help="where the files are made")
    parser.add_argument("--against", type=Path, help="another dejagaze, to run on the same files")
    arguments = parser.parse_args()
    programs = [Path(sys.executable).with_name("dejagaze"), *filter(None, [arguments.against])]
    with TemporaryDirectory(dir=arguments.scratch) as scratch:
        for name, trials in (("EyeLink ASC", asc_trials), ("Tobii Pro Lab", pro_lab_trials)):
            for megabytes in arguments.megabytes:
                file = write(Path(scratch, "export"), trials(), megabytes)
                for program in programs:
                    seconds, cpu, peak = run_import(program, file)
                    figures = f"{seconds:7.1f} s{cpu:7.1f} s of CPU{peak:7.0f} MB peak"
                    print(f"{name:14}{megabytes:6} MB{figures}  {program}", flush=True)
        side_by_side(Path(scratch))


if __name__ == "__main__":
    main()
