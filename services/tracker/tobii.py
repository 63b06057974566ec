"""A Tobii Pro tracker and its calibration, through tobii-research."""

from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import Any

from dejagaze.services.tracker.clocks import ClockMap, offset_from
from dejagaze.services.tracker.measured import MeasuredSource, Row, eye_fields
from dejagaze.shared.bus.messages import Calibrate
from dejagaze.shared.errors import InputError
from dejagaze.shared.gaze.geometry import Screen
from dejagaze.shared.session.settings import Settings

try:
    import tobii_research as sdk
except ImportError as error:
    raise InputError(
        f'Tobii trackers need tobii-research ({error}); pip install ".[tobii]", on Python 3.10 only'
    ) from error

# Its errors share no base class, and it raises ValueError for whatever it refuses.
SDK_ERRORS: tuple[type[Exception], ...] = (
    ValueError,
    *(
        kind
        for name, kind in vars(sdk).items()
        if name.startswith("EyeTracker") and name.endswith("Error")
    ),
)

Data = dict[str, Any]
EYE_KEYS = [
    (
        f"{eye}_gaze_point_on_display_area",
        f"{eye}_pupil_diameter",
        f"{eye}_gaze_origin_in_user_coordinate_system",
        f"{eye}_gaze_point_validity",
    )
    for eye in ("left", "right")
]

TRIES_A_POINT = 2  # a blink is enough to spoil one
CLOSE_WAIT_S = 2.0


def first_sentence(error: Exception) -> str:
    """A status code follows it, which tells an operator nothing."""
    sentence = " ".join(str(error).strip("'\"").partition(".")[0].split())
    return sentence[:1].lower() + sentence[1:]


class TobiiSource(MeasuredSource[Data]):
    def __init__(self, settings: Settings) -> None:
        try:
            self._tracker = _find(settings.address)
            super().__init__(_name(self._tracker), _settle_rate(self._tracker, settings.rate_hz))
            # The SDK maps the device's clock onto a system clock, which need not be Python's.
            self._clock = ClockMap(lambda: offset_from(lambda: sdk.get_system_time_stamp() / 1000))
            for kind, callback in self._callbacks().items():
                self._tracker.subscribe_to(kind, callback, as_dictionary=True)
        except SDK_ERRORS as error:
            where = f" at {settings.address}" if settings.address else ""
            raise InputError(
                f"cannot use the Tobii tracker{where} ({first_sentence(error)}); "
                "check its cable and address in Tobii Pro Eye Tracker Manager"
            ) from error
        self._calibration = Calibration(self._tracker, self.answer)

    def row(self, reading: Data) -> Row:
        row = [
            self._clock.ours(reading["system_time_stamp"] / 1000),
            reading["device_time_stamp"] / 1000,
        ]
        for point, pupil, origin, valid in EYE_KEYS:
            x, y = reading[point]
            x, y = x * self.screen.width_px, y * self.screen.height_px
            row += eye_fields(x, y, reading[pupil], reading[origin], valid=reading[valid])
        return row

    def calibrate(self, step: Calibrate) -> None:
        self._calibration.queue(step, self.screen)

    def close(self) -> None:
        self._calibration.close()
        for kind in self._callbacks():
            with suppress(*SDK_ERRORS):  # the connection may be gone
                self._tracker.unsubscribe_from(kind)

    def _callbacks(self) -> dict[str, Callable[[Data], None]]:
        """They run on the SDK's thread, which loses samples if it is kept waiting."""
        return {
            sdk.EYETRACKER_NOTIFICATION_CONNECTION_LOST: lambda _: self.report("lost", self.name),
            sdk.EYETRACKER_NOTIFICATION_CONNECTION_RESTORED: (
                lambda _: self.report("restored", self.name)
            ),
            sdk.EYETRACKER_NOTIFICATION_STREAM_BUFFER_OVERFLOW: (
                lambda _: self.report("overflow", "the Tobii SDK's buffer ran over, and lost data")
            ),
            sdk.EYETRACKER_GAZE_DATA: self.arrivals.put,
        }


def _find(address: str | None) -> Any:
    found = [sdk.EyeTracker(address)] if address else sdk.find_all_eyetrackers()
    if not found:
        raise InputError(
            "no Tobii tracker was found; plug it in and switch it on, or set --address"
        )
    if len(found) > 1:
        names = ", ".join(f"{tracker.address} ({tracker.model})" for tracker in found)
        raise InputError(f"{len(found)} Tobii trackers were found: {names}; set --address to one")
    return found[0]


def _name(tracker: Any) -> str:
    model = tracker.model.removeprefix("Tobii ")
    return f"Tobii {model}, serial {tracker.serial_number}, firmware {tracker.firmware_version}"


def _settle_rate(tracker: Any, wanted_hz: float | None) -> float:
    if wanted_hz not in (None, tracker.get_gaze_output_frequency()):
        if wanted_hz not in (offered := tracker.get_all_gaze_output_frequencies()):
            rates = ", ".join(f"{rate:g}" for rate in sorted(offered))
            raise InputError(
                f"rate_hz is {wanted_hz:g}, which the {tracker.model} does not offer; "
                f"choose from {rates}, or leave it out"
            )
        tracker.set_gaze_output_frequency(wanted_hz)
    return float(tracker.get_gaze_output_frequency())


class Calibration:
    """The SDK's calls block, so they run in order on a thread of their own."""

    def __init__(self, tracker: Any, answer: Callable[[Calibrate, str | None], None]) -> None:
        self._tracker, self._answer = tracker, answer
        self._steps: SimpleQueue[tuple[Calibrate, Screen] | None] = SimpleQueue()
        self._entered: Any = None
        self._thread = Thread(target=self._work, daemon=True)
        self._thread.start()

    def queue(self, step: Calibrate, screen: Screen) -> None:
        self._steps.put((step, screen))

    def close(self) -> None:
        """A tracker left in calibration mode would refuse the next session's calibration."""
        self._steps.put(None)
        self._thread.join(CLOSE_WAIT_S)
        self._leave()

    def _work(self) -> None:
        for step, screen in iter(self._steps.get, None):
            try:
                problem = self._do(step, screen)
            except SDK_ERRORS as error:
                problem = first_sentence(error)
            self._answer(step, problem)

    def _do(self, step: Calibrate, screen: Screen) -> str | None:
        if step.step == "begin":
            self._enter()
            return None
        if self._entered is None:
            return "the tracker is not in calibration mode"
        if step.step == "finish":
            return self._apply()
        assert step.point is not None
        x, y = step.point[0] / screen.width_px, step.point[1] / screen.height_px
        for _ in range(TRIES_A_POINT):
            if self._entered.collect_data(x, y) == sdk.CALIBRATION_STATUS_SUCCESS:
                return None
        return "the tracker saw no eyes at this point"

    def _enter(self) -> None:
        self._leave()  # drops the points of an attempt that was given up
        calibration = sdk.ScreenBasedCalibration(self._tracker)
        calibration.enter_calibration_mode()
        self._entered = calibration

    def _apply(self) -> str | None:
        try:
            if self._entered.compute_and_apply().status == sdk.CALIBRATION_STATUS_SUCCESS:
                return None
            return "the tracker could not compute a calibration from these points"
        finally:
            self._leave()

    def _leave(self) -> None:
        entered, self._entered = self._entered, None
        if entered is not None:
            with suppress(*SDK_ERRORS):  # the connection may be gone
                entered.leave_calibration_mode()
