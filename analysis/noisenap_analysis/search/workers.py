"""Independent jobs, on this machine's cores or on a Dask cluster."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar, cast

from noisenap_analysis.errors import InputError

Result = TypeVar("Result")

_CONNECT_TIMEOUT_S = 5
_WORKER_TIMEOUT_S = 30


def run_jobs(
    function: Callable[..., Result], jobs: Iterable[tuple[Any, ...]], workers: int = -1, cluster: str | None = None
) -> list[Result]:
    """`function(*job)` for each job, in order. `workers` is joblib's `n_jobs`; `cluster` a Dask scheduler's address."""
    if workers == 0:
        raise InputError("0 workers would do nothing; use 1 or more, or -1 for every core", "workers")
    if cluster:
        return _on_cluster([partial(function, *job) for job in jobs], cluster)
    import joblib

    return cast(list[Result], joblib.Parallel(n_jobs=workers)(joblib.delayed(function)(*job) for job in jobs))


def _on_cluster(calls: list[Callable[[], Result]], address: str) -> list[Result]:
    """Not through joblib, which runs the jobs here instead when the cluster has a single thread."""
    with _client(address) as client:
        from distributed import wait

        # They are sent before any worker is awaited, since a cluster that scales starts its workers for them.
        futures = [client.submit(call, pure=False) for call in calls]
        while not all(future.done() for future in futures):
            try:
                wait(futures, _WORKER_TIMEOUT_S)
            except TimeoutError:
                if not client.nthreads():
                    raise InputError(f"the cluster has no workers; run `dask worker {address}`", "cluster") from None
        return client.gather(futures)


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a cluster needs Dask; install it with: pip install 'noisenap[cluster]'", "cluster") from None
    try:
        return Client(address, timeout=_CONNECT_TIMEOUT_S)
    except (OSError, ValueError):
        raise InputError(f'no Dask scheduler answers at "{address}"; give its tcp://HOST:PORT', "cluster") from None
