"""The sensor's life as a restartable step. Real and simulated sensors differ only in the board and meter."""

from noisenap_firmware.clock import Clock
from noisenap_firmware.cycle.checkin import CheckIn
from noisenap_firmware.cycle.pacing import Pacing
from noisenap_firmware.cycle.recorder import Recorder
from noisenap_firmware.inlining import const
from noisenap_firmware.journal import Journal
from noisenap_firmware.schedule import Timetable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from noisenap_firmware.seams import Board, Extension, Meter
    from noisenap_firmware.settings import Settings

_BATTERY_EVERY_MS = const(600_000)
RECOVERY_V = 0.2
_RESYNC_MS = const(45_000)  # Time to restart, join the network and ask the time before a block.
_LEAST_REST_MS = const(20_000)
_MOST_STARVED_CHECKINS = const(4)
_REACHABLE_MS = const(120_000)  # A sleeping board does not answer on USB, so it stays up this long after power-on.


class Cycle:
    def __init__(
        self, board: "Board", meter: "Meter", settings: "Settings", extension: "Extension | None" = None
    ) -> None:
        self.board = board
        self.meter = meter
        self.settings = settings
        self.extension = extension
        self.clock = Clock(board, settings.flashed_at)
        self.timetable = Timetable(board.storage)
        self._breathe = board.feed
        self.journal = Journal(board.storage, lambda: self._breathe())
        self.recorder = Recorder(meter, self.clock, self.timetable, self.journal)
        self._breathe = self._feed_and_poll
        self.pacing = Pacing(board, self.clock, self.timetable, settings.id)
        retained = (board.retained or {}).get("cycle", (False, None, ()))
        self.battery_low, self.recorder.fault, unreported = retained
        self.recorder.unreported.update(unreported)
        self.battery_v: "float | None" = None
        self._battery_due_ms = self._starved = 0
        self.error: "Exception | None" = None
        """Why the latest check-in failed."""
        if not board.retained:
            meter.stop()  # Some meters power up running.

    def run(self) -> None:
        try:
            while True:
                self.sleep_until(self.step())
        except (Exception, KeyboardInterrupt):
            self.journal.flush()
            raise

    def step(self) -> int:
        """Do what is due, and return the uptime in milliseconds at which to step again."""
        board, recorder = self.board, self.recorder
        board.feed()
        now_ms = board.uptime_ms()
        if now_ms >= self._battery_due_ms:
            self._watch_battery()
        if now_ms >= self.pacing.due_ms:
            recorder.tick()
            self.check_in()
        wait_ms = recorder.tick()
        if board.sleep_drift_ppm and not (recorder.running or recorder.paused) and self.clock.known:
            wait_ms = self._allow_for_drift(wait_ms)
        wake_ms = min(board.uptime_ms() + wait_ms, self.pacing.due_ms)
        return min(wake_ms, self._battery_due_ms) if recorder.running or recorder.paused else wake_ms

    def sleep_until(self, wake_ms: int) -> None:
        """On some boards this restarts the program, and a new Cycle takes up where this one stopped."""
        board = self.board
        now_ms = board.uptime_ms()
        wait_ms = max(wake_ms - now_ms, 0)
        if now_ms < _REACHABLE_MS:
            board.idle(min(wait_ms, _REACHABLE_MS - now_ms))
        elif self.recorder.running:
            board.idle(wait_ms, self.meter.lightsleep_ok)
        elif wait_ms < _LEAST_REST_MS or self._nearly_awake():
            board.idle(wait_ms, True)
        else:
            self.journal.flush()
            self.clock.allow_for_rest(wait_ms)
            own = [self.battery_low, self.recorder.fault, list(self.recorder.unreported)]
            board.rest(wait_ms, {"clock": self.clock.retain(), "pacing": self.pacing.retain(), "cycle": own})

    def check_in(self, time_only: bool = False) -> bool:
        """Whether all went well."""
        # Starting the radio is when a weak battery gives out.
        self.journal.flush()
        if self._starved and self.recorder.running and not self.meter.lightsleep_ok:
            # A meter whose bus runs all the time holds a buffer, and an I2S one is as large as those of TLS.
            self.recorder.paused = True
            self.recorder.tick()
            self.recorder.unreported.add("low-memory")
        self.board.tidy_heap()
        visit = CheckIn(self)
        self.error, complete = None, True
        try:
            complete = visit.run(time_only)
        except Exception as error:  # Even a MemoryError or a driver's RuntimeError must not stop the measuring.
            self.error = error
            self.pacing.failed(self.board.uptime_ms() - visit.useful_until_ms, self.battery_low)
        else:
            if complete:
                self.pacing.succeeded()
        self.recorder.paused = self.battery_low
        self.clock.save()
        self._starved = self._starved + 1 if isinstance(self.error, MemoryError) else 0
        if self._starved == _MOST_STARVED_CHECKINS:
            raise MemoryError("only a restart can mend the heap")
        if self.extension and complete:
            self.journal.flush()
            self.extension.finished(visit.reported)
        return self.error is None

    def _lead_ms(self) -> int:
        """The time until the meter must start, if the clock is as slow as it can be."""
        return self.recorder.start_ms - self.meter.warmup_ms - self.clock.now_ms() - self.clock.doubt_ms

    def _nearly_awake(self) -> bool:
        """Whether a restart would cost more than it saves, or lose minutes that wait for their date."""
        if self.recorder.paused or not self.board.sleep_drift_ppm:
            return False
        return not self.clock.known or self._lead_ms() < _RESYNC_MS + 2 * _LEAST_REST_MS

    def _allow_for_drift(self, wait_ms: int) -> int:
        """Wake before the earliest moment that the block can start, and ask the time then."""
        if not self._nearly_awake():
            return (self._lead_ms() - _RESYNC_MS) * 1_000_000 // (1_000_000 + self.board.sleep_drift_ppm)
        if self.clock.sure():
            return wait_ms
        self.check_in(time_only=True)
        if not self.clock.sure():
            self.clock.forget()
            self.pacing.failed(0, False)
        return 0

    def _watch_battery(self) -> None:
        self._battery_due_ms = self.board.uptime_ms() + _BATTERY_EVERY_MS
        volts = self.battery_v = self.board.battery_v()
        floor_v = self.settings.battery_floor_v
        # The board cannot be running on a battery at half its floor: it is on USB, or the wire is loose.
        low = volts is not None and floor_v / 2 < volts < floor_v + RECOVERY_V * self.battery_low and floor_v > 0
        if low != self.battery_low:
            self.pacing.due_ms = 0
        self.battery_low = self.recorder.paused = low

    def _feed_and_poll(self) -> None:
        self.board.feed()
        self.recorder.poll()
