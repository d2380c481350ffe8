"""What a server checks before it starts: its addresses are well formed, free, and keep plaintext off the network."""

import ipaddress
import os
import socket
from collections.abc import Sequence

from sqlalchemy import URL

from noisenap.broker.tls import tls_address
from noisenap.network import is_loopback
from noisenap.settings import Settings
from noisenap.store import Site
from noisenap_analysis.errors import InputError

_UNLESS_PRIVATE = "or set NOISENAP_PRIVATE_NETWORK=true if only this server's own containers share the network"


def check_settings(site: Site, roles: Sequence[str]) -> None:
    """Raises InputError, naming the setting at fault and never its password."""
    settings = site.settings
    if not site.database.is_sqlite:
        _check_database(site.database.engine.url, settings)
    if settings.mqtt_url:
        _check_broker(settings, connects="ingest" in roles)
    if "api" in roles:
        if not (is_loopback(settings.http_host) or settings.private_network):
            raise InputError(
                f"NOISENAP_HTTP_HOST: on {settings.http_host}, tokens would cross the network in the clear; "
                f"stay on 127.0.0.1 behind an HTTPS proxy, {_UNLESS_PRIVATE}",
                "http_host",
            )
        _check_free(settings.http_host, settings.http_port, "--http-port")
    if "broker" in roles:
        _check_free("127.0.0.1", settings.mqtt_port, "--mqtt-port")
        if settings.public_host:
            _check_free(*tls_address(settings), "--tls-port")


def _check_database(url: URL, settings: Settings) -> None:
    options = {name: ",".join(values) for name, values in url.normalized_query.items()}
    # libpq's default, `prefer`, falls back to plaintext without a word.
    if options.get("sslmode", os.environ.get("PGSSLMODE")) in ("require", "verify-ca", "verify-full"):
        return
    hosts = options.get("hostaddr") or options.get("host") or url.host or os.environ.get("PGHOST") or "/"
    for host in hosts.split(","):
        if not host.startswith("/") and not _may_be_plain(host, settings):
            raise InputError(
                f"NOISENAP_DATABASE_URL: the connection to {host} might not be encrypted; "
                f"add ?sslmode=verify-full, {_UNLESS_PRIVATE}",
                "database_url",
            )


def _check_broker(settings: Settings, connects: bool) -> None:
    try:
        url, (host, _) = settings.broker_url, settings.broker_address
        host.encode("idna")
    except ValueError:
        url, host = None, ""
    if (
        url is None
        or not host
        or url.scheme not in ("mqtt", "mqtts")
        or url.path.strip("/")
        or url.query
        or url.fragment
    ):
        problem = "it must look like mqtts://user:password@host:8883, with any / ? or # in the password as %2F %3F %23"
    elif url.scheme == "mqtt" and not _may_be_plain(host, settings):
        problem = f"passwords and readings would reach {host} in the clear; use mqtts://, {_UNLESS_PRIVATE}"
    elif connects and not (url.username and url.password) and (url.username or not settings.mosquitto_dir):
        problem = "give the server's user and password in it, or no user and NOISENAP_MOSQUITTO_DIR"
    else:
        return
    raise InputError(f"NOISENAP_MQTT_URL: {problem}", "mqtt_url")


def _may_be_plain(host: str, settings: Settings) -> bool:
    try:
        is_inside = ipaddress.ip_address(host).is_private
    except ValueError:
        is_inside = "." not in host  # a container's name
    return is_loopback(host) or (settings.private_network and is_inside)


def _check_free(host: str, port: int, option: str) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise InputError(f"cannot listen on {host}:{port} ({error.strerror}); choose another {option}") from None
