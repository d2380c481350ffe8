import pytest

from tests.programs import free_port
from tests.served import Served
from tests.stack import Stack


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """PostgreSQL, Mosquitto and the server. Tests share it, so each uses its own sensor ids and leaves it healthy."""
    with Stack(tmp_path_factory.mktemp("stack")) as server:
        yield server


@pytest.fixture(scope="session")
def pilot(tmp_path_factory):
    """The same on SQLite and the embedded broker, with TLS."""
    with Served(tmp_path_factory.mktemp("pilot"), public_host="localhost", tls_port=free_port()) as server:
        yield server


@pytest.fixture(params=["pilot", "stack"])
def either(request):
    """A server on each of the two brokers."""
    return request.getfixturevalue(request.param)
