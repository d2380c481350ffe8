"""The HTTP process."""

import gc

import uvicorn
from fastapi import FastAPI

from noisenap.api.app import create_api
from noisenap.dashboard.app import add_dashboard
from noisenap.store import Site


def create_app(site: Site) -> FastAPI:
    """Everything that is served over HTTP."""
    return add_dashboard(create_api(site), site)


def run(site: Site) -> None:
    """Serve until the process ends."""
    app = create_app(site)
    gc.freeze()  # or a request now and then pays for a collection that walks all the loaded code
    uvicorn.run(
        app,
        host=site.settings.http_host,
        port=site.settings.http_port,
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=3,
        ws="none",
    )
