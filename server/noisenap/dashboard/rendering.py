"""Pages as responses, and what happens when one cannot be shown."""

import gzip
import json
from collections.abc import Awaitable, Callable
from datetime import date
from typing import Annotated, Any
from urllib.parse import urlencode, urlsplit

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.routing import APIRoute
from pydantic import BeforeValidator

from noisenap.api.problems import HANDLED, problem_for
from noisenap.dashboard.assets import asset_url
from noisenap.reports.wording import environment
from noisenap.schedules.watches import Day

_TEMPLATES = environment("noisenap.dashboard")
_TEMPLATES.globals["asset"] = asset_url

Blank = BeforeValidator(lambda value: value or None)
OptionalDay = Annotated[Day | None, Blank]


def page(request: Request, template: str, status: int = 200, **values: Any) -> Response:
    """A template of that name, with the headers that keep it from running or loading anything foreign."""
    tiles = urlsplit(request.app.state.site.settings.map_tiles or "")
    images = f"'self' {tiles.scheme}://{tiles.netloc}" if tiles.netloc else "'self'"
    headers = {
        "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
        f"img-src {images}; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
        "X-Content-Type-Options": "nosniff",
        "Referrer-Policy": "strict-origin",
        "Cache-Control": "no-store",
    }
    token = request.state.token
    shared = {"token": token, "admin": bool(token and token.scope == "admin"), "query": _linker(request)}
    body = _TEMPLATES.get_template(f"{template}.html").render(**shared, **values).encode()
    if "gzip" in request.headers.get("accept-encoding", ""):
        return HTMLResponse(gzip.compress(body, 1), status, headers | {"Content-Encoding": "gzip"})
    return HTMLResponse(body, status, headers)


class _PageRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Any]:
        handle: Callable[[Request], Awaitable[Response]] = super().get_route_handler()

        async def signed_in(request: Request) -> Response:
            if request.state.token is None:
                wanted = request.url.path + (f"?{request.url.query}" if request.url.query else "")
                return RedirectResponse("/sign-in" if wanted == "/" else f"/sign-in?{urlencode({'next': wanted})}", 303)
            try:
                return await handle(request)
            except HANDLED as error:
                answer = problem_for(error)
                return page(request, "problem", answer.status_code, detail=json.loads(bytes(answer.body))["detail"])

        return signed_in


def page_router(prefix: str = "") -> APIRouter:
    """Its routes need a session, and answer a mistake with a page."""
    return APIRouter(prefix=prefix, route_class=_PageRoute)


def _linker(request: Request) -> Callable[..., str]:
    def query(**changes: str | int | date | None) -> str:
        values = {**request.query_params, **changes}
        return "?" + urlencode({name: value for name, value in values.items() if value})

    return query
