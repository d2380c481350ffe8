"""The steps of a check-in on the unix port's own sockets and TLS, with the settings in the working directory."""

import json

from noisenap_firmware import boards, settings
from noisenap_firmware.clock import Clock
from noisenap_firmware.uplink import link
from noisenap_firmware.uplink.deadline import LinkError

chosen = settings.load()
link.CONNECT_MS = link.RECEIPT_MS = chosen.values["patience_ms"]
board, seen = boards.detect(chosen), {}
clock = Clock(board)
steps = link.Link(board, chosen, clock, deliver=lambda kind, payload: seen.update({kind: payload and len(payload)}))
try:
    steps.join()
    seen["time"] = steps.set_clock() and clock.now_s()
    steps.connect()
    seen["now"] = steps.send_levels(lambda: (b" " * 200 for _ in range(100))).now
except LinkError as error:
    seen["error"] = error.args
steps.close()
print(json.dumps(seen))
