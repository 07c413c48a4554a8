"""Bench2Drive's five abilities and its figures over 220 routes, as its own tools compute them.

They are not paired. A route without a record is left out of an ability and counts 0 over the 220. A record
of a crashed simulator, which the rest of the analysis takes as missing, counts with the score that it holds.
"""

from collections.abc import Callable, Mapping, Sequence
from statistics import fmean

import numpy as np

from orchestrator.analysis.bench2drive import BENCHMARK_ROUTES
from orchestrator.analysis.intervals import share_interval
from orchestrator.analysis.pairing import sites_of
from orchestrator.results.comparison import ArmResults, Comparison, EpisodeResult, RouteInfo
from orchestrator.results.contrasts import Range
from orchestrator.results.metrics import Ability, Bench2DriveResult
from routekit.events import Kind
from routekit.rules import BENCH2DRIVE

OVERTAKING, MERGING, EMERGENCY_BRAKE, GIVE_WAY, TRAFFIC_SIGNS = ABILITIES = (
    "Overtaking",
    "Merging",
    "Emergency_Brake",
    "Give_Way",
    "Traffic_Signs",
)
_KINDS_BY_ABILITIES = {
    (OVERTAKING,): """Accident AccidentTwoWays ConstructionObstacle ConstructionObstacleTwoWays HazardAtSideLane
        HazardAtSideLaneTwoWays ParkedObstacle ParkedObstacleTwoWays VehicleOpensDoorTwoWays""",
    (MERGING,): """HighwayCutIn HighwayExit InterurbanActorFlow InterurbanAdvancedActorFlow MergerIntoSlowTraffic
        MergerIntoSlowTrafficV2 ParkingExit SequentialLaneChange""",
    (MERGING, TRAFFIC_SIGNS): """CrossingBicycleFlow EnterActorFlow NonSignalizedJunctionLeftTurn
        NonSignalizedJunctionLeftTurnEnterFlow NonSignalizedJunctionRightTurn SignalizedJunctionLeftTurn
        SignalizedJunctionLeftTurnEnterFlow SignalizedJunctionRightTurn""",
    (EMERGENCY_BRAKE,): """ControlLoss DynamicObjectCrossing HardBreakRoute ParkingCrossingPedestrian ParkingCutIn
        StaticCutIn""",
    (EMERGENCY_BRAKE, TRAFFIC_SIGNS): """BlockedIntersection OppositeVehicleRunningRedLight
        OppositeVehicleTakingPriority PedestrianCrossing VehicleTurningRoute VehicleTurningRoutePedestrian""",
    (GIVE_WAY,): "InvadingTurn YieldToEmergencyVehicle",
    (TRAFFIC_SIGNS,): """T_Junction VanillaNonSignalizedTurn VanillaNonSignalizedTurnEncounterStopsign
        VanillaSignalizedTurnEncounterGreenLight VanillaSignalizedTurnEncounterRedLight""",
}  # fmt: skip
ABILITIES_OF_KIND = {kind: own for own, kinds in _KINDS_BY_ABILITIES.items() for kind in kinds.split()}

Records = Mapping[RouteInfo, Sequence[EpisodeResult]]
Marks = Callable[[EpisodeResult, RouteInfo], Range]  # the least and the most that an episode earns, 0 to 1


def bench2drive_results(comparison: Comparison) -> list[Bench2DriveResult]:
    """For each arm with a record. Empty unless the routes test an ability or are the benchmark."""
    found = [_result(arm, comparison) for arm in comparison.arms]
    if not any(own.abilities or own.driving_score is not None for own in found):
        return []
    return [own for own in found if own.routes]


def over_220_routes(
    arm: ArmResults, comparison: Comparison, read: Callable[[EpisodeResult], float]
) -> float | None:
    """The sum of the routes' means over 220; None unless the arm is meant as the benchmark and has a score."""
    if not (
        comparison.rules.startswith(BENCH2DRIVE.name) and _is_meant_as_the_benchmark(arm, comparison.routes)
    ):
        return None
    if not any(one.score and not one.repeat for one in arm.episodes):
        return None
    means = [fmean(map(read, own)) for own in _records(arm, comparison.routes).values()]
    return sum(means) / BENCHMARK_ROUTES if len(means) <= BENCHMARK_ROUTES else None


def recorded_score(episode: EpisodeResult) -> float:
    return episode.score.ds if episode.score else episode.failures[-1].score_so_far or 0.0


def _is_meant_as_the_benchmark(arm: ArmResults, routes: Sequence[RouteInfo]) -> bool:
    """Another evaluator's files are taken to be. An arm of ours has to have tried 220 routes with scenarios."""
    tried = {one.route_id for one in arm.episodes if one.score or one.failures or one.pending}
    with_scenarios = sum(bool(route.scenarios) for route in routes if route.id in tried)
    return arm.simulator == "imported" or with_scenarios == len(tried) == BENCHMARK_ROUTES


def _result(arm: ArmResults, comparison: Comparison) -> Bench2DriveResult:
    records = _records(arm, comparison.routes)
    abilities = {
        name: found
        for name in ABILITIES
        if (found := _ability(records, name, _signs_marks if name == TRAFFIC_SIGNS else _success_marks))
    }
    return Bench2DriveResult(
        name=arm.name,
        routes=len(records),
        driving_score=over_220_routes(arm, comparison, recorded_score),
        success_rate=over_220_routes(arm, comparison, _success),
        abilities=abilities,
        mean=_mean_of_five(records, abilities),
        traffic_signs_0_0_4=_ability(records, TRAFFIC_SIGNS, _signs_marks_0_0_4),
    )


def _records(arm: ArmResults, routes: Sequence[RouteInfo]) -> Records:
    """Our own result files have no record of an episode that broke; other evaluators' files do."""

    def has_record(episode: EpisodeResult) -> bool:
        return not episode.repeat and bool(episode.score or (episode.failures and not arm.has_seeds))

    return {
        route: own for route in routes if (own := list(filter(has_record, arm.by_route.get(route.id, ()))))
    }


def _success(episode: EpisodeResult) -> float:
    return float(episode.score is not None and episode.score.succeeded)


def _success_marks(episode: EpisodeResult, _: RouteInfo) -> Range:
    return _success(episode), _success(episode)


def _junction_marks(episode: EpisodeResult, route: RouteInfo) -> Range:
    """Whether the ego got past the route's first junction, and ran no red light or stop sign anywhere.

    Result files do not say where that junction is, so it is open for a drive that ended part of the way.
    """
    if (score := episode.score) is None:
        return 0, int(episode.failures[-1].score_so_far is not None)
    if score.count(Kind.RED_LIGHT) or score.count(Kind.STOP_SIGN):
        return 0, 0
    if route.past_junction is None:
        return int(score.completion >= 100), int(score.completion > 0)
    passed = int(score.completion / 100 > route.past_junction)
    return passed, passed


def _signs_marks(episode: EpisodeResult, route: RouteInfo) -> Range:
    """Up to release 0.0.3 a route counts twice: once for success, and once for its junction."""
    least, most = _junction_marks(episode, route)
    return (_success(episode) + least) / 2, (_success(episode) + most) / 2


def _signs_marks_0_0_4(episode: EpisodeResult, route: RouteInfo) -> Range:
    return (1, 1) if _success(episode) else _junction_marks(episode, route)


def _abilities_of(route: RouteInfo) -> tuple[str, ...]:
    """A route with several kinds of scenario tests none: nothing tells which of them a failure belongs to."""
    return ABILITIES_OF_KIND.get(route.scenarios[0], ()) if len(set(route.scenarios)) == 1 else ()


def _ability(records: Records, name: str, marks: Marks) -> Ability | None:
    if not (routes := [route for route in records if name in _abilities_of(route)]):
        return None
    least, most = np.array(
        [np.mean([marks(one, route) for one in records[route]], axis=0) for route in routes]
    ).T
    lower, upper = (share_interval(shares, sites_of(routes)) for shares in (least, most))
    interval = (lower[0], upper[1]) if lower and upper else None
    return _bounded(len(routes), (float(least.mean()), float(most.mean())), interval)


def _mean_of_five(records: Records, abilities: Mapping[str, Ability]) -> Ability | None:
    if len(abilities) < len(ABILITIES):
        return None
    least, most = map(fmean, zip(*(own.possible for own in abilities.values()), strict=True))
    return _bounded(sum(bool(_abilities_of(route)) for route in records), (least, most), None)


def _bounded(routes: int, possible: Range, interval: Range | None) -> Ability:
    low, high = interval or (None, None)
    value = possible[0] if possible[0] == possible[1] else None
    return Ability(routes=routes, value=value, possible=possible, low=low, high=high)
