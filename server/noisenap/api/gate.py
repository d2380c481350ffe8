"""Checks that come before a request's body is read: its token, and its size."""

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from noisenap.api.problems import HANDLED, problem_for
from noisenap.store import Site
from noisenap.tokens import Token, authenticate

API_PREFIX = "/api/v1"
MAX_BODY_BYTES = 4 * 2**20
MAX_UPLOAD_BYTES = 256 * 2**20
UPLOAD_PATH_ENDS = ("/import", "/imports")


class Gate:
    """Being middleware, it covers every route under the prefix, whoever adds it."""

    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app = app
        self._site = site

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        limit = MAX_UPLOAD_BYTES if scope["path"].endswith(UPLOAD_PATH_ENDS) else MAX_BODY_BYTES
        too_large = HTTPException(413, f"the request is larger than the limit of {limit // 2**20} MiB")
        try:
            if scope["path"].startswith(API_PREFIX):
                state = scope.setdefault("state", {})
                # The dashboard has put a token there already if the request came with a session.
                state["token"] = state.get("token") or await run_in_threadpool(self._bearer, headers)
                _check_scope(state["token"], scope["method"])
            if int(headers.get("content-length", 0)) > limit:
                raise too_large
        except HANDLED as error:
            return await problem_for(error)(scope, receive, send)

        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise too_large
            return message

        await self._app(scope, receive_within_limit, send)

    def _bearer(self, headers: Headers) -> Token:
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        with self._site.database.read() as db:
            token = authenticate(db, secret.strip()) if scheme.lower() == "bearer" else None
        if token is None:
            detail = "send a working token as `Authorization: Bearer TOKEN`"
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
        return token


def _check_scope(token: Token, method: str) -> None:
    if token.scope != "admin" and method not in ("GET", "HEAD"):
        raise HTTPException(403, f'the token "{token.name}" is read-only; use an admin token')
