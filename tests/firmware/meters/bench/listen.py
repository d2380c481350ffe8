"""Run on MicroPython: prints the level that an ICS-43434 reports over the second second of each recording."""

import sys
import time

import devices

from noisenap_firmware import meters

for path in sys.argv[1:]:
    with open(path, "rb") as recording:
        devices.Recording(recording)
        meter = meters.build({"type": "ics-43434"}, "pico-w")
        meter.start()
        for _ in range(2):
            time.sleep_ms(1000)
            level_db = meter.take()[0]
        meter.stop()
        print(level_db)
