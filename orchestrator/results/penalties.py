"""What each kind of infraction cost a run, worked out from its record."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from orchestrator.results.records import Record
from routekit.events import Event, Kind
from routekit.rules import BENCH2DRIVE, LEADERBOARD_2_1, RULES

LEADERBOARD_1_0 = "leaderboard-1.0"
LONGEST6 = "longest6"
MODIFIED = " (modified)"  # after the name of rules whose formula a fork has changed
COMPLETION, OFF_LANE = "completion", "off_lane_and_other"
PRICED = (
    *(Kind.VEHICLE, Kind.PEDESTRIAN, Kind.LAYOUT, Kind.RED_LIGHT, Kind.STOP_SIGN),
    *(Kind.MIN_SPEED, Kind.EMERGENCY_VEHICLE, Kind.SCENARIO_TIMEOUT),
)

Formula = Callable[[Sequence[Event]], float]
FORMULAS: dict[str, Formula] = {
    **{name: rules.penalty for name, rules in RULES.items()},
    # Rules that only imported files follow. Like Bench2Drive, 1.0 is the 2.0 product with no minimum speed.
    LEADERBOARD_1_0: BENCH2DRIVE.penalty,
    LONGEST6: lambda events: BENCH2DRIVE.penalty([e for e in events if e.kind is not Kind.STOP_SIGN]),
}
_PERCENTAGE = re.compile(r"(\d{1,9}(?:\.\d{1,20})?)%")


def penalty(record: Record, rules: str, kinds: Iterable[Kind]) -> float:
    """The penalty that these kinds of infraction alone would have earned the run."""
    events = [
        _event(kind, message)
        for kind in kinds
        if is_priced(kind, rules)
        for message in record["infractions"].get(kind.value, ())
    ]
    return _formula(rules)(events)


@cache
def is_priced(kind: Kind, rules: str) -> bool:
    return _formula(rules)([_event(kind, "50%")]) < 1


def _formula(rules: str) -> Formula:
    return FORMULAS[rules.removesuffix(MODIFIED)]


def _event(kind: Kind, message: str) -> Event:
    match = _PERCENTAGE.search(message)
    return Event(kind, message, 0, 0.0, (0.0, 0.0, 0.0), min(float(match[1]), 100.0) if match else 0.0)


def points_lost(record: Record, rules: str) -> dict[str, float]:
    """100 minus the Driving Score, by cause.

    What the penalty took is shared out on the logarithmic scale, on which its factors add. Driving off the
    lane takes whatever the listed infractions do not explain.
    """
    scores = record["scores"]
    lost = {COMPLETION: 100.0 - scores["score_route"]}
    if not (to_penalty := scores["score_route"] - scores["score_composed"]):
        return lost
    alone = {k.value: penalty(record, rules, [k]) for k in PRICED if record["infractions"].get(k.value)}
    additive = rules.startswith(LEADERBOARD_2_1.name)
    weights = {
        kind: 1 / factor - 1 if additive else _cost(factor) for kind, factor in alone.items() if factor < 1
    }
    whole = _cost(scores["score_penalty"])
    explained = min(_cost(penalty(record, rules, PRICED)) / whole, 1.0) if whole > 0 and weights else 0.0
    lost |= {
        kind: to_penalty * explained * weight / sum(weights.values()) for kind, weight in weights.items()
    }
    return {**lost, OFF_LANE: to_penalty * (1 - explained)}


def _cost(factor: float) -> float:
    return -math.log(max(factor, 1e-9))


def score_at_any_speed(record: Record, rules: str) -> float:
    """The Driving Score without the minimum-speed penalty, whose yardstick is each engine's own traffic."""
    others = [kind for kind in PRICED if kind is not Kind.MIN_SPEED]
    relief = penalty(record, rules, others) / max(penalty(record, rules, PRICED), 1e-300)
    return float(min(record["scores"]["score_composed"] * relief, record["scores"]["score_route"]))
