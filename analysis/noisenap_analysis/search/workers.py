"""Independent jobs, on this machine's cores or on a Dask cluster."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any, TypeVar, cast

from noisenap_analysis.errors import InputError

Result = TypeVar("Result")

_CONNECT_TIMEOUT_S = 5


def run_jobs(
    function: Callable[..., Result], jobs: Iterable[tuple[Any, ...]], workers: int = -1, cluster: str | None = None
) -> list[Result]:
    """`function(*job)` for each job, in order. `workers` is joblib's `n_jobs`; `cluster` a Dask scheduler's address."""
    import joblib

    if workers == 0:
        raise InputError("0 workers would do nothing; use 1 or more, or -1 for every core", "workers")
    with ExitStack() as stack:
        if cluster:
            stack.enter_context(_client(cluster))
            stack.enter_context(joblib.parallel_config("dask"))
        parallel = joblib.Parallel(n_jobs=-1 if cluster else workers)
        return cast(list[Result], parallel(joblib.delayed(function)(*job) for job in jobs))


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a cluster needs Dask; install it with: pip install 'noisenap[cluster]'", "cluster") from None
    try:
        return Client(address, timeout=_CONNECT_TIMEOUT_S)
    except (OSError, ValueError):
        raise InputError(f'no Dask scheduler answers at "{address}"; give its tcp://HOST:PORT', "cluster") from None
