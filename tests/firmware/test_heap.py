"""Room to spare in the heap, so that a year does not fit by luck. Running out in a check-in fails any `Life`."""

import pytest

from tests.firmware.interpreter import Life
from tests.firmware.peer import Peer
from tests.firmware.schedules import DAY, HOUR, NEW_YEAR, schedule

PICO_TLS_BUFFERS = [16_384 + 333, 4096 + 333]


def drain_after_an_outage(board, **config):
    peer = Peer()
    peer.schedule = schedule([16, 17, 44], full_days=[[NEW_YEAR // DAY, NEW_YEAR // DAY + 9]])

    def each_join():
        peer.wifi = not NEW_YEAR + HOUR < peer.now < NEW_YEAR + 3 * DAY

    Life(board, peer, NEW_YEAR, NEW_YEAR + 4 * DAY, each_join, **config)
    assert max(peer.batches) > 1500 and len(peer.levels) > 3.9 * 1440


@pytest.mark.parametrize("board", ["rp2", "esp32"])
def test_a_backlog_drains_with_a_heap_that_is_ten_kilobytes_short(board):
    drain_after_an_outage(board, heap_kb=140)


def test_a_pico_always_finds_its_tls_buffers_in_one_piece():
    drain_after_an_outage("rp2", heap_kb=170, tls_buffers=PICO_TLS_BUFFERS)
