"""What differs between boards. Only the module of the board at hand is loaded."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from noisenap_firmware.boards.board import Board
    from noisenap_firmware.settings import Settings

_MODULES = {"rp2": "pico", "esp32": "esp32", "linux": "board", "darwin": "board"}


def detect(settings: "Settings", platform: str = sys.platform) -> "Board":
    return __import__("noisenap_firmware.boards." + _MODULES[platform], None, None, ["ADAPTER"]).ADAPTER(settings)
