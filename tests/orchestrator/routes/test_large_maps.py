"""A large map is planned on lazily and cached, and nothing else about it differs."""

import contextlib
import shutil
from dataclasses import replace

import numpy as np
import pytest

from benchmarks import large_town_map, planner_parity
from orchestrator.config.loading import load_config
from orchestrator.config.resolving import resolve_arms, resolve_engine
from orchestrator.config.sections import TimeoutsConfig
from orchestrator.report.paths import roads_in
from orchestrator.routes.geometry import check_ahead, check_route
from orchestrator.scheduling.worker import Worker
from orchestrator.study.folder import StudyFolder
from orchestrator.supervision import server_facts
from orchestrator.supervision.context import RunContext, Timeouts
from orchestrator.supervision.server import ServerFacts
from routekit import planner as planner_module
from routekit.errors import InputError
from routekit.planner import Planner
from routekit.routes.map_size import LARGE_MAP_MB
from tests import gridley
from tests.orchestrator.node import Node
from tests.support import ROOT

DETOUR = gridley.route([(100, gridley.EAST_Y), (90, gridley.EAST_Y), (3000, 0)], "1")


def large(text=gridley.TEXT):
    return f"{text}<!--{' ' * LARGE_MAP_MB * 2**20}-->"


def real_engine():
    return replace(resolve_engine(load_config(ROOT / "configs/standin.yaml"), "ue4"), real=True)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def loads(monkeypatch):
    """The name of each map that a planner loads."""
    sources, load = [], planner_module.load_map
    monkeypatch.setattr(
        planner_module, "load_map", lambda text, name: sources.append(name) or load(text, name)
    )
    return sources


def test_lanes_are_walked_only_as_needed_and_give_the_same_plans():
    lazy, eager = Planner(large()), gridley.planner()
    lazy.plan(gridley.route(gridley.STRAIGHT).keypoints)
    assert 0 < len(lazy.graph.walked) < len(lazy.graph.nodes) / 4
    for keypoints in planner_parity.random_routes(eager, 15, seed=2):
        assert planner_parity.our_plan(lazy, keypoints) == planner_parity.our_plan(eager, keypoints)
    assert list(lazy.graph.edges) == list(eager.graph.edges)


def test_a_second_check_never_loads_the_map_and_a_damaged_cache_is_only_slower(cache, loads):
    routes = [gridley.route(gridley.LEFT), DETOUR, gridley.route(gridley.STRAIGHT)]
    expected = [check_route(route, gridley.planner()) for route in routes]
    assert [plan is None for plan, _ in expected] == [False, True, False]
    for name in ("first", "cached", "damaged"):
        for file in cache.glob("*/planned-routes/*") if name == "damaged" else ():
            file.write_text("[[")
        planner = Planner(large(), name)
        check_ahead(routes, {"Gridley": planner})
        assert [check_route(route, planner) for route in routes] == expected
    assert [name for name in loads if name != "the map"] == ["first", "damaged"]


def test_another_map_gets_no_cached_plan():
    route = gridley.route(gridley.STRAIGHT)
    first, second = (
        check_route(route, Planner(large(text)))[0] for text in (gridley.TEXT, gridley.shifted(1))
    )
    assert second.dense[0].y - first.dense[0].y == pytest.approx(1)


@pytest.mark.parametrize(
    ("old", "new"),
    [('connectingRoad="100"', 'connectingRoad="7777"'), ('x="194" y="-180"', 'x="194" y="-150"')],
    ids=["dangling link", "torn road"],
)
def test_a_broken_large_map_is_an_input_error(old, new):
    planner = Planner(large(gridley.TEXT.replace(old, new)), "town.xodr")
    with pytest.raises(InputError, match=r"town\.xodr: .*cannot load"):
        planner.plan(gridley.route([(100, gridley.EAST_Y), (321.75, 120)]).keypoints)


def test_the_report_draws_only_the_roads_near_the_routes(tmp_path):
    [route] = large_town_map.routes(1, side=3)
    gridley.route_file(tmp_path / "routes.xml", route)
    (file := tmp_path / f"{route.town}.xodr").write_text(large(large_town_map.opendrive(side=3)))
    drawn, keypoints = np.concatenate(roads_in(file)), np.array(route.keypoints)[:, :2]
    gaps_m = np.linalg.norm(drawn[:, None] - keypoints, axis=2)
    assert gaps_m.min(axis=0).max() < 1.5 and 50 < gaps_m.min(axis=1).max() < 170


def test_a_large_map_lengthens_the_default_time_outs_but_not_the_users(tmp_path):
    (file := tmp_path / "Town12.xodr").write_text(large())
    small, big = (Timeouts.of(TimeoutsConfig(), real_engine(), [each]) for each in (gridley.FILE, file))
    assert big.load_s > small.load_s and big.tick_s > small.tick_s
    assert Timeouts.of(TimeoutsConfig(load_s=5), real_engine(), [file]).load_s == 5


def test_the_survey_leaves_the_towns_after_a_large_one_to_a_new_server(tmp_path):
    node = Node(tmp_path, rendering=False)
    launcher = node.release_folder / "CarlaUE4.sh"
    (node.release_folder / "Large.xodr").write_text(large())
    shutil.copy(gridley.FILE, node.release_folder / "One.xodr")
    launcher.write_text(launcher.read_text().replace("--port", "--map One.xodr --map Large.xodr --port"))
    config = load_config(node.save())
    arms = resolve_arms(config)
    context = RunContext.of(config.execution, arms, StudyFolder(node.study))
    with contextlib.closing(Worker(context, 0, None, {"ue4"})) as worker:
        (facts,) = worker.query_facts(arms["ue4"], ("Large", "Gridley"))
    assert (facts.maps, len(node.launches())) == ({"Large": large(), "Gridley": gridley.TEXT}, 2)


def test_a_servers_maps_add_up_in_the_cache_and_only_those_asked_for_are_read():
    build = real_engine(), "docker", "sha256:1"
    facts = ServerFacts("0.9.15", False, ["Town01", "Town12"], [], {})
    for town in facts.towns:
        assert server_facts.recall(*build, facts.towns) is None
        server_facts.remember(*build, replace(facts, maps={town: f"é\r\n{town}"}))
    assert server_facts.recall(*build, ["Town01"]) == replace(facts, maps={"Town01": "é\r\nTown01"})
    assert list(server_facts.recall(*build, facts.towns).maps) == facts.towns


def test_a_server_needs_the_scenarios_models_only_if_they_are_substituted():
    engine = real_engine()
    facts = ServerFacts("0.9.15", False, [], [engine.profile.ego, *engine.profile.traffic], {})
    server_facts.check_server(engine, facts)
    with pytest.raises(InputError, match=r"has no .*walker.*`substitutions`"):
        server_facts.check_server(engine, facts, substitutions=True)
