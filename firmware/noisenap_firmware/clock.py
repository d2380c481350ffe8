"""Wall time, kept from the board's uptime because a Pico's RTC stands still in sleep.

All arithmetic is on integers: a board's floats hold Unix time only to the nearest 128 seconds.
"""

from noisenap_firmware.inlining import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from noisenap_firmware.seams import Board

EARLIEST_S = 946_684_800  # 2000-01-01. While the time is unknown the clock counts from zero, far below this.
_DAY_MS = const(86_400_000)
_SLEW_MS = const(4_000)  # A correction up to this leaves the current minute whole.
_SURE_MS = const(2_000)
_CRYSTAL_PPM = const(100)
_NTP_TRUST_MS = const(7 * _DAY_MS)
_SAVE_EVERY_S = const(6 * 3600)


class Clock:
    def __init__(self, board: "Board", flashed_at: int = 0) -> None:
        self._board = board
        saved = board.storage.load("clock")
        self._saved_s = saved.get("time", 0)
        self._saved_from_ntp = saved.get("ntp", False)
        self._rate_ppb = saved.get("rate_ppb", 0)
        self._flashed_at = flashed_at
        retained = (board.retained or {}).get("clock", (False, 0, 0, 0, None))
        self.known, self._base_ms, self._base_uptime_ms, self.doubt_ms, self._ntp_uptime_ms = retained
        self._candidate_ms = None
        self._anchor = None
        self.steps = 0
        """Counts jumps, after which the current minute is no longer a minute."""
        self.found_shift_ms = 0
        """What to add to times read before the clock last became known."""

    def retain(self) -> list:
        return [self.known, self._base_ms, self._base_uptime_ms, self.doubt_ms, self._ntp_uptime_ms]

    def now_ms(self) -> int:
        elapsed_ms = self._board.uptime_ms() - self._base_uptime_ms
        return self._base_ms + elapsed_ms + elapsed_ms * self._rate_ppb // 1_000_000_000

    def now_s(self) -> int:
        return self.now_ms() // 1000

    def sure(self) -> bool:
        """Whether the time is good enough to date a minute."""
        return self.known and self.doubt_ms <= _SURE_MS

    def best_guess_s(self) -> int:
        """For checking certificates: the time, or else the last one saved."""
        return self.now_s() if self.known else max(self._saved_s, self._flashed_at, EARLIEST_S)

    def allow_for_rest(self, ms: int) -> None:
        if self._board.sleep_drift_ppm:
            self.doubt_ms += ms * self._board.sleep_drift_ppm // 1_000_000
            self._anchor = None

    def forget(self) -> None:
        self.known = False
        self._base_ms = self.doubt_ms = 0
        self._base_uptime_ms = self._board.uptime_ms()
        self.steps += 1

    def hear(self, unix_ms: int, error_ms: int, from_ntp: bool) -> bool:
        """Consider one answer about the time. False means that it would take a second answer that agrees."""
        uptime_ms = self._board.uptime_ms()
        step_ms = unix_ms - self.now_ms()
        drift_ms = (uptime_ms - self._base_uptime_ms) * _CRYSTAL_PPM // 1_000_000
        small = self.known and abs(step_ms) <= _SLEW_MS + self.doubt_ms + drift_ms
        if unix_ms < EARLIEST_S * 1000 or not (small or from_ntp or self._may_follow_server(unix_ms)):
            return True
        if not small:
            previous_ms, self._candidate_ms = self._candidate_ms, unix_ms - uptime_ms
            if previous_ms is None or abs(previous_ms - self._candidate_ms) > _SLEW_MS:
                return False
            self._anchor = self._ntp_uptime_ms = None
        self._candidate_ms = None
        if from_ntp:
            self._ntp_uptime_ms = uptime_ms
            self._learn_rate(unix_ms, uptime_ms, error_ms)
        elif small and self.sure() and abs(step_ms) <= error_ms:
            return True
        if not self.known:
            self.found_shift_ms = step_ms
        if abs(step_ms) > _SLEW_MS or not self.sure():
            self.steps += 1
        self.known, self._base_ms, self._base_uptime_ms, self.doubt_ms = True, unix_ms, uptime_ms, 0
        return True

    def save(self) -> None:
        now_s = self.now_s()
        if self.sure() and not 0 <= now_s - self._saved_s < _SAVE_EVERY_S:
            self._saved_s, self._saved_from_ntp = now_s, self._ntp_uptime_ms is not None
            self._board.storage.save("clock", {"time": now_s, "ntp": self._saved_from_ntp, "rate_ppb": self._rate_ppb})

    def _may_follow_server(self, unix_ms: int) -> bool:
        """The server's clock may be the wrong one, so it does not overrule what NTP has said."""
        if self.known:
            return self._ntp_uptime_ms is None or self._board.uptime_ms() - self._ntp_uptime_ms > _NTP_TRUST_MS
        return not self._saved_from_ntp or unix_ms // 1000 >= self._saved_s - 60

    def _learn_rate(self, unix_ms: int, uptime_ms: int, error_ms: int) -> None:
        """A crystal that is 30 ppm off would misdate minutes by four after a hundred days without a network."""
        if error_ms > 200:
            return
        if self._anchor:
            elapsed_ms = uptime_ms - self._anchor[1]
            if elapsed_ms < _DAY_MS:
                return
            rate_ppb = (unix_ms - self._anchor[0] - elapsed_ms) * 1_000_000_000 // elapsed_ms
            if abs(rate_ppb) <= _CRYSTAL_PPM * 1000:
                self._rate_ppb = (3 * self._rate_ppb + rate_ppb) // 4 if self._rate_ppb else rate_ppb
        self._anchor = (unix_ms, uptime_ms)
