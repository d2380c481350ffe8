"""Sending each channel its notices, in order, until they arrive."""

import smtplib
import ssl
import time
from collections.abc import Sequence
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from typing import Any
from urllib.parse import unquote, urlsplit

import httpx
import structlog
from sqlalchemy import Row, delete, select, update

from noisenap.alerts.channels import Notice
from noisenap.network import is_loopback
from noisenap.settings import Settings
from noisenap.store import Site, among
from noisenap.store.tables.alerts import channels, notices

log = structlog.get_logger(__name__)

_TIMEOUT_S = 15
_LEASE_S = 300
_LONGEST_WAIT_S = 1800
# When a whole campus loses its network, one mail lists the sensors.
_NOTICES_A_MAIL = 200


def deliver(site: Site) -> bool:
    """One message for each channel that is due. Returns whether there was any."""
    has_notices = channels.c.id.in_(select(notices.c.channel))
    with site.database.read() as db:
        due = db.execute(select(channels).where(has_notices, channels.c.due_at <= time.time())).all()
    for channel in due:
        _serve(site, channel)
    return bool(due)


def _serve(site: Site, channel: Row[*tuple[Any, ...]]) -> None:
    this = update(channels).where(channels.c.id == channel.id)
    with site.database.write() as db:
        # The lease keeps other processes off the channel, and ends by itself if this one dies.
        if not db.execute(
            this.where(channels.c.due_at <= time.time()), {"due_at": int(time.time()) + _LEASE_S}
        ).rowcount:
            return
        query = select(notices).where(notices.c.channel == channel.id).order_by(notices.c.id)
        rows = db.execute(query.limit(_NOTICES_A_MAIL if channel.kind == "email" else 1)).all()
    error = (
        _send(site.settings, channel.kind, channel.target, [Notice(**row.content) for row in rows]) if rows else None
    )
    with site.database.write() as db:
        if error:
            log.warning("a notice was not delivered", channel=channel.id, reason=error)
            due_at = int(time.time()) + min(2 ** min(channel.failures, 20), _LONGEST_WAIT_S)
            db.execute(this, {"due_at": due_at, "failures": channel.failures + 1, "last_error": error})
        else:
            db.execute(delete(notices).where(among(db, notices.c.id, [row.id for row in rows])))
            db.execute(this, {"due_at": 0, "failures": 0, "last_error": None})


def _send(settings: Settings, kind: str, target: str, told: Sequence[Notice]) -> str | None:
    """Why it failed, in words that do not repeat a webhook's URL."""
    try:
        if kind == "email":
            _mail(settings, target, told)
            return None
        # Chat services read <...> in `text` as mentions and links, and it can quote what a sensor reported.
        body = told[0].model_dump(mode="json") | {"text": told[0].text.replace("<", "(").replace(">", ")")}
        with httpx.stream(
            "POST", target, json=body, timeout=_TIMEOUT_S, trust_env=target.startswith("https")
        ) as answer:
            return None if answer.is_success else f"the webhook answered {answer.status_code}"
    except (OSError, ValueError, httpx.HTTPError, httpx.InvalidURL) as error:
        return f"{type(error).__name__}: {error}".replace(target, "the channel").replace("\0", "")[:300]


def _mail(settings: Settings, address: str, told: Sequence[Notice]) -> None:
    if not settings.smtp_url:
        raise ValueError("NOISENAP_SMTP_URL is not set")
    message = EmailMessage()
    message["From"], message["To"] = settings.mail_from, address
    message["Subject"] = f"[noisenap] {told[0].text[:150] if len(told) == 1 else f'{len(told)} alerts changed'}"
    message["Date"], message["Message-ID"] = formatdate(), make_msgid(domain="noisenap")
    message.set_content("".join(f"{notice.at:%Y-%m-%d %H:%M} UTC  {notice.text}\n" for notice in told))

    url = urlsplit(settings.smtp_url.get_secret_value())
    host = url.hostname or ""
    if url.scheme == "smtps":
        server = smtplib.SMTP_SSL(host, url.port or 465, timeout=_TIMEOUT_S, context=ssl.create_default_context())
    else:
        server = smtplib.SMTP(host, url.port or 587, timeout=_TIMEOUT_S)
    with server:
        if url.scheme != "smtps" and not is_loopback(host):
            server.starttls(context=ssl.create_default_context())
        if url.username:
            server.login(unquote(url.username), unquote(url.password or ""))
        server.send_message(message)
