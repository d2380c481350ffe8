"""Styles and scripts. Their URLs change with their content, so a browser keeps them for good."""

import gzip
import hashlib
import re
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import PurePath

from fastapi import APIRouter, Request, Response

from noisenap.errors import NotFound

PLOTLY = "plotly.min.js"

router = APIRouter()

_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_FILES = {
    **{file.name: file for file in (files("noisenap.dashboard") / "static").iterdir()},
    "figures.css": files("noisenap.reports") / "templates" / "figures.css",
}


def asset_url(name: str) -> str:
    """plotly's URL outlives our own releases, and with it the code that the browser has compiled."""
    return f"/static/{_plotly_version() if name == PLOTLY else _digest()}/{name}"


@cache
def plotly_style_ids() -> list[str]:
    """plotly adds inline styles for its maps, which our policy forbids, unless the page has elements of these ids."""
    return [found.decode() for found in re.findall(rb'getElementById\("([0-9a-f]{64})"\)', _content(PLOTLY))]


def takes_gzip(request: Request) -> bool:
    return "gzip" in request.headers.get("accept-encoding", "")


@router.get("/static/{_version}/{name}")
def asset(request: Request, name: str) -> Response:
    if name != PLOTLY and name not in _FILES:
        raise NotFound(f'there is no file "{name}"')
    headers = {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept-Encoding"}
    media_type = _MEDIA_TYPES[PurePath(name).suffix]
    if takes_gzip(request):
        return Response(_zipped(name), 200, headers | {"Content-Encoding": "gzip"}, media_type)
    return Response(_content(name), 200, headers, media_type)


@cache
def _content(name: str) -> bytes:
    return (files("plotly") / "package_data" / name if name == PLOTLY else _FILES[name]).read_bytes()


@cache
def _zipped(name: str) -> bytes:
    return gzip.compress(_content(name), 4)


@cache
def _digest() -> str:
    return hashlib.sha256(b"".join(map(_content, sorted(_FILES)))).hexdigest()[:12]


@cache
def _plotly_version() -> str:
    return version("plotly")
