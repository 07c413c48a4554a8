"""What a crossed engine takes from its two parts, and which are refused."""

import pytest
import yaml

from orchestrator.config.loading import load_config
from orchestrator.config.schema import Config
from orchestrator.routes.configured import read_engine_routes
from orchestrator.study.identity import settings_identity
from orchestrator.workflows.runner import arms_of
from routekit.errors import InputError
from routekit.routes.route_xml import routes_xml
from tests.orchestrator.crossed import MIXED
from tests.orchestrator.scenario_routes import empty_checkouts, route_with, scenario


@pytest.fixture
def config(tmp_path):
    def _config(engines, **settings):
        (tmp_path / "crossed.yaml").write_text(
            yaml.safe_dump({"engine": "x", "engines": engines, **settings})
        )
        return load_config(tmp_path / "crossed.yaml")

    return _config


@pytest.fixture
def with_scenario(tmp_path, monkeypatch):
    for name, folder in empty_checkouts(tmp_path / "checkouts").items():
        monkeypatch.setenv(name, folder)

    def _routes(*arguments, **parameters):
        (tmp_path / "routes.xml").write_text(routes_xml([route_with(scenario(*arguments, **parameters))]))
        return "routes.xml"

    return _routes


@pytest.mark.parametrize(
    ("engines", "words"),
    [
        ({"x": {"world": "ue4"}}, "engines.x: a crossed engine needs `sensors` too"),
        ({"x": {**MIXED, "world": "ue6"}}, "engines.x.world: there is no engine 'ue6'; choose from ue4, ue5"),
        ({"x": {**MIXED, "sensors": "y"}, "y": MIXED}, "engines.x.sensors: y is crossed itself"),
        ({"x": {**MIXED, "world": "x"}}, "engines.x.world: x is crossed itself"),
        ({"x": {**MIXED, "profile": "0.9.15"}}, "engines.x.profile: .* `engines.ue4` or `engines.ue5`"),
        ({"x": {**MIXED, "server_args": ["-a"]}}, "engines.x.server_args: a crossed engine has no server"),
        ({"x": MIXED, "0.9.16": MIXED}, "engines.0.9.16: that name is a release's"),
        ({"x": {**MIXED, "weather": {"wetness": 5}}}, "engines.x.weather: CARLA 0.10.0 cannot change"),
    ],
)
def test_a_crossed_engine_that_makes_no_sense_is_refused(config, engines, words):
    with pytest.raises(InputError, match=words):
        arms_of(config(engines))


def test_it_has_its_worlds_settings_and_its_sensors_weather(config):
    engines = {
        "ue4": {"weather": {"wetness": 50}},
        "ue5": {"linear_steering": True},
        "x": {"world": "UE5", "sensors": "ue4"},
        "y": MIXED,
    }
    x, y, ue4, ue5 = arms_of(config(engines, engine=["x", "y", "ue4", "ue5"])).values()
    assert (x.setup.engine, x.setup.mirror.engine) == (ue5.setup.engine, ue4.setup.engine)
    assert (x.setup.linear_steering, x.engine.settings.weather) == (True, {"wetness": 50})
    assert (y.setup.linear_steering, y.engine.settings.weather) == (False, None)
    assert not x.setup.mirror.compares_frames and ue4.setup.mirror is None


def test_a_stored_config_with_every_key_spelled_out_loads_again(config):
    loaded = config({"x": MIXED})
    assert Config.model_validate(loaded.model_dump(mode="json")) == loaded


def test_the_rendering_servers_settings_are_in_the_studys_identity(config):
    def identity(**ue5):
        return settings_identity(list(arms_of(config({"x": MIXED, "ue5": ue5})).values()))

    before, after = identity(), identity(server_args=["-quality-level=Low"])
    assert [key for key in after if after[key] != before[key]] == ["x rendering server_args"]


def test_all_arms_keep_to_matching_models_once_one_is_drawn_by_another_release(config, with_scenario):
    engines = {"x": {"world": "ue4", "sensors": "0.9.16"}, "sham": {"world": "ue4", "sensors": "ue4"}}
    for other, matching in (("x", True), ("sham", False)):
        arms = arms_of(config(engines, engine=["ue4", other], routes=with_scenario()))
        assert [arm.setup.match_models for arm in arms.values()] == [matching] * 2
    with pytest.raises(InputError, match="cannot be false, because x needs a model of ue5"):
        arms_of(config({"x": MIXED}, traffic="official", matching_models=False))


def test_a_scenario_whose_actors_the_rendering_engine_lacks_is_refused(config, with_scenario):
    loaded = config({"x": MIXED}, routes=with_scenario("HazardAtSideLane"))
    with pytest.raises(InputError, match=r"ue5 \(CARLA 0.10.0\) has no bicycle"):
        read_engine_routes(arms_of(loaded).values(), loaded.route_selection)
