"""A sensor's settings as users give them, over USB or from afar."""

import base64
import contextlib
import re
from collections.abc import Mapping
from typing import Annotated, Any, Self

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding
from pydantic import AfterValidator, Field, StrictBool, StrictFloat, StrictInt, model_validator

from noisenap.protocol import Word
from noisenap.updates.pins import PINS
from noisenap_analysis.errors import InputError
from noisenap_analysis.record import Record
from noisenap_firmware import meters
from noisenap_firmware.meters.dnms import MICROPHONES
from noisenap_firmware.meters.modbus import PARITIES

# With the other settings it must fit in the 8 KiB that a sensor takes in one message.
_MOST_CA_BYTES = 4096
_CHOICES: dict[str, Any] = {
    **dict.fromkeys(PINS, range(40)),
    "uart": range(3),
    "address": range(8, 120),
    "baud": range(1200, 115_201),
    "unit": range(1, 248),
    "function": (3, 4),
    "register": range(65_536),
    "parity": tuple(PARITIES),
    "microphone": tuple(MICROPHONES),
    "power_active_low": (False, True),
}


def _matching(pattern: str, problem: str) -> AfterValidator:
    """Unlike `Field(pattern=...)`, it says what is wrong in words."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(problem)
        return text

    return AfterValidator(check)


Host = Annotated[
    str,
    _matching(r"[A-Za-z0-9]([A-Za-z0-9._-]{0,251}[A-Za-z0-9])?", "give only a host's name or IPv4 address"),
]
Port = Annotated[int, Field(ge=1, le=65_535)]
Typed = Annotated[str, _matching(r"[^\x00-\x1f\x7f]*", "it must have no tab, line break or other control character")]
Country = Annotated[str, _matching("[A-Z]{2}", "give two capital letters, such as ES")]


def ca_as_der(pem: str) -> bytes:
    """The one certificate in this PEM text, in the form that boards hold it."""
    try:
        (certificate,) = x509.load_pem_x509_certificates(pem.encode(errors="replace"))
    except ValueError:
        raise ValueError("it must hold exactly one certificate in PEM form: the CA that signs the broker's") from None
    der = certificate.public_bytes(Encoding.DER)
    if len(der) > _MOST_CA_BYTES:
        raise ValueError(f"the certificate is {len(der)} bytes; the limit is {_MOST_CA_BYTES}")
    return der


def _one_certificate(pem: str) -> str:
    ca_as_der(pem)
    return pem


def _known_meter(meter: dict[str, Any]) -> dict[str, Any]:
    if meter.get("type") not in meters.TYPES:
        raise ValueError(f"the type {meter.get('type')!r} is not one of {', '.join(meters.TYPES)}")
    defaults = meters.defaults(meter["type"], "pico-w")
    del defaults["type"]
    for name, value in meter.items():
        if name != "type" and name not in defaults:
            raise ValueError(f"{meter['type']} has no option {name!r}; it has {', '.join(defaults)}")
        choices = _CHOICES.get(name)
        if choices and not (type(value) is type(choices[0]) and value in choices):
            allowed = f"{choices[0]} to {choices[-1]}" if isinstance(choices, range) else " or ".join(map(str, choices))
            raise ValueError(f"{name} is {value!r}; it must be {allowed}")
        if not choices and name != "type" and not (type(value) in (int, float) and abs(value) <= 1000):
            raise ValueError(f"{name} is {value!r}; it must be a number from -1000 to 1000")
    if meter["type"] == "analog" and "db_per_volt" not in meter:
        raise ValueError("an analog meter needs db_per_volt")
    return meter


def _network_name(ssid: str) -> str:
    if not 0 < len(ssid.encode()) <= 32:
        raise ValueError("a network's name has at least 1 and at most 32 bytes")
    return ssid


Meter = Annotated[dict[Word, StrictBool | StrictInt | StrictFloat | Word], AfterValidator(_known_meter)]


class Wifi(Record):
    """A 2.4 GHz network that is open or has a shared key."""

    ssid: Annotated[Typed, AfterValidator(_network_name)]
    password: Typed = Field(max_length=64, repr=False, description="Empty if it is open.")
    country: Country | None = Field(None, description="Outside the US it opens channels 12 and 13.")

    @model_validator(mode="after")
    def _long_enough(self) -> Self:
        if 0 < len(self.password) < 8:
            raise ValueError("a WPA password has at least 8 characters")
        return self


class Battery(Record):
    """How the board reads its battery."""

    pin: int = Field(ge=0, le=39)
    divider: float = Field(ge=1, le=100, description="The battery's voltage over the pin's.")
    floor_v: float = Field(0, ge=0, le=100, description="Below this the sensor stops measuring.")


class SettingsChanges(Record):
    """Settings that are left out stay as they are. `meter` and `battery` are replaced whole."""

    wifi: Wifi | None = None
    meter: Meter | None = Field(None, examples=[{"type": "modbus", "baud": 4800}])
    battery: Battery | None = None
    ntp_host: Host | None = None
    ntp_port: Port | None = None
    host: Host | None = Field(None, description="The broker's name, which its certificate must carry.")
    port: Port | None = None
    ca: Annotated[str, Field(max_length=16_384), AfterValidator(_one_certificate)] | None = Field(
        None, description="The CA to trust, in PEM form."
    )

    def as_sent(self) -> dict[str, Any]:
        """What was given, in the form that the firmware takes."""
        values = self.model_dump(exclude_none=True)
        if self.ca:
            values["ca"] = base64.b64encode(ca_as_der(self.ca)).decode()
        return values


def without_secrets(sent: dict[str, Any]) -> dict[str, Any]:
    """What may be shown and logged of `SettingsChanges.as_sent`."""
    shown = dict(sent)
    if "wifi" in shown:
        shown["wifi"] = {name: value for name, value in shown["wifi"].items() if name != "password"}
    if "ca" in shown:
        shown["ca"] = x509.load_der_x509_certificate(base64.b64decode(shown["ca"])).subject.rfc4514_string()
    return shown


def changes_from_text(given: Mapping[str, Any], source: str = "") -> SettingsChanges:
    """From options or cells as people type them. Those that are None were not given, and errors start with `source`."""
    values = {name: given.get(name) for name in ("ntp_host", "ntp_port", "host", "port", "ca")}
    country = given.get("country")
    if given.get("wifi") is not None:
        values["wifi"] = {
            "ssid": given["wifi"],
            "password": given.get("wifi_password"),
            "country": country and country.upper(),
        }
    elif country:
        raise InputError(": ".join(filter(None, (source, "a country needs the WiFi network too"))), "country")
    for name in ("meter", "battery"):
        if given.get(name) is not None:
            values[name] = _options(given[name])
    return SettingsChanges.checked(values, source)


def _options(text: str) -> dict[str, Any]:
    """`modbus, baud=4800` as a dict. A bare word is the type."""
    options = {}
    for part in filter(None, re.split(r"[,;\s]+", re.sub(r"\s*=\s*", "=", text.lower()))):
        name, _, value = part.rpartition("=")
        options[name or "type"] = _value(value)
    return options


def _value(text: str) -> bool | int | float | str:
    for read in ({"true": True, "false": False}.__getitem__, int, lambda digits: int(digits, 0), float):
        with contextlib.suppress(KeyError, ValueError):
            return read(text)
    return text
