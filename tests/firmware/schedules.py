"""Schedule payloads for Madrid, and what they mean according to zoneinfo."""

import json
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

MADRID = ZoneInfo("Europe/Madrid")
HOUR, DAY = 3600, 86_400
NEW_YEAR = 1_767_225_600  # 2026-01-01 00:00 UTC, which is 01:00 in Madrid
SPRING = int(datetime(2026, 3, 29, 1, tzinfo=UTC).timestamp())
AUTUMN = int(datetime(2026, 10, 25, 1, tzinfo=UTC).timestamp())


def schedule(blocks, **changes):
    values = {"version": 1, "block_minutes": 30, "blocks": blocks, "full_days": []}
    values |= {"offsets": [[NEW_YEAR, 3600], [SPRING, 7200], [AUTUMN, 3600]], "valid_until": NEW_YEAR + 420 * DAY}
    return json.dumps(values | changes).encode()


def day_number(instant):
    return (datetime.fromtimestamp(instant, MADRID).date() - date(1970, 1, 1)).days


def awake_minutes(blocks, start, end, full_days=(), block_minutes=30):
    """`start` and `end` are on whole blocks."""
    minutes = []
    for instant in range(start, end, 60 * block_minutes):
        local = datetime.fromtimestamp(instant, MADRID)
        if (local.hour * 60 + local.minute) // block_minutes in blocks or day_number(instant) in full_days:
            minutes += range(instant, instant + 60 * block_minutes, 60)
    return minutes
