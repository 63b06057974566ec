"""The units of times and positions: stated, or told from evidence, and never assumed."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from dejagaze.importing.options import Options
from dejagaze.importing.reading import Reading
from dejagaze.shared.errors import InputError
from dejagaze.shared.storage.gaze_tables import SAMPLE_STEP_MS, TYPICAL_FIXATION_MS

TIME_UNITS_MS = {"s": 1000.0, "ms": 1.0, "us": 1e-3, "ns": 1e-6}
UNIT_NAMES = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}
# For a sample's step and a fixation's length: what a stated unit may give, and the range that
# tells an unstated one. The latter spans less than a factor of 1000, so one unit fits at most.
BELIEVABLE_MS = {"samples": SAMPLE_STEP_MS, "fixations": TYPICAL_FIXATION_MS}
TELLING_MS = {"samples": (0.4, 110.0), "fixations": (40.0, 4000.0)}

Axis = tuple[float, float]
"""Pixels are the file's value times the first number, plus the second."""
COORDINATES: dict[str, Callable[[int, int], tuple[Axis, Axis]]] = {
    "pixels": lambda width, height: ((1, 0), (1, 0)),
    "fraction": lambda width, height: ((width, 0), (height, 0)),
    "bottom-left": lambda width, height: ((1, 0), (-1, height)),
    "fraction-bottom-left": lambda width, height: ((width, 0), (-height, height)),
    "centre-down": lambda width, height: ((1, width / 2), (1, height / 2)),
    "psychopy-pix": lambda width, height: ((1, width / 2), (-1, height / 2)),
    "psychopy-norm": lambda width, height: ((width / 2, width / 2), (-height / 2, height / 2)),
    "psychopy-height": lambda width, height: ((height, width / 2), (-height, height / 2)),
}
FRACTIONS = ("fraction", "fraction-bottom-left", "psychopy-norm", "psychopy-height")
MAX_FRACTION = 2.0
MIN_PIXELS = 60.0  # smaller values may as well be degrees or centimetres
MAX_NEGATIVE_SHARE = 0.2


def unit_in_heading(heading: str) -> str | None:
    match = re.search(r"[\[(_. ]([mun\u00b5\u03bc]?)s(ec)?[\]).]?$", heading.strip().lower())
    return re.sub("[\u00b5\u03bc]", "u", match[1]) + "s" if match else None


def time_unit_ms(
    reading: Reading, heading: str, typical: float | None, stated: str | None, options: Options
) -> float:
    """`typical` is the median step of samples, or of fixations their step or length."""
    unit = options.time_unit or unit_in_heading(heading) or stated
    place = f"{reading.path}: {heading!r}"
    hint = f"name its unit with --time-unit {'|'.join(TIME_UNITS_MS)}"
    if typical is None:
        if unit is None:
            raise InputError(f"{place} has too few times to tell their unit; {hint}")
        return TIME_UNITS_MS[unit]
    low, high = (BELIEVABLE_MS if unit else TELLING_MS)[reading.table]
    fitting = [name for name, ms in TIME_UNITS_MS.items() if low <= typical * ms <= high]
    evidence = f"a typical {'step' if reading.table == 'samples' else 'fixation'} of {typical:.4g}"
    if unit and unit not in fitting:
        raise InputError(f"{place} is said to be in {UNIT_NAMES[unit]} but has {evidence}; {hint}")
    if not fitting:
        raise InputError(f"{place} has {evidence}, which fits no unit of time; {hint}")
    told = "" if unit else ", told from its values"
    unit = unit or fitting[0]
    reading.facts.append(f"{heading!r} is in {UNIT_NAMES[unit]}{told}")
    return TIME_UNITS_MS[unit]


def coordinates(reading: Reading, options: Options) -> str:
    """The name of the file's coordinates, checked against its positions."""
    positions = np.concatenate([np.empty((0, 2)), *reading.positions])
    name = options.coordinates or reading.coordinates
    if len(positions):
        reach = float(np.quantile(np.abs(positions), 0.9))
        negative = float((positions < 0).mean(axis=0).max())
        if name is None:
            if negative > MAX_NEGATIVE_SHARE or MAX_FRACTION < reach < MIN_PIXELS:
                raise _unclear(reading.path, f"reach {reach:.3g}, and {negative:.0%} are negative")
            name = "fraction" if reach <= MAX_FRACTION else "pixels"
            reading.facts.append(f"positions are {_said(name)}, told from their values")
            return name
        if reach >= MIN_PIXELS if name in FRACTIONS else reach <= MAX_FRACTION:
            raise _unclear(reading.path, f"should be {_said(name)} but reach {reach:g}")
    name = name or "pixels"
    reading.facts.append(f"positions are {_said(name)}")
    return name


def _said(name: str) -> str:
    return {
        "pixels": "pixels",
        "bottom-left": "pixels from the bottom left",
        "fraction": "fractions of the screen",
        "fraction-bottom-left": "fractions of the screen from the bottom left",
    }.get(name, f"in {name}")


def _unclear(path: Path, evidence: str) -> InputError:
    hint = f"say what they are with --coordinates {'|'.join(COORDINATES)}"
    return InputError(f"{path}: the positions {evidence}; {hint}")
