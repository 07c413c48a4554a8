"""What an agent finds around it as a process, and what a run survives."""

import contextlib
import os
import pty
import signal
import socket
import subprocess
import sys
import threading

import msgpack
import psutil
import pytest

from tests.orchestrator.rig import Rig
from tests.support import PRIVATE_NETWORK, ROOT, client_python, wait_until

# As a model server's wrapper does: a new session, a second fork, and none of our variables or pipes.
DAEMON = (
    "subprocess.run(['env', '-i', 'setsid', '-f', 'sleep', '600'], cwd=STAGE, "
    "stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)"
)
UNIX_SOCKET = "__import__('multiprocessing.connection').connection.Listener().close()"
FETCH = """
import os, sys, carla
client = carla.Client("127.0.0.1", int(sys.argv[1]))
client.request_file("town.bin")
print(os.environ["HOME"], flush=True)
os._exit(0)
"""


@contextlib.contextmanager
def one_file_server():
    """Answers a client's first call as a server answers `request_file`."""

    def answer():
        with listener.accept()[0] as connection:
            number = msgpack.unpackb(connection.recv(4096))[1]
            connection.sendall(msgpack.packb([1, number, None, [[1, b"map"]]]))
            connection.recv(1)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=answer, daemon=True).start()
        yield listener.getsockname()[1]


def status_of(rig):
    return rig.results()[-1]["record"]["status"]


def test_the_agent_has_the_callers_home_and_tmpdir(tmp_path, tmp_path_factory):
    temporary = tmp_path_factory.mktemp("t")
    note = "Path('~/metrics').expanduser().write_text(os.environ['TMPDIR'])"
    rig = Rig(tmp_path, agent=[f"{UNIX_SOCKET}; {note}"])
    rig.env |= {"HOME": str(tmp_path), "TMPDIR": str(temporary)}
    assert rig.run().returncode == 0
    assert "crashed" not in status_of(rig)
    assert (tmp_path / "metrics").read_text() == str(temporary)


@pytest.mark.parametrize("version", ["0.9.15", "0.10.0"])
def test_the_clients_map_cache_is_the_slots_own_though_home_is_not(tmp_path, version):
    (tmp_path / "fetch.py").write_text(FETCH)
    for name in ("home", "slot"):
        (tmp_path / name).mkdir()
    with one_file_server() as port:
        command = [
            client_python(version),
            "-m",
            "routekit.world.map_cache",
            tmp_path / "slot",
            "fetch",
            str(port),
        ]
        env = {**os.environ, "HOME": str(tmp_path / "home"), "PYTHONPATH": str(ROOT)}
        said = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=60)
    assert said.stdout.strip() == str(tmp_path / "home"), said.stderr
    assert [file.read_bytes() for file in tmp_path.glob("slot/carlaCache/*/town.bin")] == [b"map"]
    assert not list((tmp_path / "home").iterdir())


def test_a_system_service_with_no_home_runs_the_command_and_imports_the_package(tmp_path):
    rig = Rig(tmp_path)
    with rig.running(["env", "-u", "HOME"]) as run:
        assert run.wait() == 0, run.stdout.read()
    program = "import orchestrator.workflows.run, carla"
    assert subprocess.run(["env", "-u", "HOME", sys.executable, "-c", program]).returncode == 0


def test_a_daemon_ends_with_its_episode_and_with_a_killed_run(tmp_path):
    rig = Rig(tmp_path, agent=[DAEMON, f"{DAEMON}; os.abort()", f"{DAEMON}; hold()"], seeds=2)
    with rig.held() as run:
        assert len(wait_until(lambda: rig.processes("sleep"))) == 1
        run.kill()
        wait_until(lambda: not rig.processes())


def test_clean_ends_a_daemon_whose_job_runners_were_killed_too(tmp_path):
    rig = Rig(tmp_path, agent=[f"{DAEMON}; hold()"])
    with rig.held() as run:
        runners = [
            process for process in rig.processes() if process.name() == "bash" or process.pid == run.pid
        ]
        for end in (psutil.Process.suspend, psutil.Process.kill):
            for process in runners:
                end(process)
        run.wait()
        assert wait_until(lambda: rig.processes("sleep"))
        assert rig.command("clean", "study").returncode == 0
        wait_until(lambda: not rig.processes(), 10)


@pytest.mark.parametrize("stream", [pty.openpty, os.pipe])
def test_a_study_outlives_its_terminal_or_pipe_and_the_hangup(tmp_path, stream):
    rig = Rig(tmp_path, agent=["hold()", "os.abort()"], seeds=2)  # the retry is one more thing to say
    rig.save()
    ours, its = stream()
    command, env = [sys.executable, "-m", "orchestrator", "run"], {**os.environ, **rig.env, "TERM": "xterm"}
    with subprocess.Popen(
        command, cwd=tmp_path, env=env, stdout=its, stderr=its, start_new_session=True
    ) as run:
        os.close(its)
        wait_until(lambda: (tmp_path / "holding").exists() or run.poll() is not None)
        os.close(ours)
        os.killpg(run.pid, signal.SIGHUP)
        rig.release()
    assert run.returncode == 0
    assert rig.outcomes(1) == ["missing", "scored"] and (rig.study / "report.html").exists()


@pytest.mark.skipif(not PRIVATE_NETWORK, reason="needs user namespaces")
def test_output_cannot_fill_the_temporary_disk_and_a_full_one_costs_no_attempt(tmp_path):
    flood = "print('first', 'x' * 60_000_000, 'last')"
    fill = "Path(os.environ['TMPDIR'], 'big').write_bytes(bytes(40_000_000))"
    rig = Rig(tmp_path, agent=[flood, fill], seeds=2, attempts=1)
    small_disk = 'mount -t tmpfs -o size=30m none "$TMPDIR" && exec "$@"'
    with rig.running(["unshare", "--map-root-user", "--mount", "sh", "-c", small_disk, "-"]) as run:
        assert "the temporary disk is full" in run.communicate()[0]
    log = (rig.attempts(0)[0] / "harness.log").read_text()
    assert "first x" in log and "x last" in log and len(log) < 2.2e6
    assert rig.run().returncode == 0
    assert rig.outcomes(1) == [None, "scored"]
