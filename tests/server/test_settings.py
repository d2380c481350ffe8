"""Settings that would leak or cannot work are refused before anything connects."""

import re
import socket

import pytest

from noisenap.serve.checks import check_settings
from noisenap.settings import Settings, load_settings
from noisenap.store import Site
from noisenap_analysis.errors import InputError
from tests.programs import ROOT, free_port, noisenap


@pytest.fixture
def check(tmp_path):
    """Only the checks, which open no connection."""
    return lambda roles=("ingest",), **options: check_settings(
        Site.open(load_settings(data_dir=tmp_path, **options)), roles
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mqtt_url": "broker.example:1883"}, "must look like mqtts://"),
        ({"mqtt_url": "http://u:s3cret@broker.example"}, "must look like"),
        ({"mqtt_url": "mqtts://u:s3cret@broker.example:port"}, "must look like"),
        ({"mqtt_url": "mqtts://u:s3cret@broker..example"}, "must look like"),
        ({"mqtt_url": "mqtts://u:s3cret/x@broker.example"}, "%2F"),
        ({"mqtt_url": "mqtts://u:s3cret@[::1"}, "must look like"),
        ({"mqtt_url": "mqtt://u:s3cret@broker.example"}, "in the clear"),
        ({"mqtt_url": "mqtt://u:s3cret@broker"}, "in the clear"),
        ({"mqtt_url": "mqtt://u:s3cret@broker.example", "private_network": True}, "in the clear"),
        ({"mqtt_url": "mqtts://broker.example"}, "user and password"),
        ({"database_url": "mysql://u:s3cret@db.example/n"}, "must look like postgresql://"),
        ({"database_url": "postgresql://u:s3cret@db.example:port/n"}, "must look like"),
        ({"database_url": "postgresql://u:s3cret@db.example/n"}, "sslmode=verify-full"),
        ({"database_url": "postgresql://u:s3cret@db.example/n?sslmode=prefer"}, "sslmode=verify-full"),
        ({"database_url": "postgresql://u:s3cret@/n?host=localhost,db.example"}, "db.example"),
        ({"http_host": "0.0.0.0", "roles": ["api"]}, "HTTPS proxy"),
        ({"public_host": "https://noise.example"}, "NOISENAP_PUBLIC_HOST"),
        ({"public_host": "noise.example:8883"}, "NOISENAP_PUBLIC_HOST"),
        ({"tls_ca_file": "missing.pem"}, "NOISENAP_TLS_CA_FILE"),
        ({"smtp_url": "mail.example:587"}, "NOISENAP_SMTP_URL: it must look like smtp://"),
        ({"smtp_url": "smtp://u:s3cret/x@mail.example"}, "%2F"),
        ({"smtp_url": "smtp://u:25#s3cret@mail.example"}, "%23"),
        ({"http_port": 70_000}, "NOISENAP_HTTP_PORT"),
    ],
)
def test_a_bad_setting_is_named_without_its_password(check, options, message):
    with pytest.raises(InputError, match=message) as refusal:
        check(**options)
    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize(
    "options",
    [
        {"mqtt_url": "mqtts://u:p%2F@broker.example"},
        {"mqtt_url": "mqtt://u:p@[::1]:1884/"},
        {"smtp_url": "smtps://u:p%2F@mail.example"},
        {"mqtt_url": "mqtt://mosquitto", "mosquitto_dir": "accounts", "private_network": True},
        {"database_url": "postgresql://u:p@db.example/n?sslmode=verify-full"},
        {"database_url": "postgres:///n?host=/run/postgresql"},
        {"database_url": "postgresql://u@172.18.0.2/n", "private_network": True},
    ],
)
def test_encrypted_local_and_private_addresses_pass(check, options):
    assert check(**options) is None


def test_serve_ends_with_one_message_when_a_port_is_taken_or_the_database_is_away(tmp_path):
    command = ["serve", "--data-dir", tmp_path, "--mqtt-port", free_port(), "--http-port"]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy = noisenap(*command, taken.getsockname()[1])
    url = f"postgresql://u:s3cret@127.0.0.1:{free_port()}/n?password=s3cret"
    away = noisenap(*command, free_port(), env={"NOISENAP_DATABASE_URL": url})
    for done, message in [(busy, "--http-port"), (away, "cannot open the database")]:
        assert done.returncode == 1
        assert message in done.stderr
        assert "Traceback" not in done.stderr and "s3cret" not in done.stderr


def test_the_database_is_private_in_a_data_folder_that_is_not(tmp_path, new_site):
    (tmp_path / "site-0").mkdir(0o755)
    files = new_site().settings.data_dir.iterdir()
    assert {file.name: file.stat().st_mode & 0o077 for file in files} == {
        f"noisenap.db{suffix}": 0 for suffix in ("", "-wal", "-shm")
    }


def test_the_manual_lists_every_setting():
    listed = set(re.findall(r"^\| `NOISENAP_(\w+)`", (ROOT / "docs/server.md").read_text(), re.MULTILINE))
    assert listed == {name.upper() for name in Settings.model_fields}
