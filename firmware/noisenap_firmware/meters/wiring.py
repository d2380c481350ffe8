"""The pins around a meter. `machine` is imported late, so that the host can load the drivers too."""

import time

from noisenap_firmware.inlining import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from machine import SoftI2C

# The PCB Artists module answers 5 ms after power-up. Slower meters are asked again at the next poll.
_POWER_UP_MS = const(10)


def i2c(options: dict) -> "SoftI2C":
    """A software bus: it works on any two pins, and gives up on a slave that holds the clock."""
    from machine import Pin, SoftI2C

    return SoftI2C(scl=Pin(options["scl"]), sda=Pin(options["sda"]), freq=100_000)


def power_on(options: dict, board_name: str) -> None:
    """Close the meter's power switch, if it has one."""
    if options["power_pin"] is not None:
        _switch(options, board_name, True)
        time.sleep_ms(_POWER_UP_MS)


def power_off(options: dict, board_name: str, bus_pins: "tuple[str, ...]") -> None:
    """Open the power switch, if there is one, and let go of the pins that would feed the meter instead."""
    from machine import Pin

    if options["power_pin"] is not None:
        for name in bus_pins:
            Pin(options[name], Pin.IN, None)  # pyright: ignore[reportArgumentType]
        _switch(options, board_name, False)


def _switch(options: dict, board_name: str, on: bool) -> None:
    from machine import Pin

    state: dict = {"value": int(on != options["power_active_low"])}
    if board_name == "esp32":
        # Without both holds the pin floats in deep sleep.
        state["hold"] = True
        __import__("esp32").gpio_deep_sleep_hold(True)
    Pin(options["power_pin"], Pin.OUT, **state)
