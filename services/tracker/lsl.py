"""Any make of tracker that streams gaze over Lab Streaming Layer."""

import math
from contextlib import suppress
from threading import Event, Thread
from typing import Any

from dejagaze.services.tracker.clocks import ClockMap, offset_from
from dejagaze.services.tracker.lsl_channels import Channel, ChannelMap
from dejagaze.services.tracker.measured import MeasuredSource, Row
from dejagaze.shared.errors import InputError
from dejagaze.shared.session.settings import Settings

try:
    import pylsl
    from pylsl.util import LostError
    from pylsl.util import TimeoutError as NoAnswerError
except (ImportError, RuntimeError) as error:  # the second: it did not find liblsl
    problem = str(error).partition("\n")[0]
    raise InputError(f'LSL streams need pylsl ({problem}); pip install ".[lsl]"') from error

SEARCH_S, SEARCHES = 1.0, 4
CONNECT_S = 10.0
PULL_S = 0.25
# A computer that is switched off closes no connection, so a long silence starts a new search.
SEARCH_AFTER_PULLS = 20
MAX_RATE_HZ = 20_000

Reading = tuple[float, float, list[float], ChannelMap]
"""Our time and the sender's in milliseconds, the values, and how to read them."""


class LslSource(MeasuredSource[Reading]):
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        stream = _Stream(_find(settings.address), settings)
        super().__init__(stream.description, stream.rate_hz)
        self._closed = Event()
        self._thread = Thread(target=self._follow, args=[stream], daemon=True)
        self._thread.start()

    def row(self, reading: Reading) -> Row:
        time_ms, device_time_ms, values, channels = reading
        return [time_ms, device_time_ms, *channels.eyes(values, self.screen)]

    def close(self) -> None:
        self._closed.set()
        self._thread.join(SEARCH_S + PULL_S)

    def _follow(self, stream: "_Stream | None") -> None:
        while stream:
            with suppress(LostError, NoAnswerError):
                self._pull_from(stream)
            if not self._closed.is_set():
                self.report("lost", stream.description)
            if stream := self._await_successor(stream):
                self.report("restored", stream.description)

    def _pull_from(self, stream: "_Stream") -> None:
        empty_pulls = 0
        while not self._closed.is_set():
            if reading := stream.pull():
                self.arrivals.put(reading)
            empty_pulls = 0 if reading else empty_pulls + 1
            if empty_pulls == SEARCH_AFTER_PULLS:
                empty_pulls = 0
                if any(info.uid() != stream.uid for info in stream.search_again()):
                    return

    def _await_successor(self, lost: "_Stream") -> "_Stream | None":
        refusal = None
        while not self._closed.is_set():
            for info in lost.search_again():
                try:
                    return _Stream(info, self._settings)
                except InputError as error:
                    if str(error) != refusal:
                        self.report("lost", refusal := str(error))
        return None


class _Stream:
    """One connection. liblsl could fix a lost one by itself, but would not say so."""

    def __init__(self, info: Any, settings: Settings) -> None:
        self.uid, self._identity = info.uid(), _identity(info)
        name = f"LSL stream {info.name()!r}"
        try:
            if info.channel_format() == pylsl.cf_string:
                raise InputError("it holds text; set --address to a stream of gaze")
            self.rate_hz = _rate(info.nominal_srate(), settings.rate_hz)
            self._inlet = pylsl.StreamInlet(info, max_chunklen=1, recover=False)
            full = self._inlet.info(CONNECT_S)
            self._map = ChannelMap(_channels(full), settings.lsl_channels, settings.lsl_units)
            self._clock = ClockMap(self._offset_ms)
            self._inlet.open_stream(CONNECT_S)
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
        except (LostError, NoAnswerError) as error:
            raise InputError(f"{name} does not answer; check the sender's firewall") from error
        maker = full.desc().child("acquisition")
        parts = [maker.child_value("manufacturer"), maker.child_value("model"), name]
        self.description = f"{' '.join(filter(None, parts))}, units: {self._map.units}"

    def pull(self) -> Reading | None:
        values, stamp_s = self._inlet.pull_sample(PULL_S)
        if values is None:
            return None
        return self._clock.ours(1000 * stamp_s), 1000 * stamp_s, values, self._map

    def search_again(self) -> list[Any]:
        """Never another booth's stream of the same name."""
        found = pylsl.resolve_streams(SEARCH_S)
        return [info for info in found if _identity(info) == self._identity]

    def _offset_ms(self) -> float:
        """From the sender's clock to LSL's clock on this computer, and from there to ours."""
        correction_ms: float = 1000 * self._inlet.time_correction(CONNECT_S)
        return correction_ms + offset_from(lambda: 1000 * pylsl.local_clock())


def _identity(info: Any) -> tuple[str, str, float]:
    return info.name(), info.hostname(), info.nominal_srate()


def _find(name: str | None) -> Any:
    wanted = f"named {name!r}" if name else "of type Gaze"
    for _ in range(SEARCHES):
        every = pylsl.resolve_streams(SEARCH_S)
        found = [
            stream
            for stream in every
            if (stream.name() == name if name else stream.type().lower() == "gaze")
        ]
        if len(found) == 1:
            return found[0]
        if found:
            hint = "rename or stop all but one" if name else "set --address to the name of one"
            raise InputError(f"{len(found)} LSL streams are {wanted}: {_listed(found)}; {hint}")
    others = f", or set --address to one of {_listed(every)}" if every else ""
    raise InputError(f"no LSL stream {wanted} was found; start the tracker's LSL program{others}")


def _listed(streams: list[Any]) -> str:
    return ", ".join(sorted(f"{stream.name()!r} on {stream.hostname()}" for stream in streams))


def _rate(nominal_hz: float, wanted_hz: float | None) -> float:
    if not 0 < nominal_hz <= MAX_RATE_HZ:
        if wanted_hz is None:
            raise InputError("it names no sampling rate; set --rate-hz to the tracker's")
        return wanted_hz
    if wanted_hz and not math.isclose(wanted_hz, nominal_hz, rel_tol=0.01):
        raise InputError(
            f"its rate is {nominal_hz:g} Hz, and rate_hz is {wanted_hz:g}; "
            "change it in the tracker's own program, or leave rate_hz out"
        )
    return nominal_hz


def _channels(info: Any) -> list[Channel]:
    channels, node = [], info.desc().child("channels").child("channel")
    for _ in range(info.channel_count()):
        channels.append(Channel(*map(node.child_value, ("label", "eye", "type", "unit"))))
        node = node.next_sibling("channel")
    return channels
