import pytest

from tests.support import standin

PROFILES = {"ue4": "0.9.15", "ue5": "0.10.0"}


@pytest.fixture(scope="package")
def ports():
    """A server per engine, shared by drives that end cleanly."""
    with standin("--profile", PROFILES["ue4"]) as ue4, standin("--profile", PROFILES["ue5"]) as ue5:
        yield {"ue4": ue4, "ue5": ue5}


@pytest.fixture
def port(ports):
    return ports["ue4"]


@pytest.fixture
def spare_port():
    """A server for a drive that fails, and so leaves it unfit for another."""
    with standin() as port:
        yield port
