"""When to be awake: one schedule, and the timetable that says which one is in force."""

from binascii import hexlify
from hashlib import sha256

from noisenap_firmware.fields import LATEST_S, pairs, parse, typed, whole
from noisenap_firmware.inlining import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from noisenap_firmware.storage import Storage

_DAY_S = const(86_400)
_MOST_CHANGES = const(8)


def digest_of(payload: bytes) -> str:
    return hexlify(sha256(payload).digest()[:8]).decode()


class Schedule:
    """Raises ValueError if the payload is broken."""

    def __init__(self, payload: bytes) -> None:
        values = parse(payload)
        self.text = payload.decode()
        self.digest = digest_of(payload)
        self.version = whole(values.get("version"), "version")
        self.block_minutes = whole(values.get("block_minutes"), "block_minutes", 1, 1440)
        self.blocks: "list[int] | None" = None
        if values.get("blocks") is not None:
            last = 1439 // self.block_minutes
            self.blocks = sorted(
                {whole(block, "a block", 0, last) for block in typed(values["blocks"], list, "blocks")}
            )
        self._full_days = pairs(values.get("full_days", []), "full_days")
        self._valid_until = whole(values.get("valid_until"), "valid_until")
        self._offsets = pairs(values.get("offsets"), "offsets", -_DAY_S)
        if not self._offsets or self._offsets != sorted(self._offsets):
            raise ValueError("offsets must be in order, and at least one")
        if any(offset > _DAY_S or offset % 60 for _, offset in self._offsets):
            raise ValueError("offsets must be whole minutes, and at most a day")

    def span(self, now: int) -> "tuple[bool, int]":
        """Whether to be awake now, and an instant before which that does not change."""
        if self.blocks is None or now >= self._valid_until:
            return True, LATEST_S
        day, second, until = self._local(now)
        until = min(until, self._valid_until)
        if self.full_day(day):
            return True, until
        block_s = self.block_minutes * 60
        for block in self.blocks:
            if second < block * block_s:
                return False, min(until, now - second + block * block_s)
            if second < (block + 1) * block_s:
                return True, min(until, now - second + (block + 1) * block_s)
        return False, until

    def full_day(self, day: int) -> bool:
        return any(first <= day <= last for first, last in self._full_days)

    def start_after(self, running: "Schedule | None", now: int) -> int:
        """When this schedule takes over from the running one."""
        today = self._local(now)[0]
        same = running and (running.block_minutes, running.blocks) == (self.block_minutes, self.blocks)
        if not (same or self.blocks is None or self.full_day(today)):
            while self._local(now)[0] <= today:
                now = self._local(now)[2]
        return now

    def _local(self, now: int) -> "tuple[int, int, int]":
        """The local day, the second of that day, and the next midnight or change of the clocks."""
        offset, change = self._offsets[0][1], LATEST_S * 2
        for start, later in self._offsets:
            if start > now:
                change = start
                break
            offset = later
        day, second = divmod(now + offset, _DAY_S)
        return day, second, min(change, now - second + _DAY_S)


class Timetable:
    """The newest schedule, the one that runs until it starts, and the changes that the server has yet to hear of."""

    def __init__(self, storage: "Storage") -> None:
        self._storage = storage
        saved = storage.load("schedule")
        try:
            self._previous, self.newest = (Schedule(text.encode()) if text else None for text in saved["texts"])
        except (KeyError, ValueError):
            self._previous = self.newest = None
        self._start = saved.get("start", 0)
        self.changes: "list[dict]" = saved.get("changes", [])
        self.broken = saved.get("broken", False)

    def running(self, now: int) -> "Schedule | None":
        return self.newest if now >= self._start else self._previous

    def next_awake(self, now: int, horizon: int) -> int:
        """The first instant from now on that is awake, or the horizon."""
        while now < horizon:
            schedule = self.running(now)
            awake, until = schedule.span(now) if schedule else (True, now)
            if awake:
                return now
            now = min(until, self._start) if now < self._start else until
        return horizon

    def receive(self, payload: bytes, now: int) -> bool:
        """Whether this changed anything. An empty payload is how MQTT withdraws a retained message."""
        if self.newest and self.newest.digest == digest_of(payload):
            return False
        try:
            schedule = Schedule(payload)
        except ValueError:
            if not self.newest and self.broken == bool(payload):
                return False
            self._previous = self.newest = None
            self.broken = bool(payload)
        else:
            running = self.running(now)
            self._start = schedule.start_after(running, now)
            # A clock that steps back must not bring back a schedule that has been replaced.
            self._previous = running if self._start > now else schedule
            self.newest, self.broken = schedule, False
            change = {"version": schedule.version, "digest": schedule.digest, "received": now, "start": self._start}
            self.changes = (self.changes + [change])[-_MOST_CHANGES:]
        self._save()
        return True

    def acknowledge(self, reported: "list[dict]") -> None:
        if reported:
            self.changes = [change for change in self.changes if change not in reported]
            self._save()

    def _save(self) -> None:
        texts = [schedule and schedule.text for schedule in (self._previous, self.newest)]
        values = {"texts": texts, "start": self._start, "changes": self.changes, "broken": self.broken}
        self._storage.save("schedule", values)
