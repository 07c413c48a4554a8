"""What tests of several packages need: outside data, the clients, a stand-in server and the command."""

import contextlib
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from orchestrator.supervision.server import free_ports

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
PRIVATE_NETWORK = "TESTS_HAVE_PRIVATE_NETWORK" in os.environ
CLIENT_VERSION = "0.9.15" if sys.version_info < (3, 11) else "0.10.0"
_clients, _ended_clients = {}, []

# The suite's own variables; a developer's LEADERBOARD_ROOT must not choose the harness under test.
for _name in ("LEADERBOARD_ROOT", "SCENARIO_RUNNER_ROOT", "CARLA_ROOT"):
    os.environ.pop(_name, None)


def shared(relative):
    """A file of the outside data, or a skip."""
    if not (SHARED / relative).exists():
        pytest.skip(f"needs ../shared/{relative}")
    return SHARED / relative


def checkout(name):
    """The path of an upstream checkout, or of a folder in one.

    Where $TEST_CHECKOUTS is set, the checkout must be there, and the test fails without it.
    Otherwise it is looked for beside the project, and the test is skipped without it.
    """
    folder = os.environ.get("TEST_CHECKOUTS")
    path = Path(folder or ROOT.parent) / name
    if path.is_dir():
        return path
    if folder:
        pytest.fail(
            f"{path} is missing. Put the checkout there, or unset $TEST_CHECKOUTS to skip such tests."
        )
    pytest.skip(f"needs a checkout of {Path(name).parts[0]} beside the project or in $TEST_CHECKOUTS")


def checkouts_section():
    """A config's `checkouts`, for the official leaderboard 2.0."""
    return {name: str(checkout(name)) for name in ("leaderboard", "scenario_runner", "carla")}


def checkout_variables():
    """The environment variables that name the same checkouts."""
    return {f"{name.upper()}_ROOT": path for name, path in checkouts_section().items()}


def client_python(version):
    """An interpreter with that client library: this one, or the one that a variable names. Else a skip."""
    if version == CLIENT_VERSION:
        return sys.executable
    variable = "TEST_PYTHON_0_9_16" if version == "0.9.16" else "TEST_OTHER_PYTHON"
    return os.environ.get(variable) or pytest.skip(f"needs the {version} client: ${variable}")


@contextlib.contextmanager
def launched_standin(*options, stderr=None):
    """A stand-in's process and its port. It need not be listening yet."""
    port = free_ports()
    command = [sys.executable, "-m", "carla_standin", "--port", str(port), *map(str, options)]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=stderr, text=True) as server:
        try:
            yield server, port
        finally:
            server.kill()
            _ended_clients[:] = [_clients.pop(port, None)]


@contextlib.contextmanager
def listening_standin(*options, stderr=None):
    """A stand-in's process and its port, once it listens."""
    with launched_standin(*options, stderr=stderr) as (server, port):
        assert "listening" in server.stdout.readline()
        yield server, port


@contextlib.contextmanager
def standin(*options):
    """A running stand-in server; yields its port."""
    with listening_standin(*options) as (_, port):
        yield port


def client_of(port):
    """This process's client of a running stand-in. It outlives its server.

    A client that is dropped while a message arrives is destroyed on its own thread, which aborts Python.
    """
    import carla

    if port not in _clients:
        _clients[port] = carla.Client("127.0.0.1", port, worker_threads=2)
        _clients[port].set_timeout(30)
    return _clients[port]


def orchestrator(*arguments, cwd=None, env=None, timeout=300):
    """Run the command as a user would."""
    return subprocess.run(
        [sys.executable, "-m", "orchestrator", *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, "COLUMNS": "200", **(env or {})},
        capture_output=True,
        text=True,
        timeout=timeout,
    )


def needs(available, what):
    """Skip without a program or an image. CI installs them all, so there its absence is a failure."""
    if not available:
        (pytest.fail if os.environ.get("TEST_NEEDS_EVERYTHING") else pytest.skip)(f"needs {what}")


def needs_for_kid(available, what):
    """As `needs`, for the tests that CI runs apart, in an environment with PyTorch."""
    if not available:
        (pytest.fail if os.environ.get("TEST_NEEDS_KID") else pytest.skip)(f"needs {what}")


def needs_images():
    """Docker, with the images of `orchestrator images build`."""
    images = [
        f"carla-orchestrator/{name}" for name in ("standin", "client-ue4", "client-ue5", "client-0.9.16")
    ]
    inspect = ["docker", "image", "inspect", *images]
    found = shutil.which("docker") and subprocess.run(inspect, capture_output=True).returncode == 0
    needs(found, "Docker and `orchestrator images build --engine both --engine 0.9.16`")


def wait_until(condition, seconds=120):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value
