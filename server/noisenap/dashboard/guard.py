"""Who a browser is, and whether its request came from our own pages."""

from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from noisenap.api.problems import HANDLED, problem, problem_for
from noisenap.dashboard.sessions import SESSION_S, session_token
from noisenap.store import Site
from noisenap.tokens import Token


class Guard:
    """Gives a request with a session its token, for the pages and the API alike. A bearer token passes untouched."""

    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app = app
        self._site = site

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"].startswith("/static/"):
            return await self._app(scope, receive, send)
        request = HTTPConnection(scope)
        # A proxy's own Basic login must not hide the session.
        is_bearer = request.headers.get("authorization", "").lower().startswith("bearer ")
        secret = None if is_bearer else session_secret(request)
        is_form = secret or scope["path"] in ("/sign-in", "/sign-out")
        if is_form and scope["method"] not in ("GET", "HEAD") and not _from_our_pages(request):
            return await problem(403, "this request came from another site, so nothing was done")(scope, receive, send)
        try:
            request.state.token = await run_in_threadpool(self._token, secret) if secret else None
        except HANDLED as error:
            return await problem_for(error)(scope, receive, send)
        await self._app(scope, receive, send)

    def _token(self, secret: str) -> Token | None:
        with self._site.database.read() as db:
            return session_token(db, secret)


def session_secret(request: HTTPConnection) -> str | None:
    """What the browser's cookie holds."""
    return request.cookies.get(_cookie_name(request))


def with_session(request: HTTPConnection, response: Response, secret: str | None) -> Response:
    """Set the cookie, or with None remove it."""
    response.set_cookie(
        _cookie_name(request),
        secret or "",
        max_age=SESSION_S if secret else 0,
        secure=origin(request).startswith("https:"),
        httponly=True,
        samesite="lax",
    )
    return response


def origin(request: HTTPConnection) -> str:
    """This server as the browser reaches it, which may be through an HTTPS proxy."""
    is_https = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
    return f"{'https' if is_https else 'http'}://{request.url.netloc}"


def _cookie_name(request: HTTPConnection) -> str:
    # Cookies ignore ports, so a demo would sign the browser out of a server on the same machine.
    # Browsers let no neighbouring domain set a cookie whose name has the prefix.
    prefix = "__Host-" if origin(request).startswith("https:") else ""
    return f"{prefix}noisenap-{request.app.state.site.settings.http_port}"


def _from_our_pages(request: HTTPConnection) -> bool:
    if fetch_site := request.headers.get("sec-fetch-site"):
        return fetch_site == "same-origin"
    # Browsers send the header above only over HTTPS and to localhost.
    return request.headers.get("origin", "").partition("://")[2] == request.url.netloc
