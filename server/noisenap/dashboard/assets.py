"""Styles and scripts. Their URLs change with their content, so a browser keeps them for good."""

import hashlib
from importlib.resources import files
from pathlib import PurePath

from fastapi import APIRouter, Response

from noisenap.errors import NotFound

router = APIRouter()

_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_SOURCES = [
    *(files("noisenap.dashboard") / "static").iterdir(),
    files("noisenap.reports") / "templates" / "figures.css",
]
_CONTENTS = {file.name: file.read_bytes() for file in _SOURCES}
_DIGEST = hashlib.sha256(b"".join(_CONTENTS[name] for name in sorted(_CONTENTS))).hexdigest()[:12]


def asset_url(name: str) -> str:
    return f"/static/{_DIGEST}/{name}"


@router.get("/favicon.ico")
async def icon() -> Response:
    """Browsers ask for it wherever a page names no icon, as on the API's answers."""
    return Response(_CONTENTS["logo.svg"], media_type=_MEDIA_TYPES[".svg"])


@router.get("/static/{_digest}/{name}")
async def asset(name: str) -> Response:
    if name not in _CONTENTS:
        raise NotFound(f'there is no file "{name}"')
    headers = {"Cache-Control": "public, max-age=31536000, immutable"}
    return Response(_CONTENTS[name], 200, headers, _MEDIA_TYPES[PurePath(name).suffix])
