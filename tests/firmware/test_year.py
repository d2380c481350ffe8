"""A year on each board model, on the real interpreter with littlefs and a 150 KB heap."""

import random
from bisect import bisect_left
from itertools import pairwise

import pytest

from tests.firmware.interpreter import Life, true_start
from tests.firmware.peer import Peer
from tests.firmware.schedules import DAY, HOUR, NEW_YEAR, awake_minutes, day_number, schedule

END = NEW_YEAR + 365 * DAY
BLOCKS = [4, 5, 16, 17, 33, 44]  # 02:00 to 03:00 is skipped in March and repeated in October.
AUDITS = [day_number(NEW_YEAR) + day for day in range(40, 365, 28)]
PLAN_AT = NEW_YEAR + 7 * DAY
OUTAGE = range(NEW_YEAR + 130 * DAY + 15 * HOUR, NEW_YEAR + 230 * DAY + 15 * HOUR)
# A cut without a network makes a boot that cannot learn the time, and a second cut ends it.
BLACKOUT = range(NEW_YEAR + 60 * DAY, NEW_YEAR + 63 * DAY)
BLIND = range(BLACKOUT.start + DAY, BLACKOUT.start + 2 * DAY)


class Unreliable(Peer):
    def __init__(self):
        super().__init__()
        self.chance = random.Random(4)

    def loses_receipt(self):
        return self.chance.random() < 0.03

    def each_join(self):
        self.wifi = self.now not in OUTAGE and self.now not in BLACKOUT
        self.broker = self.chance.choices([True, False, None], [96, 2, 2])[0]
        if self.now >= PLAN_AT:
            self.schedule = schedule(BLOCKS, full_days=[[day, day] for day in AUDITS])


def power_cuts():
    chance = random.Random(9)
    planned = awake_minutes(BLOCKS, NEW_YEAR + 9 * DAY, END - 3 * DAY)
    moments = chance.sample(range(NEW_YEAR + DAY, END - 3 * DAY), 15) + chance.sample(planned, 45)
    moments = [moment for moment in moments if not (moment in OUTAGE or moment in BLACKOUT)]
    cuts = [[moment + chance.randrange(60), chance.randrange(2, 900), chance.randrange(8)] for moment in moments]
    return sorted([*cuts, [BLIND.start, 60, 0], [BLIND.stop, 60, 0]])


def spells_without_the_time(life):
    """From each start of the program whose first use of the radio brought no NTP answer, until one came."""
    answers, radio_offs = ([moment for moment, _ in life.log[name]] + [END] for name in ("ntp", "radio"))
    spells = []
    for boot, _ in life.log["boot"]:
        answer = answers[bisect_left(answers, boot)]
        if answer > radio_offs[bisect_left(radio_offs, boot)]:
            spells.append(range(boot - 60, answer + 60))
    return spells


@pytest.mark.parametrize("board", ["rp2", "esp32"])
def test_a_year_delivers_every_flushed_datable_minute_once_at_its_right_time(board):
    peer, cuts = Unreliable(), power_cuts()
    life = Life(board, peer, NEW_YEAR, END, peer.each_join, cuts=cuts)
    last = peer.statuses[-1]
    cut_times = [moment for moment, cause in life.log["down"] if cause == "power"]
    assert len(cut_times) == len(cuts) > 40
    assert max(peer.times_sent.values()) > 1, "no lost receipt made it send anything again"

    # Each reading spells out when it was really taken.
    began = {minute: true_start(minute, level) for minute, level in peer.levels.items()}
    delivered = set(began.values())
    assert len(delivered) == len(began)
    spells = spells_without_the_time(life)
    for minute, second in began.items():
        if abs(second - minute) > 3:
            assert abs(second - minute) <= 40, minute
            assert any(minute in spell for spell in spells), minute

    # An ESP32 loses the time at its first sleep without a network, and a Pico only when its power goes.
    blind_from = BLIND.start if board == "rp2" else BLACKOUT.start
    lost = [second for second in life.measured if second not in delivered and second < last["heard"] - 120]
    undated = [second for second in lost if blind_from <= second < BLIND.stop]
    assert len(undated) > 1400
    assert 0 <= len(undated) - last["undated_minutes"] <= 10
    for second in set(lost) - set(undated):
        assert cut_times[bisect_left(cut_times, second)] - second <= 5 * 60 + 1, second
    assert last["dropped_minutes"] == 0

    # With power and the time it measures exactly the planned minutes, and without the time all of them.
    first = PLAN_AT + 23 * HOUR
    planned = set(awake_minutes(BLOCKS, first, END - DAY, AUDITS))
    stored = {minute for minute in peer.levels if first <= minute < END - DAY}
    assert all(any(minute in spell for spell in spells) for minute in stored - planned)
    gaps = [range(at - 300, at + off_s + 120) for at, (_, off_s, _) in zip(cut_times, cuts, strict=True)]
    gaps += [range(spell.start, spell.start + 240) for spell in spells]
    gaps += [range(spell.stop - 180, spell.stop) for spell in spells]
    gaps.append(range(blind_from, BLIND.stop))
    assert not [minute for minute in planned - stored if not any(minute in gap for gap in gaps)]

    heap = [int(used) for moment, used in life.log["heap"] if moment > first]
    # All that grows is the list of the journal's files, by up to two words for each, until the flash is full.
    assert max(heap[-500:]) <= max(heap[:500]) + 1024 + 16 * len(peer.levels) // 1560
    assert max(heap) - min(heap) < 8192

    # However long the outage, looking for the network takes under 2% of the time.
    assert sum(int(ms) for moment, ms in life.log["radio"] if moment in OUTAGE) < 0.02 * 1000 * len(OUTAGE)
    assert max(later - earlier for earlier, later in pairwise(m for m, _ in life.log["radio"])) < 7 * HOUR
