"""What each kind of infraction cost an episode."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from orchestrator.results.records import EpisodeScore, Infraction
from routekit.events import Event, Kind
from routekit.rules import LEADERBOARD_1_0, LEADERBOARD_2_1, RULES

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
    # Only imported files follow these rules.
    LONGEST6: lambda events: LEADERBOARD_1_0.penalty([e for e in events if e.kind is not Kind.STOP_SIGN]),
}


def penalty(score: EpisodeScore, rules: str, kinds: Iterable[Kind]) -> float:
    """The penalty that these kinds of infraction alone would have earned the episode."""
    priced = {kind for kind in kinds if is_priced(kind, rules)}
    return _formula(rules)([_event(one) for one in score.infractions if one.kind in priced])


@cache
def is_priced(kind: Kind, rules: str) -> bool:
    return _formula(rules)([_event(Infraction(kind, 50.0))]) < 1


def _formula(rules: str) -> Formula:
    return FORMULAS[rules.removesuffix(MODIFIED)]


def _event(infraction: Infraction) -> Event:
    return Event(infraction.kind, "", 0, 0.0, (0.0, 0.0, 0.0), min(infraction.percentage, 100.0))


def points_lost(score: EpisodeScore, rules: str) -> dict[str, float]:
    """100 minus the Driving Score, by cause.

    What the penalty took is shared out on the logarithmic scale, on which its factors add. Driving off the
    lane takes whatever the listed infractions do not explain.
    """
    lost = {COMPLETION: 100.0 - score.completion}
    if not (to_penalty := score.completion - score.ds):
        return lost
    kinds = {infraction.kind for infraction in score.infractions}
    alone = {k.value: penalty(score, rules, [k]) for k in PRICED if k in kinds}
    additive = rules.startswith(LEADERBOARD_2_1.name)
    weights = {
        kind: 1 / factor - 1 if additive else _cost(factor) for kind, factor in alone.items() if factor < 1
    }
    whole = _cost(score.penalty)
    explained = min(_cost(penalty(score, rules, PRICED)) / whole, 1.0) if whole > 0 and weights else 0.0
    lost |= {
        kind: to_penalty * explained * weight / sum(weights.values()) for kind, weight in weights.items()
    }
    return {**lost, OFF_LANE: to_penalty * (1 - explained)}


def _cost(factor: float) -> float:
    return -math.log(max(factor, 1e-9))


def score_at_any_speed(score: EpisodeScore, rules: str) -> float:
    """The Driving Score without the minimum-speed penalty, which is relative to each arm's own traffic."""
    others = [kind for kind in PRICED if kind is not Kind.MIN_SPEED]
    relief = penalty(score, rules, others) / max(penalty(score, rules, PRICED), 1e-300)
    return min(score.ds * relief, score.completion)
