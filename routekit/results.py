"""The leaderboard's results file: a record for each route, and the totals over them."""

from __future__ import annotations

import functools
import math
import operator
from dataclasses import dataclass
from typing import Any, Dict, Iterable, Mapping, Sequence

from routekit.events import EndingKind, Event, Kind
from routekit.rules import BENCH2DRIVE, Rules
from routekit.trace import Cause

Record = Dict[str, Any]

_FAILURES = {  # the first that happened names the status
    Kind.BLOCKED: "Agent got blocked",
    Kind.DEVIATION: "Agent deviated from the route",
    Kind.ROUTE_TIMEOUT: "Agent timed out",
}
_SCORE_LABELS = {
    "score_composed": "Avg. driving score",
    "score_route": "Avg. route completion",
    "score_penalty": "Avg. infraction penalty",
}
_INFRACTION_LABELS = {
    Kind.PEDESTRIAN: "Collisions with pedestrians",
    Kind.VEHICLE: "Collisions with vehicles",
    Kind.LAYOUT: "Collisions with layout",
    Kind.RED_LIGHT: "Red lights infractions",
    Kind.STOP_SIGN: "Stop sign infractions",
    Kind.OUTSIDE_LANES: "Off-road infractions",
    Kind.DEVIATION: "Route deviations",
    Kind.ROUTE_TIMEOUT: "Route timeouts",
    Kind.BLOCKED: "Agent blocked",
    Kind.EMERGENCY_VEHICLE: "Yield emergency vehicles infractions",
    Kind.SCENARIO_TIMEOUT: "Scenario timeouts",
    Kind.MIN_SPEED: "Min speed infractions",
}


@dataclass(frozen=True)
class RouteScore:
    """What the criteria made of a drive."""

    route_id: str
    town: str
    rules: Rules
    completion: float  # percent
    events: tuple[Event, ...]  # by criterion, then by time
    cause: Cause | None
    decided: bool  # false: the ticks ran out first, so this is only the score so far
    ticks: int
    length_m: float
    duration_s: float
    wall_s: float

    @property
    def failure(self) -> Kind | Cause | None:
        """What ended a drive short of its goal."""
        kinds = {event.kind for event in self.events}
        return next((kind for kind in _FAILURES if kind in kinds), self.cause)

    @property
    def ending(self) -> EndingKind:
        if self.completion >= 100:
            return "completed"
        if self.failure is Kind.DEVIATION:
            return "deviated"
        return "agent crashed" if self.failure is Cause.AGENT_CRASHED else "stuck"


def route_record(score: RouteScore) -> Record:
    penalty = score.rules.penalty(score.events)
    name = f"RouteScenario_{score.route_id}_rep0"
    bench2drive = score.rules is BENCH2DRIVE
    return {
        "index": 0,
        "route_id": name,
        **({"scenario_name": None, "weather_id": None, "save_name": name} if bench2drive else {}),
        "status": _status(score),
        "num_infractions": len(score.events),
        "infractions": {
            kind.value: [event.message for event in score.events if event.kind is kind] for kind in Kind
        },
        "scores": {
            "score_route": round(score.completion, 6),
            "score_penalty": round(penalty, 6),
            "score_composed": round(max(score.completion * penalty, 0.0), 6),
        },
        "meta": {
            "route_length": round(score.length_m, 3),
            "duration_game": round(score.duration_s, 3),
            "duration_system": round(score.wall_s, 3),
        },
        **({"town_name": score.town} if bench2drive else {}),
    }


def _status(score: RouteScore) -> str:
    if score.completion >= 100:
        return "Completed" if score.events else "Perfect"
    if isinstance(score.failure, Kind):
        return f"Failed - {_FAILURES[score.failure]}"
    return f"Failed - {score.failure.value}" if score.failure else "Failed"


def results_json(records: Sequence[Mapping[str, Any]], sensors: Sequence[str], planned_total: int) -> Record:
    """A whole results file. While records are missing it is `Started` and has no totals."""
    numbered = [{**record, "index": index} for index, record in enumerate(records)]
    finished = 0 < len(numbered) == planned_total
    totals = _global_record(numbered) if finished else {}
    values = _labelled_values(totals) if finished else {}
    return {
        "_checkpoint": {
            "global_record": totals,
            "progress": [len(numbered), planned_total],
            "records": numbered,
        },
        "entry_status": "Finished" if finished else "Started",
        "eligible": finished,
        "sensors": list(sensors),
        "values": list(values.values()),
        "labels": list(values),
    }


def _labelled_values(totals: Record) -> dict[str, str]:
    scores = {label: totals["scores_mean"][key] for key, label in _SCORE_LABELS.items()}
    rates = {label: totals["infractions"][kind.value] for kind, label in _INFRACTION_LABELS.items()}
    return {label: str(value) for label, value in {**scores, **rates}.items()}


def _global_record(records: Sequence[Record]) -> Record:
    scores = {key: [record["scores"][key] for record in records] for key in _SCORE_LABELS}
    means = {key: round(_total(value / len(records) for value in scores[key]), 6) for key in scores}
    failed = [record for record in records if record["status"].startswith("Failed")]
    perfect = all(record["status"] == "Perfect" for record in records)
    return {
        "index": -1,
        "route_id": -1,
        "status": "Failed" if failed else "Perfect" if perfect else "Completed",
        "infractions": _infraction_rates(records),
        "scores_mean": means,
        "scores_std_dev": {key: _deviation(scores[key], means[key]) for key in scores},
        "meta": {
            "total_length": _total(record["meta"]["route_length"] for record in records),
            "duration_game": _total(record["meta"]["duration_game"] for record in records),
            "duration_system": _total(record["meta"]["duration_system"] for record in records),
            "exceptions": [[record["route_id"], record["index"], record["status"]] for record in failed],
        },
    }


def _infraction_rates(records: Sequence[Record]) -> dict[str, float]:
    """Counts per kilometre driven; for the lanes, the kilometres outside them."""
    driven_km = _total(r["meta"]["route_length"] / 1000 * r["scores"]["score_route"] / 100 for r in records)
    rates = {}
    for kind in Kind:
        messages = [message for record in records for message in record["infractions"][kind.value]]
        if kind is Kind.OUTSIDE_LANES:
            rate = _total(float(message.split(" ")[8]) / 1000 for message in messages)
        else:
            rate = len(messages) / max(driven_km, 0.001)
        rates[kind.value] = round(rate, 3)
    return rates


def _deviation(values: Sequence[float], mean: float) -> float:
    if len(values) == 1:
        return 0
    return round(math.sqrt(_total((value - mean) ** 2 for value in values) / (len(values) - 1)), 3)


def _total(values: Iterable[float]) -> float:
    """Added one by one; from Python 3.12 on, `sum` rounds differently."""
    return functools.reduce(operator.add, values, 0.0)
