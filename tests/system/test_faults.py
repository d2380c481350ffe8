"""Two hundred simulated sensors, running the firmware, while every part of the server is killed under them."""

import itertools
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select

from noisenap.simulation.sensor import SimulatedSensor
from noisenap.store.tables.sensors import sensor_states
from tests.programs import wait_for
from tests.stack import Stack, database_of, level_at, stored_minutes

SENSORS = 200
THREADS = 25
SEED = 5


class Fleet:
    """Sensors that measure for twenty minutes and check in, over and over."""

    def __init__(self, sensors):
        self.sensors, self.outcomes = sensors, []
        self._stopping = threading.Event()
        self._pool = ThreadPoolExecutor(THREADS)

    def __enter__(self):
        self._lives = [self._pool.submit(self._live, self.sensors[first::THREADS]) for first in range(THREADS)]
        return self

    def __exit__(self, *_):
        self._stopping.set()
        for life in self._lives:
            life.result()

    def wait_for_check_ins(self, count):
        """They go on meanwhile, so what follows lands in the middle of others."""
        first = len(self.outcomes)
        wait_for(lambda: sum(self.outcomes[first:]) >= count, 120, "sensors to get through")

    def _live(self, sensors):
        for sensor in itertools.cycle(sensors):
            sensor.run_until(sensor.now + 20 * 60)
            self.outcomes.append(succeeded := sensor.check_in())
            if self._stopping.wait(0 if succeeded else 0.7):
                return


@pytest.fixture
def own_stack(tmp_path):
    with Stack(tmp_path, "--role", "api", "--role", "ingest", "--role", "planner") as stack:
        yield stack


def test_every_minute_is_stored_once_and_every_sensor_ends_on_its_schedule(own_stack):
    stack, chance = own_stack, random.Random(SEED)
    ca = stack.api.get("/broker").json()["ca"].encode()
    start = int(time.time()) // 3600 * 3600 - 20 * 86_400
    sensors = [
        SimulatedSensor(name, password, "localhost", stack.tls_port, level_at, start, ca=ca, network_speed=10)
        for name, password in stack.add_sensors([f"s{number}" for number in range(SENSORS)]).items()
    ]
    parts = {
        "server": (stack.kill, stack.start),
        "broker": (stack.kill_broker, stack.start_broker),
        "postgres": (stack.postgres.kill, stack.postgres.start),
    }
    faults = [["server"], ["broker"], ["broker"], ["postgres"], ["postgres"], ["postgres", "broker", "server"]]
    chance.shuffle(faults)
    intended = {}

    with Fleet(sensors) as fleet:
        for victims in faults:
            fleet.wait_for_check_ins(chance.randint(10, 80))
            # Set just before the fault, these are often still in the database alone, or retained by the broker alone.
            for sensor in chance.sample(sensors, 20):
                intended[sensor.id] = sorted(chance.sample(range(48), 40))
                stack.api.put(f"/sensors/{sensor.id}/schedule", json={"blocks": intended[sensor.id]}).raise_for_status()
            time.sleep(chance.uniform(0, 0.3))
            for victim in victims:
                parts[victim][0]()
            time.sleep(chance.uniform(0, 1))
            for victim in victims:
                parts[victim][1]()
            wait_for(stack.healthy, 120)
        fleet.wait_for_check_ins(THREADS + 1)
    assert fleet.outcomes.count(False) >= THREADS, "the faults went unnoticed, so they showed nothing"

    stack.kill_broker()
    stack.start_broker()

    def finish(sensor):
        wait_for(lambda: sensor.check_in() or time.sleep(0.3), 120, f"{sensor.id} to check in")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(finish, sensors))
    for sensor in sensors:
        assert sensor.backlog_minutes == 0
        assert stored_minutes(stack, sensor.id) == {minute: level_at(minute)[0] for minute in sensor.measured}
        schedule = stack.api.get(f"/sensors/{sensor.id}/schedule").json()
        assert schedule["blocks"] == intended.get(sensor.id)
        if sensor.id in intended:
            assert (sorted(sensor.schedule.blocks), sensor.schedule.digest) == (intended[sensor.id], schedule["digest"])
            assert schedule["confirmed"]
        else:
            assert sensor.schedule is None or sensor.schedule.blocks is None
    with database_of(stack).read() as db:
        assert db.scalar(select(func.sum(sensor_states.c.conflicting_minutes + sensor_states.c.rejected_minutes))) == 0
    assert sum(len(sensor.measured) for sensor in sensors) > 40 * SENSORS
