"""Broker passwords, hashed as Mosquitto does so that one stored hash serves both brokers."""

import hashlib
import hmac
import secrets
from base64 import b64decode, b64encode

# Mosquitto 2.0's own figure. The passwords are 192 random bits, so more rounds would only slow each check-in.
_ROUNDS = 101


def new_password() -> tuple[str, str]:
    """A random password and its hash."""
    password = secrets.token_hex(24)
    return password, _hash(password, secrets.token_bytes(12))


def matches(password: str, password_hash: str) -> bool:
    """Whether the hash is this password's."""
    return hmac.compare_digest(_hash(password, b64decode(password_hash.split("$")[3])), password_hash)


def _hash(password: str, salt: bytes) -> str:
    key = hashlib.pbkdf2_hmac("sha512", password.encode(), salt, _ROUNDS)
    return f"$7${_ROUNDS}${b64encode(salt).decode()}${b64encode(key).decode()}"
