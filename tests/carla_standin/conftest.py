import pytest

from tests.carla_standin.clients import Session
from tests.support import CLIENT_VERSION, standin


@pytest.fixture(scope="module")
def port():
    with standin("--profile", CLIENT_VERSION) as port:
        yield port


@pytest.fixture
def session(port):
    """A fresh episode of Gridley, seen through this interpreter's client library."""
    with Session(port) as session:
        yield session
