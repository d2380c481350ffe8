"""Remote settings and firmware updates: the server's half of docs/updates.md."""

from noisenap.updates.bundle import compile_firmware
from noisenap.updates.orders import Updates, cancel_orders, describe_updates, order_firmware, order_settings
from noisenap.updates.responder import answer_status
from noisenap.updates.settings import SettingsChanges

__all__ = [
    "SettingsChanges",
    "Updates",
    "answer_status",
    "cancel_orders",
    "compile_firmware",
    "describe_updates",
    "order_firmware",
    "order_settings",
]
