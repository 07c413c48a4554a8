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

from tests.support import needs_images

# A shell starts a background job deaf to Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _docker_tests_need_the_images(request):
    if request.node.get_closest_marker("docker"):
        needs_images()
