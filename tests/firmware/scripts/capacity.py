"""Fills a Pico W's flash with full-time readings, beside files of the given sizes."""

import json
import os
import sys

from fakes.flash import Flash

from noisenap_firmware.journal import Journal
from noisenap_firmware.storage import Storage


class Mains:
    ms, dead, writes_left = 0, False, 1 << 60


def put(name, size):
    with open(name, "wb") as file:
        for at in range(0, size, 512):
            file.write(bytes(min(512, size - at)))


def fill(minutes):
    global minute
    for _ in range(minutes):
        journal.add(minute, 60.0, 70.0)
        journal._segments.unsaved = 1  # Saving once a file and not every five minutes leaves the same files.
        minute += 1
    journal.flush()
    return journal.backlog_minutes()


Flash(Mains()).mount()
sizes = [int(size) for size in sys.argv[1:]]
for number, size in enumerate(sizes):
    put(f"file{number}", size)
storage = Storage("data")
for name in ("clock", "schedule"):
    storage.write(name, bytes(1500))
journal, minute = Journal(storage, lambda: None), 29_453_760
fill(200 * 1440)
alone = min(fill(60) for _ in range(60))
assert journal.make_room(sizes[0])
put("staged", sizes[0])
staged = min(fill(60) for _ in range(60))
assert not journal.failing and os.stat("staged")[6] == sizes[0]
lost = minute - 29_453_760 - journal.backlog_minutes()
print(json.dumps({"days": alone / 1440, "staged_days": staged / 1440, "uncounted": lost - journal.dropped_minutes}))
