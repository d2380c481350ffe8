"""Which pins of each board can do what. The rest belong to its flash, radio or USB port, and using one stops it."""

from collections.abc import Collection, Mapping
from typing import Any

from noisenap_analysis.errors import InputError
from noisenap_firmware import meters

_OUTPUTS = ("sda", "scl", "tx", "de", "sck", "ws", "power_pin")
_INPUTS = ("rx", "sd")
PINS = (*_OUTPUTS, *_INPUTS, "adc")

_PICO = (*range(23), 26, 27, 28)
_ESP32 = (0, 2, 4, 5, *range(12, 20), 21, 22, 23, 25, 26, 27, 32, 33)
_ESP32_ADC = tuple(range(32, 40))
_USABLE: dict[str, dict[str, Collection[int]]] = {
    "pico-w": {
        **dict.fromkeys((*_OUTPUTS, *_INPUTS), _PICO),
        "adc": (26, 27, 28),
        "battery pin": (26, 27, 28, 29),
        "uart": (0, 1),
    },
    "esp32": {
        **dict.fromkeys(_OUTPUTS, _ESP32),
        **dict.fromkeys(_INPUTS, (*_ESP32, *range(34, 40))),
        # The second ADC block fails while WiFi is on, and UART 0 is the USB port.
        "adc": _ESP32_ADC,
        "battery pin": _ESP32_ADC,
        "uart": (1, 2),
    },
}
_PICO_UARTS = ({"tx": (0, 12, 16, 28), "rx": (1, 13, 17)}, {"tx": (4, 8, 20), "rx": (5, 9, 21)})


def check_pins(sensor_id: str, board: str | None, settings: Mapping[str, Any]) -> None:
    """Refuse a `meter` or `battery` that cannot be wired like that. Nothing is known of other boards' pins."""
    if board not in _USABLE:
        return
    meter, battery = settings.get("meter"), settings.get("battery")
    chosen = meters.defaults(meter["type"], board) | meter if meter else {}
    chosen["battery pin"] = battery and battery["pin"]
    usable = dict(_USABLE[board])
    if board == "pico-w" and chosen.get("uart") in usable["uart"]:
        usable |= _PICO_UARTS[chosen["uart"]]
    if board == "pico-w" and "sck" in chosen:
        usable["sck"] = [pin for pin in _PICO if pin + 1 in _PICO]
        usable["ws"] = (chosen["sck"] + 1,)

    taken: dict[int, str] = {}
    for name, choices in usable.items():
        if (number := chosen.get(name)) is None:
            continue
        field = "battery" if name == "battery pin" else "meter"
        if number not in choices:
            allowed = ", ".join(map(str, choices))
            raise InputError(f"{sensor_id}: {name} cannot be {number} on this {board}; use {allowed}", field)
        if name != "uart" and taken.setdefault(number, name) != name:
            raise InputError(f"{sensor_id}: {taken[number]} and {name} are both on pin {number}; move one", field)
