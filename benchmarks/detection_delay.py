"""How soon after a saccade begins the fixation's end is known, to dejagaze and to the peers.

    python benchmarks/detection_delay.py DATA

DATA holds the study folder `lund` (Andersson et al. 2017; Larsson et al. 2013). Its 500 Hz
recordings are fed sample by sample, and delays are on their clock, so they hold no processing time.
A saccade begins where coder MN says so, straight after a fixation. Needs the `benchmark` extra.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from peers_pipeline import DISPERSION_DEG, OpenWindow, Session

from dejagaze.shared.gaze.arrays import (
    EYE_VALID,
    LEFT,
    POINT_COLUMNS,
    TIME,
    Floats,
    Points,
    blank_samples,
)
from dejagaze.shared.gaze.detection.detector import LiveDetector
from dejagaze.shared.gaze.detection.rate import estimate_rate_hz
from dejagaze.shared.storage.study import KEY
from dejagaze.shared.storage.study_folder import read_study_folder

RATE_HZ = 500.0
WITHIN_MS = 100.0


def our_reports_ms(points: Points, px_per_degree: float) -> Floats:
    detector = LiveDetector(
        preset="default", px_per_degree=px_per_degree, rate_hz=RATE_HZ, onset_ms=0.0
    )
    samples = blank_samples(len(points))
    samples[:, TIME], samples[:, LEFT : LEFT + 2] = points[:, 0], points[:, 1:3]
    samples[:, LEFT + EYE_VALID] = 1.0
    return points[[len(detector.push(sample[None])) > 0 for sample in samples], 0]


def peers_reports_ms(points: Points, px_per_degree: float) -> Floats:
    window = OpenWindow(Session(points, [], RATE_HZ, DISPERSION_DEG * px_per_degree))
    found = points[~np.isnan(points[:, 1])]
    return found[[len(list(window.push(point[None, [1, 2, 0]]))) > 0 for point in found], 0]


DETECTORS: dict[str, Callable[[Points, float], Floats]] = {
    "dejagaze": our_reports_ms,
    "peers": peers_reports_ms,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    study = read_study_folder(parser.parse_args().data / "lund")
    assert study.samples is not None
    label = pl.col("label_MN")
    begins = (label == "saccade") & (label.shift() == "fixation")
    recordings = [
        (rows.select(POINT_COLUMNS).to_numpy(order="c", writable=True), rows.filter(begins))
        for rows in study.samples.partition_by(KEY)
        if estimate_rate_hz(rows["time_ms"].to_numpy(writable=True)) > 0.9 * RATE_HZ
    ]
    for name, reports_of in DETECTORS.items():
        delays, reports = [], 0
        for points, saccades in recordings:
            reports_ms = reports_of(points, study.screen.px_per_degree)
            onsets_ms = saccades["time_ms"].to_numpy()
            next_ms = np.append(reports_ms, np.inf)[reports_ms.searchsorted(onsets_ms)]
            delays.append(next_ms - onsets_ms)
            reports += len(reports_ms)
        delays_ms = np.concatenate(delays)
        prompt = delays_ms[delays_ms <= WITHIN_MS]
        median, late = np.percentile(prompt, [50, 90])
        print(
            f"{name}: {len(prompt)} of {len(delays_ms)} saccades within {WITHIN_MS:g} ms, median "
            f"{median:.0f} ms, 90th percentile {late:.0f} ms; {reports} reports in all"
        )


if __name__ == "__main__":
    main()
