"""Notices when honcho is gone: its children would otherwise live on, and hold the ports."""

import os
import signal

import psutil

STOP_SIGNALS = [
    number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")
]
HONCHO_VARIABLE = "HONCHO_PROCESS_NAME"
SHELLS = {"sh", "dash", "bash", "cmd.exe"}


class Launcher:
    def __init__(self, *, supervised: bool = False) -> None:
        # honcho starts a process for each entry, which starts a shell, which may stay around.
        generations = supervised + (HONCHO_VARIABLE in os.environ)
        own = psutil.Process()
        self._line = [(own, own.ppid())] if generations else []
        for ancestor in own.parents() if HONCHO_VARIABLE in os.environ else ():
            if generations:
                self._line.append((ancestor, ancestor.ppid()))
                generations -= ancestor.name() not in SHELLS

    def is_gone(self) -> bool:
        try:
            return any(process.ppid() != parent for process, parent in self._line)
        except psutil.NoSuchProcess:
            return True
