"""A crossed engine's two maps may differ in height and far from the routes, and in nothing else."""

import re

import pytest

from orchestrator.config.resolving import resolve_engine
from orchestrator.config.schema import Config
from orchestrator.routes.crossed_maps import refuse_other_lanes
from orchestrator.routes.route_plan import EngineRoutes, plan_routes
from routekit.errors import InputError
from tests.gridley import EAST_Y, TEXT, route
from tests.orchestrator.crossed import MIXED

DRIVEN, BESIDE, FAR_AWAY = 3, 2, 5  # roads: the route's, one that meets it, and one 150 m off


def changed_road(road, old, new):
    return re.sub(rf'<road id="{road}" .*?</road>', lambda match: match[0].replace(old, new), TEXT)


def check(simulated, rendered):
    engine = resolve_engine(Config(engines={"x": MIXED}), "x")
    routes = EngineRoutes("x", [route([(70, EAST_Y), (150, EAST_Y)])], "routes.xml")
    plan = plan_routes([routes], {"x": {"Gridley": simulated}})
    refuse_other_lanes(engine, plan.routes, {"Gridley": simulated}, {"Gridley": rendered})


@pytest.mark.parametrize(
    "rendered",
    [
        TEXT.replace('<elevation s="0" a="0"', '<elevation s="0" a="2"'),
        changed_road(FAR_AWAY, '<laneOffset s="0" a="0"', '<laneOffset s="0" a="1"'),
    ],
    ids=["higher", "far away"],
)
def test_a_difference_that_the_agent_cannot_see_is_accepted(rendered):
    assert rendered != TEXT
    check(TEXT, rendered)


@pytest.mark.parametrize("road", [DRIVEN, BESIDE])
def test_lanes_that_lie_elsewhere_are_refused(road):
    with pytest.raises(
        InputError,
        match=r"^ue5 cannot render the world of ue4, .* lanes in Gridley: at x=.* 1\.0 m apart",
    ):
        check(TEXT, changed_road(road, '<laneOffset s="0" a="0"', '<laneOffset s="0" a="1"'))


def test_a_lane_that_only_one_map_has_is_refused_whichever_that_is():
    wider = changed_road(BESIDE, 'type="parking"', 'type="driving"')
    for maps in ((TEXT, wider), (wider, TEXT)):
        with pytest.raises(InputError, match="different lanes"):
            check(*maps)
