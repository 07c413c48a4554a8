"""A server that the user started: here a stand-in in the suite's private network."""

import contextlib
import json
import math
import os
import signal
import subprocess
import sys

import psutil
import pytest

import orchestrator
from orchestrator.config.loading import make_config
from orchestrator.results.calibration import CalibrationHistory
from orchestrator.study.folder import StudyFolder
from orchestrator.supervision import disk
from orchestrator.supervision.attachment import Attachment
from orchestrator.workflows.compose import compose_job
from orchestrator.workflows.resuming import config_of_run
from orchestrator.workflows.smoke import smoke_test
from routekit.errors import InputError
from tests.orchestrator.rig import Rig
from tests.support import PRIVATE_NETWORK, ROOT, listening_standin, wait_until

pytestmark = pytest.mark.skipif(not PRIVATE_NETWORK, reason="needs user namespaces")

CLIENT = """
import json, os, sys, time, carla
client = carla.Client("127.0.0.1", int(sys.argv[1]))
client.set_timeout(60)
world = client.get_world()
exec(sys.argv[2])
while not world.get_snapshot().frame:
    time.sleep(0.01)
settings = world.get_settings()
print(json.dumps({
    "town": world.get_map().name,
    "settings": [settings.synchronous_mode, settings.fixed_delta_seconds, settings.no_rendering_mode,
                 settings.spectator_as_ego, settings.actor_active_distance, settings.max_substeps],
    "weather": str(world.get_weather()),
    "spectator": str(world.get_spectator().get_transform()),
    "actors": sorted(actor.type_id for actor in world.get_actors()),
}), flush=True)
os._exit(0)
"""
AS_THE_USER_LIKES_IT = """
world.apply_settings(carla.WorldSettings(no_rendering_mode=True, max_substeps=12, actor_active_distance=123))
world.set_weather(carla.WeatherParameters(cloudiness=12, sun_altitude_angle=34))
world.get_spectator().set_transform(carla.Transform(carla.Location(1, 2, 3), carla.Rotation(yaw=45)))
world.get_settings(); world.wait_for_tick(); world.wait_for_tick()
"""
SYNCHRONOUS = "world.apply_settings(carla.WorldSettings(True, False, 0.1)); world.tick()"
WITH_A_CAR = """
world.spawn_actor(world.get_blueprint_library().filter("vehicle.*")[0], world.get_map().get_spawn_points()[0])
world.wait_for_tick(); world.wait_for_tick()
"""
TICKING = f"{SYNCHRONOUS}\nprint('ticking', flush=True)\nwhile world.tick(): time.sleep(0.1)"


class UsersServer:
    def __init__(self, process, port):
        self.process, self.port = process, port

    def client(self, code):
        command = [sys.executable, "-c", CLIENT, str(self.port), code]
        return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)

    def state(self, after=""):
        """As a new client of the user's sees it, once it has run that code."""
        with self.client(after) as client:
            return json.loads(client.stdout.read().splitlines()[-1])


@contextlib.contextmanager
def users_server(*options):
    with listening_standin(*options) as (process, port):
        yield UsersServer(process, port)


@pytest.fixture
def server(tmp_path):
    """It boots in a town that is not the routes'."""
    (tmp_path / "Home.xodr").symlink_to(ROOT / "carla_standin/data/Gridley.xodr")
    with users_server("--map", tmp_path / "Home.xodr") as running:
        yield running


def rig_on(server, folder, **settings):
    return Rig(folder / "rig", engines={"ue4": {"server": server.port}}, **settings)


def test_it_is_left_as_found_after_crashes_of_the_agent_and_the_harness(server, tmp_path):
    before = server.state(AS_THE_USER_LIKES_IT)
    assert before["town"].endswith("Home") and before["settings"][:3] == [False, None, True]
    agent = ["fail(ValueError())", "hold(); os.kill(os.getpid(), 9)"]
    rig = rig_on(server, tmp_path, agent=agent, seeds=2, attempts=1, slots=4, traffic="seeded")
    rig.config["agent"]["env"]["SENSORS"] = "camera"
    with rig.held() as run:
        assert not rig.processes("carla_standin"), "no server is launched"
        listening = {each.laddr for each in psutil.net_connections() if each.status == psutil.CONN_LISTEN}
        assert {port for _, port in listening if abs(port - server.port) < 4} == {
            server.port,
            server.port + 1,
        }
        sockets = [found for process in rig.processes() for found in process.net_connections()]
        assert psutil.CONN_LISTEN not in {found.status for found in sockets}, "outside the slot's network"
        with pytest.raises(InputError, match="another orchestrator command is using it"):
            orchestrator.run(engine="ue4", server=f"127.0.0.1:{server.port}", out=tmp_path / "second")
        rig.release()
        assert "1 at a time" in run.communicate()[0]
    assert (rig.outcomes(0), rig.outcomes(1)) == (["scored"], ["missing"])
    assert server.state() == before
    assert rig.summary()["simulator"] == "standin"
    assert any("already running" in note for note in StudyFolder(rig.study).manifest().notes)
    rig.assert_nothing_is_left()


def test_it_is_restored_after_ctrl_c_and_by_the_command_after_a_kill(server, tmp_path):
    before = server.state(SYNCHRONOUS)
    rig = rig_on(server, tmp_path, agent=["hold()", "hold()"])
    with rig.held() as run:
        run.kill()
        wait_until(lambda: not rig.processes())
    assert server.state()["actors"] != before["actors"]
    with rig.held() as run:
        os.killpg(run.pid, signal.SIGINT)
        assert "An earlier command could not restore" in run.communicate()[0]
    assert server.state() == before


def test_if_it_dies_the_run_stops_at_no_cost_and_resumes_at_another_address(server, tmp_path):
    rig = rig_on(server, tmp_path, agent=["", "hold()"], seeds=2, attempts=1)
    with rig.held() as run:
        server.process.kill()
        output = run.communicate()[0]
    assert run.returncode == 1 and f"the server at localhost:{server.port} has gone" in output
    assert (rig.outcomes(0), rig.outcomes(1)) == (["scored"], [None])
    with users_server() as another:
        resumed = rig.run("--out", "study", "--server", another.port)
    assert resumed.returncode == 0, resumed.stderr
    assert (rig.outcomes(0), rig.outcomes(1)) == (["scored"], [None, "scored"])
    with pytest.raises(
        orchestrator.Unavailable, match=f"no CARLA server answers at localhost:{another.port}"
    ):
        orchestrator.redrive(rig.study, seed=1, server=another.port)
    assert not config_of_run(rig.study, {})[0].running_servers, "a new study like it has no old address"
    rig.script()
    done = orchestrator.redrive(rig.study, seed=1)  # the stored address is not tried
    assert done.identical and done.changes == ["the server: was started by you, is now launched"]


def test_a_calibration_on_it_needs_no_more_than_a_run(server, tmp_path):
    rig = rig_on(server, tmp_path, limits={"max_ticks": 5})
    night = rig.command("calibrate", "--out", "calibration")
    assert night.returncode == 0, night.stderr
    assert len(CalibrationHistory.read(rig.folder / "calibration").nights) == 1


def test_it_is_restored_when_a_full_disk_stops_the_run(server, tmp_path, monkeypatch):
    """The disk counts as full from the moment at which the server's state is saved."""
    before, remember = server.state(), Attachment.remember

    def fill_the_disk(attachment, state):
        remember(attachment, state)
        monkeypatch.setattr(disk, "LEAST_MB", math.inf)

    monkeypatch.setattr(Attachment, "remember", fill_the_disk)
    with pytest.raises(orchestrator.Unavailable, match="is full"):
        orchestrator.run(engine="ue4", server=server.port, route_ids=["0"], out=tmp_path / "study")
    assert server.state() == before


def test_another_clients_tick_during_a_drive_is_never_scored(server, tmp_path):
    rig = rig_on(server, tmp_path, agent=["hold()"])
    with rig.held() as run:
        server.state("world.tick()")
        rig.release()
        assert "another client ticked the server" in run.communicate()[0]
    assert run.returncode == 2 and rig.outcomes() == ["refused"]


def test_a_server_that_is_the_wrong_one_or_in_use_is_refused_untouched(server, tmp_path):
    def refusal(**options):
        config = make_config({"engine": "ue4"}, None, {"server": server.port, **options})
        with pytest.raises(InputError) as refused:
            smoke_test(config, None, False, tmp_path)
        return str(refused.value)

    before = server.state(WITH_A_CAR)
    assert "is CARLA 0.9.15, and this engine is 0.10.0" in refusal(engine="ue5")
    real = refusal(simulator="carla", routes="town10hd-10", harness="executor")
    assert "is the stand-in, and the config or the study is for real CARLA" in real
    assert "holds actors of another client (vehicle." in refusal()
    assert server.state() == before
    with server.client(TICKING) as other:
        try:
            assert "ticking\n" in other.stdout
            assert "another client is ticking it" in refusal()
        finally:
            other.kill()


def test_no_compose_file_is_written_for_it(tmp_path):
    (tmp_path / "desk.yaml").write_text("harness: executor\nengines: {ue5: {server: 2000}}")
    with pytest.raises(InputError, match=r"engines\.ue5\.server: Compose starts its own servers"):
        compose_job(tmp_path / "desk.yaml", "run")


@pytest.mark.parametrize(
    ("options", "found"),
    [
        ({"engine": "ue5", "server": 2000}, {"ue5": "localhost:2000"}),
        ({"server": ["UE5=gpu-3:2000", "ue4=3000"]}, {"ue4": "localhost:3000", "ue5": "gpu-3:2000"}),
        ({"engine": "0.9.16", "server": "0.9.16=10.0.0.2:2000"}, {"0.9.16": "10.0.0.2:2000"}),
        ({"engine": "mixed", "server": "ue5=2000"}, {"ue5": "localhost:2000"}),
        ({"server": "2000"}, "as in --server ue4=2000"),
        ({"engine": "ue4", "server": "ue5=2000"}, "choose from ue4"),
        ({"engine": "ue4", "server": ["2000", "ue4=3000"]}, "twice for ue4"),
        *(
            ({"engine": "ue4", "server": text}, "HOST:PORT")
            for text in ("gpu-3", "0", "65535", "tcp://a:1", "")
        ),
    ],
)
def test_the_forms_of_the_option(options, found):
    data = {"engines": {"mixed": {"world": "ue4", "sensors": "ue5"}}, "slots": 8, "slurm": {}}
    if isinstance(found, str):
        with pytest.raises(InputError, match=found):
            make_config(data, None, options)
        return
    config = make_config(data, None, options)
    assert {name: str(address) for name, address in config.running_servers.items()} == found
    assert (config.execution.slots, config.execution.slurm) == (1, None)
