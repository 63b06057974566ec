"""Load a study, find fixations, and look at one viewing."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from dejagaze.exporting.command import completed
from dejagaze.inputs import Data, checked_detector, read_study
from dejagaze.shared.errors import InputError, suggest
from dejagaze.shared.gaze.arrays import FIXATION_COLUMNS
from dejagaze.shared.gaze.detection.detector import detect
from dejagaze.shared.gaze.detection.rate import estimate_rate_hz
from dejagaze.shared.gaze.geometry import Box, Stimulus
from dejagaze.shared.storage.gaze_tables import SAMPLE_STEP_MS
from dejagaze.shared.storage.selection import Ids, Where
from dejagaze.shared.storage.study import Study
from dejagaze.shared.storage.viewing_gaze import stored_fixations

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def load(
    data: Data, *, where: Where = None, exclude: Ids = None, detector: str | None = None
) -> Study:
    """Read data once, as a `Study` that every other function takes.

    Args:
        data: A recording, a folder of recordings or a study folder, or a list of those.
        where: The viewings to use, such as `{"group": "older"}` or `"phase=test"`.
        exclude: The ids of participants to leave out.
        detector: Detect fixations anew with this preset. Data that has none always gets them.

    Example:
        study = dejagaze.load("recordings").filter(pl.col("group") == "older")
    """
    return completed(read_study(data, where, exclude, each_eye=True), checked_detector(detector))


def detect_fixations(
    time_ms: ArrayLike,
    x: ArrayLike,
    y: ArrayLike,
    *,
    px_per_degree: float,
    pupil: ArrayLike | None = None,
    rate_hz: float | None = None,
    detector: str = "default",
) -> pl.DataFrame:
    """Find the fixations in plain arrays of samples.

    Args:
        time_ms: Each sample's time in milliseconds, rising, on any clock.
        x, y: Gaze in pixels. Lost samples are NaN.
        px_per_degree: How many pixels make one degree of visual angle.
        pupil: The pupil's size, in any unit.
        rate_hz: The tracker's rate. By default it is told from the times.
        detector: `default`, `thesis` or `klami`.

    Returns:
        A row for each fixation: `onset_ms` on the same clock, `duration_ms`, `x`, `y` and `pupil`.

    Example:
        fixations = dejagaze.detect_fixations(time_ms, x, y, px_per_degree=38)
    """
    arrays = [np.asarray(values, float) for values in (time_ms, x, y)]
    arrays.append(np.full(arrays[0].shape, np.nan) if pupil is None else np.asarray(pupil, float))
    if len({array.shape for array in arrays}) > 1 or arrays[0].ndim != 1 or len(arrays[0]) < 2:
        raise InputError("`time_ms`, `x` and `y` must be flat arrays of one length, 2 or more")
    steps_ms, (shortest_ms, longest_ms) = np.diff(arrays[0]), SAMPLE_STEP_MS
    if not (
        (steps_ms >= 0).all()
        and shortest_ms <= steps_ms.mean()
        and np.median(steps_ms) <= longest_ms
    ):
        raise InputError("`time_ms` must rise from sample to sample, and be in milliseconds")
    if not 0 < px_per_degree < np.inf or not 0 < (rate_hz or 1) <= 20_000:
        raise InputError("`px_per_degree` and `rate_hz` must be positive, such as 38 and 500")
    first_ms = arrays[0][0]
    points = np.column_stack([arrays[0] - first_ms, *arrays[1:]])
    rate_hz = rate_hz or estimate_rate_hz(points[:, 0].copy())
    found = detect(
        points,
        preset=str(checked_detector(detector)),
        px_per_degree=px_per_degree,
        rate_hz=rate_hz,
        end_ms=points[-1, 0] + 1000 / rate_hz,
    )
    table = pl.DataFrame(found, list(FIXATION_COLUMNS), orient="row").fill_nan(None)
    return table.with_columns(pl.col("onset_ms") + first_ms)


def plot_scanpath(
    data: Data, participant: str, trial: int, *, axes: "Axes | None" = None
) -> "Figure":
    """Draw one viewing's fixations on the screen, over the picture if the data has its file.

    Args:
        data: A study, or the paths to read one from.
        participant, trial: Which viewing.
        axes: The matplotlib axes to draw into. By default it makes a new figure.

    Example:
        dejagaze.plot_scanpath(study, "p01", trial=3).savefig("scanpath.png")
    """
    # Imported here, since `load` alone should not wait for matplotlib.
    from matplotlib.figure import Figure

    from dejagaze.reports.charts import HALF_IN
    from dejagaze.reports.gallery import centred_box, draw_backdrop, draw_scanpath, open_picture

    study = read_study(data)
    if participant not in study.participants:
        hint = suggest(str(participant), study.participants)
        raise InputError(f"{study.name}: no participant {participant!r}; {hint}")
    own = completed(study.filter(participant=participant))
    viewing = own.viewings.filter(pl.col("trial") == trial)
    if viewing.is_empty() or own.fixations is None:
        first, last = own.viewings["trial"][[0, -1]]
        raise InputError(
            f"{study.name}: {participant!r} has no trial {trial}; choose from {first} to {last}"
        )
    (fixations,) = stored_fixations(viewing, own.fixations.filter(pl.col("trial") == trial))
    image, screen = viewing["image"][0], study.screen
    picture = open_picture(study.image_files.get(image))
    placed = study.stimuli.get(image, Stimulus()).box
    whole = Box(0, 0, screen.width_px, screen.height_px)
    if axes is None:
        size_in = HALF_IN, 0.4 + HALF_IN * whole.height / whole.width
        axes = Figure(size_in, layout="constrained").subplots()
    draw_backdrop(axes, picture, placed or centred_box(picture.size if picture else None, screen))
    axes.set(xlim=(0, whole.width), ylim=(whole.height, 0))  # gaze off the picture counts too
    if len(fixations):
        draw_scanpath(axes, fixations)
    title = f"{participant}, trial {trial}: {image}" + " (simulated)" * study.simulated
    axes.set_title(title, parse_math=False)
    return axes.figure.figure
