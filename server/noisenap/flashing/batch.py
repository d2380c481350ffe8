"""A table of sensors to flash, one to a row."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from noisenap.flashing.wishes import DETAILS, Wishes, make_wishes
from noisenap_analysis.errors import InputError
from noisenap_analysis.files import read_table

MOST_ROWS = 10_000
_COLUMNS = ("id", *DETAILS, "meter", "battery", "wifi", "wifi_password", "country", "ntp_host")
_NUMBERS = ("latitude", "longitude", "battery_mah")
_SPELLINGS = {name.replace("_", ""): name for name in _COLUMNS} | {
    "sensor": "id",
    "sensorid": "id",
    "zone": "timezone",
    "lat": "latitude",
    "lon": "longitude",
    "lng": "longitude",
    "ssid": "wifi",
    "wifissid": "wifi",
    "password": "wifi_password",
    "ntp": "ntp_host",
}


def read_batch(
    path: Path, shared: Mapping[str, Any], password_for: Callable[[str], str], say: Callable[[str], None]
) -> list[Wishes]:
    """Every row, checked. An empty cell takes its value from `shared`, and a missing password from `password_for`."""
    table = read_table(path)
    names = [_SPELLINGS.get(re.sub(r"[\W_]", "", heading.casefold())) for heading in table.headings]
    # Without an id column the first row may be data, so its cells, a password perhaps, are not quoted.
    if "id" not in names:
        raise InputError(f"{table.name} needs a row of headings, with one called id", "batch")
    if twice := [name for name in _COLUMNS if names.count(name) > 1]:
        raise InputError(f"{table.name} has two columns for {twice[0]}; keep one", "batch")
    if len(table.rows) > MOST_ROWS:
        raise InputError(f"{table.name} has {len(table.rows)} rows; the limit is {MOST_ROWS}", "batch")
    if ignored := [heading for heading, name in zip(table.headings, names, strict=True) if not name]:
        say(f"Ignoring the columns {', '.join(map(repr, ignored))}; those used are {', '.join(_COLUMNS)}")

    batch: dict[str, Wishes] = {}
    for line, cells in zip(table.lines, table.rows, strict=True):
        source = f"{table.name} line {line}"
        given = dict(shared)
        for name, cell in zip(names, cells, strict=True):
            if name and cell:
                given[name] = _tidy(name, cell)
        if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", str(given.get("battery_mah"))):
            raise InputError(f"{source}: write battery_mah without a thousands separator", "battery_mah")
        if given.get("wifi") and given.get("wifi_password") is None:
            given["wifi_password"] = password_for(given["wifi"])
        elif given.get("wifi_password") and not given.get("wifi"):
            raise InputError(f"{source} has a WiFi password but no network; add a wifi column or --wifi", "wifi")
        wishes = make_wishes(given, source)
        if wishes.id in batch:
            raise InputError(f'{source}: "{wishes.id}" is there twice', "id")
        batch[wishes.id] = wishes
    return list(batch.values())


def _tidy(name: str, cell: str) -> str:
    if name in _NUMBERS:
        return cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")
    return " ".join(cell.split()) if name in ("name", "place") else cell
