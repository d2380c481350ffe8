"""The whole loop with real parts: MicroPython with a 150 KB heap, Mosquitto, PostgreSQL and the planner."""

import time
from datetime import date, datetime

import pytest

from noisenap.simulation.sounds import CAMPUS, generated
from noisenap_analysis.plans.policy import LEARNING_DAYS
from noisenap_analysis.series import Calendar
from tests.firmware.interpreter import Life
from tests.firmware.peer import Peer
from tests.firmware.schedules import DAY, HOUR, awake_minutes
from tests.programs import wait_for
from tests.stack import stored_minutes

DAYS = LEARNING_DAYS + 8


def test_the_planned_minutes_all_arrive_and_no_others_are_measured(stack):
    start = (int(time.time()) // DAY - DAYS - 1) * DAY
    end = start + DAYS * DAY
    heard = generated(CAMPUS[0], start, DAYS, "Europe/Madrid", Calendar("ES-CT"), seed=1).leq_db.round(1).tolist()
    settings = {"id": "interpreted", "port": stack.mqtt_port, "ca_file": None}
    settings["password"] = stack.add_sensor("interpreted", holidays="ES-CT")
    peer, pushed = Peer(), {}

    def schedule():
        return stack.api.get("/sensors/interpreted/schedule").json()

    def each_join():
        """The sensor's clock stands still while the planner works."""
        if not pushed and peer.now > start + (LEARNING_DAYS + 1) * DAY + 3 * HOUR:
            pushed.update(wait_for(lambda: (found := schedule())["blocks"] and found, 240, "the planner"))

    def level_at(second):
        return heard[(second - start + 30) // 60]

    life = Life("rp2", peer, start, end, each_join, level_at, settings, real_tcp=True)

    final = schedule()
    assert final["plan"] is not None
    assert (final["confirmed"], final["blocks"]) == (True, pushed["blocks"])
    assert 0 < final["hours_awake"] <= 3
    since = (int(datetime.fromisoformat(final["start"]).timestamp()) // HOUR + 1) * HOUR
    until = end - 3 * HOUR
    assert until - since > 3 * DAY
    full_days = {
        day - date(1970, 1, 1).toordinal()
        for first, last in final["full_days"]
        for day in range(date.fromisoformat(first).toordinal(), date.fromisoformat(last).toordinal() + 1)
    }
    planned = awake_minutes(final["blocks"], since, until, full_days, final["block_minutes"])
    stored = stored_minutes(stack, "interpreted")
    assert len(planned) < (until - since) / 60 / 2
    assert [minute for minute in stored if since <= minute < until] == planned
    assert [minute for second in life.measured if since <= (minute := round(second / 60) * 60) < until] == planned
    assert stored.keys() >= set(range(start + 60, start + LEARNING_DAYS * DAY, 60))
    assert stored == pytest.approx({minute: level_at(minute) for minute in stored}, abs=0.01)
