"""liblsl multicasts and listens on every interface, so it runs only where loopback is the one."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

UNSHARE = [
    "unshare",
    "--net",
    *(["--map-root-user"] if sys.platform != "linux" or os.getuid() else []),
]
CONFIG = "[ports]\nIPv6 = disable\n[multicast]\nResolveScope = machine\n[log]\nlevel = -3\n"


def run_isolated(*words):
    """Run a command in a new network namespace. If none can be made, the command never starts."""
    with tempfile.TemporaryDirectory() as folder:
        (config := Path(folder, "lsl_api.cfg")).write_text(CONFIG)
        return subprocess.run(
            [*UNSHARE, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *words],
            env=os.environ | {"LSLAPICFG": str(config)},
            capture_output=True,
            text=True,
        )


def refuse_a_network():
    up = [name for name, link in psutil.net_if_stats().items() if link.isup]
    if up != ["lo"] or "LSLAPICFG" not in os.environ:
        raise RuntimeError("liblsl could reach the network; start this through `run_isolated`")
