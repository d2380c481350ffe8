"""Sound level meters. `build` makes the one that a sensor's settings name; `meter.Meter` describes what it does."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from noisenap_firmware.meters.meter import Meter

# The Pico's I2S needs WS on the pin after SCK. The ESP32's second ADC block fails while WiFi is on.
_PINS = {
    "pico-w": {"sda": 4, "scl": 5, "adc": 26, "uart": 1, "tx": 8, "rx": 9, "sck": 10, "ws": 11, "sd": 12},
    "esp32": {"sda": 21, "scl": 22, "adc": 34, "uart": 2, "tx": 17, "rx": 16, "sck": 26, "ws": 25, "sd": 33},
}
_I2C = ("sda", "scl")
_I2S = ("sck", "ws", "sd")
_MODBUS = {"baud": 9600, "parity": "none", "unit": 1, "function": 3, "register": 0, "db_per_count": 0.1, "de": None}

# type: (driver module, wiring, its own options with their defaults)
TYPES: "dict[str, tuple[str, tuple[str, ...], dict]]" = {
    "pcb-artists": ("pcb_artists", _I2C, {"floor_db": 35, "address": 0x48}),
    "dnms": ("dnms", _I2C, {"floor_db": 30, "address": 0x55, "microphone": "ics-43434"}),
    "sen0232": ("analog", ("adc",), {"floor_db": 30, "db_per_volt": 50.0, "db_at_zero_volts": 0.0}),
    "analog": ("analog", ("adc",), {"floor_db": 30, "db_per_volt": None, "db_at_zero_volts": 0.0}),
    "modbus": ("modbus", ("uart", "tx", "rx"), dict(_MODBUS, floor_db=30)),
    "ics-43434": ("i2s", _I2S, {"floor_db": 29, "sensitivity_dbfs": -26.0}),
    "inmp441": ("i2s", _I2S, {"floor_db": 33, "sensitivity_dbfs": -26.0}),
    "sph0645": ("i2s", _I2S, {"floor_db": 29, "sensitivity_dbfs": -26.0}),
}


def defaults(meter_type: str, board_name: str) -> dict:
    """Every option of this type of meter, as it is when the settings leave it out."""
    _, wiring, own = TYPES[meter_type]
    options: dict = dict(own, type=meter_type, power_pin=None, power_active_low=False)
    for name in wiring:
        options[name] = _PINS.get(board_name, {}).get(name)
    return options


def build(settings: dict, board_name: str) -> "Meter":
    """The meter described by the "meter" object of a sensor's settings. Only its own driver is loaded."""
    options = defaults(settings["type"], board_name)
    options.update(settings)
    driver = __import__("noisenap_firmware.meters." + TYPES[settings["type"]][0], None, None, ["Driver"])
    return driver.Driver(options, board_name)
