"""`routes subset`: fewer routes, with every type in the same proportions, or with every kind of scenario."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from orchestrator.routes import mapping
from orchestrator.routes.check import RouteFileCheck
from orchestrator.routes.matching import MatchedRoute
from orchestrator.routes.placing.balance import balanced
from orchestrator.routes.placing.scenario_set import kind_table
from orchestrator.routes.quota import TYPES, subset_positions
from orchestrator.routes.route_plan import EngineRoutes, admit
from orchestrator.routes.sets import RouteSet
from routekit.errors import InputError
from routekit.routes.route import Route
from routekit.routes.route_xml import read_routes
from routekit.routes.safe_xml import read_limited

MAX_MAPPING_MB = 64


def choose_subset(xml: Path, count: int, map_files: Sequence[Path], drop_scenarios: bool) -> RouteSet:
    """`count` of the file's routes, with their ids.

    If every route has scenarios of one kind, they are balanced over kinds and sites. Otherwise the route types keep
    their proportions, and the routes their order.
    """
    [admitted] = admit([EngineRoutes("map", read_routes(xml), str(xml))], drop_scenarios=drop_scenarios)
    routes, planners, plans = admitted.routes, {}, []
    if map_files:
        checked = RouteFileCheck(xml, map_files, drop_scenarios=drop_scenarios)
        if checked.refused:
            raise InputError(
                "\n  ".join(
                    [f"{xml} has refused routes; repair it with `routes check` first:", *checked.refusals()]
                )
            )
        planners, plans = checked.planners, [verdict.plan for verdict in checked.verdicts if verdict.plan]
        maps = {"map": {town: planner.opendrive for town, planner in planners.items()}}
        record = mapping.mapping_json([MatchedRoute({"map": plan}) for plan in plans], maps)
    else:
        record = _recorded_mapping(xml, routes)
    by_kind = all(len({scenario.kind for scenario in route.scenarios}) == 1 for route in routes)
    kept = (
        _over_kinds(routes, count)
        if by_kind
        else subset_positions([row["type"] for row in record["routes"]], count)
    )
    rows = [record["routes"][position] for position in kept]
    types = [row["type"] for row in rows]
    record = {**record, "quota": mapping.quota_counts(types, Counter(types)), "routes": rows}
    record = {key: value for key, value in record.items() if key not in ("recipe", "left_out", "screening")}
    drawing = ([plans[i] for i in kept], planners[routes[0].town].graph) if len(planners) == 1 else None
    chosen = [routes[position] for position in kept]
    return RouteSet(chosen, record, drawing, kind_table(chosen) if by_kind else ())


def _over_kinds(routes: Sequence[Route], count: int) -> list[int]:
    if not 1 <= count <= len(routes):
        raise InputError(
            f"--count {count}: the file has {len(routes)} routes; choose a count from 1 to {len(routes)}"
        )
    return balanced(routes, count)


def _recorded_mapping(xml: Path, routes: Sequence[Route]) -> dict[str, Any]:
    """The mapping.json beside `xml`, with one row for each of `routes`, in their order."""
    path, remedy = xml.with_name(mapping.FILE_NAME), "add --map XODR, so that the routes can be planned"
    if not path.expanduser().exists():
        raise InputError(f"{xml}: no {mapping.FILE_NAME} lies beside it to give the routes' types; {remedy}")
    try:
        record = json.loads(read_limited(path, MAX_MAPPING_MB))
        known = {(row["id"], row["keypoints_hash"]): row for row in record["routes"] if row["type"] in TYPES}
        return {**record, "routes": [known[route.id, mapping.keypoints_hash(route)] for route in routes]}
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"{path} does not describe the routes of {xml.name}; {remedy}") from None
