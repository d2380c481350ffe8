"""The certificate that the broker shows to sensors: the server's own, renewed by itself, or the user's."""

import contextlib
import ssl
import tempfile
import time
from datetime import timedelta
from pathlib import Path

import structlog
from cryptography import x509
from pydantic import BaseModel, Field
from sqlalchemy.exc import DBAPIError

from noisenap.broker import vault
from noisenap.broker.certificates import certificate_in, hosts_of, new_authority, new_server_certificate, public_pem
from noisenap.clock import utc
from noisenap.errors import Conflict
from noisenap.network import is_loopback
from noisenap.settings import Settings
from noisenap.store import Site
from noisenap_analysis.errors import InputError

log = structlog.get_logger(__name__)

# Renewing years ahead also covers a sensor whose clock runs fast.
_LIFETIME = timedelta(days=4 * 365)
_RENEW_WITHIN = timedelta(days=3 * 365)
_EARLIEST_NOW = 1_767_225_600  # a clock that says less than 2026 is wrong
_CHECK_EVERY_S = 2


class BrokerAccess(BaseModel):
    """How a sensor reaches the broker."""

    host: str = Field(examples=["noise.example.org"])
    port: int = Field(examples=[8883])
    ca: str = Field(description="The certificate, as PEM, against which the sensor verifies the broker.")


def broker_access(site: Site) -> BrokerAccess:
    """What a sensor is flashed with."""
    settings = site.settings
    if settings.public_host:
        host, port = settings.public_host, settings.tls_port
    elif settings.broker_url.scheme == "mqtts":
        host, port = settings.broker_address
    else:
        raise Conflict("sensors cannot reach this server's broker; start it with --public-host or NOISENAP_PUBLIC_HOST")
    if settings.tls_ca_file:
        return BrokerAccess(host=host, port=port, ca=_users_authority(settings))
    if not _holds_certificate(settings):
        raise Conflict(f"set NOISENAP_TLS_CA_FILE to the CA of the broker at {host}, so that sensors can verify it")
    with site.database.read() as db:
        authority = vault.read(db, "authority")
    if not authority:
        raise Conflict("the database holds no CA yet; start the server again, which makes one")
    return BrokerAccess(host=host, port=port, ca=public_pem(certificate_in(authority)))


def tls_address(settings: Settings) -> tuple[str, int]:
    """Where the embedded broker listens for sensors."""
    return "127.0.0.1" if is_loopback(settings.public_host or "") else "0.0.0.0", settings.tls_port


def server_pem(site: Site) -> str | None:
    """The broker's key and certificates, made or renewed if need be. None where this server runs no TLS listener."""
    settings = site.settings
    if settings.tls_ca_file:
        _users_authority(settings)
    if (
        settings.tls_certificate_file
        or settings.tls_key_file
        or (settings.tls_ca_file and _holds_certificate(settings))
    ):
        return _users_pem(settings)
    if not (settings.public_host and _holds_certificate(settings)):
        return None
    now = utc(max(site.clock.now(), int(time.time()), _EARLIEST_NOW))
    # Sensors that were flashed with an earlier host name go on using it.
    hosts = {settings.public_host}
    with site.database.read() as db:
        pem = vault.read(db, "server")
    if pem:
        certificate = certificate_in(pem)
        if hosts <= hosts_of(certificate) and certificate.not_valid_after_utc > now + _RENEW_WITHIN:
            return pem
        hosts |= hosts_of(certificate)
    with site.database.write() as db:
        pem = new_server_certificate(vault.read_or_make(db, "authority", new_authority), hosts, now + _LIFETIME)
        vault.write(db, "server", pem)
    log.info("issued the broker's certificate", hosts=sorted(hosts))
    return pem


class ServerCertificate:
    """`server_pem` for a running broker, which keeps its last good certificate through any trouble."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._pem: str | None = None
        self._next_check = 0.0
        self._trouble = ""

    def current(self) -> str | None:
        """The certificate to show now."""
        if time.monotonic() >= self._next_check:
            self._next_check = time.monotonic() + _CHECK_EVERY_S
            try:
                self._pem, self._trouble = server_pem(self._site), ""
            except (InputError, OSError, DBAPIError) as error:
                if str(error) != self._trouble:
                    self._trouble = str(error)
                    log.error("cannot refresh the broker's certificate", reason=self._trouble)
        return self._pem


def load_pem(context: ssl.SSLContext, pem: str) -> None:
    """Show that certificate to new connections."""
    with tempfile.TemporaryDirectory() as folder:  # ssl loads keys from files only
        path = Path(folder, "server.pem")
        path.write_text(pem)
        context.load_cert_chain(path, password="")  # with None, OpenSSL would ask the terminal


def _holds_certificate(settings: Settings) -> bool:
    return bool(settings.public_host and (settings.mosquitto_dir or not settings.mqtt_url))


def _users_authority(settings: Settings) -> str:
    """Only the certificates of the file, for it may hold the CA's key too."""
    assert settings.tls_ca_file
    try:
        return "".join(map(public_pem, x509.load_pem_x509_certificates(settings.tls_ca_file.read_bytes())))
    except ValueError:
        raise InputError(f"NOISENAP_TLS_CA_FILE: {settings.tls_ca_file} holds no PEM certificate") from None


def _users_pem(settings: Settings) -> str:
    chain, key = settings.tls_certificate_file, settings.tls_key_file
    if not (chain and key and settings.tls_ca_file and settings.public_host):
        names = "NOISENAP_TLS_CERTIFICATE_FILE, NOISENAP_TLS_KEY_FILE, NOISENAP_TLS_CA_FILE and NOISENAP_PUBLIC_HOST"
        raise InputError(f"a certificate of your own needs all of {names}")
    try:
        pem = f"{key.read_text()}\n{chain.read_text()}"
        _shake_hands(pem, _users_authority(settings), settings.public_host)
    except ssl.SSLCertVerificationError as error:
        raise InputError(f"sensors would refuse {chain}: {error.verify_message}") from None
    except (ssl.SSLError, UnicodeError):
        raise InputError(f"{key} must be the PEM key, without a passphrase, of the PEM certificate {chain}") from None
    return pem


def _shake_hands(pem: str, authority: str, host: str) -> None:
    """In memory, as a sensor would."""
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    load_pem(server, pem)
    up, down = ssl.MemoryBIO(), ssl.MemoryBIO()
    sensor = ssl.create_default_context(cadata=authority)
    # Mbed TLS trusts an intermediate that it is given as the CA, and does not ask for RFC 5280's extensions.
    sensor.verify_flags = ssl.VERIFY_X509_PARTIAL_CHAIN
    ends = sensor.wrap_bio(down, up, server_hostname=host), server.wrap_bio(up, down, server_side=True)
    for end in ends * 3:
        with contextlib.suppress(ssl.SSLWantReadError):
            end.do_handshake()
