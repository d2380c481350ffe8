"""One check-in: the time, the backlog, the status, and whatever the server sends back."""

from noisenap_firmware import VERSION
from noisenap_firmware.inlining import const
from noisenap_firmware.uplink.deadline import LinkError, NoAnswer
from noisenap_firmware.uplink.link import Link

TYPE_CHECKING = False
if TYPE_CHECKING:
    from noisenap_firmware.cycle import Cycle
    from noisenap_firmware.journal.batch import Batch
    from noisenap_firmware.uplink.link import Receipt

_LONGEST_MS = const(600_000)
_MOST_OWN_ROUNDS = const(6)
_MOST_ROUND_TRIP_FOR_TIME_MS = const(3_000)


class CheckIn:
    def __init__(self, cycle: "Cycle") -> None:
        self._cycle = cycle
        self._link = Link(cycle.board, cycle.settings, cycle.clock, cycle.recorder.tick, self._deliver)
        self._end_ms = cycle.board.uptime_ms() + _LONGEST_MS
        self._server_now = 0
        self._has_ntp = self._again = False
        self._schedule: "bytes | None" = None
        self.useful_until_ms = cycle.board.uptime_ms()
        self.reported = False

    def run(self, time_only: bool) -> bool:
        """Raises LinkError. Returns False if the time was all that was wanted, and NTP gave it."""
        link = self._link
        try:
            link.join()
            self._has_ntp = link.set_clock()
            self._cycle.recorder.tick()
            if time_only and self._has_ntp:
                return False
            link.connect()
            self._converse()
            return True
        finally:
            link.close()

    def _converse(self) -> None:
        cycle = self._cycle
        own_rounds = 0
        while True:
            try:
                self._drain()
            except NoAnswer:
                # The server should still hear that the sensor lives, and be able to give it orders.
                self._report()
                raise
            self._report()
            wanted = cycle.extension and cycle.extension.wants_round()
            if not wanted:
                own_rounds += 1
                wanted = own_rounds < _MOST_OWN_ROUNDS and (self._again or cycle.journal.due(self._server_now))
            if not wanted or self._out_of_time():
                return

    def _out_of_time(self) -> bool:
        return self._cycle.board.uptime_ms() >= self._end_ms

    def _drain(self) -> None:
        journal, pacing = self._cycle.journal, self._cycle.pacing
        while not self._out_of_time():
            due = journal.due(self._server_now)
            if not due:
                return
            self._cycle.board.tidy_heap()
            try:
                self._send(journal.batch(due[0], due[1], pacing.batch_minutes))
            except (LinkError, MemoryError):
                pacing.batch_unanswered(min(due[1] - due[0], pacing.batch_minutes))
                raise

    def _send(self, batch: "Batch") -> None:
        cycle, retry = self._cycle, []
        if batch.minutes:
            receipt = self._link.send_levels(batch.pieces)
            retry, self._server_now = receipt.retry, receipt.now
            self.useful_until_ms = cycle.board.uptime_ms()
            cycle.pacing.batch_answered()
            cycle.pacing.succeeded()
        cycle.journal.confirm(batch, retry, self._server_now)

    def _report(self) -> None:
        cycle = self._cycle
        self._again = False
        faults, cycle.recorder.unreported = cycle.recorder.unreported, set()
        changes = cycle.timetable.changes
        try:
            receipt = self._link.send_status(self._status(faults))
        except LinkError:
            cycle.recorder.unreported |= faults
            raise
        self.reported = True
        self._server_now = receipt.now
        cycle.timetable.acknowledge(changes)
        if receipt.resend and receipt.resend[0] != cycle.journal.resent:
            cycle.journal.resend(*receipt.resend)
            self._again = True
        if not self._has_ntp:
            self._hear_time(receipt)

    def _hear_time(self, receipt: "Receipt") -> None:
        if receipt.round_trip_ms > _MOST_ROUND_TRIP_FOR_TIME_MS:
            self._again = self._again or not self._cycle.clock.sure()
            return
        clock = self._cycle.clock
        steps, error_ms = clock.steps, 500 + receipt.round_trip_ms // 2
        if not clock.hear(receipt.now * 1000 + error_ms, error_ms, False) or clock.steps != steps:
            self._again = True
        self._cycle.recorder.tick()
        self._apply_schedule()

    def _status(self, missed_minutes: "set[str]") -> dict:
        cycle = self._cycle
        clock, journal, timetable = cycle.clock, cycle.journal, cycle.timetable
        next_checkin = cycle.pacing.plan(cycle.battery_low)
        conditions = {
            cycle.recorder.fault: True,
            "battery-low": cycle.battery_low,
            "clock-unknown": not clock.sure(),
            "flash-write": journal.failing,
            "ntp-silent": cycle.settings.ntp_host and not self._has_ntp,
            "schedule-broken": timetable.broken,
        }
        status = cycle.extension.report() if cycle.extension else {}
        faults = missed_minutes | set(status.get("faults", ())) | {name for name in conditions if conditions[name]}
        status.update(
            {
                "time": clock.now_s() if clock.sure() else None,
                "next_checkin": next_checkin if clock.known else None,
                "schedule": timetable.newest and timetable.newest.digest,
                "changes": timetable.changes,
                "firmware": status.get("firmware", VERSION),
                "board": cycle.board.name,
                "meter": cycle.meter.name,
                "battery_v": cycle.battery_v and round(cycle.battery_v, 2),
                "rssi_dbm": cycle.board.network.rssi_dbm(),
                "backlog_minutes": journal.backlog_minutes(),
                "dropped_minutes": journal.dropped_minutes,
                "undated_minutes": journal.undated_minutes,
                "faults": sorted(name for name in faults if name),
                "resent": journal.resent,
            }
        )
        return status

    def _deliver(self, kind: str, payload: "bytes | None") -> None:
        if kind == "schedule":
            self._schedule = b"too large" if payload is None else payload
            self._apply_schedule()
        elif self._cycle.extension and payload is not None:
            self._cycle.extension.receive(kind, payload)

    def _apply_schedule(self) -> None:
        """A schedule's start depends on the time, so one that comes before the time waits for it."""
        clock = self._cycle.clock
        if self._schedule is not None and clock.sure():
            payload, self._schedule = self._schedule, None
            if self._cycle.timetable.receive(payload, clock.now_s()):
                self._again = True
