"""The load of `benchmarks.ingest`. It writes MQTT as bytes, since a client library would be the slowest part."""

import itertools
import json
import selectors
import socket
import struct
import threading
import time
from collections.abc import Iterator, Sequence

import numpy as np
from sqlalchemy import Connection, func, insert, select

from noisenap.broker import accounts, passwords
from noisenap.protocol import LATEST, SERVER_TOPICS, topic
from noisenap.store.tables.operations import workers
from noisenap.store.tables.sensors import sensor_states, sensors
from tests import wire

PASSWORD, _PASSWORD_HASH = passwords.new_password()
RELAY, BASELINE = "server.relay", "server.baseline"


def add_accounts(db: Connection) -> None:
    """Two that may use every sensor's topics."""
    row = {"password_hash": _PASSWORD_HASH, "alive_at": LATEST, "counters": {}}
    db.execute(insert(workers), [{**row, "name": name} for name in (RELAY, BASELINE)])
    accounts.mark_changed(db)


def grow_fleet(db: Connection, size: int) -> list[str]:
    """The ids of a fleet of that size, registered in bulk."""
    ids, known = [f"sensor-{number}" for number in range(size)], db.scalar(select(func.count()).select_from(sensors))
    now = int(time.time())
    row = {
        "details": {"timezone": "Europe/Madrid"},
        "password_hash": _PASSWORD_HASH,
        "created_at": now,
        "updated_at": now,
    }
    keys = db.scalars(insert(sensors).returning(sensors.c.key), [{**row, "id": name} for name in ids[known:]])
    db.execute(insert(sensor_states), [{"sensor": key} for key in keys])
    accounts.mark_changed(db)
    return ids


def hourly_messages(ids: Sequence[str], start: int) -> list[bytes]:
    """For each sensor, a packet of sixty random Leq and Lmax."""
    leq = np.random.default_rng(start).integers(400, 800, (500, 60))
    runs = [{"start": start, "leq": (row / 10).tolist(), "lmax": ((row + row % 97) / 10).tolist()} for row in leq]
    payloads = [json.dumps({"batch": "9f2c41d07be3", "runs": [run]}, separators=(",", ":")).encode() for run in runs]
    return [wire.publish(name, "levels", payloads[index % len(payloads)]) for index, name in enumerate(ids)]


def relay(port: int, packets: Sequence[bytes]) -> float:
    """Publish them all on one connection. Returns the seconds until each has a receipt for sixty minutes."""
    with wire.logged_in(port, RELAY, PASSWORD) as connection:
        connection.sendall(wire.subscribe(topic("+", "receipt")))
        wire.read_until(connection, b"\x90")
        sender = threading.Thread(target=connection.sendall, args=(b"".join(packets),))
        started, receipts, tail = time.perf_counter(), 0, b""
        sender.start()
        while receipts < len(packets):
            complete, _, tail = (tail + wire.read_until(connection, b"}")).rpartition(b"}")
            receipts += complete.replace(b" ", b"").count(b'"stored":60')
        return time.perf_counter() - started


def check_ins(port: int, password: str, ids: Sequence[str], start: int, at_once: int) -> float:
    """Each sensor makes a whole check-in on a connection of its own. Returns the seconds until the last is done."""
    waiting = iter(zip(ids, hourly_messages(ids, start), strict=True))
    selector, started = selectors.DefaultSelector(), time.perf_counter()
    left, unanswered = len(ids), set()
    while left:
        # A few at a time, so that the broker's listen backlog does not overflow and stall a connect for a second.
        for name, levels in itertools.islice(waiting, min(80 - len(unanswered), at_once - len(selector.get_map()))):
            connection = socket.create_connection(("127.0.0.1", port))
            # Closing with a reset leaves no port in TIME_WAIT; one address has too few for a large fleet.
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            steps = _check_in(connection, name, password, levels)
            next(steps)
            selector.register(connection, selectors.EVENT_READ, steps)
            unanswered.add(connection)
        events = selector.select(120)
        assert events, f"{left} sensors got no answer"
        for key, _ in events:
            unanswered.discard(key.fileobj)
            if next(key.data, "done"):
                selector.unregister(key.fileobj)
                key.fileobj.close()  # pyright: ignore
                left -= 1
    return time.perf_counter() - started


def _check_in(connection: socket.socket, name: str, password: str, levels: bytes) -> Iterator[None]:
    now = int(time.time())
    status = {"batch": "s-1", "time": now, "next_checkin": now + 3600, "firmware": "0.1.0", "battery_v": 3.9}
    for packet, answer in [
        (wire.connect(name, password), wire.ACCEPTED),
        (wire.subscribe(*(topic(name, kind) for kind in SERVER_TOPICS)) + levels, b'"stored":60'),
        (wire.publish(name, "status", status), b'"s-1"'),
    ]:
        connection.sendall(packet)
        received = b""
        while answer not in received:
            yield
            received += (more := connection.recv(4096))
            assert more, f"the broker closed {name}'s connection"
    connection.sendall(wire.DISCONNECT)
