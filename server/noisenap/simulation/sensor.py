"""The real firmware on a simulated board and meter."""

from pathlib import Path

from noisenap.simulation.board import SimulatedBoard
from noisenap.simulation.meter import LevelAt, SimulatedMeter
from noisenap_firmware.cycle import Cycle
from noisenap_firmware.schedule import Schedule
from noisenap_firmware.settings import Settings

POWER_ON_LEAD_S = 30


class SimulatedSensor:
    """A sensor whose first minute is `start`, in Unix seconds. Each one may run in a thread of its own.

    Its flash is in memory unless a `folder` is given. With `ca` (PEM or DER) it connects over TLS.
    `network_speed` shortens the real time that it waits for an answer: 20 seconds divided by it.
    """

    def __init__(
        self,
        sensor_id: str,
        password: str,
        host: str,
        port: int,
        level_at: LevelAt,
        start: int,
        *,
        ca: bytes | None = None,
        folder: Path | None = None,
        network_speed: float = 1,
    ) -> None:
        self.id = sensor_id
        values = {"id": sensor_id, "password": password, "host": host, "port": port, "ntp_host": "simulated"}
        self.board = SimulatedBoard((start - POWER_ON_LEAD_S) * 1000, folder, network_speed)
        self.meter = SimulatedMeter(level_at, lambda: self.board.true_ms)
        self.cycle = Cycle(self.board, self.meter, Settings(values, ca))

    def run_until(self, instant: int) -> None:
        """Live until this Unix time, or a little past it if a check-in is under way."""
        board, cycle = self.board, self.cycle
        end_ms = board.uptime_ms() + instant * 1000 - board.true_ms
        while True:
            wake_ms = cycle.step()
            if board.uptime_ms() >= end_ms:
                return
            cycle.sleep_until(min(wake_ms, end_ms))

    def check_in(self) -> bool:
        """Check in now instead of at the next slot. Returns whether all went well; if not, see `error`."""
        return self.cycle.check_in()

    def cut_power(self, seconds: int = 0) -> None:
        """Lose everything that is not in flash, and start again after a while."""
        self.board.idle(seconds * 1000)
        self.board.power_on()
        self.cycle = Cycle(self.board, self.meter, self.cycle.settings, self.cycle.extension)

    @property
    def now(self) -> int:
        return self.board.true_ms // 1000

    @property
    def schedule(self) -> Schedule | None:
        """The newest schedule it holds, which may start only at midnight."""
        return self.cycle.timetable.newest

    @property
    def running_schedule(self) -> Schedule | None:
        return self.cycle.timetable.running(self.now)

    @property
    def confirmed(self) -> bool:
        """Whether the server has acknowledged its report of the newest schedule."""
        return self.schedule is not None and not self.cycle.timetable.changes

    @property
    def backlog_minutes(self) -> int:
        return self.cycle.journal.backlog_minutes()

    @property
    def measured(self) -> list[int]:
        """The start of every minute that it has measured."""
        return self.meter.measured

    @property
    def error(self) -> Exception | None:
        """Why the latest check-in failed."""
        return self.cycle.error
