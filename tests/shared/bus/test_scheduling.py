import os
import platform
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from live import free_ports

from dejagaze.shared.bus.node import Node
from dejagaze.shared.bus.scheduling import SHORT_TURN_NS, set_pace

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not Path("/proc/self/sched").exists(), reason="Linux's scheduler"
)


def threads():
    return {thread.id for thread in psutil.Process().threads()}


def turn_ns(thread):
    return int(re.search(r"se\.slice\s*:\s*(\d+)", Path(f"/proc/{thread}/sched").read_text())[1])


def after_pacing(pace, read, before=lambda: None):
    """What `read` says of a service's thread, and of ZeroMQ's. pytest's own is left as it is."""

    def serve():
        before()
        earlier = threads()
        set_pace(pace)
        with closing(Node("fixations", free_ports())):
            started = threads() - earlier
            return read(threading.get_native_id()), set(map(read, started))

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(serve).result()


def test_an_urgent_service_and_its_sockets_take_short_turns():
    if [int(part) for part in re.findall(r"\d+", platform.release())[:2]] < [6, 12]:
        pytest.skip("this kernel lets no thread choose its turn")
    assert after_pacing("urgent", turn_ns) == (SHORT_TURN_NS, {SHORT_TURN_NS})


def test_a_patient_service_takes_the_core_from_nobody():
    assert after_pacing("patient", os.sched_getscheduler) == (os.SCHED_BATCH, {os.SCHED_BATCH})


@pytest.mark.parametrize("pace", ["urgent", "patient"])
def test_the_policy_and_the_niceness_that_the_user_chose_are_kept(pace):
    def idle():
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))

    def niceness(thread):
        return os.getpriority(os.PRIO_PROCESS, thread)

    assert after_pacing(pace, os.sched_getscheduler, idle) == (os.SCHED_IDLE, {os.SCHED_IDLE})
    assert after_pacing(pace, niceness, lambda: os.setpriority(os.PRIO_PROCESS, 0, 19)) == (
        19,
        {19},
    )
