"""Which episodes a study can expect to reuse, judged from its config and route files, without starting a server.

`run` also compares the agents' inputs, the servers and the maps, so it may reuse fewer.
"""

import math
from collections.abc import Mapping, Sequence

from orchestrator.config.arms import Arm
from orchestrator.results.registration import RouteSeed
from orchestrator.routes.geometry import OFF_ROAD_M
from orchestrator.routes.ties import NUDGE_M, NUDGE_PER_OFFSET
from orchestrator.study.conditions import arm_conditions
from orchestrator.study.identity import changes, settings_identity
from orchestrator.study.manifest import ArmRecord, Manifest
from orchestrator.study.reuse import Choice, contrast_names, match_arms
from orchestrator.study.source import Source
from routekit.routes.route import Route

_LARGEST_NUDGE_M = NUDGE_M + NUDGE_PER_OFFSET * OFF_ROAD_M  # a study stores its keypoints as it nudged them


def expected_choice(
    arms: Mapping[str, Arm], routes: Mapping[str, Sequence[Route]], sources: Sequence[Source]
) -> Choice:
    """What each source offers each arm, over all seeds and reruns. `routes` is by engine. No attempt is read in."""
    records = [
        ArmRecord(name=arm.name, agent=arm.agent_name, engine=arm.engine.name, harness=arm.harness, facts={})
        for arm in arms.values()
    ]
    planned = Manifest.model_construct(identity=settings_identity(list(arms.values())), arms=records)

    def differences(arm: ArmRecord, source: Source, other: ArmRecord) -> str:
        before, now = arm_conditions(source.manifest, other), arm_conditions(planned, arm)
        before = {key: value for key, value in before.items() if key in now or _is_a_setting(key, other)}
        before["release"] = str(other.facts.get("server")).partition("-")[0]
        now["release"] = arms[arm.name].engine.profile.version
        return changes(before, now, whole=True)

    offers = [offer for source in sources for offer in match_arms(records, source, differences)]
    taken: dict[str, set[RouteSeed]] = {name: set() for name in arms}
    for offer in offers:
        if offer.match:
            stored = {route.id: route for route in offer.source.routes_of(offer.match)}
            own = routes[arms[offer.arm].engine.name]
            same = {route.id for route in own if route.id in stored and _is_same(route, stored[route.id])}
            scored = offer.source.scored_route_seeds(offer.match)
            offer.scored = [each for each in scored if each.route_id in same and each not in taken[offer.arm]]
            taken[offer.arm].update(offer.scored)
    return Choice(contrast_names(records), offers, {})


def _is_a_setting(key: str, arm: ArmRecord) -> bool:
    """Whether the config decides this entry of the arm's identity, and not its imports or its servers."""
    is_found = key in arm.facts or "server build" in key or "substitutions." in key
    return key == "linear_steering" or not is_found  # the facts repeat that setting


def _is_same(route: Route, stored: Route) -> bool:
    return (
        (route.town, route.weathers, route.scenarios) == (stored.town, stored.weathers, stored.scenarios)
        and len(route.keypoints) == len(stored.keypoints)
        and max(map(math.dist, route.keypoints, stored.keypoints)) <= _LARGEST_NUDGE_M
    )
