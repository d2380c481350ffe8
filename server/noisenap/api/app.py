"""The API, assembled."""

import importlib
import pkgutil
from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer

from noisenap.api import liveness, routes
from noisenap.api.gate import API_PREFIX, Gate
from noisenap.api.parameters import only_known_parameters
from noisenap.api.problems import Problem, handle_errors
from noisenap.store import Site


def create_api(site: Site) -> FastAPI:
    """Every module in `routes`, behind the token gate, and `/health` outside it."""
    app = FastAPI(
        title="noisenap",
        version=version("noisenap"),
        summary="Noise levels, indicators and duty cycles for a fleet of sensors.",
        # Both pages run scripts from the internet, which would act with the dashboard's session.
        docs_url=None,
        redoc_url=None,
    )
    app.state.site = site
    handle_errors(app)
    app.add_middleware(Gate, site=site)
    app.include_router(liveness.router)
    for module in pkgutil.iter_modules(routes.__path__):
        app.include_router(
            importlib.import_module(f"{routes.__name__}.{module.name}").router,
            prefix=API_PREFIX,
            # HTTPBearer only describes the gate in OpenAPI.
            dependencies=[Depends(HTTPBearer(auto_error=False)), Depends(only_known_parameters)],
            responses={"4XX": {"model": Problem}},
        )
    return app
