"""When to check in, and how much to send at a time."""

from binascii import crc32

from noisenap_firmware.inlining import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from noisenap_firmware.clock import Clock
    from noisenap_firmware.schedule import Timetable
    from noisenap_firmware.seams import Board

_HOUR_S = const(3600)
_LEAST_GAP_S = const(300)
MOST_GAP_S = 6 * _HOUR_S
_LOW_BATTERY_GAP_S = const(24 * _HOUR_S)
_MOST_BACKOFF_S = const(4 * _HOUR_S)
# Until it learns the time the sensor cannot sleep, which costs more.
_MOST_BACKOFF_WITHOUT_CLOCK_S = const(_HOUR_S // 2)
_PAUSE_PER_WASTED_RADIO_TIME = const(50)
_LARGEST_BATCH_MINUTES = const(1920)
_SMALLEST_BATCH_MINUTES = const(15)


class Pacing:
    """Times are the board's uptime, so that a step of the clock cannot postpone a check-in."""

    def __init__(self, board: "Board", clock: "Clock", timetable: "Timetable", sensor_id: str) -> None:
        self._board = board
        self._clock = clock
        self._timetable = timetable
        minute, second = divmod(crc32(sensor_id.encode()) % (60 * 40), 40)
        # A TLS handshake blocks for seconds, so it stays clear of the end of a minute.
        self._offset_s = minute * 60 + 2 + second
        retained = (board.retained or {}).get("pacing", (0, 0, _LARGEST_BATCH_MINUTES, 0))
        self.due_ms, self._failures, self.batch_minutes, self._streak = retained

    def retain(self) -> list:
        return [self.due_ms, self._failures, self.batch_minutes, self._streak]

    def plan(self, battery_low: bool) -> int:
        """Choose the first of the sensor's hourly slots that will have something to send. Returns it as Unix time."""
        now_ms = self._clock.now_ms()
        now = now_ms // 1000
        if not self._clock.known:
            slot = now + _MOST_BACKOFF_WITHOUT_CLOCK_S
        else:
            if battery_low:
                earliest = now + _LOW_BATTERY_GAP_S - _HOUR_S // 2
            else:
                first_awake = self._timetable.next_awake(now, now + MOST_GAP_S - _HOUR_S // 2)
                earliest = max(first_awake + 60, now + _LEAST_GAP_S)
            slot = earliest + (self._offset_s - earliest) % _HOUR_S
        self.due_ms = self._board.uptime_ms() + slot * 1000 - now_ms
        return slot + (slot - now) * self._board.sleep_drift_ppm // 1_000_000

    def succeeded(self) -> None:
        self._failures = 0

    def failed(self, wasted_ms: int, battery_low: bool) -> None:
        self._failures = min(self._failures + 1, 10)
        most_s = _MOST_BACKOFF_S if self._clock.known else _MOST_BACKOFF_WITHOUT_CLOCK_S
        pause_ms = 1000 * (_LOW_BATTERY_GAP_S if battery_low else min(30 << self._failures, most_s))
        if self._failures > 2:
            pause_ms = max(pause_ms, wasted_ms * _PAUSE_PER_WASTED_RADIO_TIME)
        self.due_ms = self._board.uptime_ms() + pause_ms + pause_ms * self._offset_s // (4 * _HOUR_S)

    def batch_answered(self) -> None:
        self._streak = max(self._streak, 0) + 1
        if self._streak == 4:
            self.batch_minutes, self._streak = min(self.batch_minutes * 2, _LARGEST_BATCH_MINUTES), 0

    def batch_unanswered(self, minutes: int) -> None:
        """Something on the way may refuse messages of this size."""
        self._streak = min(self._streak, 0) - 1
        if self._streak <= -2 and minutes > _SMALLEST_BATCH_MINUTES:
            self.batch_minutes = max(minutes // 2, _SMALLEST_BATCH_MINUTES)
            self._failures = 0  # The smaller batch is worth trying soon.
