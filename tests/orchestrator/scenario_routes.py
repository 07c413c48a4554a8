"""Scenario routes on the stand-in's town, and a checkout that is enough to admit them."""

from orchestrator.routes.scenario_kinds import published_kinds
from routekit.routes.route import Scenario, Trigger
from tests.gridley import EAST_Y, STRAIGHT, route


def scenario(kind="ParkedObstacle", x=110.0, name=None, y=EAST_Y, z=0.0, yaw=0.0, **parameters):
    """On the way of `STRAIGHT`. A parameter is its element's attributes, or just the `value`."""
    children = {
        tag: each if isinstance(each, dict) else {"value": str(each)} for tag, each in parameters.items()
    }
    return Scenario(name or f"{kind}_1", kind, Trigger(float(x), y, z, yaw), children)


def route_with(*scenarios, route_id="0"):
    return route(STRAIGHT, route_id, scenarios=scenarios)


def empty_checkouts(folder, extra_kinds=(), minimum_speed="decreases"):
    """The variables that name a checkout with leaderboard 2.0's class names, whose code must never be run."""
    kinds = [name for name, kind in published_kinds().items() if not kind.bench2drive]
    files = {
        "leaderboard/leaderboard_evaluator.py": "",
        "leaderboard/utils/statistics_manager.py": f"    Type.MIN_SPEED_INFRACTION: [0.7, '{minimum_speed}'],",
        "srunner/scenariomanager/__init__.py": "",
        "srunner/scenarios/all.py": "raise SystemExit(9)\n"
        + "".join(f"class {name}(BasicScenario): ...\n" for name in (*kinds, *extra_kinds)),
        "agents/navigation/__init__.py": "",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return dict.fromkeys(("LEADERBOARD_ROOT", "SCENARIO_RUNNER_ROOT", "CARLA_ROOT"), str(folder))
