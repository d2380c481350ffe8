"""Sessions. Each stands for a token, holds nothing of it, and ends with it."""

import hashlib
import secrets
import time

from sqlalchemy import ColumnElement, Connection, delete, insert, select

from noisenap.errors import NotFound
from noisenap.store import Site
from noisenap.store.tables.operations import tokens
from noisenap.store.tables.sessions import sessions
from noisenap.tokens import Token

SESSION_S = 14 * 86_400
LINK_S = 3600

_WORKING = tokens.c.revoked_at.is_(None)


def sign_in_link(site: Site, token_name: str) -> str:
    """A URL that opens the dashboard as that token. It works once, within an hour."""
    with site.database.write() as db:
        return f"{site.settings.http_url}/sign-in/{_issue(db, 'link', _token_hash(db, token_name), LINK_S)}"


def open_session(db: Connection, token: Token) -> str:
    """The secret for a new session's cookie."""
    return _issue(db, "session", _token_hash(db, token.name), SESSION_S)


def redeem_link(db: Connection, code: str) -> str | None:
    """Use up a link's code, and give a new session's secret for it."""
    token_hash = db.scalar(delete(sessions).where(*_live("link", code)).returning(sessions.c.token_hash))
    return token_hash and _issue(db, "session", token_hash, SESSION_S)


def session_token(db: Connection, secret: str) -> Token | None:
    """The working token that a session stands for."""
    query = select(*tokens.c[*Token.model_fields]).join(sessions, sessions.c.token_hash == tokens.c.secret_hash)
    row = db.execute(query.where(_WORKING, *_live("session", secret))).mappings().first()
    return Token.model_validate(dict(row)) if row else None


def close_session(db: Connection, secret: str) -> None:
    """Sign out."""
    db.execute(delete(sessions).where(*_live("session", secret)))


def _token_hash(db: Connection, name: str) -> str:
    if found := db.scalar(select(tokens.c.secret_hash).where(tokens.c.name == name, _WORKING)):
        return found
    raise NotFound(f'there is no working token "{name}"', "name")


def _issue(db: Connection, kind: str, token_hash: str, lifetime_s: int) -> str:
    secret, now = secrets.token_urlsafe(32), int(time.time())
    db.execute(delete(sessions).where(sessions.c.expires_at <= now))
    row = {"secret_hash": _hash(secret), "kind": kind, "token_hash": token_hash, "expires_at": now + lifetime_s}
    db.execute(insert(sessions), row)
    return secret


def _live(kind: str, secret: str) -> tuple[ColumnElement[bool], ...]:
    return sessions.c.secret_hash == _hash(secret), sessions.c.kind == kind, sessions.c.expires_at > int(time.time())


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
