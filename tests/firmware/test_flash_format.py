import struct
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from noisenap.simulation.board import MemoryStorage
from noisenap.updates.bundle import compile_firmware, loader_source
from noisenap_firmware.journal import Journal
from tests.firmware.interpreter import run_script

MINUTE = 29_453_760


def test_a_record_is_as_documented():
    storage = MemoryStorage()
    journal = Journal(storage, lambda: None)
    for minute, level in enumerate([(62.1, 70.3), (150, None), (10, 9.9)]):
        journal.add(MINUTE + minute, *level)
    journal.flush()
    bits = ((621 << 9 | 82) << 44) | ((1500 << 9 | 511) << 24) | (100 << 9 << 4)
    body = b"\xa1" + struct.pack("<IIB", 0, MINUTE, 3) + bits.to_bytes(8)
    assert storage.read("00000000") == body + struct.pack("<I", zlib.crc32(body))


def test_a_pico_w_holds_140_days_beside_the_program_and_90_with_an_update_staged():
    loader = len(loader_source())
    result = run_script("capacity.py", len(compile_firmware().packed), loader, 1500, 1500, 1500)
    assert result["days"] >= 140
    assert result["staged_days"] >= 90
    assert result["uncounted"] == 0


@pytest.mark.parametrize(
    ("work", "outcomes"),
    [("date", {"3300 kept, 0 undated", "100 kept, 3200 undated"}), ("drop", {"100 kept, 3200 undated"})],
)
def test_dating_and_dropping_are_all_or_nothing_wherever_the_power_fails(work, outcomes):
    result = run_script("cuts.py", work)
    assert result.keys() == outcomes
    assert sum(result.values()) > 5


@given(
    st.lists(st.tuples(st.integers(1, 200), st.integers(0, 2), st.sets(st.integers(0, 200)), st.booleans()), max_size=8)
)
def test_no_minute_is_released_without_a_receipt(steps):
    storage, owed, minute = MemoryStorage(), set(), MINUTE
    journal = Journal(storage, lambda: None)

    def send(retry, server_now):
        batch = journal.batch(*journal.due(server_now), 150)
        sent = {first + at for _, first, digits in batch.runs() for at in range(len(digits) // 5)}
        owed.difference_update(sent - retry)
        journal.confirm(batch, [(60 * kept, 60 * kept + 60) for kept in retry], server_now)

    for count, gap, refused, restart in steps:
        for minute in range(minute + gap + 1, minute + gap + 1 + count):  # noqa: B020
            journal.add(minute, 50, 60)
            owed.add(minute)
        send({minute - back for back in refused}, 60 * MINUTE)
        journal.flush()
        journal = Journal(storage, lambda: None) if restart else journal
        assert journal.backlog_minutes() >= len(owed)
    while journal.due(2**32):
        send(set(), 2**32)
    assert (owed, journal.backlog_minutes(), journal.dropped_minutes) == (set(), 0, 0)
