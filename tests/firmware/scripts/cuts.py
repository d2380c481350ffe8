"""Cuts the power at each flash write in turn, while undated minutes that span three files are dated or dropped."""

import json
import sys

from fakes.flash import Flash

from noisenap_firmware.journal import Journal
from noisenap_firmware.storage import Storage

DATED, UNDATED, FIRST = 100, 3200, 29_453_760


class Supply:
    ms, dead, writes_left = 0, False, 1 << 60

    def die(self, cause):
        self.dead = True


def boot():
    supply.dead, supply.writes_left = False, 1 << 60
    flash.mount()
    return Storage("data")


def prepare():
    storage = boot()
    for name in list(storage.names()):
        storage.remove(name)
    journal = Journal(storage, lambda: None)
    for minute in range(DATED + UNDATED):
        journal.add(minute + FIRST * (minute < DATED), 60.0, 70.0)
        journal._segments.unsaved = 1
    journal.flush()
    return journal


supply = Supply()
flash = Flash(supply)
outcomes, cut = {}, True
while cut:
    journal = prepare()
    supply.writes_left = sum(outcomes.values()) + 1
    if sys.argv[1] == "date":
        journal.date(FIRST)
    else:
        Journal(Storage("data"), lambda: None)
    cut = supply.dead
    journal = Journal(boot(), lambda: None)
    minutes = 0
    for _, minute, digits in journal._segments.runs(0, 1 << 29):
        assert minute == FIRST + minutes
        minutes += len(digits) // 5
    assert journal.due(0) == (0, minutes)
    outcome = f"{minutes} kept, {journal.undated_minutes} undated"
    outcomes[outcome] = outcomes.get(outcome, 0) + 1
print(json.dumps(outcomes))
