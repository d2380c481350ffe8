"""Settings, from options or `NOISENAP_*` variables."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit

from pydantic import Field, FilePath, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from noisenap_analysis.errors import InputError

DEFAULT_DATA_DIR = Path("noisenap-data")
_HOST_PATTERN = r"[A-Za-z0-9-]{1,63}(\.[A-Za-z0-9-]{1,63})*"


class Settings(BaseSettings):
    """Everything that an operator can set. docs/server.md describes each field."""

    model_config = SettingsConfigDict(env_prefix="NOISENAP_", env_ignore_empty=True, frozen=True)

    data_dir: Path = DEFAULT_DATA_DIR
    database_url: SecretStr | None = None
    admin_token: SecretStr | None = Field(None, min_length=8)
    log_level: str = Field("info", pattern="^(debug|info|warning|error)$")

    http_host: str = "127.0.0.1"
    http_port: int = Field(8000, ge=1, le=65535)

    mqtt_port: int = Field(1883, ge=1, le=65535)
    mqtt_url: SecretStr | None = None
    mqtt_shared: bool = True
    mosquitto_dir: Path | None = None
    max_messages_per_minute: int = Field(6000, ge=1)

    public_host: str | None = None
    tls_port: int = Field(8883, ge=1, le=65535)
    tls_ca_file: FilePath | None = None
    tls_certificate_file: FilePath | None = None
    tls_key_file: FilePath | None = None
    private_network: bool = False

    learning_days: int | None = Field(None, ge=14, le=366)
    audit_every_days: int | None = Field(None, ge=0, le=366)
    lden_limit_db: float | None = Field(None, gt=0, le=100)
    planner_workers: int | None = Field(None, ge=1, le=256)
    cluster: str | None = None

    smtp_url: SecretStr | None = None
    mail_from: str = "noisenap@localhost"

    map_tiles: str | None = Field(None, pattern=r"^https?://[A-Za-z0-9.-]+(:[0-9]+)?/[!-~]*\{z\}[!-~]*$")
    map_credit: str | None = None

    @property
    def http_url(self) -> str:
        """Where the API answers from this machine."""
        host = "127.0.0.1" if self.http_host in ("0.0.0.0", "::") else self.http_host
        return f"http://[{host}]:{self.http_port}" if ":" in host else f"http://{host}:{self.http_port}"

    @property
    def broker_url(self) -> SplitResult:
        """The broker that ingest connects to."""
        return urlsplit(self.mqtt_url.get_secret_value() if self.mqtt_url else f"mqtt://127.0.0.1:{self.mqtt_port}")

    @property
    def broker_address(self) -> tuple[str, int]:
        """That broker's host and port."""
        url = self.broker_url
        return url.hostname or "", url.port or (8883 if url.scheme == "mqtts" else 1883)

    @field_validator("public_host")
    @classmethod
    def _is_a_host(cls, host: str | None) -> str | None:
        if host and (len(host) > 253 or not re.fullmatch(_HOST_PATTERN, host) or host == "0.0.0.0"):
            raise ValueError(f'"{host}" must be a host name or an IPv4 address alone, such as noise.example.org')
        return host and host.lower()

    @field_validator("smtp_url")
    @classmethod
    def _is_a_mail_server(cls, secret: SecretStr | None) -> SecretStr | None:
        if secret and not _names_a_mail_server(secret.get_secret_value()):
            example = "smtp://user:password@host:587 or smtps://..."
            raise ValueError(f"it must look like {example}, with any / ? or # in the password as %2F %3F %23")
        return secret


def _names_a_mail_server(text: str) -> bool:
    try:
        url = urlsplit(text)
        has_address = bool(url.hostname) and url.port != 0
    except ValueError:  # its message can quote a part of the password
        return False
    return has_address and url.scheme in ("smtp", "smtps") and not (url.path.strip("/") or url.query or url.fragment)


def load_settings(**options: Any) -> Settings:
    """Settings from the environment, overridden by the options that were given."""
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        name = "_".join(map(str, first["loc"]))
        raise InputError(f"NOISENAP_{name.upper()}: {first['msg'].removeprefix('Value error, ')}", name) from None
