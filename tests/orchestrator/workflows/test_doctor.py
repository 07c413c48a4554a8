"""`init` writes a config that works here, and `doctor` says what does not, with a remedy."""

import json
from dataclasses import asdict

import pytest

from orchestrator.config.loading import load_config
from orchestrator.config.resolving import resolve_arms
from orchestrator.workflows.doctor.engines import engine_checks, pair_checks
from routekit.episode.findings import Signals
from tests.orchestrator.node import A, Node
from tests.orchestrator.rig import Rig
from tests.support import ROOT, client_python, orchestrator

NO_SIGNALS = asdict(Signals(0, [], 0, [], map_has_lights=False, map_has_stop_signs=False))


def judged(engine, **changes):
    """The status of each check, for a server that is as its profile says apart from the changes."""
    arm = resolve_arms(load_config(ROOT / "configs/standin.yaml"))[engine]
    profile = arm.engine.profile
    found = {
        "map": "0" * 64,
        "lights": NO_SIGNALS,
        "gnss": {"reading": [0, 0], "converted": [0, 0], "plan": [0, 0]},
        "weather": profile.weather,
        "latency": {"sent": 20, "late_acknowledged": 0, "late_unacknowledged": 3},
        "pull_away": {"seconds": 1.0},
        "steering": {"small_deg": 4, "large_deg": 4 * 2**profile.traits.steering_exponent},
        "waking": {"unaided_s": 1.0, "nudged_s": None},
    }
    return {check.name.split()[1]: check.status for check in engine_checks(arm, found | changes)}


def doctor_of(folder, profile, **settings):
    """The remedy of each failed check, for the stand-in under this profile."""
    (folder / "mine.yaml").write_text(json.dumps(profile))
    config = {"engine": "mine", "engines": {"mine": {"profile": "mine.yaml", **settings}}}
    (folder / "orchestrator.yaml").write_text(json.dumps(config))
    checks = json.loads(orchestrator("doctor", "--json", cwd=folder).stdout)["checks"]
    return {check["name"]: check["remedy"] for check in checks if check["status"] == "failed"}


def examine(rig):
    """The failed checks by name, and the whole report."""
    run = rig.command("doctor", "--json")
    report = json.loads(run.stdout)
    failed = {check["name"]: check for check in report["checks"] if check["status"] == "failed"}
    assert run.returncode == bool(failed) and report["passed"] != bool(failed)
    assert all(check["remedy"] for check in report["checks"] if check["status"] != "ok")
    return failed, report


def test_the_embedded_default_passes_and_needs_neither_docker_nor_a_gpu(tmp_path):
    run = orchestrator("doctor", cwd=tmp_path)
    assert run.returncode == 0, run.stdout
    for engine in ("ue4", "ue5"):
        for finding in (
            "map",
            "lights",
            "blueprints",
            "gnss",
            "weather",
            "latency",
            "steering",
            "waking",
            "reload",
        ):
            assert f"ok   {engine} {finding}" in run.stdout
    assert "Docker" not in run.stdout and "GPU" not in run.stdout
    assert "nothing of a real CARLA server" in run.stdout


def test_a_flipped_latitude_and_a_wrong_weather_claim_fail(tmp_path):
    node = Node(tmp_path, free_gb=[24])
    node.fail("gnss-sign", on=A)
    profile = tmp_path / "profile.yaml"
    profile.write_text(profile.read_text().replace("weather: true", "weather: false"))
    failed, report = examine(node)
    assert set(failed) == {"ue4 gnss", "ue4 weather"}
    assert report["simulator"] == "standin"
    assert report["findings"]["ue4"]["lights"]["timings_s"] == [[10, 3, 2]]
    node.assert_nothing_is_left()


def test_a_wrong_steering_law_an_unknown_sleep_and_absent_signals_fail(tmp_path):
    failed = doctor_of(
        tmp_path,
        {"version": "0.10.0", "traits": {"steering_exponent": 1, "cars_sleep": False}},
        server_args=["--fault", "no-signals"],
    )
    assert set(failed) == {"mine lights", "mine steering", "mine waking"}
    assert "`traits.steering_exponent` to 2.0" in failed["mine steering"]


@pytest.mark.parametrize("matches_plan", [False, True])
def test_the_gnss_of_0_9_16_passes_only_under_its_own_convention(tmp_path, matches_plan):
    profile = {"version": "0.9.16", "traits": {"gnss_matches_plan": matches_plan}}
    failed = doctor_of(tmp_path, profile, python=client_python("0.9.16"))
    assert list(failed) == ["mine gnss"] * matches_plan
    assert all("`traits.gnss_matches_plan` to false" in remedy for remedy in failed.values())


def test_a_node_without_a_gpu_fails_before_any_launch(tmp_path):
    node = Node(tmp_path)
    assert set(examine(node)[0]) == {"GPU"}
    assert node.launches() == []


def test_a_server_that_does_not_start_fails_with_its_diagnosis(tmp_path):
    assert "Vulkan" in examine(Rig(tmp_path, ["always:vulkan"]))[0]["servers"]["detail"]


def test_an_agent_that_does_not_import_fails_with_its_line(tmp_path):
    rig = Rig(tmp_path)
    rig.agent_file.write_text("import no_such_model\n")
    assert "puppet.py:1" in examine(rig)[0]["agent"]["detail"]


def test_a_wrong_checkout_and_a_silent_docker_are_both_reported(tmp_path):
    rig = Rig(tmp_path, runtime="docker")
    rig.env |= {"LEADERBOARD_ROOT": str(tmp_path), "DOCKER_HOST": f"unix://{tmp_path}/no.sock"}
    assert set(examine(rig)[0]) == {"Docker", "checkouts"}


@pytest.mark.parametrize(("engine", "status"), [("ue4", "failed"), ("ue5", "ok")])
def test_a_crash_on_reload_fails_only_where_the_profile_reuses_servers(engine, status):
    statuses = judged(engine, error="it crashed with signal 11")
    assert statuses.pop("reload") == status and set(statuses.values()) == {"ok"}


@pytest.mark.parametrize(
    ("key", "finding"),
    [
        ("latency", {"sent": 20, "late_acknowledged": 1, "late_unacknowledged": 3}),
        ("pull_away", {"seconds": None}),
        ("steering", {"small_deg": 0, "large_deg": 0}),
        ("waking", {"unaided_s": None, "nudged_s": None}),
    ],
)
def test_a_car_that_does_not_obey_fails(key, finding):
    statuses = judged("ue5", reload=True, **{key: finding})
    assert [name for name, status in statuses.items() if status != "ok"] == [key]


def test_engines_that_differ_in_map_or_lights_get_a_note():
    first = {"map": "a", "lights": {**NO_SIGNALS, "triggers": [[0, 0, 5, 1]]}}
    second = {"map": "b", "lights": {**NO_SIGNALS, "triggers": [[0, 3, 5, 1]]}}
    maps, lights = pair_checks(first, second)
    assert (maps.status, lights.status, lights.detail) == ("note", "note", "they differ in trigger boxes")


def init(node, *options):
    env = {**node.env, "DOCKER_HOST": f"unix://{node.folder}/no.sock"}
    return orchestrator("init", *options, cwd=node.folder, env=env)


def test_init_writes_the_stand_in_where_there_is_no_server_and_replaces_nothing(tmp_path):
    node = Node(tmp_path)
    agent = node.agent_file.rename(tmp_path / "zoë's #1: agent.py")
    assert init(node, "--agent", agent.name).returncode == 0
    assert init(node).returncode == 2
    config = load_config(tmp_path / "orchestrator.yaml")
    assert (config.real, [each.file for each in config.agents.values()]) == (False, [str(agent)])


@pytest.mark.parametrize(
    ("launcher", "client", "engine"),
    [
        ("CarlaUnreal.sh", "0.10.0", "ue5"),
        ("CarlaUnreal.sh", "1.0", "1.0"),
        ("CarlaUE4.sh", "0.9.16", "0.9.16"),
    ],
)
def test_init_knows_each_shipped_release(tmp_path, launcher, client, engine):
    node, release = Node(tmp_path), tmp_path / "release"
    (release / "PythonAPI/carla/dist").mkdir(parents=True)
    for file in (launcher, f"PythonAPI/carla/dist/carla-{client}-cp311-cp311-linux_x86_64.whl"):
        (release / file).touch()
    node.env["CARLA_ROOT"] = str(release)
    assert init(node).returncode == 0
    config = load_config(tmp_path / "orchestrator.yaml")
    assert (config.engine, config.engines[engine].release) == ([engine], release)


@pytest.mark.parametrize(("free_gb", "rendering"), [([24], True), ([], False)])
def test_init_names_the_release_and_renders_only_with_a_gpu(tmp_path, free_gb, rendering):
    node = Node(tmp_path, free_gb)
    node.env["CARLA_ROOT"] = str(node.release_folder)
    assert init(node, "--routes", ROOT / "configs/town10hd-10/routes.xml").returncode == 0
    config = load_config(tmp_path / "orchestrator.yaml")
    assert (config.real, config.engines["ue4"].release, config.rendering) == (
        True,
        node.release_folder,
        rendering,
    )
