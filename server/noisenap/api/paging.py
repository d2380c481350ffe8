"""Lists that come a page at a time."""

from collections.abc import Callable
from typing import Annotated, Generic, TypeVar

from fastapi import Query, Request
from pydantic import BaseModel, Field

from noisenap.sensors.models import ID_PATTERN

T = TypeVar("T")

Limit = Annotated[int, Query(ge=1, le=10_000, description="The most items in one page.")]
Before = Annotated[int | None, Query(ge=0, lt=2**31, description="Only items with a lower id; `next` sets it.")]
After = Annotated[str | None, Query(pattern=ID_PATTERN, description="Only ids after this one; `next` sets it.")]
SensorFilter = Annotated[str | None, Query(pattern=ID_PATTERN, description="Only this sensor's.")]


class Page(BaseModel, Generic[T]):
    """Some of a list."""

    items: list[T]
    next: str | None = Field(None, description="The path and query of the next page, or null after the last.")


def next_page(request: Request, **cursor: object) -> str:
    """This request's path and query with the cursor moved. It has no host, so it also holds behind a proxy."""
    url = request.url.include_query_params(**cursor)
    return f"{url.path}?{url.query}"


def page_of(request: Request, found: list[T], limit: int, parameter: str, cursor: Callable[[T], object]) -> Page[T]:
    """A page from a query that asked for `limit + 1` items."""
    more = len(found) > limit
    return Page(items=found[:limit], next=next_page(request, **{parameter: cursor(found[limit - 1])}) if more else None)
