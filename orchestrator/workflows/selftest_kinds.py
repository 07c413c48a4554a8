"""Which scenario kinds depend on the behaviour that each self-test checks, according to scenario_runner's classes."""

from orchestrator.routes.scenario_kinds import kinds_needing

_FLOWS = (
    "EnterActorFlow",
    "EnterActorFlowV2",
    "HighwayExit",
    "InterurbanActorFlow",
    "InterurbanAdvancedActorFlow",
    "MergerIntoSlowTraffic",
    "MergerIntoSlowTrafficV2",
    "NonSignalizedJunctionLeftTurn",
    "NonSignalizedJunctionLeftTurnEnterFlow",
    "NonSignalizedJunctionRightTurn",
    "SignalizedJunctionLeftTurn",
    "SignalizedJunctionLeftTurnEnterFlow",
    "SignalizedJunctionRightTurn",
)
_BURIED_OTHERS = (
    "BlockedIntersection",
    "ConstructionObstacle",
    "ConstructionObstacleTwoWays",
    "InvadingTurn",
    "ParkingExit",
    "StaticCutIn",
)


def kinds_resting_on(check: str) -> list[str]:
    """The kinds whose scores cannot be trusted on an engine that fails the check."""
    walkers = kinds_needing(["walker"])
    launched = ["HighwayCutIn", *kinds_needing(["emergency"])]  # from under the road, at full speed
    kinds = {
        "walker_speed": walkers,
        "pedestrian_collision": walkers,
        "constant_velocity": [*_FLOWS, *launched],
        "doors": ["VehicleOpensDoorTwoWays"],
        "underground": [*_BURIED_OTHERS, *walkers, *launched],
    }
    return sorted(kinds.get(check, []))
