"""Which agents and engines a config and its options come to, and what each arm is called."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.config.engines import PROFILE_FOLDER, load_profile, shipped_versions
from orchestrator.config.loading import agent_names, load_config
from orchestrator.config.resolving import matches_models, resolve_arms
from orchestrator.config.route_sets import ROUTE_SETS, shipped_sets
from routekit.errors import InputError
from routekit.routes.route_xml import read_routes
from tests.support import orchestrator

TWO = "agents: {a: a/agent.py, b: {file: b/agent.py, config: w.pth}}\n"


@pytest.fixture
def arms(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a/agent.py", "b/agent.py", "other.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()

    def _arms(text="", **options):
        (tmp_path / "orchestrator.yaml").write_text(text)
        return resolve_arms(load_config(None, options))

    return _arms


@pytest.mark.parametrize(
    ("text", "options", "names"),
    [
        ("", {}, ["ue4", "ue5"]),
        ("engine: UE5", {}, ["ue5"]),
        (TWO, {}, ["a/ue4", "a/ue5", "b/ue4", "b/ue5"]),
        (TWO, {"engine": ["ue5"]}, ["a", "b"]),
        (TWO, {"agent": ["b"]}, ["ue4", "ue5"]),
        (TWO + "engine: ue4", {"agent": ["b", "reference", "other.py"]}, ["b", "reference", "other"]),
        ("engine: ue4", {"agent": ["a/agent.py", "b/agent.py"]}, ["a", "b"]),
        ("engine: ue4\nagent: other.py", {"agent_config": ["x/10.pth", "x/20.pth"]}, ["10", "20"]),
        ("engine: ue4\nagent: other.py", {"agent_config": ["old/w.pth", "new/w.pth"]}, ["old", "new"]),
        ("engine: [ue5, Newer]\nengines: {newer: {profile: 0.9.16}}", {}, ["ue5", "newer"]),
        ("engine: [ue5, again]\nengines: {again: {profile: ue5}}", {}, ["ue5", "again"]),
        ("", {"engine": ["both", "0.9.16"]}, ["ue4", "ue5", "0.9.16"]),
    ],
)
def test_an_arm_is_named_by_what_varies(arms, text, options, names):
    assert list(arms(text, **options)) == names


def test_each_agent_keeps_its_own_file_and_config_on_every_engine(arms, tmp_path):
    told = {name: (arm.setup.agent.source, arm.setup.agent.config) for name, arm in arms(TWO).items()}
    assert told["a/ue4"] == told["a/ue5"] == (str(tmp_path / "a/agent.py"), "")
    assert told["b/ue4"] == told["b/ue5"] == (str(tmp_path / "b/agent.py"), "w.pth")


def test_one_config_serves_every_agent_and_several_go_in_order(arms):
    files = {"agent": ["a/agent.py", "b/agent.py"], "engine": ["ue4"]}
    assert [arm.agent.config for arm in arms(agent_config=["x"], **files).values()] == ["x", "x"]
    assert [arm.agent.config for arm in arms(agent_config=["x", "y"], **files).values()] == ["x", "y"]


@pytest.mark.parametrize(
    ("text", "options", "advice"),
    [
        ("engine: ue6", {}, "no engine 'ue6'; choose from ue4, ue5"),
        ("engines: {newer: {python: python3}}", {}, "engines.newer: needs a `profile`"),
        ("engines: {ue5: {profile: 0.9.99}}", {}, "no engine profile 0.9.99"),
        ("engines: {New: {profile: 1.0}, new: {profile: 1.0}}", {}, "two engines have one name"),
        ("", {"engine": ["both", "ue4"]}, "two arms would have the name ue4"),
        ("", {"agent": ["other.py", "other.py"]}, "two arms would have the name other"),
        ("agents: {A: reference, a: noisy}", {}, "two arms would have the name a"),
        (TWO, {"agent": ["c"]}, "one of a, b, reference, noisy"),
        (TWO + "agent: other.py", {}, "has both `agent` and `agents`"),
        (TWO, {"agent_config": ["x", "y", "z"]}, "3 times for 2 agents"),
        ("agents: {a: {config: x}}", {}, "agents.a: needs a `file`"),
        ("agents: [a/agent.py]", {}, "should hold a line for each"),
        ("agents: {}", {}, "agents: is empty"),
        ("agents: {../up: reference}", {}, "a name has up to 40 letters"),
        ("agents: {controls: reference}", {}, "reserved"),
        ("agents: {a: {file: noisy, confg: x}}", {}, 'unknown key "agents.a.confg"; did you mean "config"?'),
        ("agent: {confg: x}", {}, 'unknown key "agent.confg"'),
        (
            "agents: {a: {file: noisy, profile: leaderboard}, b: {file: noisy, profile: bench2drive}}",
            {},
            "choose one with `rules`",
        ),
        ("engines: {ue5: {weather: {cloudiness: 5}}}", {}, "0.10.0 cannot change its weather"),
        ("engines: {ue4: {weather: {clouds: 5}}}", {}, "has no field clouds"),
        ("routes: town10hd-30", {}, "name one of town10hd-10, town10hd-20"),
    ],
)
def test_a_wrong_name_gets_one_message_with_the_remedy(arms, text, options, advice):
    with pytest.raises(InputError, match=re.escape(advice)) as refusal:
        arms(text, **options)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["run", "--seeds", "1", "--seeds", "2"], "--seeds is given 2 times"),
        (["run", "--routes", "a.xml", "--routes=b.xml"], "--routes is given 2 times"),
        (["routes", "subset", "x.xml", "--count", "1", "--count", "2"], "--count is given 2 times"),
        (["run", "--engine", "ue6"], "no engine 'ue6'"),
        (["run", "--agent", "noisy", "--agent", "noisy"], "two arms would have the name noisy"),
    ],
)
def test_the_command_refuses_with_status_2_and_starts_nothing(tmp_path, arguments, advice):
    run = orchestrator(*arguments, cwd=tmp_path)
    assert (run.returncode, run.stderr.count("\n")) == (2, 1) and advice in run.stderr
    assert not list(tmp_path.iterdir())


@given(st.lists(st.tuples(st.text(min_size=1, max_size=60), st.text(max_size=60)), min_size=1, max_size=4))
def test_a_name_made_from_any_file_and_config_is_fit_for_a_folder(agents):
    sections = [{"file": f"/{file.replace('/', '')}x.py", "config": config} for file, config in agents]
    names = agent_names(sections)
    assert len(names) == len(agents)
    assert all(re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,39}", name) for name in names)


@pytest.mark.parametrize(
    ("text", "matches"),
    [
        ("engine: both", True),
        ("engine: [ue4, 0.9.16]", True),
        ("engine: [ue4, 0.9.15]", False),
        ("engine: ue4\nmatching_models: true", True),
        ("matching_models: false", False),
    ],
)
def test_official_traffic_keeps_to_matching_models_where_the_catalogues_differ(tmp_path, text, matches):
    (tmp_path / "study.yaml").write_text(text)
    assert matches_models(load_config(tmp_path / "study.yaml", {"traffic": "official"})) == matches
    assert not matches_models(load_config(tmp_path / "study.yaml"))


@pytest.mark.parametrize("version", shipped_versions())
def test_a_profile_file_takes_what_it_lacks_from_its_version(tmp_path, version):
    (tmp_path / "mine.yaml").write_text(f"version: {version}\nvram_gb: 3")
    shipped = load_profile(str(PROFILE_FOLDER / f"{version}.yaml"))
    assert shipped.version == version
    assert load_profile(str(tmp_path / "mine.yaml")) == shipped.model_copy(update={"vram_gb": 3})


def test_a_release_that_the_stand_in_cannot_play_is_refused(arms, tmp_path):
    (tmp_path / "old.yaml").write_text(
        (PROFILE_FOLDER / "0.9.15.yaml").read_text().replace("0.9.15", "0.9.14")
    )
    with pytest.raises(InputError, match="the stand-in plays only"):
        arms("engines: {ue4: {profile: old.yaml}}")


def test_paths_in_options_start_at_the_working_folder(arms, tmp_path):
    (tmp_path / "a/study.yaml").write_text("checkouts: {carla: .}")
    config = load_config("a/study.yaml", {"engines": {"ue4": {"routes": "other.py"}}})
    assert (config.checkouts.carla, config.engines["ue4"].routes) == (tmp_path / "a", tmp_path / "other.py")


def test_an_engines_own_weather_replaces_the_routes_on_that_engine_alone(arms):
    ue4, ue5 = (arm.engine for arm in arms("engines: {ue4: {weather: {sun_altitude_angle: 20}}}").values())
    route = read_routes(ue4.routes)[0]
    assert {stop.parameters["sun_altitude_angle"] for stop in ue4.with_own_weather(route).weathers} == {20}
    assert ue5.with_own_weather(route) == route


@pytest.mark.parametrize("name", shipped_sets())
def test_a_shipped_route_set_is_found_by_name_unless_the_user_has_such_a_file(arms, tmp_path, name):
    for found in (arms(f"routes: {name}"), arms(routes=name.upper())):
        assert found["ue4"].engine.routes == ROUTE_SETS / name / "routes.xml"
    (tmp_path / name).touch()
    assert arms(routes=name)["ue4"].engine.routes == tmp_path / name
