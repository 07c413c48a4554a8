"""The rule sets: each is a penalty formula, with the run limits that its evaluator has by default."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Callable, Literal, Sequence

from routekit.events import Event, Kind

_FACTORS = {
    Kind.PEDESTRIAN: 0.5,
    Kind.VEHICLE: 0.6,
    Kind.LAYOUT: 0.65,
    Kind.RED_LIGHT: 0.7,
    Kind.STOP_SIGN: 0.8,
    Kind.EMERGENCY_VEHICLE: 0.7,
    Kind.SCENARIO_TIMEOUT: 0.7,
}
_STANDSTILL_FACTOR = 0.7
_WEIGHTS = {
    Kind.PEDESTRIAN: 1.0,
    Kind.VEHICLE: 0.7,
    Kind.LAYOUT: 0.6,
    Kind.RED_LIGHT: 0.4,
    Kind.STOP_SIGN: 0.25,
    Kind.EMERGENCY_VEHICLE: 0.4,
    Kind.SCENARIO_TIMEOUT: 0.4,
}
_STANDSTILL_WEIGHT = 0.4


@dataclass(frozen=True)
class Limits:
    """What ends an episode early, apart from how it is scored."""

    blocked_s: float = 180.0  # simulated seconds at a standstill
    max_ticks: int | None = None
    min_stop_extent_m: float = 0.0  # smaller stop-sign trigger boxes are widened to this half size
    stall_s: float | None = None  # simulated seconds without progress, waits apart; no official rule has it


@dataclass(frozen=True)
class Rules:
    name: str
    limits: Limits
    penalty: Callable[[Sequence[Event]], float]  # from events in the criteria's order
    speed_checkpoints: int = 4
    lists_every_checkpoint: bool = False  # else only those where the ego was slower than the traffic
    major_version: Literal[1, 2] = 2  # of the leaderboard whose criteria and results file these rules have


def _shortfall(event: Event) -> float:
    return 1 - event.percentage / 100


def _product(events: Sequence[Event]) -> float:
    penalty = 1.0
    for event in events:
        if event.kind is Kind.OUTSIDE_LANES:
            penalty *= _shortfall(event)
        elif event.kind is Kind.MIN_SPEED:
            penalty *= 1 - (1 - _STANDSTILL_FACTOR) * _shortfall(event)
        else:
            penalty *= _FACTORS.get(event.kind, 1.0)
    return penalty


def _product_at_any_speed(events: Sequence[Event]) -> float:
    return _product([event for event in events if event.kind is not Kind.MIN_SPEED])


def _reciprocal(events: Sequence[Event]) -> float:
    in_lane, weight = 1.0, 0.0
    for event in events:
        if event.kind is Kind.OUTSIDE_LANES:
            in_lane *= _shortfall(event)
        elif event.kind is Kind.MIN_SPEED:
            weight += _STANDSTILL_WEIGHT * _shortfall(event)
        else:
            weight += _WEIGHTS.get(event.kind, 0.0)
    return in_lane * (1 / (1 + weight))


LEADERBOARD_1_0 = Rules("leaderboard-1.0", Limits(), _product_at_any_speed, major_version=1)
LEADERBOARD_2_0 = Rules("leaderboard-2.0", Limits(), _product)
LEADERBOARD_2_1 = Rules("leaderboard-2.1", Limits(), _reciprocal)
BENCH2DRIVE = Rules(
    "bench2drive",
    Limits(blocked_s=60.0, max_ticks=4000),
    _product_at_any_speed,
    speed_checkpoints=20,
    lists_every_checkpoint=True,
)
RULES = {rules.name: rules for rules in (LEADERBOARD_2_0, LEADERBOARD_2_1, BENCH2DRIVE, LEADERBOARD_1_0)}
