"""The decorator for numba kernels. Importing this loads numba, so import a kernel's module only when it is needed."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# These let sums use vector and fused instructions; full fastmath would also assume that there is no NaN.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract"}}


def kernel(function: Function) -> Function:
    """Compile on first call, and keep the result beside the source or, if that is read-only, in the user's cache.

    numba notices changes only in a kernel's own file, so a kernel calls no kernel of another file.
    """
    try:
        dispatcher = numba.njit(cache=True, **_OPTIONS)(function)
        _ANNOUNCER.notes[dispatcher] = "later runs reuse it"
    except RuntimeError:
        dispatcher = numba.njit(**_OPTIONS)(function)
        _ANNOUNCER.notes[dispatcher] = "set NUMBA_CACHE_DIR to a writable folder to keep it for later runs"
    return cast(Function, dispatcher)


class _Announcer(event.Listener):
    """Explains the pause, once. numba raises the event only when its cache has missed."""

    def __init__(self) -> None:
        self.notes: dict[Any, str] = {}
        self.announced = False

    def on_start(self, event: Any) -> None:
        note = self.notes.get(event.data["dispatcher"])
        if note and not self.announced:
            self.announced = True
            print(f"Compiling fast code for this machine, which takes some seconds; {note}.", file=sys.stderr)

    def on_end(self, event: Any) -> None:
        """The work that follows shows that it has ended."""


_ANNOUNCER = _Announcer()
event.register("numba:compile", _ANNOUNCER)
