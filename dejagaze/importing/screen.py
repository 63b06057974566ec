"""The study's screen: from the options, else from the files, else asked for."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from dejagaze.importing.reading import Reading
from dejagaze.shared.errors import InputError
from dejagaze.shared.gaze.geometry import Screen, ScreenTable

# Outside these, a unit was mistaken.
LIMITS = {"px-per-degree": (2, 1000), "width-mm": (50, 20_000), "distance-mm": (100, 20_000)}
MAX_SCALE_RATIO = 1.5


@dataclass(frozen=True)
class GivenScreen:
    size_px: tuple[int, int] | None
    px_per_degree: float | None
    width_mm: float | None
    distance_mm: float | None

    def __post_init__(self) -> None:
        values = self.px_per_degree, self.width_mm, self.distance_mm
        for (option, (low, high)), value in zip(LIMITS.items(), values, strict=True):
            if value is not None and not low <= value <= high:
                raise InputError(f"--{option} is {value:g}; it must be from {low} to {high:,}")
        if (self.width_mm is None) != (self.distance_mm is None):
            raise InputError("--width-mm and --distance-mm go together; give both")

    def resolve(self, readings: Sequence[Reading]) -> Screen:
        sizes = {reading.size_px: reading for reading in readings if reading.size_px}
        scales = [reading.px_per_degree for reading in readings if reading.px_per_degree]
        if len(sizes) > 1:
            (size_px, first), (other_px, other), *_ = sizes.items()
            raise InputError(
                f"{first.path} and {other.path}: their screens are {size_px[0]}x{size_px[1]} "
                f"and {other_px[0]}x{other_px[1]}; import them apart"
            )
        size = self.size_px or next(iter(sizes), None)
        scaled = bool(self.px_per_degree or self.width_mm)
        if size is None or not (scaled or scales):
            asks = {
                "the screen's size in pixels": "--screen WxH" * (size is None),
                "the viewing distance": "--px-per-degree N (or --width-mm and --distance-mm)"
                * (not scaled and not scales),
            }
            lacks = {what: option for what, option in asks.items() if option}
            raise InputError(
                f"{readings[0].path}: does not hold {' or '.join(lacks)}; "
                f"give {' and '.join(lacks.values())}"
            )
        for (width, height), reading in sizes.items():
            if (width, height) != size:
                reading.cautions.append(f"says its screen is {width}x{height}; --screen was used")
        if scaled:
            table = ScreenTable(*size, self.px_per_degree, self.width_mm, None, self.distance_mm)
            return table.resolve("--screen")
        if max(scales) > MAX_SCALE_RATIO * min(scales):
            spread = f"{min(scales):.3g} to {max(scales):.3g}"
            readings[0].cautions.append(f"the files give {spread} px a degree; the median was used")
        readings[0].facts.append("the pixels in a degree come from the tracker's own geometry")
        return Screen(*size, round(statistics.median(scales), 2))
