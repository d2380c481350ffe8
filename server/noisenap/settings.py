"""Settings, from options or `NOISENAP_*` variables."""

from pathlib import Path
from typing import Any

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from noisenap_analysis.errors import InputError

DEFAULT_DATA_DIR = Path("noisenap-data")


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
    mosquitto_dir: Path | None = None
    max_messages_per_minute: int = Field(6000, ge=1)

    smtp_url: SecretStr | None = None
    mail_from: str = "noisenap@localhost"

    @property
    def http_url(self) -> str:
        """Where the API answers from this machine."""
        host = "127.0.0.1" if self.http_host in ("0.0.0.0", "::") else self.http_host
        return f"http://[{host}]:{self.http_port}" if ":" in host else f"http://{host}:{self.http_port}"


def load_settings(**options: Any) -> Settings:
    """Settings from the environment, overridden by the options that were given."""
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        name = "_".join(map(str, first["loc"]))
        raise InputError(f"NOISENAP_{name.upper()}: {first['msg']}" if name else first["msg"], name) from None
