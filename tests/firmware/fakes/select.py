"""`poll` for one socket, which lets the board's time pass."""

import uselect
import utime
from world import world

POLLIN, POLLOUT, POLLERR, POLLHUP = uselect.POLLIN, uselect.POLLOUT, uselect.POLLERR, uselect.POLLHUP


class poll:
    def register(self, connection):
        self._connection = connection

    def modify(self, connection, events):
        self._events = events

    def poll(self, ms):
        connection = self._connection
        if connection.real:
            poller, started = uselect.poll(), utime.ticks_ms()
            poller.register(connection.real, self._events)
            ready = poller.poll(ms)
            world.pass_time(min(ms, 1 + utime.ticks_diff(utime.ticks_ms(), started)))
            return ready
        ready_at = connection.writable_at if self._events == POLLOUT else connection.readable_at
        world.pass_time(max(min(ms, ready_at - world.ms), 0))
        return [(connection, POLLERR if connection.refused else self._events)] if world.ms >= ready_at else []
