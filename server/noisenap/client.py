"""How commands reach a server: always through its REST API."""

import os
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from noisenap.errors import Conflict, NotFound
from noisenap.network import is_loopback
from noisenap_analysis.errors import InputError

URL_FILE = "url"
TOKEN_FILE = "admin-token"


class Client:
    """Paths are relative to /api/v1. An error response is raised as an InputError with the server's message."""

    def __init__(self, url: str, token: str) -> None:
        self.url = url.rstrip("/")
        try:
            parsed = httpx.URL(self.url)
        except httpx.InvalidURL:
            parsed = httpx.URL()
        if parsed.scheme != "https" and not (parsed.scheme == "http" and is_loopback(parsed.host)):
            raise InputError(f'"{url}" must start with https://, or the token would cross the network in the clear')
        if not (token.isascii() and token.isprintable()):
            raise InputError("the token holds characters that no token has; copy it again")
        self._http = httpx.Client(
            base_url=f"{self.url}/api/v1",
            headers={"Authorization": f"Bearer {token}"},
            timeout=httpx.Timeout(300, connect=10),
            trust_env=parsed.scheme == "https",  # a proxy would read a plain request
            verify=parsed.scheme == "https",  # loading certificates takes longer than a local request
        )

    @classmethod
    def find(cls, url: str | None = None, data_dir: Path | None = None) -> "Client":
        """The server at `url`, or else the one that runs from the data folder, whose saved token serves only itself."""
        folder = data_dir or Path(os.environ.get("NOISENAP_DATA_DIR") or "noisenap-data")
        local_url = _text(folder / URL_FILE)
        url = (url or local_url or "http://127.0.0.1:8000").rstrip("/")
        token = os.environ.get("NOISENAP_TOKEN") or os.environ.get("NOISENAP_ADMIN_TOKEN")
        token = token or (_text(folder / TOKEN_FILE) if url == local_url else None)
        if not token:
            raise InputError(f"no token for {url}; set NOISENAP_TOKEN, or run this where `noisenap serve` was started")
        return cls(url, token.strip())

    def request(self, method: str, path: str, **options: Any) -> Any:
        """The decoded answer, or None if it is empty. Options are httpx's; parameters that are None are left out."""
        with self.stream(method, path, **options) as response:
            return response.json() if response.read() else None

    def get(self, path: str, **params: Any) -> Any:
        """A GET with these query parameters."""
        return self.request("GET", path, params=params)

    def items(self, path: str, **params: Any) -> Iterator[Any]:
        """Every item of a list, through all its pages."""
        page = self.get(path, **params)
        yield from page["items"]
        while page["next"]:
            page = self.request("GET", page["next"].partition("/api/v1")[2])
            yield from page["items"]

    @contextmanager
    def stream(self, method: str, path: str, **options: Any) -> Generator[httpx.Response]:
        """A successful response whose body has not been read."""
        if params := options.get("params"):
            options["params"] = {name: value for name, value in params.items() if value is not None}
        try:
            with self._http.stream(method, path, **options) as response:
                if not response.is_success:
                    raise _error(response)
                yield response
        except httpx.TransportError as error:
            raise InputError(f"cannot reach {self.url} ({error}); start `noisenap serve`, or give --url") from None


def sensor_path(sensor_id: str, rest: str = "") -> str:
    """The path of a sensor's resource, with the id kept as one segment."""
    return f"/sensors/{segment(sensor_id)}{rest}"


def segment(text: str) -> str:
    """Users' text as one segment of a path."""
    return quote(text, safe="").replace(".", "%2E")


def _text(path: Path) -> str | None:
    return path.read_text().strip() if path.exists() else None


def _error(response: httpx.Response) -> InputError:
    response.read()
    kind = {404: NotFound, 409: Conflict}.get(response.status_code, InputError)
    try:
        problem = response.json()
        return kind(problem["detail"], problem["field"])
    except (ValueError, KeyError, TypeError):
        return InputError(f"{response.url} answered {response.status_code} {response.reason_phrase}")
