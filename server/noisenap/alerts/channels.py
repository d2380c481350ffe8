"""Where notices go: webhooks and mail addresses, each with its queue."""

import ipaddress
import re
from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, HttpUrl, ValidationError
from sqlalchemy import Connection, delete, func, insert, select

from noisenap.clock import utc
from noisenap.errors import NotFound, TooLarge
from noisenap.network import is_loopback
from noisenap.sensors import record_change
from noisenap.settings import Settings
from noisenap.store import Author
from noisenap.store.tables.alerts import channels, notices
from noisenap_analysis.errors import InputError

MAX_CHANNELS = 50
MAX_QUEUED = 100_000

_ADDRESS = re.compile(r"[A-Za-z0-9._%+'-]+@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*")


class NewChannel(BaseModel):
    """A webhook or a mail address that is told of every alert."""

    model_config = ConfigDict(extra="forbid")

    kind: Literal["webhook", "email"]
    target: str = Field(max_length=2000, pattern=r"^[!-~]+$", examples=["noise@example.edu"])


class Channel(NewChannel):
    """A channel. A webhook shows only its host, because the rest of its URL is often a secret."""

    id: int
    waiting: int = Field(description="Notices that have not been delivered yet.")
    last_error: str | None


class Notice(BaseModel):
    """One change of an alert's state. A webhook gets this as its body; `text` suits Slack and its like."""

    id: str = Field(description="The same on every retry.")
    event: Literal["opened", "closed", "test"]
    at: datetime
    sensor_id: str | None
    kind: str
    text: str


def add_channel(db: Connection, new: NewChannel, settings: Settings, author: Author) -> Channel:
    """Add a channel. It is told of changes from now on."""
    if new.kind == "webhook":
        _check_webhook(new.target)
    elif not _ADDRESS.fullmatch(new.target):
        raise InputError(f'"{new.target}" is not a mail address', "target")
    elif not settings.smtp_url:
        raise InputError("the server cannot send mail yet; set NOISENAP_SMTP_URL and start it again", "kind")
    if len(list_channels(db)) >= MAX_CHANNELS:
        raise TooLarge(f"there are {MAX_CHANNELS} channels already; remove one, or use a mailing list")
    channel = _get(db, db.execute(insert(channels).returning(channels.c.id), new.model_dump()).scalar_one())
    record_change(db, author, None, f"added the {channel.kind} channel {channel.target}")
    return channel


def list_channels(db: Connection) -> list[Channel]:
    """All channels, oldest first."""
    waiting = select(func.count()).where(notices.c.channel == channels.c.id).scalar_subquery().label("waiting")
    return [
        Channel(
            id=row.id,
            kind=row.kind,
            target=f"{HttpUrl(row.target).host}/..." if row.kind == "webhook" else row.target,
            waiting=row.waiting,
            last_error=row.last_error,
        )
        for row in db.execute(select(channels, waiting).order_by(channels.c.id))
    ]


def remove_channel(db: Connection, channel_id: int, author: Author) -> None:
    """Remove a channel and the notices that wait for it."""
    channel = _get(db, channel_id)
    db.execute(delete(channels).where(channels.c.id == channel_id))
    record_change(db, author, None, f"removed the {channel.kind} channel {channel.target}")


def queue_trial(db: Connection, channel_id: int, author: Author) -> None:
    """Queue a notice that shows whether the channel works, and try the channel at once."""
    text = f"{author.name} sent this to check that noisenap's alerts arrive."
    notice = Notice(id=f"test-{author.at}", event="test", at=utc(author.at), sensor_id=None, kind="test", text=text)
    queue_notices(db, [notice], [_get(db, channel_id).id])
    db.execute(channels.update().where(channels.c.id == channel_id), {"due_at": 0})


def queue_notices(db: Connection, new: Sequence[Notice], channel_ids: Sequence[int] | None = None) -> None:
    """Call in the transaction that changes the alerts, so that no change goes untold. Past MAX_QUEUED the oldest go."""
    ids = db.scalars(select(channels.c.id)).all() if channel_ids is None else channel_ids
    if new and ids:
        contents = [notice.model_dump(mode="json") for notice in new]
        db.execute(insert(notices), [{"channel": channel, "content": each} for each in contents for channel in ids])
        oldest_kept = select(notices.c.id).order_by(notices.c.id.desc()).offset(MAX_QUEUED - 1).limit(1)
        db.execute(delete(notices).where(notices.c.id < oldest_kept.scalar_subquery()))


def _get(db: Connection, channel_id: int) -> Channel:
    for channel in list_channels(db):
        if channel.id == channel_id:
            return channel
    raise NotFound(f"there is no channel {channel_id}", "channel")


def _check_webhook(target: str) -> None:
    try:
        url = HttpUrl(target)
    except ValidationError:
        raise InputError("a webhook must be a URL that starts with https://", "target") from None
    host = (url.host or "").strip("[]")
    if url.scheme != "https" and not is_loopback(host):
        raise InputError("a webhook on another machine must start with https://", "target")
    try:
        link_local = ipaddress.ip_address(host).is_link_local
    except ValueError:
        link_local = False
    if link_local:
        raise InputError(f"{host} is a link-local address, which cannot be a webhook", "target")
