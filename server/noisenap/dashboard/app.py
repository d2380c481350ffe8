"""The dashboard, assembled."""

from fastapi import FastAPI

from noisenap.dashboard import assets
from noisenap.dashboard.guard import Guard
from noisenap.dashboard.pages import alerts, fleet, reference, report, schedule, sensor, setup, sign_in
from noisenap.store import Site


def add_dashboard(app: FastAPI, site: Site) -> FastAPI:
    """Add the pages to the API's app, and let their scripts call the API with the session."""
    for module in (assets, sign_in, fleet, sensor, schedule, setup, alerts, report, reference):
        app.include_router(module.router, include_in_schema=False)
    app.add_middleware(Guard, site=site)
    return app
