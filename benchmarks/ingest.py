"""Ingest on Mosquitto and PostgreSQL, as docker-compose.yml sets them up: rate, disk, API latency and memory.

The load, the broker, the database and every role of the server share this machine. Connections are plain TCP.
"""

import multiprocessing
import resource
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks import ingest_load as load
from benchmarks.ingest_usual import consume
from noisenap.store import Database
from tests.programs import wait_for
from tests.stack import Stack, admits, database_of

FLEET = 10_000
USUAL_MESSAGES = 1000
ROUNDS = 3
IDLE_S = 2
SPAWN = multiprocessing.get_context("spawn")


def main() -> None:
    """Print the table."""
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 2 * FLEET), most_files))
    hours = iter(range(int(time.time()) // 3600 * 3600 - 12 * 3600, int(time.time()), 3600))
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder)) as stack:
        database = database_of(stack)
        with database.write() as db:
            load.add_accounts(db)
        ids = _fleet(stack, database, FLEET)

        idle = (IDLE_S, *_watch(stack, time.sleep, IDLE_S)[1:])
        bursts = [_watch(stack, load.check_ins, stack.mqtt_port, load.PASSWORD, ids, next(hours), FLEET)]
        ours = [FLEET / load.relay(stack.mqtt_port, load.hourly_messages(ids, next(hours))) for _ in range(ROUNDS)]
        our_bytes = _bytes_a_minute(database, "hours", FLEET * (ROUNDS + 1))

        stack.stop()
        usual = _usual_rates(stack, ids[:USUAL_MESSAGES], [next(hours) for _ in range(ROUNDS)])
        usual_bytes = _bytes_a_minute(database, "readings", USUAL_MESSAGES * ROUNDS)

        stack.start()
        wait_for(stack.healthy)
        ids = _fleet(stack, database, 10 * FLEET)
        bursts.append(_watch(stack, load.check_ins, stack.mqtt_port, load.PASSWORD, ids, next(hours), FLEET))

    print("| Hourly messages, with receipts | noisenap | A row a minute, a commit a message | Times better |")
    print("|---|---|---|---|")
    rate, usual_rate = statistics.median(ours), statistics.median(usual)
    print(f"| Messages a second | {rate:,.0f} | {usual_rate:,.0f} | {rate / usual_rate:.0f} |")
    print(f"| Bytes a minute, with indexes | {our_bytes:.1f} | {usual_bytes:.0f} | {usual_bytes / our_bytes:.0f} |")
    print("\n| Sensors checking in | Seconds | API median, ms | API slowest, ms | Largest process, MB |")
    print("|---|---|---|---|---|")
    for size, (seconds, api_ms, memory_mb) in zip((0, FLEET, 10 * FLEET), [idle, *bursts], strict=True):
        print(f"| {size:,} | {seconds:.1f} | {statistics.median(api_ms):.0f} | {max(api_ms):.0f} | {memory_mb:.0f} |")


def _fleet(stack: Stack, database: Database, size: int) -> list[str]:
    with database.write() as db:
        ids = load.grow_fleet(db, size)
    wait_for(lambda: admits(stack.mqtt_port, ids[-1], load.PASSWORD))
    return ids


def _watch(stack: Stack, work: Callable[..., float | None], *arguments: object) -> tuple[float, list[float], float]:
    """Run the work in another process. Returns its result, the API's answer times meanwhile, and the peak memory."""
    paths = ["/sensors/sensor-1", "/sensors/sensor-2/health", "/sensors/sensor-3/levels", "/sensors?limit=20"]
    for path in paths:
        stack.api.get(path).raise_for_status()
    api_ms, memory_mb = [], 0.0
    with ProcessPoolExecutor(1, SPAWN) as pool:
        running = pool.submit(work, *arguments)
        while not running.done():
            started = time.perf_counter()
            stack.api.get(paths[len(api_ms) % len(paths)]).raise_for_status()
            api_ms.append((time.perf_counter() - started) * 1000)
            if len(api_ms) % 5 == 1:
                memory_mb = max(memory_mb, *(role.memory_info().rss / 1e6 for role in stack.processes()))
            time.sleep(0.05)
    return running.result() or 0, api_ms, memory_mb


def _usual_rates(stack: Stack, ids: Sequence[str], starts: Sequence[int]) -> list[float]:
    ready = SPAWN.Event()
    consumer = SPAWN.Process(
        target=consume, args=(stack.database_url, stack.mqtt_port, load.BASELINE, load.PASSWORD, ready)
    )
    consumer.start()
    try:
        assert ready.wait(60)
        return [len(ids) / load.relay(stack.mqtt_port, load.hourly_messages(ids, start)) for start in starts]
    finally:
        consumer.kill()


def _bytes_a_minute(database: Database, table: str, full_hours: int) -> float:
    with database.read() as db:
        return db.exec_driver_sql(f"SELECT pg_total_relation_size('{table}')").scalar_one() / (full_hours * 60)


if __name__ == "__main__":
    main()
