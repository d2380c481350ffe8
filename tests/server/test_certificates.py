"""The server's CA, and certificates of the user's own."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from noisenap.broker import tls
from noisenap.broker.certificates import certificate_in, hosts_of, new_authority, new_server_certificate
from noisenap.broker.tls import ServerCertificate, broker_access, server_pem
from noisenap_analysis.errors import InputError

HOST = "noise.example.org"
YEAR_S = 365 * 86_400


def test_certificates_are_valid_at_either_boards_power_on_and_the_ca_outlives_the_sensors(new_site):
    site = new_site(public_host=HOST)
    server, authority = certificate_in(server_pem(site)), certificate_in(broker_access(site).ca)
    server.verify_directly_issued_by(authority)
    assert max(server.not_valid_before_utc, authority.not_valid_before_utc) < datetime(2000, 1, 1, tzinfo=UTC)
    assert authority.not_valid_after_utc.year > 2100
    assert authority.public_key().curve.name == "secp256r1"
    assert "PRIVATE" not in broker_access(site).ca


def test_the_certificate_always_has_years_left_under_the_same_ca(new_site):
    site = new_site(public_host=HOST)
    server_pem(site)
    authority, seen = broker_access(site).ca, set()
    for quarter in range(40):
        site.clock.set(int(time.time()) + quarter * YEAR_S // 4)
        seen.add(pem := server_pem(site))
        assert certificate_in(pem).not_valid_after_utc.timestamp() > site.clock.now() + 2 * YEAR_S
    assert 5 < len(seen) <= 10
    assert broker_access(site).ca == authority


def test_a_new_host_name_is_added_to_the_old(new_site, tmp_path):
    database = f"sqlite:///{tmp_path}/shared.db"
    server_pem(new_site(database_url=database, public_host="10.1.2.3"))
    renamed = new_site(database_url=database, public_host=HOST.upper())
    assert hosts_of(certificate_in(server_pem(renamed))) == {"10.1.2.3", HOST}


def test_without_a_public_host_the_route_says_what_to_set(api):
    response = api.get("/broker")
    assert response.status_code == 409
    assert "--public-host" in response.json()["detail"]


@pytest.fixture
def own(tmp_path):
    """Writes a user's files, and returns the settings that name them."""
    authority = new_authority()

    def write(host=HOST, days=90, signer=authority):
        key, begin, rest = new_server_certificate(signer, [host], datetime.now(UTC) + timedelta(days)).partition(
            "-----BEGIN CERT"
        )
        files = {"tls_ca_file": authority, "tls_key_file": key, "tls_certificate_file": begin + rest}
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        return {"public_host": HOST, **{name: tmp_path / name for name in files}}

    return write


def test_the_users_files_are_used_and_followed_but_never_while_broken(new_site, own, monkeypatch):
    monkeypatch.setattr(tls, "_CHECK_EVERY_S", 0)
    settings = own()
    site = new_site(**settings)
    certificate = ServerCertificate(site)
    first = certificate.current()
    assert settings["tls_certificate_file"].read_text() in first
    assert broker_access(site).ca in settings["tls_ca_file"].read_text()
    assert "PRIVATE" not in broker_access(site).ca

    old_key = settings["tls_key_file"].read_text()
    own()
    settings["tls_key_file"].write_text(old_key)
    assert certificate.current() == first
    own()
    assert settings["tls_certificate_file"].read_text() in certificate.current()


@pytest.mark.parametrize(
    ("fault", "message"),
    [({"host": "other.example"}, "not valid for"), ({"days": -1}, "expired"), ({"signer": new_authority()}, "issuer")],
    ids=["name", "date", "ca"],
)
def test_a_certificate_that_sensors_would_refuse_is_refused(new_site, own, fault, message):
    with pytest.raises(InputError, match=f"sensors would refuse.*{message}"):
        server_pem(new_site(**own(**fault)))


@pytest.mark.parametrize("name", ["tls_ca_file", "tls_key_file", "tls_certificate_file"])
def test_a_missing_or_unreadable_file_is_named(new_site, own, name):
    settings = own()
    with pytest.raises(InputError, match="needs all of"):
        server_pem(new_site(**{**settings, name: None}))
    settings[name].write_bytes(b"\x30\x82\xff not PEM")
    with pytest.raises(InputError, match=name):
        server_pem(new_site(**settings))


def test_sensors_are_sent_to_a_campus_broker_with_its_own_ca(new_site, own):
    url = "mqtts://server.noisenap:secret@mqtt.example.org"
    with pytest.raises(InputError, match="NOISENAP_TLS_CA_FILE"):
        broker_access(new_site(mqtt_url=url))
    site = new_site(mqtt_url=url, tls_ca_file=own()["tls_ca_file"])
    assert (broker_access(site).host, broker_access(site).port, server_pem(site)) == ("mqtt.example.org", 8883, None)
