"""Reach a Dask scheduler, or start one on this machine."""

import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import ModuleType
from typing import Any

from joblib import cpu_count

from rosenblatt.errors import InputError
from rosenblatt.messages import Setting
from rosenblatt.version import __version__

SECONDS_TO_CONNECT = 5
LOOPBACK = "127.0.0.1"


@contextmanager
def connect(cluster: Any) -> Iterator[Any]:
    """Yield a client for a scheduler's address, for "local", or the caller's own, which stays open."""
    try:
        import distributed

        if cluster == "local":
            import cryptography  # noqa: F401 (Dask makes the credentials with it)
    except ImportError:
        raise InputError(
            'Training on a cluster needs the dask extra. In the clone, run: pip install ".[dask]"'
        ) from None
    with ExitStack() as stack:
        client = cluster
        if is_ours := cluster == "local":
            cluster = stack.enter_context(_local_cluster())
        if not isinstance(client, distributed.Client):
            try:
                client = stack.enter_context(
                    distributed.Client(cluster, timeout=SECONDS_TO_CONNECT, set_as_default=False)
                )
            except TypeError as error:
                if "ssl_context" not in str(error):  # Dask has no class of error for missing credentials
                    raise
                raise InputError(
                    f"The scheduler at {cluster} needs TLS credentials: name your ca-file, client.cert and "
                    "client.key under distributed.comm.tls in Dask's configuration."
                ) from None
            except (OSError, RuntimeError, ValueError) as error:
                raise InputError(
                    f"Cannot reach a Dask scheduler at {cluster} ({error}). Start one with `dask scheduler` "
                    "and give its address, such as tcp://HOST:8786, or pass ",
                    Setting("cluster", "local"),
                    ".",
                ) from None
        _check_workers(client)
        if is_ours:  # a terminal's Ctrl-C reaches the workers too, but it is for us to stop them
            client.run(_ignore_ctrl_c)
        try:
            yield client
        except distributed.KilledWorker:
            raise InputError(
                "Workers died again and again on the same task, most likely for lack of memory. "
                "Add workers, raise ",
                Setting("partitions"),
                ", or use ",
                Setting("stream", True),
                " on one machine.",
            ) from None
        except distributed.client.FutureCancelledError as error:
            raise InputError(
                f"The cluster dropped the work ({error.reason}). Is the scheduler running?"
            ) from None


@contextmanager
def _local_cluster() -> Iterator[Any]:
    """A worker process for each core. Nothing listens beyond loopback, and no web page is served.

    Whoever can connect can run code, so each connection needs a key that is made for this run.
    """
    import dask
    import distributed

    no_pages: dict[str, list[str]] = {
        "distributed.scheduler.http.routes": [],
        "distributed.worker.http.routes": [],
    }
    with (
        _script_hidden(),
        dask.config.set(no_pages),
        distributed.LocalCluster(
            host=LOOPBACK,
            security=True,
            n_workers=cpu_count(),
            threads_per_worker=1,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": f"{LOOPBACK}:0"},
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        yield cluster


@contextmanager
def _script_hidden() -> Iterator[None]:
    """A new process first runs the main script again, if it can find it. The workers need nothing of it."""
    script, nameless = sys.modules["__main__"], ModuleType("__main__")
    vars(nameless).update(vars(script), __file__=None, __spec__=None)
    sys.modules["__main__"] = nameless
    try:
        yield
    finally:
        sys.modules["__main__"] = script


def _ignore_ctrl_c() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _check_workers(client: Any) -> None:
    def version() -> str | None:  # nested, so that it is sent whole to a worker that lacks the package
        try:
            return __import__("rosenblatt").__version__
        except ImportError:
            return None

    try:
        client.wait_for_workers(1, timeout=SECONDS_TO_CONNECT)
    except TimeoutError:
        address = client.scheduler.address
        raise InputError(f"The scheduler has no workers. Start some with `dask worker {address}`.") from None
    for worker, found in client.run(version).items():
        if found != __version__:
            raise InputError(
                f"The worker at {worker} has {f'rosenblatt {found}' if found else 'no rosenblatt'}. "
                f"Install rosenblatt {__version__} on every worker."
            )
