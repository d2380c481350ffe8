"""Named API tokens. Only their hashes are stored."""

import hashlib
import secrets
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, Row, bindparam, insert, select, update
from sqlalchemy.exc import IntegrityError

from noisenap.clock import utc
from noisenap.errors import Conflict, NotFound
from noisenap.sensors import record_change
from noisenap.store import Author, upsert
from noisenap.store.tables.operations import tokens

FIRST_ADMIN = "admin"
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}$"


class NewToken(BaseModel):
    """A token to make. A `read` token changes nothing."""

    model_config = ConfigDict(extra="forbid")

    name: str = Field(pattern=NAME_PATTERN, examples=["grafana"])
    scope: Literal["read", "admin"] = "read"


class Token(NewToken):
    """A token, without its secret."""

    created_at: datetime
    revoked_at: datetime | None


class IssuedToken(Token):
    """A new token. The secret is shown this once."""

    token: str


_BY_HASH = select(tokens).where(tokens.c.secret_hash == bindparam("hash"))


def issue_token(db: Connection, new: NewToken, author: Author) -> IssuedToken:
    """Make a token. Names are never reused, so that the change log stays unambiguous."""
    secret = _new_secret()
    values = {**new.model_dump(), "secret_hash": _hash(secret), "created_at": author.at}
    try:
        row = db.execute(insert(tokens).returning(tokens), values).one()
    except IntegrityError:
        raise Conflict(f'the token name "{new.name}" is taken; choose another', "name") from None
    record_change(db, author, None, f'made the {new.scope} token "{new.name}"')
    return IssuedToken(**_token(row).model_dump(), token=secret)


def authenticate(db: Connection, secret: str) -> Token | None:
    """The working token with that secret."""
    row = db.execute(_BY_HASH, {"hash": _hash(secret)}).first()
    return _token(row) if row and row.revoked_at is None else None


def list_tokens(db: Connection) -> list[Token]:
    """All tokens, revoked ones too."""
    return [_token(row) for row in db.execute(select(tokens).order_by(tokens.c.name))]


def revoke_token(db: Connection, name: str, author: Author) -> None:
    """Stop a token from working, unless that would lock everyone out."""
    working = db.execute(select(tokens).where(tokens.c.revoked_at.is_(None)).with_for_update()).all()
    if name not in {row.name for row in working}:
        raise NotFound(f'there is no working token "{name}"', "name")
    if not any(row.scope == "admin" and row.name != name for row in working):
        raise Conflict(f'"{name}" is the last admin token; make another before you revoke it', "name")
    db.execute(update(tokens).where(tokens.c.name == name), {"revoked_at": author.at})
    record_change(db, author, None, f'revoked the token "{name}"')


def ensure_admin(db: Connection, given: str | None, now: int) -> str | None:
    """Set the token named `admin` to `given`; without one, make it at first start and return its secret.

    A secret that is already known stays as it is, so a restart does not bring a revoked one back.
    """
    secret = given or _new_secret()
    known = db.execute(_BY_HASH, {"hash": _hash(secret)}) if given else db.execute(select(tokens).limit(1))
    if known.first():
        return None
    row = {"name": FIRST_ADMIN, "scope": "admin", "secret_hash": _hash(secret), "created_at": now, "revoked_at": None}
    upsert(db, tokens, [row])
    return None if given else secret


def _new_secret() -> str:
    return f"nn_{secrets.token_urlsafe(32)}"


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def _token(row: Row[*tuple[Any, ...]]) -> Token:
    revoked_at = None if row.revoked_at is None else utc(row.revoked_at)
    return Token(name=row.name, scope=row.scope, created_at=utc(row.created_at), revoked_at=revoked_at)
