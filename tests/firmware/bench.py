"""A simulated sensor wired straight to a `Peer`, for quick tests of behaviour on CPython."""

from noisenap.simulation.board import SimulatedNetwork
from noisenap.simulation.sensor import SimulatedSensor
from tests.firmware.peer import HOST, SETTINGS, Peer
from tests.firmware.schedules import NEW_YEAR


def level_at(minute):
    leq = 300 + minute // 60 * 37 % 601
    return [leq / 10, (leq + minute // 60 % 200) / 10]


def levels(start, end):
    return {minute: level_at(minute) for minute in range(start, end, 60)}


class Wire(SimulatedNetwork):
    """Both the network and its one stream."""

    def __init__(self, board, peer):
        super().__init__(board, 1)
        self.peer = peer
        self.ntp_errors_s = []

    def join(self, deadline):
        self.peer.now = self.board.true_ms // 1000
        while not self.peer.wifi:
            self.board.idle(deadline.slice_ms())

    def ask_time(self, host, port, deadline):
        while not self.peer.ntp:
            self.board.idle(deadline.slice_ms())
        error_s = self.ntp_errors_s.pop(0) if self.ntp_errors_s else self.peer.ntp_error_s
        return self.board.true_ms + 1000 * error_s, 0

    def connect(self, host, port, ca, deadline):
        self.peer.open()
        self._inbox = b""
        return self

    def send(self, data):
        self.peer.now = self.board.true_ms // 1000
        answer = self.peer.hear(bytes(data))
        if answer is None:
            raise ConnectionResetError
        self._inbox += answer
        return len(data)

    def receive(self, most):
        data, self._inbox = self._inbox[:most], self._inbox[most:]
        return data or None

    def wait(self, ms, sending):
        self.board.idle(ms)

    def close(self):
        pass


def wired(level_at=level_at, start=NEW_YEAR, sensor_id=SETTINGS["id"], **options):
    """A sensor, and the peer that it talks to."""
    peer = Peer()
    sensor = SimulatedSensor(sensor_id, "secret", HOST, 1883, level_at, start, **options)
    sensor.board.network = Wire(sensor.board, peer)
    return sensor, peer


def finish(sensor, instant):
    sensor.run_until(instant)
    assert sensor.check_in(), sensor.error
