"""Running the meter through the awake minutes, and putting each whole one in the journal."""

from noisenap_firmware.inlining import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from noisenap_firmware.clock import Clock
    from noisenap_firmware.journal import Journal
    from noisenap_firmware.schedule import Timetable
    from noisenap_firmware.seams import Meter

_MINUTE_MS = const(60_000)
LEAST_COVERAGE = 0.9
_LATE_MS = const(6_000)  # The tenth of a minute that may be missing.
_START_EARLY_MS = const(1_000)
_LOOK_AHEAD_S = const(86_400)
_MOST_REPEAT_MS = const(15 * _MINUTE_MS)


class Recorder:
    def __init__(self, meter: "Meter", clock: "Clock", timetable: "Timetable", journal: "Journal") -> None:
        self._meter = meter
        self._clock = clock
        self._timetable = timetable
        self._journal = journal
        self._steps = clock.steps
        self._open = False
        self._opened_ms = self._warm_ms = self._done_ms = 0
        self.start_ms = 0
        """The start of the minute being measured, or else of the next one to measure."""
        self.running = False
        self.paused = False
        self.fault: "str | None" = None
        """Why the latest minute is missing."""
        self.unreported: "set[str]" = set()

    def poll(self) -> None:
        if self.running:
            self._meter.poll()

    def tick(self) -> int:
        """Do what is due, and return the milliseconds until more is."""
        self.poll()
        if self._steps != self._clock.steps:
            self._follow_step()
        now_ms = self._clock.now_ms()
        if self._open and now_ms >= self.start_ms + _MINUTE_MS:
            self._close(now_ms)
        due_ms = self.start_ms + _MINUTE_MS if self._open and not self.paused else self._prepare(now_ms)
        wait_ms = max(due_ms - self._clock.now_ms(), 0)
        return min(wait_ms, self._meter.poll_ms) if self.running else wait_ms

    def _follow_step(self) -> None:
        self._steps = self._clock.steps
        self._open = False
        if self._clock.known:
            self._journal.date((self._clock.found_shift_ms + _MINUTE_MS // 2) // _MINUTE_MS)
        now_ms = self._clock.now_ms()
        self._warm_ms = now_ms + self._meter.warmup_ms
        # A clock that ran a little fast waits for the minutes it has already used, so none is recorded twice.
        if self._done_ms > now_ms + _MOST_REPEAT_MS:
            self._done_ms = 0

    def _close(self, now_ms: int) -> None:
        leq_db, lmax_db, coverage, fault = self._meter.take()
        start_ms, end_ms = self.start_ms, self.start_ms + _MINUTE_MS
        if leq_db is None or coverage < LEAST_COVERAGE:
            fault = fault or "meter-coverage"
        elif not 10 <= leq_db <= 150:
            fault = "meter-range"
        elif now_ms - end_ms > _LATE_MS or coverage * (end_ms - self._opened_ms) < LEAST_COVERAGE * _MINUTE_MS:
            fault = "overrun"
        else:
            self._journal.add(start_ms // _MINUTE_MS, leq_db, lmax_db)
        self.fault = fault
        if fault:
            self.unreported.add(fault)
        self.start_ms = self._done_ms = end_ms
        self._opened_ms = now_ms
        self._open = now_ms - end_ms <= _LATE_MS and self._next_minute_ms(end_ms) == end_ms

    def _prepare(self, now_ms: int) -> int:
        """Power the meter up or down for the next minute to measure. Returns when to look again."""
        self._open = False
        meter, clock = self._meter, self._clock
        warm_ms = self._warm_ms if self.running else now_ms + meter.warmup_ms
        self.start_ms = self._next_minute_ms(max(max(now_ms, warm_ms) - _LATE_MS // 2, self._done_ms))
        power_ms = self.start_ms - meter.warmup_ms - _START_EARLY_MS
        if self.paused or (clock.known and not clock.sure()):
            self._stop()
            return now_ms + _LOOK_AHEAD_S * 1000
        if not self.running:
            if now_ms < power_ms:
                return power_ms
            meter.start()
            self.running, self._warm_ms = True, clock.now_ms() + meter.warmup_ms
        elif now_ms < power_ms - _MINUTE_MS // 2:
            self._stop()
            return power_ms
        if now_ms < max(self.start_ms, self._warm_ms):
            return max(self.start_ms, self._warm_ms)
        meter.take()
        self._open, self._opened_ms = True, now_ms
        return self.start_ms + _MINUTE_MS

    def _next_minute_ms(self, earliest_ms: int) -> int:
        start = -(-earliest_ms // _MINUTE_MS) * 60
        if self._clock.known:
            start = self._timetable.next_awake(start, start + _LOOK_AHEAD_S)
        return -(-start // 60) * _MINUTE_MS

    def _stop(self) -> None:
        if self.running:
            self.running = False
            self._meter.stop()
            self._journal.flush()
