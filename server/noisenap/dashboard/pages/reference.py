"""The API's routes, from its OpenAPI description, which is as public as this page."""

from typing import Any

from fastapi import APIRouter, Request, Response

from noisenap.dashboard.rendering import page

router = APIRouter()


@router.get("/docs")
def reference(request: Request) -> Response:
    described = request.app.openapi()
    routes = [
        {"method": method.upper(), "path": path, "fields": _fields(route, described["components"]["schemas"]), **route}
        for path, methods in described["paths"].items()
        for method, route in methods.items()
    ]
    return page(request, "reference", routes=routes)


def _fields(route: dict[str, Any], schemas: dict[str, Any]) -> list[dict[str, Any]]:
    """Its query's parameters, then its JSON body's fields."""
    fields = [one["schema"] | one for one in route.get("parameters", ()) if one["in"] == "query"]
    sent = route.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
    body = schemas.get(sent.get("anyOf", [sent])[0].get("$ref", "").rpartition("/")[2], {})
    for name, field in body.get("properties", {}).items():
        fields.append(field | {"name": name, "in": "body", "required": name in body.get("required", ())})
    return fields
