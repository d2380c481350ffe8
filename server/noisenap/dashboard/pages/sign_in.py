"""Signing in and out."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.responses import RedirectResponse

from noisenap.api.context import CurrentSite
from noisenap.dashboard import sessions
from noisenap.dashboard.guard import session_secret, with_session
from noisenap.dashboard.rendering import page
from noisenap.tokens import authenticate

router = APIRouter()

Wanted = Annotated[str, Query(alias="next")]


@router.get("/sign-in")
def form(request: Request, wanted: Wanted = "/") -> Response:
    return _go_to(wanted) if request.state.token else page(request, "sign_in", refusal=None, wanted=wanted)


@router.post("/sign-in")
def sign_in(request: Request, site: CurrentSite, token: Annotated[str, Form()] = "", wanted: Wanted = "/") -> Response:
    with site.database.read() as db:
        found = authenticate(db, token.strip())
    if found is None:
        refusal = "That is not a working token. It may have been revoked."
        return page(request, "sign_in", 403, refusal=refusal, wanted=wanted)
    with site.database.write() as db:
        return with_session(request, _go_to(wanted), sessions.open_session(db, found))


@router.get("/sign-in/{code}")
def follow_link(request: Request, site: CurrentSite, code: str) -> Response:
    with site.database.write() as db:
        if secret := sessions.redeem_link(db, code):
            return with_session(request, _go_to("/"), secret)
    if request.state.token:
        return _go_to("/")
    return page(request, "sign_in", 403, refusal="That link has been used or has expired.", wanted="/")


@router.post("/sign-out")
def sign_out(request: Request, site: CurrentSite) -> Response:
    if secret := session_secret(request):
        with site.database.write() as db:
            sessions.close_session(db, secret)
    return with_session(request, _go_to("/sign-in"), None)


def _go_to(path: str) -> Response:
    # To a browser, //host and /\host are other sites.
    return RedirectResponse(path if re.fullmatch(r"/\w[!-~]*|/\?[!-~]*", path, re.ASCII) else "/", 303)
