"""What a study checks and says of its engines: versions, weather, steering and signals."""

import json
from dataclasses import replace

import pytest

from orchestrator.config.loading import load_config
from orchestrator.config.resolving import resolve_engine
from orchestrator.supervision.server import ServerFacts
from orchestrator.supervision.server_facts import check_client, check_server
from orchestrator.workflows.compare import compare
from orchestrator.workflows.publish import load
from routekit.errors import InputError
from tests.orchestrator.rig import Rig
from tests.support import CLIENT_VERSION, ROOT, checkouts_section


def engine(name, real):
    return replace(resolve_engine(load_config(ROOT / "configs/standin.yaml"), name), real=real)


@pytest.mark.parametrize(
    ("name", "real", "accepted"),
    [
        ("ue4", True, ["0.9.15"]),
        ("0.9.16", True, ["0.9.16"]),
        ("ue5", True, ["0.10.0"]),
        ("1.0", True, ["1.0", "1.0.0"]),
        ("ue5", False, ["0.9.15", "0.10.0", "1.0", "1.0.0"]),
        ("0.9.16", False, ["0.9.16"]),
    ],
)
def test_only_the_releases_own_client_or_one_built_from_source_passes(name, real, accepted):
    for client in (*accepted, "ada75f92"):
        check_client(engine(name, real), client)
    for client in {"0.9.15", "0.9.16", "0.10.0", "1.0", "1.0.0"} - set(accepted):
        with pytest.raises(InputError, match=f"the client library is {client}"):
            check_client(engine(name, real), client)


def test_a_server_with_a_two_part_version_is_not_taken_for_a_build_from_source():
    ue5 = engine("ue5", True)
    facts = ServerFacts("1.0", False, [], [ue5.profile.ego, *ue5.profile.traffic], {})
    check_server(engine("1.0", True), facts)
    with pytest.raises(InputError, match=r"the server is CARLA 1\.0, not 0\.10\.0"):
        check_server(ue5, facts)


@pytest.mark.parametrize("command", ["run", "doctor"])
def test_a_wrong_client_is_refused_before_any_launch(tmp_path, command):
    engines = {"0.9.16": {"server_args": ["--fault", "vulkan"]}}  # a launch would fail, and leave its log
    run = Rig(tmp_path, engine="0.9.16", engines=engines).command(command)
    assert (
        f"the client library is {CLIENT_VERSION}, but the engine is CARLA 0.9.16" in run.stdout + run.stderr
    )
    assert run.returncode == {"run": 2, "doctor": 1}[command] and not list(tmp_path.rglob("launches"))


@pytest.fixture
def rainy(tmp_path):
    """Two engines on a route whose rain is dropped."""
    routes = (ROOT / "orchestrator/data/routes.xml").read_text()
    rain = '<weathers><weather route_percentage="0" precipitation="80"/></weathers>'
    (tmp_path / "rain.xml").write_text(
        routes.replace("<weathers/>", "")
        .replace("<weathers />", "")
        .replace("<waypoints>", rain + "<waypoints>")
    )
    return Rig(tmp_path, engine="both", routes="rain.xml", drop_weather=True)


def test_the_table_says_that_light_and_steering_differ_and_an_engine_takes_its_own_weather(rainy):
    rainy.config["engines"]["ue4"]["weather"] = {"sun_altitude_angle": 25}
    run = rainy.run()
    assert run.returncode == 0, run.stderr
    weather = rainy.results()[0]["facts"]["weather"]
    assert (weather["sun_altitude_angle"], weather["precipitation"]) == (25, 0)
    assert rainy.summary()["settings"]["dropped_weather"]
    for file in ("table.md", "report.html"):
        text = (rainy.study / file).read_text()
        assert "The light is not the same" in text and "squares the steering command" in text


def test_a_server_that_lists_fewer_lights_than_another_is_flagged(tmp_path):
    rig = Rig(tmp_path, engine="both", route_ids=["2"])
    assert rig.run().returncode == 0 and rig.summary()["episode_flags"] == []
    file = rig.attempts(route="2", arm="ue5")[0] / "result.json"
    result = json.loads(file.read_text())
    assert result["signals"]["lights"] > 0
    file.write_text(json.dumps({**result, "signals": {**result["signals"], "lights": 0}}))
    [flag] = load(rig.study).summary.episode_flags
    assert flag.side == "ue5" and "lists 0 lights" in flag.reason


def test_compare_takes_one_release_under_two_names_and_tells_two_checkpoints_apart(tmp_path):
    engines = {
        "a": {"engine": ["ue4", "new"], "engines": {"new": {"profile": "0.10.0"}}},
        "b": {"engine": "ue5"},
    }
    for name, settings in engines.items():
        rig = Rig(tmp_path / name, **settings)
        (rig.folder / "weights").write_text(name)
        rig.agent_file.write_text(rig.agent_file.read_text() + "\n(STAGE / 'weights').read_text()\n")
        assert rig.run().returncode == 0
    summary = compare(tmp_path / "a/study", tmp_path / "b/study").summary
    assert [arm.engine for arm in summary.arms] == ["new", "ue5"]
    [note] = [note for note in summary.notes if note.startswith("The arms differ in")]
    assert "agent files" in note and "agent env" in note and "agent code" not in note


def test_studies_whose_official_traffic_had_other_models_are_not_paired(tmp_path):
    checkouts = checkouts_section()
    for name, matching in {"a": True, "b": False}.items():
        settings = {"traffic": "official", "matching_models": matching, "checkouts": checkouts}
        assert Rig(tmp_path / name, harness="executor", **settings).run().returncode == 0
    with pytest.raises(InputError, match="the same `matching_models`"):
        compare(tmp_path / "a/study", tmp_path / "b/study")


def test_throttle_in_neutral_is_the_agents_doing_and_no_physics_stall(tmp_path):
    rig = Rig(tmp_path, ["always:physics-sleep"], limits={"blocked_s": 8})
    neutral = "carla.VehicleControl(throttle=1.0, manual_gear_shift=True, gear=0)"
    rig.agent_file.write_text(
        f"{rig.agent_file.read_text()}\nglobals()[get_entry_point()].__call__ = lambda self: {neutral}\n"
    )
    assert rig.run().returncode == 0
    assert [result["record"]["status"] for result in rig.results()] == ["Failed - Agent got blocked"]
