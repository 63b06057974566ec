"""Run the live stack, from any folder."""

import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from honcho.manager import SYSTEM_PRINTER_NAME, Manager

import dejagaze.services
from dejagaze.shared.bus.launcher import HONCHO_VARIABLE
from dejagaze.shared.bus.sockets import refuse_used_ports
from dejagaze.shared.bus.topology import SERVICES
from dejagaze.shared.errors import InputError
from dejagaze.shared.session.resuming import find_interrupted
from dejagaze.shared.session.settings import Settings, handed_down, load_settings
from dejagaze.shared.storage.recording import find_recordings, open_recording
from dejagaze.shared.terminal import ERROR_PREFIX, say

if TYPE_CHECKING:
    from dejagaze.shared.storage.study import Study

Location = str | os.PathLike[str]
Models = Location | Sequence[Location] | None
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def run(
    experiment: Location | None = None,
    *,
    model: Models = None,
    out: Location | None = None,
    **settings: object,
) -> Path:
    """Run one live session, and return the path of its recording.

    Args:
        experiment: An experiment's TOML file or folder. By default, the demo.
        model: One or more model files. The first is the main one.
        out: The folder for the recording. By default, `recordings`.
        **settings: Any other setting, such as `participant`, `group`, `tracker` or `speed`.

    Example:
        recording = dejagaze.run("my-study", tracker="tobii", participant="p01")
    """
    paths = {"experiment": experiment, "model": model or None, "out": out}
    return run_stack(load_settings(paths | settings))


def replay(
    data: "Location | Study", *, model: Models = None, out: Location | None = None, **settings: Any
) -> Path:
    """Play one participant's stored gaze through the live stack, and return the new recording.

    It takes the arguments of `run`, with a study or its path in place of the experiment.

    Example:
        dejagaze.replay("recordings", participant="p02", model="my.model", out="replays")
    """
    if isinstance(data, str | os.PathLike):
        return run(model=model, out=out, replay=data, **settings)
    from dejagaze.shared.storage.study_folder import fill_study_folder

    study = data.with_context()
    if study.detected:
        study, settings = replace(study, fixations=None), {"detector": study.detector} | settings
    with TemporaryDirectory(prefix="study-") as folder:  # the services are other processes
        fill_study_folder(study, Path(folder), "parquet")
        return run(model=model, out=out, replay=folder, **settings)


class _Output:
    """Stands in for honcho's printer: no prefixes, and an error said once, at the end."""

    width = 0

    def __init__(self) -> None:
        self.errors: list[str] = []

    def write(self, message: Any) -> None:
        if message.name != SYSTEM_PRINTER_NAME:
            line = message.data.decode(errors="replace").rstrip()
            if line.startswith(ERROR_PREFIX):
                self.errors.append(line.removeprefix(ERROR_PREFIX))
            else:
                say(line)


def run_stack(settings: Settings, conclude: Callable[[Path], None] | None = None) -> Path:
    """`conclude` gets the recording if one was begun, however the session ended."""
    refuse_used_ports(settings.port)
    earlier = set(find_recordings(Path(settings.out)))
    resumed = [find_interrupted(settings).path] if settings.resume else []
    output = _Output()
    manager = Manager(output)
    environment = os.environ | handed_down(settings) | {"PYTHONIOENCODING": "utf-8"}
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    for name in SERVICES:
        manager.add_process(
            name,
            join([sys.executable, "-m", "dejagaze.services.launching.entry", name]),
            env=environment | {HONCHO_VARIABLE: name},
            # Python imports from the working folder, so it must not be the user's.
            cwd=Path(dejagaze.services.__file__).parent,
        )
    handlers = {number: signal.getsignal(number) for number in STOP_SIGNALS}
    try:
        manager.loop()
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    begun = set(find_recordings(Path(settings.out))) - earlier
    made = resumed or [path for path in begun if _is_of(path, settings)]
    if made and conclude:
        conclude(made[-1])
    if manager.returncode - 128 in STOP_SIGNALS:
        raise KeyboardInterrupt
    if output.errors or manager.returncode or not made:
        code = manager.returncode
        fallback = f"a service stopped with exit code {code}" if code else "ended before it began"
        raise InputError(output.errors[0] if output.errors else fallback)
    return made[-1]


def _is_of(path: Path, settings: Settings) -> bool:
    """Another session, on other ports, may have begun in the same folder meanwhile."""
    with suppress(InputError), open_recording(path) as recording:
        return bool(recording.start().settings["port"] == settings.port)
    return False
