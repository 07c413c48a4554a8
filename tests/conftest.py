"""The whole suite runs in a private network, because the Traffic Manager binds every interface."""

import contextlib
import os
import signal

from orchestrator.runtimes.netns import enter_private_network

# Before NumPy starts its threads, which would forbid the move.
with contextlib.suppress(OSError):
    enter_private_network()
    os.environ["TESTS_HAVE_PRIVATE_NETWORK"] = "1"

import pytest
from hypothesis import settings

from tests.support import needs_images, standin

# A shell starts a background job deaf to Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _docker_tests_need_the_images(request):
    if request.node.get_closest_marker("docker"):
        needs_images()


PROFILES = {"ue4": "0.9.15", "ue5": "0.10.0"}


@pytest.fixture(scope="module")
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
