"""liblsl multicasts and listens on every interface, so its tests run where there is only one."""

import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from live import require
from loopback_only import UNSHARE, run_isolated


def test_against_real_outlets_in_a_network_with_only_loopback(tmp_path):
    require(find_spec("pylsl"), "pylsl")
    require(shutil.which("unshare") and shutil.which("ip"), "unshare and iproute2")
    require(subprocess.run([*UNSHARE, "true"]).returncode == 0, "network namespaces")
    cases = Path(__file__).with_name("isolated_lsl.py")
    options = ["-q", "-n0", "-p", "no:cacheprovider", f"--basetemp={tmp_path / 'cases'}"]

    done = run_isolated(sys.executable, "-m", "pytest", *options, cases)

    assert done.returncode == 0, done.stdout + done.stderr
