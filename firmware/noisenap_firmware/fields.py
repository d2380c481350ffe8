"""Checked reading of JSON, which MicroPython parses more leniently than it should."""

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LATEST_S = 1 << 33


def parse(payload: bytes) -> dict:
    try:
        values = json.loads(payload)
    except RuntimeError:
        raise ValueError("the JSON is nested too deeply")
    return typed(values, dict, "the JSON")


def typed(value: "Any", kind: type, name: str) -> "Any":
    if type(value) is not kind:
        raise ValueError(f"{name} must be of type {kind.__name__}")
    return value


def whole(value: "Any", name: str, low: int = 0, high: int = LATEST_S) -> int:
    if type(value) is not int or not low <= value <= high:
        raise ValueError(f"{name} must be a whole number from {low} to {high}")
    return value


def pairs(value: "Any", name: str, low: int = 0) -> "list[tuple[int, int]]":
    found = []
    for pair in typed(value, list, name):
        if len(typed(pair, list, name)) != 2:
            raise ValueError(f"{name} must hold pairs")
        found.append((whole(pair[0], name), whole(pair[1], name, low)))
    return found
