"""The stand-in fails as it is told to."""

import contextlib
import queue
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import carla
import pytest

from carla_standin.errors import SetupError
from carla_standin.faults import Fault, FaultScript, Kind, parse
from carla_standin.geometry import Pose
from carla_standin.profiles import PROFILES
from carla_standin.simulator import Simulator
from carla_standin.town import OWN_TOWN, loader
from routekit.world.driving.controls import apply_acknowledged
from tests.carla_standin.clients import Session, Wire, at, mounted
from tests.support import launched_standin, standin


def launched(*options):
    return launched_standin(*options, stderr=subprocess.STDOUT)


def ticks_survived(port, ego_x=200.0, most=20):
    with Wire(port) as wire:
        wire.call("load_new_episode", "", False, 0)
        wire.spawn_ego(ego_x)
        for tick in range(most):
            try:
                wire.call("tick_cue")
            except ConnectionError:
                return tick
    return most


@contextlib.contextmanager
def ego_under(fault):
    with standin(f"--fault={fault}") as port, Session(port) as session:
        yield session, session.car(at(200), role_name="hero")


@pytest.mark.parametrize(
    ("kind", "status", "last_line"),
    [
        ("vulkan", 1, "Disabling core dumps."),
        ("root-user", 134, "Refusing to run with the root privileges."),
        ("permission-denied", 126, "bash: CarlaUE4.sh: Permission denied"),
    ],
)
def test_a_failed_launch_never_listens(kind, status, last_line):
    with launched(f"--fault={kind}") as (server, _):
        output = server.stdout.read()
        assert (server.wait(), output.splitlines()[-1]) == (status, last_line)
        assert "listening" not in output


def test_a_render_timeout_ends_in_signal_11():
    with launched("--fault=render-timeout@1") as (server, _):
        assert "GameThread timed out waiting for RenderThread" in server.stdout.read()
        assert server.wait() == 139


@pytest.mark.parametrize("fault", ["no-stream", "render-timeout@600"])
def test_a_mute_server_answers_calls_but_sends_no_frame(fault):
    with standin(f"--fault={fault}") as port, Wire(port) as wire:
        assert wire.call("version") == "0.9.15"
        with Wire(port + 1) as stream, pytest.raises(TimeoutError):
            stream.socket.sendall(b"\1\0\0\0")
            stream.socket.settimeout(0.3)
            stream.socket.recv(1)


def test_a_slow_start_listens_late():
    start = time.monotonic()
    with standin("--fault=slow-start@1"):
        assert time.monotonic() - start > 1


@pytest.mark.parametrize(
    ("kind", "status", "words"),
    [
        ("segfault", 139, "Signal 11 caught"),
        ("out-of-memory", 139, "Out of memory on Vulkan"),
        ("killed", 137, ""),
    ],
)
def test_a_crash_comes_on_its_tick(kind, status, words):
    with launched(f"--fault={kind}@5") as (server, port):
        server.stdout.readline()
        assert ticks_survived(port) == 4
        assert words in server.stdout.read()
        assert server.wait() == status


def test_a_frozen_server_lives_and_says_nothing():
    with launched("--fault=freeze@1") as (server, port):
        server.stdout.readline()
        with Wire(port) as wire, pytest.raises(TimeoutError):
            wire.spawn_ego()
            wire.socket.settimeout(0.3)
            wire.call("tick_cue")
        assert server.poll() is None


@pytest.mark.parametrize(("kind", "ticks"), [("dropped-frame", [1, 3, 4]), ("late-frame", [1, 2, 3, 4])])
def test_a_dropped_frame_leaves_a_gap_and_a_late_one_keeps_its_place(kind, ticks):
    with ego_under(f"{kind}@3") as (session, ego):
        _, fixes = session.listen("other.gnss", mounted(), ego)
        start = session.world.get_snapshot().frame
        session.run(0.2)
        assert [fixes.get(timeout=30).frame - start for _ in ticks] == ticks
        with pytest.raises(queue.Empty):
            fixes.get_nowait()


def test_a_late_frame_comes_after_its_tick_has_been_answered(monkeypatch):
    order = []
    script = FaultScript("0.9.15", [Fault(Kind.LATE_FRAME, at=1)])
    simulator = Simulator(PROFILES["0.9.15"], {"Gridley": loader(OWN_TOWN)}, script, stream_port=1)
    simulator.world.faults.ego_spawned(Pose())
    monkeypatch.setattr(time, "sleep", order.append)
    simulator.advance(after_state=lambda: order.append("answered"))
    assert order == ["answered", 0.5]


@pytest.mark.parametrize(("kind", "pixel"), [("black-frames", b"\0\0\0\xff"), ("white-frames", b"\xff" * 4)])
def test_blank_frames(kind, pixel):
    with ego_under(kind) as (session, ego):
        image = session.measure("camera.rgb", mounted(z=2), ego, image_size_x=8, image_size_y=4)
        assert bytes(image.raw_data) == pixel * 32


def test_gnss_sign_negates_the_latitude():
    with ego_under("gnss-sign") as (session, ego):
        true = session.world.get_map().transform_to_geolocation(at(200).location)
        assert session.measure("other.gnss", mounted(), ego).latitude == pytest.approx(-true.latitude)


def test_a_car_that_falls_through_the_map_drives_on():
    with ego_under("fall-through") as (session, ego):
        ego.apply_control(carla.VehicleControl(throttle=1.0))
        session.run(2)
        assert ego.get_location().z < -10
        assert ego.get_location().x > 205


def test_a_sleeping_car_ignores_throttle_until_it_is_nudged():
    with ego_under("physics-sleep") as (session, ego):
        ego.apply_control(carla.VehicleControl(throttle=1.0))
        session.run(1)
        assert ego.get_velocity().length() == 0
        ego.set_target_velocity(carla.Vector3D(0.1, 0, 0))
        session.run(1)
        assert ego.get_velocity().length() > 3


def test_weak_steering_halves_the_egos_turn():
    with ego_under("weak-steering") as (session, ego):
        other = session.car(at(230))
        for car in (ego, other):
            apply_acknowledged(session.client, car, carla.VehicleControl(throttle=1.0, steer=0.2))
        session.run(1)
        assert ego.get_transform().rotation.yaw == pytest.approx(
            other.get_transform().rotation.yaw / 2, rel=0.05
        )


def test_stubborn_lights_ignore_set_state():
    with ego_under("stubborn-lights") as (session, _):
        light = session.world.get_actors().filter("traffic.traffic_light")[0]
        light.set_state(carla.TrafficLightState.Off)
        session.run(0.05)
        assert light.state != carla.TrafficLightState.Off


def test_a_script_is_played_once_across_restarts(tmp_path):
    (script := tmp_path / "faults").write_text(
        "healthy\r\nsegfault@3  # the second episode\r\nvulkan\r\n", "utf-8-sig"
    )
    with standin(f"--fault-file={script}") as port:
        assert [ticks_survived(port), ticks_survived(port)] == [20, 2]
    with launched(f"--fault-file={script}") as (server, _):
        assert server.wait(60) == 1
    with standin(f"--fault-file={script}") as port:
        assert ticks_survived(port) == 20


def test_one_route_can_always_kill_the_server(tmp_path):
    (script := tmp_path / "faults").write_text("always:segfault@3 near=250,181.75\n")
    for _ in range(2):
        with standin(f"--fault-file={script}") as port:
            assert [ticks_survived(port, ego_x=200), ticks_survived(port, ego_x=250)] == [20, 2]


def test_servers_that_share_a_script_never_draw_the_same_line(tmp_path):
    (script := tmp_path / "faults").write_text("".join(f"freeze@{tick}\n" for tick in range(40)))
    with ThreadPoolExecutor(8) as pool:
        draws = pool.map(FaultScript("0.9.15", path=script).for_episode, [Pose()] * 50)
        assert sorted(fault.at for draw in draws for fault in draw) == list(range(40))


def test_a_line_waits_for_its_profile_and_for_an_ego(tmp_path):
    (script := tmp_path / "faults").write_text("freeze profile=0.10.0\n")
    assert FaultScript("0.9.15", path=script).for_episode(Pose()) == []
    assert FaultScript("0.10.0", path=script).for_episode(None) == []
    assert FaultScript("0.10.0", path=script).for_episode(Pose()) == [Fault(Kind.FREEZE, version="0.10.0")]


@pytest.mark.parametrize("text", ["", "segfault@", "segfault@-1", "segfault near=1", "never:segfault"])
def test_a_misspelt_fault_is_refused_with_the_syntax(text):
    with pytest.raises(SetupError, match=r"KIND\[@N\]"):
        parse(text, "--fault")
