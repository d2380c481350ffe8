"""Sensors verify the broker, and go on doing so through renewals."""

import socket
import ssl
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from noisenap.broker import certificates, vault
from tests import wire
from tests.programs import program, wait_for
from tests.stack import database_of

ON_A_SENSOR = """
import binascii, socket, ssl
host, port, ca, connect = {!r}
context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
context.verify_mode = ssl.CERT_REQUIRED
context.load_verify_locations(cadata=ca.encode())
plain = socket.socket()
plain.connect(socket.getaddrinfo("127.0.0.1", int(port))[0][-1])
secure = context.wrap_socket(plain, server_hostname=host)
secure.write(binascii.unhexlify(connect))
print(binascii.hexlify(secure.read(4)).decode())
"""


def micropython_connects(host, port, ca, name, password):
    script = ON_A_SENSOR.format((host, port, ca, wire.connect(name, password).hex()))
    done = subprocess.run([program("micropython")], input=script, capture_output=True, text=True)
    return done.stdout + done.stderr


def secure(access):
    context = ssl.create_default_context(cadata=access["ca"])
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    return context.wrap_socket(socket.create_connection(("127.0.0.1", access["port"]), 10), server_hostname="localhost")


def shown(access):
    with secure(access) as connection:
        return connection.getpeercert()


@pytest.fixture
def access(either):
    return either.api.get("/broker").json()


def test_micropython_accepts_the_broker_and_no_impostor(either, access):
    account = "secure", either.add_sensor("secure")
    assert micropython_connects(access["host"], access["port"], access["ca"], *account).strip() == wire.ACCEPTED.hex()
    assert "does not match" in micropython_connects("other.example", access["port"], access["ca"], *account)
    stranger = certificates.public_pem(certificates.certificate_in(certificates.new_authority()))
    assert "not correctly signed" in micropython_connects(access["host"], access["port"], stranger, *account)


def test_an_ageing_certificate_is_renewed_with_no_restart_and_keeps_its_earlier_names(either, access):
    account = "renewed", either.add_sensor("renewed")
    with secure(access) as open_all_along:
        open_all_along.sendall(wire.connect(*account))
        assert open_all_along.recv(4) == wire.ACCEPTED
        first = open_all_along.getpeercert()
        with database_of(either).write() as db:
            authority = vault.read(db, "authority")
            ageing = certificates.new_server_certificate(
                authority, ["localhost", "127.0.0.1"], datetime.now(UTC) + timedelta(days=30)
            )
            vault.write(db, "server", ageing)
        wait_for(lambda: shown(access)["serialNumber"] != first["serialNumber"], 30)
        open_all_along.sendall(b"\xc0\x00")
        assert open_all_along.recv(2) == b"\xd0\x00"
    assert ssl.cert_time_to_seconds(shown(access)["notAfter"]) > datetime.now().timestamp() + 3 * 365 * 86_400
    assert micropython_connects("127.0.0.1", access["port"], access["ca"], *account).strip() == wire.ACCEPTED.hex()


def test_a_silent_tls_connection_does_not_keep_its_sensor_from_reconnecting(either, access):
    connect = wire.connect("silent", either.add_sensor("silent"))
    with secure(access) as dead, secure(access) as new:
        for connection in (dead, new):
            connection.sendall(connect)
            assert connection.recv(4) == wire.ACCEPTED
