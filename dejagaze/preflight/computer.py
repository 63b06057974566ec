"""Checks the disk and the ports."""

import shutil
import tempfile
from pathlib import Path

from dejagaze.preflight.findings import Finding
from dejagaze.shared.bus.sockets import refuse_used_ports
from dejagaze.shared.bus.topology import PORT_COUNT
from dejagaze.shared.errors import InputError

# An hour at 1,200 Hz takes about 1.5 GB.
NEEDED_GB, AMPLE_GB = 0.5, 5.0


def check_disk(out: Path) -> Finding:
    try:
        nearest = next(folder for folder in (out, *out.parents) if folder.exists())
        tempfile.TemporaryFile(dir=nearest).close()
        free_gb = shutil.disk_usage(nearest).free / 1e9
    except OSError as error:
        return Finding("disk", "failed", f"{out}: not writable ({error.strerror}); set --out")
    found = f"{free_gb:.1f} GB free for {out}"
    if free_gb >= AMPLE_GB:
        return Finding("disk", "ok", found)
    hint = f"only {found}; make room, or set --out"
    return Finding("disk", "failed" if free_gb < NEEDED_GB else "warning", hint)


def check_ports(first_port: int) -> Finding:
    try:
        refuse_used_ports(first_port)
    except InputError as error:
        return Finding("ports", "failed", str(error))
    return Finding("ports", "ok", f"{first_port} to {first_port + PORT_COUNT - 1} are free")
