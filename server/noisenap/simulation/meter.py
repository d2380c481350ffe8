"""A meter that reads its minutes from a function."""

from collections.abc import Callable

LevelAt = Callable[[int], tuple[float, float | None] | None]


class SimulatedMeter:
    """`level_at` maps the start of a minute to its Leq and maximum, or to None if the meter fails in it."""

    name = "simulated"
    warmup_ms = 1000
    poll_ms = 60_000
    lightsleep_ok = True

    def __init__(self, level_at: LevelAt, true_ms: Callable[[], int]) -> None:
        self._level_at = level_at
        self._true_ms = true_ms
        self._since_ms: int | None = None
        self.measured: list[int] = []
        """The start of each minute for which it gave a level."""

    def start(self) -> None:
        self._since_ms = None

    def poll(self) -> None:
        pass

    def take(self) -> tuple[float | None, float | None, float, str | None]:
        now_ms = self._true_ms()
        since_ms, self._since_ms = self._since_ms, now_ms
        if since_ms is None or not 54_000 <= now_ms - since_ms <= 66_000:
            return None, None, 0.0, None
        minute = (since_ms + 30_000) // 60_000 * 60
        level = self._level_at(minute)
        if level is None:
            return None, None, 0.0, "meter-silent"
        self.measured.append(minute)
        return level[0], level[1], 1.0, None

    def stop(self) -> None:
        self._since_ms = None
