"""The sensor's settings.json."""

from noisenap_firmware.fields import parse, typed, whole

FORMAT = 1


class Settings:
    """Raises a ValueError that names the field at fault."""

    def __init__(self, values: dict, ca: "bytes | None" = None) -> None:
        whole(values.get("version", FORMAT), "version", FORMAT, FORMAT)
        self.values = values
        self.ca = ca
        self.id = _text(values, "id")
        self.password = _text(values, "password")
        self.host = _text(values, "host")
        self.port = whole(values.get("port"), "port", 1, 65535)
        self.ntp_host = None if values.get("ntp_host") is None else _text(values, "ntp_host")
        self.ntp_port = whole(values.get("ntp_port", 123), "ntp_port", 1, 65535)
        self.flashed_at = whole(values.get("flashed_at", 0), "flashed_at")
        self.meter: dict = typed(values.get("meter", {}), dict, "meter")
        self.wifi: dict = typed(values.get("wifi") or {}, dict, "wifi")
        if self.wifi:
            _text(self.wifi, "ssid")
            typed(self.wifi.get("password") or "", str, "the WiFi password")
            if len(typed(self.wifi.get("country") or "XX", str, "country")) != 2:
                raise ValueError("country must have two letters")
        battery = typed(values.get("battery") or {}, dict, "battery")
        self.battery_pin = whole(battery.get("pin"), "the battery's pin", 0, 48) if battery else None
        self.battery_divider = _number(battery, "divider", 1)
        self.battery_floor_v = _number(battery, "floor_v", 0)


def load(path: str = "settings.json") -> Settings:
    values = parse(_content(path))
    return Settings(values, None if values.get("ca_file") is None else _content(_text(values, "ca_file")))


def _content(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _text(values: dict, name: str) -> str:
    if not 0 < len(typed(values.get(name), str, name)) < 254:
        raise ValueError(f"{name} must have 1 to 253 characters")
    return values[name]


def _number(values: dict, name: str, least: float) -> float:
    value = values.get(name, least)
    if type(value) not in (int, float) or not least <= value <= 100:
        raise ValueError(f"{name} must be a number from {least} to 100")
    return value
