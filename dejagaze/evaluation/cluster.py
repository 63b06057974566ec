"""A Dask cluster as joblib's back end. Dask is imported only when one is named."""

import asyncio
import hashlib
import logging
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from threading import Event, Thread
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config

import dejagaze.shared
from dejagaze.shared.errors import InputError

ANSWER_S = 5.0
WORKERS_S = 5.0
WATCH_S = 0.5
_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[0-9A-Fa-f:.]+\]):(?P<port>[0-9]{1,5})")

Outcome = TypeVar("Outcome")


def check_address(address: str) -> None:
    """Dask would start a cluster of its own for an empty one."""
    match = _ADDRESS.fullmatch(address)
    if not match or not 0 < int(match["port"]) < 2**16:
        raise InputError(
            f"--cluster {address!r} is no scheduler's address; give one like tcp://HOST:8786"
        )


@cache
def source_digest() -> str:
    """Of the code that a fold runs. A version number would miss changes between releases."""
    folders = Path(__file__).parent, Path(dejagaze.shared.__file__).parent
    texts = [path.read_text("utf-8") for folder in folders for path in folder.rglob("*.py")]
    return hashlib.sha256("".join(sorted(texts)).encode()).hexdigest()


class Cluster:
    """Its workers hold one copy of the data each, until the client closes."""

    def __init__(self, address: str, client: Any, data: object) -> None:
        self._address, self._client, self._data = address, client, data
        with parallel_config("dask", client=client, scatter=[data]) as config:
            self._backend = config["backend"]
        # Told of only one worker, joblib would quietly do the work on this machine instead.
        self._backend.effective_n_jobs = lambda n_jobs: max(2, self.workers)

    @property
    def workers(self) -> int:
        return len(self._client.nthreads()) or 1

    def run(self, batches: Sequence[Callable[[Any], Outcome]]) -> Iterator[Outcome]:
        """Each batch on the data, in order.

        A batch carries its own arguments: joblib would put large ones on one worker only, and
        they would be lost with it.
        """
        parallel = Parallel(-1, backend=self._backend, return_as="generator", batch_size=1)
        ended = Event()
        faults: list[str] = []

        def watch() -> None:
            # joblib waits for ever for work that Dask has given up; only a time-out ends that.
            while not faults and not ended.wait(WATCH_S):
                if fault := self._fault():
                    faults.append(fault)
                    parallel.timeout = 0

        Thread(target=watch, daemon=True).start()
        try:
            yield from parallel(delayed(batch)(self._data) for batch in batches)
        except Exception as error:
            if fault := faults[0] if faults else self._fault():
                raise InputError(f"--cluster {self._address}: {fault}") from error
            raise
        finally:
            ended.set()

    def _fault(self) -> str | None:
        if self._client.status != "running":
            return "the scheduler went away; start it again, and then this command"
        states = {future.status for future in list(self._client.futures.values())}
        if states & {"cancelled", "error"}:
            return "workers died or failed, and the work was lost; see their logs"
        return None


@contextmanager
def connected(address: str, data: object) -> Iterator[Cluster]:
    """The client only connects to the scheduler: it listens nowhere, and reaches no worker."""
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('--cluster needs Dask; pip install ".[cluster]"') from error

    with _quiet():
        try:
            with ThreadPoolExecutor(1) as apart:  # a notebook's own thread already runs a loop
                apart.submit(asyncio.run, _greet(address)).result()
            client = Client(
                address, timeout=ANSWER_S, set_as_default=False, direct_to_workers=False
            )
        except Exception as error:
            raise InputError(
                f"--cluster {address}: no Dask scheduler answers there; check the address"
            ) from error
        try:
            if fault := _unfit(client):
                raise InputError(f"--cluster {address}: {fault}")
            yield Cluster(address, client, data)
        finally:
            client.close()


async def _greet(address: str) -> None:
    """A client would wait for ever on a port that accepts it and then says nothing."""
    from distributed.core import rpc

    async with rpc(address, timeout=ANSWER_S) as scheduler:
        identity = await asyncio.wait_for(scheduler.identity(), ANSWER_S)
    if identity["type"] != "Scheduler":
        raise ConnectionError(f"a {identity['type']} answers")


def _unfit(client: Any) -> str | None:
    """Asked before any gaze is sent."""
    try:
        client.wait_for_workers(1, timeout=WORKERS_S)
    except asyncio.TimeoutError:
        return "the scheduler has no workers; start some with `dask worker`"
    hint = "install this same dejagaze on the scheduler and every worker, and restart them"
    digests = {}
    for who, ask in (("the scheduler", client.run_on_scheduler), ("a worker", client.run)):
        try:
            digests[who] = ask(source_digest)
        except Exception:
            return f"{who} cannot load this version of dejagaze; {hint}"
    if {digests["the scheduler"], *digests["a worker"].values()} != {source_digest()}:
        return f"it runs another version of dejagaze; {hint}"
    return None


@contextmanager
def _quiet() -> Iterator[None]:
    """Dask logs tracebacks for faults that are reported here in one line."""
    logger = logging.getLogger("distributed")
    level = logger.level
    logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        logger.setLevel(level)
