"""The roles that a server's processes play."""

import importlib
import multiprocessing
import os
import signal
import threading

from noisenap.clock import Clock
from noisenap.settings import Settings
from noisenap.store import Site
from noisenap.telemetry import configure_logs

# Each module has a `run(site)` that does not return. They are named, not imported, so a process loads only its own.
ROLES = {
    "api": "noisenap.serve.web",
    "ingest": "noisenap.ingest.worker",
    "planner": "noisenap.planner.worker",
    "alerts": "noisenap.alerts.worker",
    "broker": "noisenap.broker.embedded",
}


def play(role: str, settings: Settings, clock: Clock) -> None:
    """The main function of a role's process."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the supervisor gets Ctrl-C too, and stops the others
    threading.Thread(target=_end_with_parent, daemon=True).start()
    configure_logs(settings.log_level, role)
    importlib.import_module(ROLES[role]).run(Site.open(settings, clock))


def _end_with_parent() -> None:
    # A supervisor that is killed outright must not leave its ports held.
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
