"""Refusing a misspelt query parameter. Ignored, `start` would give another span's Lden and `dry-run` store a file."""

from collections.abc import Iterator

from fastapi import Request
from fastapi.dependencies.models import Dependant

from noisenap_analysis.errors import InputError


async def only_known_parameters(request: Request) -> None:
    """A dependency for a route."""
    known = dict.fromkeys(_names(request.scope["route"].dependant))
    for name in request.query_params:
        if name not in known:
            raise InputError(f'"{name[:60]}" is not a parameter here; use {", ".join(known) or "none"}', name[:60])


def _names(dependant: Dependant) -> Iterator[str]:
    yield from (parameter.alias for parameter in dependant.query_params)
    for inner in dependant.dependencies:
        yield from _names(inner)
