"""Starting, profiles, episodes, and requests that no real client sends."""

import contextlib
import math
import random
import re
import socket
import subprocess
import sys

import carla
import pytest

from carla_standin import batch, rpcs
from carla_standin.profiles import PROFILES
from carla_standin.simulator import DEFAULT_SETTINGS
from carla_standin.town import OWN_TOWN
from orchestrator.config.engines import load_profile, shipped_versions
from orchestrator.supervision.server import free_ports
from tests.carla_standin.clients import Session, Wire, at
from tests.support import CLIENT_VERSION, ROOT, standin

GRIDLEY = OWN_TOWN.read_text()
BROKEN_MAPS = {
    "well-formed XML": GRIDLEY[:5000],
    "no <OpenDRIVE> root": "<routes/>",
    "no driving lane": GRIDLEY.replace('type="driving"', 'type="sidewalk"'),
    "crashes on it": re.sub('<road id="100".*?</road>', "", GRIDLEY),
    "EntitiesForbidden": '<!DOCTYPE a [<!ENTITY b "c">]><OpenDRIVE>&b;</OpenDRIVE>',
}


def refusal(*options):
    command = [sys.executable, "-m", "carla_standin", f"--port={free_ports()}", *options]
    ended = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=60)
    assert ended.returncode == 2
    (line,) = ended.stderr.splitlines()
    return line


@pytest.mark.parametrize("offset", [0, 1])
def test_a_taken_port_is_named(offset):
    port = free_ports()
    with socket.create_server(("127.0.0.1", port + offset)):
        assert f"127.0.0.1:{port + offset}" in refusal(f"--port={port}")


@pytest.mark.parametrize("cause", BROKEN_MAPS)
def test_a_broken_map_is_named_with_the_cause(tmp_path, cause):
    (path := tmp_path / "town.xodr").write_text(BROKEN_MAPS[cause])
    assert re.search(f"{re.escape(str(path))}: .*{cause}", refusal(f"--map={path}"))


def test_a_missing_map_and_an_unknown_fault_are_named():
    assert "absent.xodr: No such file" in refusal("--map=absent.xodr")
    assert "'meteor'" in refusal("--fault=meteor")


@pytest.mark.parametrize(
    ("version", "names"),
    [("0.9.15", ["Town10HD", "Town10HD_Opt"]), ("0.10.0", ["Town10HD_Opt"]), ("1.0", ["Town10HD_Opt"])],
)
def test_a_profile_names_maps_as_its_version_does_and_boots_on_the_first(tmp_path, version, names):
    (path := tmp_path / "Town10HD.xodr").write_text(GRIDLEY, encoding="utf-8-sig", newline="\r\n")
    with standin(f"--profile={version}", f"--map={path}") as port, Wire(port) as wire:
        assert wire.call("version") == version
        assert wire.call("get_available_maps") == [f"/Game/Carla/Maps/{name}" for name in [*names, "Gridley"]]
        assert wire.call("get_map_info")[0] == f"Carla/Maps/{names[0]}"
        assert wire.call("get_map_data") == GRIDLEY


@pytest.mark.parametrize(("version", "obeys"), [("0.9.15", True), ("0.10.0", False)])
def test_only_the_old_version_has_weather_and_the_2020_lincoln(version, obeys):
    with standin(f"--profile={version}") as port, Session(port) as session:
        session.world.set_weather(carla.WeatherParameters(precipitation=80))
        assert (session.world.get_weather().precipitation == 80) == obeys
        assert obeys or session.world.get_weather() == carla.WeatherParameters()
        assert bool(session.library.filter("vehicle.lincoln.mkz_2020")) == obeys
        assert session.library.filter("static.prop.standin")


@pytest.mark.parametrize("version", shipped_versions())
def test_each_shipped_profile_is_served_with_its_towns_and_with_traffic_of_the_same_sizes(version):
    def sizes(version):
        models = load_profile(version).traffic
        return [
            PROFILES[version].catalogue.vehicles[model.removeprefix("vehicle.")].extent for model in models
        ]

    shipped, served = load_profile(version), PROFILES[version]
    assert sizes(version) == sizes("0.10.0")
    assert (served.has_weather, served.handling.steering_exponent) == (
        shipped.weather,
        shipped.traits.steering_exponent,
    )
    assert all(
        name in served.map_names[town.removesuffix("_Opt")] for town, name in shipped.town_names.items()
    )


def test_physics_control_has_this_clients_layout_and_is_kept(session):
    car = session.car(at(200))
    control = car.get_physics_control()
    control.mass = 2000
    car.apply_physics_control(control)
    assert (car.get_physics_control().mass, len(control.wheels)) == (2000, 4)


def test_loading_a_world_clears_it_and_never_reuses_an_id(port, session):
    old_id = session.car(at(200)).id
    actors = Session(port).world.get_actors()
    assert not actors.filter("vehicle.*")
    assert min(actor.id for actor in actors) > old_id


def test_an_unknown_map_is_refused_and_the_episode_goes_on(session):
    with pytest.raises(RuntimeError):
        session.client.load_world("Atlantis")
    assert session.client.get_world().id == session.world.id


def test_one_failure_does_not_stop_a_batch_and_follow_ups_act_on_the_new_actor(session):
    command, model = carla.command, session.library.filter("vehicle.lincoln.*")[0]
    lit = command.SetVehicleLightState(command.FutureActor, carla.VehicleLightState.Brake)
    spawns = [command.SpawnActor(model, at(x)).then(lit) for x in (200, 201, 220)]
    first, blocked, last = session.client.apply_batch_sync(spawns, True)
    assert (first.error, last.error) == ("", "")
    assert "collision at spawn position" in blocked.error
    assert session.world.get_actor(last.actor_id).get_light_state() == carla.VehicleLightState.Brake


def test_a_traffic_manager_is_forgotten_with_its_connection(port):
    with Wire(port) as owner, Wire(port) as other:
        assert owner.call("add_traffic_manager_running", ["127.0.0.1", 8000])
        assert other.call("get_traffic_manager_running", 8000) == ["127.0.0.1", 8000]
    with Wire(port) as later:
        assert not later.call("is_traffic_manager_running", 8000)


@pytest.mark.parametrize(
    "garbage",
    [
        b"GET / HTTP/1.1\r\n\r\n",
        b"\xc1",
        b"\xdd\xff\xff\xff\xff",
        b"\x91" * 5000,
        b"\xc6\xff\xff\xff\xff" + bytes(9 << 20),
    ],
    ids=["http", "reserved-byte", "endless-array", "deep-nesting", "endless-bytes"],
)
def test_garbage_costs_the_sender_its_connection_and_nobody_else_anything(port, garbage):
    with Wire(port) as bystander, Wire(port) as sender:
        with pytest.raises(ConnectionError):
            sender.socket.sendall(garbage)
            sender.ask("version")
        assert bystander.call("version") == CLIENT_VERSION


def mutated(value, rng):
    odd = [
        None,
        True,
        0,
        -1,
        2**63,
        1e39,
        -9e6,
        1e-30,
        math.nan,
        math.inf,
        "",
        "x",
        "-1",
        "inf",
        "9e6",
        b"\0",
        [],
        [[]],
        {},
    ]
    if rng.random() < 0.04:
        return rng.choice(odd)
    return (
        [mutated(each, rng) for each in value if rng.random() > 0.005] if isinstance(value, list) else value
    )


@pytest.mark.parametrize("seed", range(2))
def test_mutated_requests_are_all_answered_and_frames_keep_coming(seed):
    rng = random.Random(seed)
    with standin() as port, Wire(port) as wire, contextlib.ExitStack() as subscriptions:
        vector, ids = [200.0, 180.0, 1.0], [*range(2, 22), *[wire.spawn_ego()] * 20]
        transform, control = [vector, [0.0, 10.0, 0.0]], [1.0, 0.3, 0.0, False, False, False, 1]
        values = [
            vector,
            transform,
            control,
            [vector, 2.0, False],
            True,
            1,
            5.0,
            [3],
            DEFAULT_SETTINGS,
            ["ip", 1],
        ]
        blueprints = [
            [0, name, [each[:3] for each in rest]] for _, name, _, rest in wire.call("get_actor_definitions")
        ]
        names = [*rpcs.PROCEDURES, "tick_cue", "add_traffic_manager_running", "unheard_of"]
        for _ in range(4000):
            subject, value = rng.choice(ids), rng.choice(values)
            name, arguments = rng.choices(
                [
                    (rng.choice(names), rng.choice([[subject, value], [subject], [value], []])),
                    ("apply_batch", [[[[rng.choice(list(batch.COMMANDS)), [subject, value]]]], False]),
                    (
                        "spawn_actor_with_parent",
                        [rng.choice(blueprints), transform, rng.choice([subject, None]), 0],
                    ),
                ],
                weights=[30, 10, 3],
            )[0]
            arguments = [mutated(each, rng) for each in arguments]
            match name, wire.ask(name, *arguments)[1]:
                case "spawn_actor_with_parent", [[1, [actor_id, *_, token]]]:
                    ids.append(actor_id)
                    if token:
                        stream = subscriptions.enter_context(
                            socket.create_connection(("127.0.0.1", port + 1))
                        )
                        stream.sendall(token[:4])
        assert wire.call("tick_cue") < wire.call("tick_cue")


def test_a_town_is_read_when_asked_for_and_refused_if_its_file_has_gone(tmp_path):
    for name in ("First", "Second", "Third"):
        (tmp_path / f"{name}.xodr").write_bytes(OWN_TOWN.read_bytes())
    with standin(*(f"--map={path}" for path in sorted(tmp_path.iterdir()))) as port, Wire(port) as wire:
        (tmp_path / "Third.xodr").unlink()
        assert "Third.xodr: No such file" in str(wire.ask("load_new_episode", "Third", False, 0))
        wire.call("load_new_episode", "Second", False, 0)
        assert wire.call("get_map_info")[0] == "Carla/Maps/Second"
